"""IR text to machine code, which is freed along with its owner."""

import functools

import llvmlite.binding as llvm

from ludolab.core.native import COMPILING


def _target_machine() -> llvm.TargetMachine:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=1, jit=True)


@functools.cache
def _pass_builder() -> llvm.PassBuilder:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_pass_builder(_target_machine(), llvm.create_pipeline_tuning_options(1))


class MachineCode:
    def __init__(self, text: str, keeps: object) -> None:
        """`keeps` owns the memory whose addresses the code holds."""
        self._keeps = keeps
        with COMPILING:
            builder = _pass_builder()
            self._context = llvm.create_context()  # its own, so that its types and constants go with it
            module = llvm.parse_assembly(text, self._context)
            module.verify()
            with llvm.create_new_module_pass_manager() as passes:
                passes.add_sroa_pass()
                passes.add_simplify_cfg_pass()
                passes.add_instruction_combine_pass()
                passes.add_loop_rotate_pass()
                passes.add_simplify_cfg_pass()
                passes.run(module, builder)
            self._engine = llvm.create_mcjit_compiler(module, _target_machine())
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        with COMPILING:
            return int(self._engine.get_function_address(name))
