"""A compiled program. All games that differ only in their constants or their map share one."""

import ctypes
import functools

from ludolab.core.features import Features
from ludolab.core.model import NO_ACTION, Model
from ludolab.sgdl.compiler import moves, pieces, queries, turns
from ludolab.sgdl.compiler.features import compile_features
from ludolab.sgdl.compiler.jit import MachineCode
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_access import define_report
from ludolab.sgdl.semantics.program import Program

_ON_DEMAND = {
    "convert": pieces.define_convert,
    "create": pieces.define_create,
    "remove": pieces.define_remove,
}


def write_ir(module: Module) -> str:
    moves.define_list(module, "legal")
    if any(verb.naive for verb in module.program.verbs):
        moves.define_list(module, "naive")
    moves.define_sample(module)
    moves.define_describe(module)
    define_report(module)
    for define in (*turns.DEFINITIONS, *queries.DEFINITIONS):
        define(module)
    for name, define in _ON_DEMAND.items():
        if any(f"@{name}(" in text for text in module.functions.values()):
            define(module)
    return module.text()


class Engine:
    def __init__(self, program: Program, counter: int = 0) -> None:
        module = Module(program, counter)
        self._code = code = MachineCode(write_ir(module), keeps=module.tables)
        self._features: dict[tuple[tuple[str, ...], bool], tuple[Features, MachineCode]] = {}
        self.program, self.layout, self.numbering = program, module.layout, module.numbering
        self.describe = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 5)(code.address("describe"))
        names = {"start", "legal", "sample", "step", "score", "naive", "key", "survey", "things"}
        self.model = Model(
            players=program.players,
            capacity=module.capacity,
            action_count=module.numbering.count,
            most_actions=module.most_actions,
            idle=NO_ACTION,
            key_words=queries.key_words(module),
            columns=program.grid.columns if program.grid else 0,
            rows=program.grid.rows if program.grid else 0,
            most_things=2 * program.places,
            **{name: code.address(name) for name in names & module.functions.keys()},
        )

    def features(self, class_names: tuple[str, ...], brief: bool) -> Features:
        """They are compiled on first use, since only learners need them."""
        if (class_names, brief) not in self._features:
            self._features.setdefault(
                (class_names, brief), compile_features(self.program, class_names, brief)
            )
        return self._features[class_names, brief][0]


@functools.lru_cache(maxsize=8)
def engine_for(program: Program) -> Engine:
    return Engine(program)
