"""The default search: simulated annealing.

Fitness drops off a cliff where a constraint breaks, which traps a search among the first legal boards that it
finds. So this one climbs the heuristics less a fine, and the fine rises while a constraint stays broken.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import peek
from ludolab.core.progress import Progress
from ludolab.core.streams import uniform
from ludolab.generation.boards.fitness import (
    Judge,
    Tally,
    evaluate,
    evaluate_whole,
    layout_of,
    show,
    standing,
)
from ludolab.generation.boards.layout import Layout
from ludolab.generation.boards.moves import Mover, random_layouts, undo, vary
from ludolab.generation.boards.spec import Board, Spec

_EVALUATIONS_A_TILE = 800  # for each layer that is free on it
_HOT = 0.3  # the first temperature, in units of a move's usual effect, so any scale of heuristic suits
_COOLING = 0.05  # over the whole run
_MEMORY = 500  # moves over which that effect is averaged
_LEGAL_SHARE = 0.3  # of the time, which the fine is steered towards
_FINE_RATE = 0.004
_LEAST_FINE, _MOST_FINE = 0.03, 100.0
# A large board that had to stay legal could bend in only one place at a time. So it counts as legal within a
# slack, which is gone when this share of the run is over.
_LARGE, _SLACK, _STRICT_FROM = 100, 0.1, 0.7


def usual_effort(spec: Spec) -> int:
    """The evaluations after which more gain little."""
    return _EVALUATIONS_A_TILE * sum(len(layer.free_tiles(spec.grid)) for layer in spec.layers)


@dataclass(frozen=True)
class Annealing:
    evaluations: int

    def run(self, judge: Judge, mover: Mover, progress: Progress) -> None:
        _run(judge, mover, random_layouts(judge.spec, mover, 1)[0], _HOT, progress)


def retouch(judge: Judge, mover: Mover, board: Board, progress: Progress) -> None:
    """Improve a board with no heat, so that it changes little."""
    _run(judge, mover, layout_of(board), 0.0, progress)


def _run(judge: Judge, mover: Mover, start: NDArray[np.uint8], heat: float, progress: Progress) -> None:
    board = Layout.from_address(start.ctypes.data)
    evaluate_whole(judge.tally, board)
    _anneal(judge.tally, mover, board, heat, progress.stop.address)


@entry
def _anneal(tally: Tally, mover: Mover, board: Layout, heat: float, stop: int) -> None:
    compliance, merit = standing(tally, True)
    fine, usual, cooling = 1.0, 0.0, _COOLING ** (1 / tally.budget)
    first_slack = _SLACK if heat and tally.tiles > _LARGE else 0.0
    for step in range(1, tally.budget):
        if peek(stop):
            return
        vary(mover, board, step)
        _show_move(tally, mover, board)
        evaluate(tally)
        new_compliance, new_merit = standing(tally, True)
        gain = new_merit - merit + fine * (new_compliance - compliance)
        # With no heuristic to set the scale, the constraints set it.
        effect = new_merit - merit if tally.count > tally.constraints else gain
        usual += (abs(effect) - usual) / min(step, _MEMORY)
        heat *= cooling
        luck = 1.0 - uniform(mover.stream)
        if gain >= 0 or gain >= usual * heat * math.log(luck):
            compliance, merit = new_compliance, new_merit
        else:
            undo(mover, board)
            _show_move(tally, mover, board)
        slack = first_slack * max(0.0, 1.0 - step / (_STRICT_FROM * tally.budget)) ** 2
        fine *= 1.0 + _FINE_RATE * (_LEGAL_SHARE - (compliance >= 1.0 - slack))
        fine = min(max(fine, _LEAST_FINE), _MOST_FINE)


@kernel
def _show_move(tally: Tally, mover: Mover, board: Layout) -> None:
    for index in range(mover.touched):
        show(tally, board, mover.saved[index].tile)
