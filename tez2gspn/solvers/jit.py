"""How the kernels are compiled and cached."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast
from zlib import crc32

import numba

from tez2gspn.solvers.options import Progress

Records: TypeAlias = Any  # a NumPy record array; in compiled code its fields are attributes
Record: TypeAlias = Any

_F = TypeVar("_F", bound=Callable[..., Any])
# Kernels allocate nothing, so they can do without reference counts, which would double their time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: _F) -> _F:
    """A part of a kernel."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(_F, numba.njit(**options)(function))


def kernel(function: _F) -> _F:
    """An entry point. It runs without the GIL, and its code is kept on disk."""
    # Numba drops its cache when this function's own file changes, not when a part's does.
    function.__qualname__ += f"_{_digest():08x}"
    try:
        return cast(_F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can be written to
        return cast(_F, numba.njit(nogil=True, **_OPTIONS)(function))


def prepare(function: Any, arguments: tuple[Any, ...], progress: Progress) -> None:
    """Load or compile a kernel for these arguments, and say so if it has to be compiled."""
    if function.signatures:
        return

    class Note(numba.core.event.Listener):
        def on_start(self, event: object) -> None:
            progress("compiling, on this first run only", None)

        def on_end(self, event: object) -> None:
            pass

    with numba.core.event.install_listener("numba:compile", Note()):
        function.compile(tuple(map(numba.typeof, arguments)))


@cache
def _digest() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return crc32(b"".join(s for s in sources if b"import Record" in s or b"@inline" in s))
