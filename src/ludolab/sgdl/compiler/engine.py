"""A compiled program. All games that differ only in their constants or their map share one."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from ludolab.core.features import Features
from ludolab.core.model import NO_ACTION, SEQUENTIAL, SIMULTANEOUS, GameType, Header, Model
from ludolab.core.native import COMPILING
from ludolab.sgdl.compiler import fog, game_start, moves, queries, resampling, results, sampling, tasks, turns
from ludolab.sgdl.compiler.features import compile_features
from ludolab.sgdl.compiler.ir import POINTER, WHOLE
from ludolab.sgdl.compiler.jit import MachineCode
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_access import define_report
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import contains


def write_ir(module: Module) -> str:
    """Functions that run while their callers hold scratch memory come first."""
    program = module.program
    tasks.define_modifiers(module)
    if program.sight:
        fog.define_watchers(module)
    if contains(op.Stuck, program.everything):
        moves.define_can_act(module)
    moves.define_list(module, "legal")
    if any(verb.naive for verb in program.verbs):
        moves.define_list(module, "naive")
    sampling.define_sample(module)
    moves.define_describe(module)
    for name in ("legal", "naive", "sample"):
        fog.wrap_as_seen(module, name, (WHOLE, POINTER), seat=0)
    fog.wrap_as_seen(module, "describe", (WHOLE, POINTER, WHOLE), seat=2)
    fog.wrap_as_seen(module, "can_act", (WHOLE,), seat=0)
    course = (game_start.define_start, turns.define_step, turns.define_next_turn, turns.define_preparation)
    for define in (define_report, *course, tasks.define_work_off, *results.DEFINITIONS, *queries.DEFINITIONS):
        define(module)
    if program.hides:
        resampling.define_information(module)
        resampling.define_resample(module)
    return module.text()


def _game_type(program: Program) -> GameType:
    general_sum = program.is_cooperative or bool(program.payoff and not program.zero_sum)
    kind = GameType(SIMULTANEOUS if program.simultaneous else SEQUENTIAL, program.hides, general_sum)
    for seat, team in enumerate(program.seat_teams):
        kind.teams[seat] = team * (program.seat_teams.count(team) > 1)
    return kind


class Engine:
    def __init__(self, program: Program, counter: int = 0, optimise: bool = True) -> None:
        module = Module(program, counter, optimise)
        self._code = code = MachineCode(write_ir(module), keeps=module.tables, runs_briefly=bool(counter))
        self._features: dict[tuple[tuple[str, ...], bool], tuple[Features, MachineCode]] = {}
        self.program, self.layout, self.numbering = program, module.layout, module.numbering
        self._functions: dict[str, Callable[..., Any]] = {}
        names = {"start", "legal", "sample", "step", "score", "naive", "key", "survey", "things"}
        names |= {"payoff", "resample", "information"}
        self.model = Model(
            players=program.players,
            capacity=module.capacity,
            action_count=module.numbering.count,
            most_actions=module.most_actions,
            idle=NO_ACTION,
            type=_game_type(program),
            key_words=queries.key_words(module),
            columns=program.grid.columns if program.grid else 0,
            rows=program.grid.rows if program.grid else 0,
            most_things=2 * program.places,
            **{name: code.address(name) for name in names & module.functions.keys()},
        )

    def function(self, name: str, result: type, arguments: int) -> Callable[..., Any]:
        """One that Python can call with the game's data, a state, and so many whole numbers."""
        if name not in self._functions:
            prototype = ctypes.PYFUNCTYPE(result, *[ctypes.c_int64] * (2 + arguments))
            self._functions[name] = prototype(self._code.address(name))
        return self._functions[name]

    def describe(self, game: int, state: int, action: int, out: int, seat: int | None = None) -> int:
        """Write the actor and targets of a seat's action, by default the mover's. Gives its verb, or -1."""
        seat = Header.from_address(state).mover if seat is None else seat
        return int(self.function("describe", ctypes.c_int64, 3)(game, state, action, out, seat))

    def features(self, class_names: tuple[str, ...], brief: bool) -> Features:
        """They are compiled on first use, since only learners need them."""
        with COMPILING:
            if (class_names, brief) not in self._features:
                self._features[class_names, brief] = compile_features(self.program, class_names, brief)
        return self._features[class_names, brief][0]


@functools.lru_cache(maxsize=8)
def engine_for(program: Program) -> Engine:
    return Engine(program)
