"""A kernel's object code: has it compiled, keeps it with a checksum, and loads it without Numba."""

import ctypes
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from tez2gspn.support import limits
from tez2gspn.support.errors import Tez2GspnError
from tez2gspn.support.files import write_whole

ENTRY = "tez2gspn_kernel"

_CHECKSUM = 16  # bytes


class Request(NamedTuple):
    """A kernel, the kinds of its arguments, and whether its indexes are checked."""

    module: str
    name: str
    layout: Any
    is_checked: bool


class Entry:
    """Loaded code, which is called with the address of its arguments' words."""

    def __init__(self, code: bytes) -> None:
        import llvmlite.binding as llvm

        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        if not (address := self._engine.get_function_address(ENTRY)):
            raise RuntimeError("the object code has no entry point")
        self._function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(address)

    def __call__(self, words: int) -> int:
        return int(self._function(words))


def cached(request: Request) -> bytes | None:
    for file in _files(request):
        with suppress(OSError):
            if code := _verified(file.read_bytes()):
                return code
    return None


def store(request: Request, code: bytes) -> None:
    """In the first cache that takes it. If none does, the last one's error is raised."""
    *preferred, last = _files(request)
    for file in preferred:
        with suppress(Tez2GspnError):
            return write_whole({file: signed(code)})
    return write_whole({last: signed(code)})


def compiled(request: Request) -> bytes:
    """In a process of its own, whose crash or settings touch nobody else's use of Numba."""
    ours = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "tez2gspn.solvers.native.compiler"],
        input=pickle.dumps(request),
        capture_output=True,
        env=ours | {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        check=False,
    )
    # LLVM ends the process that loads anything else, such as a start-up script's greeting.
    if not (code := _verified(done.stdout)):
        said = done.stderr.decode(errors="replace").strip().splitlines()
        raise RuntimeError(said[-1][:200] if said else "its compiler gave no object code")
    return code


def signed(code: bytes) -> bytes:
    return _checksum(code) + code


def _verified(content: bytes) -> bytes | None:
    code = content[_CHECKSUM:]
    return code if content == signed(code) else None


def this_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), codemodel="jitdefault", jit=True)


def _processor() -> tuple[str, str]:
    import llvmlite.binding as llvm

    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _files(request: Request) -> list[Path]:
    name = f"{request.name}-{_version(request)}.nbc"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "tez2gspn", name)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return [Path(__file__).with_name("__pycache__") / name, Path(home, "tez2gspn", name)]


def _version(request: Request) -> str:
    """Of all that the code depends on."""
    import llvmlite

    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    facts = request, limits.TOKENS, llvmlite.__version__, sys.platform, _processor()
    return _checksum(repr(facts).encode() + source).hex()


def _checksum(content: bytes) -> bytes:
    return blake2b(content, digest_size=_CHECKSUM).digest()
