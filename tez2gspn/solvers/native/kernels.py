"""Marks functions for compiling, and calls their machine code.

A kernel takes whole numbers, contiguous arrays and named tuples of them, and returns a whole
number. In compiled code an array has only `a[i]` and `len(a)`, and one of no dimensions is its
record. Kernels allocate nothing, and run without the GIL.
"""

import ctypes
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from tez2gspn.solvers.options import Progress, silent
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Tez2GspnError, option
from tez2gspn.support.files import write_whole

Records: TypeAlias = Any  # a NumPy record array; in compiled code its fields are attributes
Record: TypeAlias = Any

ENTRY = "tez2gspn_kernel"
PARTS: dict[Callable[..., Any], bool] = {}  # and whether each is inlined

_F = TypeVar("_F", bound=Callable[..., Any])
_CHECKSUM = 16  # bytes


def inline(function: _F) -> _F:
    """A part of a kernel."""
    PARTS[function] = True
    return function


def apart(function: _F) -> _F:
    """A part that is called, not inlined, so that it takes no registers from a kernel's loop."""
    PARTS[function] = False
    return function


class Kernel:
    """An entry point. Its arguments must be of the same kinds in every call."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function, self._lock = inline(function), threading.Lock()
        self._call: Callable[[int], int] | None = None

    @property
    def is_ready(self) -> bool:
        return self._call is not None

    def __call__(self, *arguments: Any) -> int:
        call, words = (
            self._call or self.prepare(arguments),
            np.array([*_words(arguments)], np.int64),
        )
        assert _layout(arguments) == self._layout
        return call(words.ctypes.data)

    def prepare(
        self, arguments: tuple[Any, ...], progress: Progress = silent
    ) -> Callable[[int], int]:
        """Load the code for arguments like these, or else say so and compile it."""
        with self._lock:
            if not self._call:
                import llvmlite.binding as llvm

                self._layout = _layout(arguments)
                code = self._code(progress)
                self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_machine())
                self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
                self._engine.finalize_object()
                signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
                self._call = signature(self._engine.get_function_address(ENTRY))
            return self._call

    def _code(self, progress: Progress) -> bytes:
        """A cache that is damaged or cannot be written costs only time."""
        function = self.function
        request = function.__module__, function.__name__, self._layout
        files = [folder / f"{function.__name__}-{_version(request)}.nbc" for folder in _caches()]
        for file in files:
            with suppress(OSError):
                content = file.read_bytes()
                if content[:_CHECKSUM] == _checksum(content[_CHECKSUM:]):
                    return content[_CHECKSUM:]
        progress("compiling, on this first run only", None)
        code = _compiled(request)
        for file in files:
            with suppress(Tez2GspnError):
                write_whole({file: _checksum(code) + code})
                break
        return code


def this_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), codemodel="jitdefault", jit=True)


def _processor() -> tuple[str, str]:
    import llvmlite.binding as llvm

    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _words(value: Any) -> Iterator[int]:
    """Two words for each array or number: its address and length, or its value."""
    if isinstance(value, tuple):
        for part in value:
            yield from _words(part)
    elif isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        yield from (value.ctypes.data, value.size)
    else:
        yield from (value, 0)


def _layout(value: Any) -> Any:
    """The kinds of the values: a dict for a tuple, and else the type and whether it is an array."""
    if isinstance(value, tuple):
        return dict(
            zip(getattr(value, "_fields", range(len(value))), map(_layout, value), strict=True)
        )
    return (value.dtype, value.ndim > 0) if isinstance(value, np.ndarray) else None


def _version(request: tuple[Any, ...]) -> str:
    """Of all that the code depends on."""
    import llvmlite

    compiled = b"".join(
        path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))
    )
    facts = request, limits.TOKENS, llvmlite.__version__, sys.platform, _processor()
    return _checksum(repr(facts).encode() + compiled).hex()


def _checksum(content: bytes) -> bytes:
    return blake2b(content, digest_size=_CHECKSUM).digest()


def _caches() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "tez2gspn")]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return [Path(__file__).with_name("__pycache__"), Path(home, "tez2gspn")]


def _compiled(request: tuple[Any, ...]) -> bytes:
    """In a process of its own, whose settings of Numba touch nobody else's use of it."""
    ours = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "tez2gspn.solvers.native.compiler"],
        input=pickle.dumps(request),
        capture_output=True,
        env=ours | {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        check=False,
    )
    if done.returncode:
        fault = "Numba could not compile the engine"
        error = NOWHERE.error(fault, f"reinstall numba, or use {option('engine', 'fluid')}")
        error.add_note(done.stderr.decode(errors="replace"))
        raise error
    return done.stdout
