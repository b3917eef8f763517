"""Marks functions for compiling, and calls their machine code.

A kernel takes whole numbers, contiguous arrays and named tuples of them, and returns a whole
number. In compiled code an array has only `a[i]` and `len(a)`, and one of no dimensions is its
record. Kernels allocate nothing, and run without the GIL.

Our own object code starts and runs fastest, but leans on the insides of Numba and llvmlite. Where
it cannot be made or loaded, plain Numba compiles the same source.

Plain Numba lets negative indexes wrap, so `TEZ2GSPN_CHECK_INDEXES=1` never falls back on it.
"""

import os
import threading
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from tez2gspn.solvers.native import objects
from tez2gspn.solvers.options import Progress, silent
from tez2gspn.support.errors import NOWHERE, Message, Tez2GspnError, option

Records: TypeAlias = Any  # a NumPy record array; in compiled code its fields are attributes
Record: TypeAlias = Any
_Call: TypeAlias = Callable[[tuple[Any, ...]], int]

CHECK_INDEXES = "TEZ2GSPN_CHECK_INDEXES"
PARTS: dict[Callable[..., Any], bool] = {}  # and whether each is inlined
FAULT = -(2**63)  # what object code returns after an index out of range

_F = TypeVar("_F", bound=Callable[..., Any])
_REINSTALL = "reinstall tez2gspn, which brings the numba and llvmlite that it was tested with"
_warnings: dict[str, Message] = {}  # by remedy, since all kernels meet the same trouble


def inline(function: _F) -> _F:
    """A part of a kernel."""
    PARTS[function] = True
    return function


def noinline(function: _F) -> _F:
    """A part that is called, so that it takes no registers from a kernel's loop."""
    PARTS[function] = False
    return function


def warnings() -> tuple[Message, ...]:
    """Why this process had to compile what the next one will have to compile again."""
    return tuple(_warnings.values())


def _warn(fault: str, remedy: str) -> None:
    _warnings.setdefault(remedy, NOWHERE.says(fault, remedy))


class Kernel:
    """An entry point. Its arguments must be of the same kinds in every call."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function, self._lock = inline(function), threading.Lock()
        self._call: _Call | None = None

    @property
    def is_ready(self) -> bool:
        return self._call is not None

    def __call__(self, *arguments: Any) -> int:
        call = self._call or self.prepare(arguments)
        assert _layout(arguments) == self._layout
        return call(arguments)

    def prepare(self, arguments: tuple[Any, ...], progress: Progress = silent) -> _Call:
        """Load the code for arguments like these, or else say so and compile it."""
        with self._lock:
            if not self._call:
                self._layout = _layout(arguments)
                self._call = self._best(arguments, progress)
            return self._call

    def _best(self, arguments: tuple[Any, ...], progress: Progress) -> _Call:
        is_checked = os.environ.get(CHECK_INDEXES, "") not in ("", "0")
        try:
            return self._by_object_code(is_checked, progress)
        except Exception as error:  # another release of llvmlite may raise anything
            if is_checked:  # plain Numba would let a negative index wrap
                fault = f"the engine cannot be compiled with its indexes checked ({error})"
                raise NOWHERE.error(fault, f"unset {CHECK_INDEXES}, or {_REINSTALL}") from error
            reason = str(error)
        progress("compiling with plain Numba", None)
        call = _by_plain_numba(self.function, arguments)
        fault = f"the engine's own machine code is of no use here ({reason}), so plain Numba"
        _warn(f"{fault} compiles it for every run, which is slow", _REINSTALL)
        return call

    def _by_object_code(self, is_checked: bool, progress: Progress) -> _Call:
        name = self.function.__name__
        request = objects.Request(self.function.__module__, name, self._layout, is_checked)
        if code := objects.cached(request):
            entry = objects.Entry(code)
        else:
            progress("compiling, on this first run only", None)
            entry = objects.Entry(code := objects.compiled(request))
            try:
                objects.store(request, code)
            except Tez2GspnError as error:
                folder = Path(error.place.file).parent
                fault = f"the cache in {folder} {error.fault}, so every run compiles the engine"
                _warn(fault, "set NUMBA_CACHE_DIR to a folder that can be written")

        def call(arguments: tuple[Any, ...]) -> int:
            words = np.array([*_words(arguments)], np.int64)
            if (status := entry(words.ctypes.data)) == FAULT:
                raise IndexError(f"{name} used {_out_of_range(words, self._layout)}")
            return status

        return call


def _by_plain_numba(function: Callable[..., int], arguments: tuple[Any, ...]) -> _Call:
    try:
        import numba

        for part in PARTS:
            _register(part)
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
        compiled.compile(tuple(map(numba.typeof, _for_numba(arguments))))
    except Exception as error:
        remedy = f"{_REINSTALL}, or use {option('engine', 'fluid')}"
        raise NOWHERE.error("Numba could not compile the engine", remedy) from error
    return lambda arguments: int(compiled(*_for_numba(arguments)))


@cache
def _register(part: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(error_model="numpy")(part)


def _for_numba(value: Any) -> Any:
    """Views of the same memory: a record for an array of no dimensions, and else a flat array."""
    if isinstance(value, tuple):
        parts = map(_for_numba, value)
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if isinstance(value, np.ndarray):
        return value.reshape(-1) if value.ndim else value[()]
    return value


def _words(value: Any) -> Iterator[tuple[int, int, int]]:
    """For each array its address, its length and room for a bad index. A number is its value."""
    if isinstance(value, tuple):
        for part in value:
            yield from _words(part)
    elif isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        yield value.ctypes.data, value.size, FAULT
    else:
        yield value, 0, FAULT


def _layout(value: Any) -> Any:
    """The kinds of the values: a dict for a tuple, and else the type and whether it is an array."""
    if isinstance(value, tuple):
        names = getattr(value, "_fields", range(len(value)))
        return dict(zip(names, map(_layout, value), strict=True))
    return (value.dtype, value.ndim > 0) if isinstance(value, np.ndarray) else None


def _out_of_range(words: Records, layout: dict[Any, Any]) -> str:
    for name, (_, length, index) in zip(_names(layout), words, strict=True):
        if index != FAULT:
            return f"index {index} of its argument {name}, whose length is {length}"
    return "an index beyond a constant table"


def _names(layout: dict[Any, Any]) -> Iterator[object]:
    for name, part in layout.items():
        yield from _names(part) if isinstance(part, dict) else [name]
