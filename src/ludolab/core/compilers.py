"""Compiles each entry or routine, with its own copies of the kernels that it calls, as one closed unit.

A function that Numba compiles returns a status, and passes its result through memory. Numba also lets other
modules link to each function, so LLVM must keep that convention. Here only the wrapper that C or Python calls
is visible. LLVM can then see that no kernel raises, and drop the checks and the unused arguments.
"""

from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites

_C_WRAPPER, _PYTHON_WRAPPER = "cfunc.", "_ZN7cpython"  # how Numba starts their names


class _ClosedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            # The C wrapper only calls the entry. Inlining that saves a second call each time.
            if function.name.startswith(_C_WRAPPER):
                for instruction in function.entry_basic_block.instructions:
                    if isinstance(instruction, ir.CallInstr):
                        instruction.attributes.discard("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not (function.is_declaration or function.name.startswith((_C_WRAPPER, _PYTHON_WRAPPER))):
                # Not "internal", which leaves a symbol. The JIT linker would give this copy, whose arguments
                # may have changed, to a later module that has a function of the same name.
                function.linkage = "private"
        super()._optimize_final_module()


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Each caller optimises its own copy of a kernel, so the original needs neither that nor machine code."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # LLVM may drop it where nothing calls it
        self._shared_module = self._final_module.clone()  # the one that callers link to
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(self._final_module, self._codegen._pass_builder())


class ClosedCompiler(Compiler):  # type: ignore[misc]
    library: type[JITCodeLibrary] = _ClosedLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class KernelCompiler(ClosedCompiler):
    library = _KernelLibrary

    def define_pipelines(self) -> Any:
        """Without the pass that fuses whole-array arithmetic: kernels use loops, so it only costs time."""
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [one for one in pipeline.passes if one[0] is not NopythonRewrites]
        pipeline.finalize()
        return [pipeline]
