"""Compiles an entry and all its kernels as one closed unit.

A function that Numba compiles returns a status, and passes its result through memory. Numba also lets other
modules link to each function, so LLVM must keep that convention. Here only the entry's C function is visible.
LLVM can then see that no kernel raises, and drop the checks and the unused arguments.
"""

from typing import Any

from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_C_FUNCTION = "cfunc."  # how Numba starts its name


class _ClosedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            # The C function only calls the entry. Inlining that saves a second call each time.
            if function.name.startswith(_C_FUNCTION):
                for instruction in function.entry_basic_block.instructions:
                    if isinstance(instruction, ir.CallInstr):
                        instruction.attributes.discard("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not (function.is_declaration or function.name.startswith(_C_FUNCTION)):
                function.linkage = "internal"
        super()._optimize_final_module()


class EntryCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ClosedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
