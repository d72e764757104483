"""IR text to machine code, which is freed along with its owner."""

import functools
import weakref

import llvmlite.binding as llvm

from ludolab.core.native import COMPILING


def _target_machine(level: int) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=level, jit=True)


@functools.cache  # llvmlite never frees a pass manager
def _passes() -> llvm.ModulePassManager:
    """The few that pay for themselves: the generated code has already hoisted what can be."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_always_inliner_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_jump_threading_pass()
    passes.add_loop_rotate_pass()
    passes.add_simplify_cfg_pass()
    return passes


def _free(engine: llvm.ExecutionEngine, context: llvm.ContextRef) -> None:
    """In this order, which the garbage collector would not keep."""
    engine.close()
    context.close()


class MachineCode:
    def __init__(self, text: str, keeps: object, *, runs_briefly: bool = False) -> None:
        """`keeps` owns the memory whose addresses the code holds.

        With `runs_briefly`, the code is optimised less, so it compiles in half the time.
        """
        self._keeps = keeps
        with COMPILING:
            context = llvm.create_context()  # its own, so that its types and constants go with it
            module, machine = llvm.parse_assembly(text, context), _target_machine(0 if runs_briefly else 1)
            module.verify()
            # A builder keeps pointers into its last run, so it serves only once.
            with llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(1)) as builder:
                _passes().run(module, builder)
            self._engine = llvm.create_mcjit_compiler(module, machine)
            self._engine.finalize_object()
        weakref.finalize(self, _free, self._engine, context).atexit = False  # threads may still be playing

    def address(self, name: str) -> int:
        with COMPILING:
            return int(self._engine.get_function_address(name))
