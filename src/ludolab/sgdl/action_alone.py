"""Plays an action without the rules for the end and the start of a turn, to show what it does by itself."""

import ctypes
import functools
from dataclasses import replace

from ludolab.sgdl.compiler.engine import Engine, engine_for
from ludolab.sgdl.reader import CompiledGame
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.state import SgdlState


def step_alone(state: SgdlState, action: int) -> None:
    """The state that results is only to be looked at."""
    step = engine_without_turn_rules(state.game).function("step", ctypes.c_int64, 1)
    step(state.game.model.game, state.address, action)


@functools.lru_cache(maxsize=4)
def engine_without_turn_rules(game: CompiledGame) -> Engine:
    """The rules stay in the program but never run, so that its states have the same layout."""

    def skipped(rules: op.Block) -> op.Block:
        return op.Block((op.If(op.literal(False), rules),)) if rules.parts else rules

    program = game.program
    return engine_for(
        replace(program, turn_start=skipped(program.turn_start), turn_end=skipped(program.turn_end))
    )
