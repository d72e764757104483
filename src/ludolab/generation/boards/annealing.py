"""Simulated annealing, the default search for boards.

Fitness drops sharply when a constraint breaks, which would trap a search near its first legal board. So this
search maximises the heuristics minus a penalty, which rises for as long as a constraint is broken.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import peek
from ludolab.core.progress import Progress
from ludolab.core.streams import uniform
from ludolab.generation.boards import fitness
from ludolab.generation.boards.moves import Mutator, random_layouts, undo, vary
from ludolab.generation.boards.native import Layout
from ludolab.generation.boards.spec import Board, Spec

_EVALUATIONS_A_TILE = 800  # for each layer that is free on it
_START_TEMPERATURE = 0.3  # in units of a move's usual effect, so that it suits any scale of heuristic
_COOLING = 0.05  # over the whole run
_MEMORY = 500  # moves over which that effect is averaged
_LEGAL_SHARE = 0.3  # the penalty is adjusted so that the board is legal for this share of the time
_PENALTY_RATE = 0.004
_MIN_PENALTY, _MAX_PENALTY = 0.03, 100.0
# A large board that had to stay legal could change in only one place at a time. So it counts as legal
# within a slack, which shrinks to nothing when this share of the run is over.
_LARGE, _SLACK, _STRICT_FROM = 100, 0.1, 0.7


def default_evaluations(spec: Spec) -> int:
    """The number of evaluations after which more gain little."""
    return _EVALUATIONS_A_TILE * sum(len(layer.free_tiles(spec.grid)) for layer in spec.layers)


@dataclass(frozen=True)
class Annealing:
    evaluations: int

    def run(self, evaluator: fitness.Evaluator, mutator: Mutator, progress: Progress) -> None:
        _run(evaluator, mutator, random_layouts(evaluator.spec, mutator, 1)[0], _START_TEMPERATURE, progress)


def refine(evaluator: fitness.Evaluator, mutator: Mutator, board: Board, progress: Progress) -> None:
    """Improve a board at a temperature of zero, so that it changes little."""
    _run(evaluator, mutator, fitness.layout_of(board), 0.0, progress)


def _run(
    evaluator: fitness.Evaluator,
    mutator: Mutator,
    start: NDArray[np.uint8],
    temperature: float,
    progress: Progress,
) -> None:
    board = Layout.from_address(start.ctypes.data)
    fitness.evaluate_whole(evaluator.state, board)
    _anneal(evaluator.state, mutator, board, temperature, progress.stop.address)


@entry
def _anneal(
    state: fitness.EvaluatorState, mutator: Mutator, board: Layout, temperature: float, stop: int
) -> None:
    compliance, merit = fitness.mean_scores(state, True)
    penalty, usual, cooling = 1.0, 0.0, _COOLING ** (1 / state.budget)
    first_slack = _SLACK if temperature and state.tiles > _LARGE else 0.0
    for step in range(1, state.budget):
        if peek(stop):
            return
        vary(mutator, board, step)
        _record_move(state, mutator, board)
        fitness.evaluate(state)
        new_compliance, new_merit = fitness.mean_scores(state, True)
        gain = new_merit - merit + penalty * (new_compliance - compliance)
        # With no heuristic to set the scale, the constraints set it.
        effect = new_merit - merit if state.count > state.constraints else gain
        usual += (abs(effect) - usual) / min(step, _MEMORY)
        temperature *= cooling
        luck = 1.0 - uniform(mutator.stream)
        if gain >= 0 or gain >= usual * temperature * math.log(luck):
            compliance, merit = new_compliance, new_merit
        else:
            undo(mutator, board)
            _record_move(state, mutator, board)
        slack = first_slack * max(0.0, 1.0 - step / (_STRICT_FROM * state.budget)) ** 2
        penalty *= 1.0 + _PENALTY_RATE * (_LEGAL_SHARE - (compliance >= 1.0 - slack))
        penalty = min(max(penalty, _MIN_PENALTY), _MAX_PENALTY)


@kernel
def _record_move(state: fitness.EvaluatorState, mutator: Mutator, board: Layout) -> None:
    for index in range(mutator.touched):
        fitness.record_change(state, board, mutator.saved[index].tile)
