"""Counts the rounds of a game's loops in random play. They tell what a move costs, without a clock."""

import ctypes
import functools
import threading

from ludolab.core.game import Game
from ludolab.core.records import Buffer
from ludolab.core.streams import Stream
from ludolab.sgdl.compiler.engine import Engine
from ludolab.sgdl.semantics.program import Program

_TRIAL_STEPS, _TRIAL_ROUNDS = 2000, 10**8
_PROTOTYPE = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 5)
_counter, _counting = ctypes.c_int64(), threading.Lock()


@functools.lru_cache(maxsize=8)
def _counting_engine(program: Program) -> Engine:
    return Engine(program, ctypes.addressof(_counter))


def mean_rounds(game: Game, program: Program, *functions: str) -> list[float]:
    """In one call of each of the model's functions. The last two must draw a move and play it."""
    stream, state, listed = Stream(), game.start(), Buffer(4 * game.model.most_actions)
    rounds, steps, answer = dict.fromkeys(functions, 0), 0, 0
    with _counting:
        engine = _counting_engine(program)
        calls = {name: _PROTOTYPE(getattr(engine.model, name)) for name in functions}
        while steps < _TRIAL_STEPS and sum(rounds.values()) < _TRIAL_ROUNDS:
            if state.is_over:
                state = game.start(steps)
            else:
                for name, call in calls.items():
                    _counter.value, out = 0, stream.address if name == "sample" else listed.address
                    argument = answer if name == "step" else state.mover
                    answer = call(game.model.game, state.address, argument, out)
                    rounds[name] += _counter.value
            steps += 1
    return [total / steps for total in rounds.values()]
