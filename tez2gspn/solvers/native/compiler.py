"""Compiles the kernel that standard input asks for, and writes its object code to standard output.

Numba would optimize and assemble each part of a kernel again within every part that calls it. So it
only translates, and LLVM then does the rest once, for the whole.
"""

import ctypes
import gc
import math
import os
import pickle
import sys
from importlib import import_module
from typing import Any

from tez2gspn.solvers.native import kernels


def compile_kernel(module: str, name: str, layout: Any) -> bytes:
    import llvmlite.binding as llvm

    # This process runs none of Numba's own machine code, so it need not be made.
    llvm.ExecutionEngine.finalize_object = lambda engine: None
    llvm.ExecutionEngine.get_function_address = lambda engine, name: 1
    unread = ctypes.c_void_p()  # Numba writes to the address that it is given
    llvm.ExecutionEngine.get_global_value_address = lambda engine, name: ctypes.addressof(unread)
    entry = _entry(getattr(import_module(module), name).function, layout)
    code, machine = llvm.parse_assembly(entry.inspect_llvm()), kernels.this_machine()
    names = (part.__name__ for part, is_inlined in kernels.PARTS.items() if not is_inlined)
    apart = [f"{len(part)}{part}B" for part in names]
    for function in list(code.functions):
        if function.name == entry.native_name:
            function.name, function.linkage = kernels.ENTRY, "external"
        elif not function.is_declaration:
            function.linkage = "internal"
            is_apart = any(mangled in function.name for mangled in apart)
            function.add_function_attribute("noinline" if is_apart else "alwaysinline")
    for variable in code.global_variables:
        if not variable.is_declaration:
            variable.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # The kernels' loops mostly go round once or twice.
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(code, passes)
    for function in code.functions:
        is_provided = function.name.startswith("llvm.") or hasattr(math, function.name)
        if function.is_declaration and not is_provided:
            sys.exit(f"{name} needs {function.name}, which only Numba has")
    return bytes(machine.emit_object(code))


def _entry(function: Any, layout: Any) -> Any:
    import numba
    from numba.extending import intrinsic, register_jitable

    from tez2gspn.solvers.native.pointers import Group

    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
    for part in kernels.PARTS:
        register_jitable(**options)(part)
    group = Group(layout)
    kinds = numba.types.Tuple([kind for kind, _ in group.members.values()])

    @intrinsic
    def arguments(_: Any, words: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            members = [group.member(context, builder, given[0], name) for name in group.members]
            return context.make_tuple(builder, kinds, members)

        return kinds(words), build

    signature = numba.int64(numba.types.CPointer(numba.int64))
    return numba.cfunc(signature, **options)(lambda words: function(*arguments(words)))


if __name__ == "__main__":
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or Numba would load its BLAS
    gc.disable()  # this process is too short for it to pay
    sys.stdout.buffer.write(compile_kernel(*pickle.load(sys.stdin.buffer)))
    sys.stdout.flush()
    os._exit(0)
