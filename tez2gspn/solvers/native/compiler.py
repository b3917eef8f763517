"""Compiles the kernel that standard input asks for, and writes its object code to standard output.

Numba would optimize and assemble each part of a kernel again within every part that calls it. So it
only translates, and LLVM then does the rest once, for the whole. Whatever goes wrong here ends this
process alone, and the caller falls back on plain Numba.
"""

import ctypes
import gc
import math
import os
import pickle
import sys
from importlib import import_module
from typing import Any
from unittest import mock

from tez2gspn.solvers.native import kernels, objects


def compile_kernel(request: objects.Request) -> bytes:
    import llvmlite.binding as llvm

    # Numba's own machine code is never run, so it need not be made. A method that llvmlite no
    # longer has is an error here, where a plain assignment would pass in silence.
    unread = ctypes.c_void_p()  # Numba writes to the address that it is given
    with mock.patch.multiple(
        llvm.ExecutionEngine,
        finalize_object=lambda engine: None,
        get_function_address=lambda engine, name: ctypes.addressof(unread),
        get_global_value_address=lambda engine, name: ctypes.addressof(unread),
    ):
        entry = _entry(request)
    text = entry.inspect_llvm()
    if str(ctypes.addressof(unread)) in text:
        sys.exit(f"{request.name} holds an address of the process that compiled it")
    code, machine = llvm.parse_assembly(text), objects.this_machine()
    names = (part.__name__ for part, is_inlined in kernels.PARTS.items() if not is_inlined)
    called = [f"{len(part)}{part}B" for part in names]
    for function in list(code.functions):
        if function.name == entry.native_name:
            function.name, function.linkage = objects.ENTRY, "external"
        elif not function.is_declaration:
            function.linkage = "internal"
            is_called = any(mangled in function.name for mangled in called)
            function.add_function_attribute("noinline" if is_called else "alwaysinline")
    for variable in code.global_variables:
        if not variable.is_declaration:
            variable.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # The kernels' loops mostly go round once or twice.
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(code, passes)
    for value in (*code.functions, *code.global_variables):
        is_provided = value.name.startswith("llvm.") or hasattr(math, value.name)
        if value.is_declaration and not is_provided:
            sys.exit(f"{request.name} needs {value.name}, which only Numba has")
    object_code = bytes(machine.emit_object(code))
    objects.Entry(object_code)  # LLVM aborts on what it cannot load, and had better do so here
    return object_code


def _entry(request: objects.Request) -> Any:
    import numba
    from numba.extending import intrinsic, register_jitable

    from tez2gspn.solvers.native.pointers import Group

    function = getattr(import_module(request.module), request.name).function
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
    for part in kernels.PARTS:
        register_jitable(**options, boundscheck=request.is_checked)(part)
    group = Group(request.layout)
    kinds = numba.types.Tuple([kind for kind, _ in group.members.values()])

    @intrinsic
    def arguments(_: Any, words: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            members = [group.member(context, builder, given[0], name) for name in group.members]
            return context.make_tuple(builder, kinds, members)

        return kinds(words), build

    def call(words: Any) -> Any:
        return function(*arguments(words))

    def checked_call(words: Any) -> Any:
        given = arguments(words)
        try:
            return function(*given)
        except Exception:  # Numba can catch no narrower class
            return kernels.FAULT

    signature = numba.int64(numba.types.CPointer(numba.int64))
    return numba.cfunc(signature, **options)(checked_call if request.is_checked else call)


if __name__ == "__main__":
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or Numba would load its BLAS
    gc.disable()  # this process is too short for it to pay
    sys.stdout.buffer.write(objects.signed(compile_kernel(pickle.load(sys.stdin.buffer))))
    sys.stdout.flush()
    os._exit(0)
