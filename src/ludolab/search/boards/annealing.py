"""The default search: simulated annealing.

Fitness drops off a cliff where a constraint breaks, which traps a search among the first legal boards that it
finds. So this one climbs the heuristics less a fine, and the fine rises while a constraint stays broken.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry
from ludolab.core.pointers import call_real, copy_bytes, peek, view
from ludolab.core.progress import Progress
from ludolab.core.streams import uniform
from ludolab.search.boards.fitness import Judge, Tally, evaluate, layout_of
from ludolab.search.boards.measures import Layout
from ludolab.search.boards.moves import Mover, random_layouts, vary
from ludolab.search.boards.spec import Board, Spec

_EVALUATIONS_A_TILE = 800  # for each layer that is free on it
_HOT = 0.3  # the first temperature, in units of a move's usual effect, so any scale of heuristic suits
_COOLING = 0.05  # over the whole run
_MEMORY = 500  # moves over which that effect is averaged
_LEGAL_SHARE = 0.3  # of the time, which the fine is steered towards
_FINE_RATE = 0.004
_LEAST_FINE, _MOST_FINE = 0.03, 100.0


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
    spare = start.copy()
    boards = start.ctypes.data, spare.ctypes.data
    _anneal(judge.tally, mover, *boards, heat, evaluate.address, progress.stop.address)


@entry
def _anneal(
    tally: Tally, mover: Mover, current: int, trial: int, heat: float, evaluator: int, stop: int
) -> None:
    call_real(evaluator, (tally, current, 1))
    merit, compliance = tally.merit, tally.compliance
    fine, usual = 1.0, 0.0
    for step in range(1, tally.budget):
        if peek(stop):
            return
        copy_bytes(trial, current, tally.size)
        vary(mover, view(trial, Layout))
        call_real(evaluator, (tally, trial, 1))
        gain = tally.merit - merit + fine * (tally.compliance - compliance)
        # With no heuristic to set the scale, the constraints set it.
        effect = tally.merit - merit if tally.count > tally.constraints else gain
        usual += (abs(effect) - usual) / min(step, _MEMORY)
        temperature = usual * heat * _COOLING ** (step / tally.budget)
        if gain >= temperature * math.log(1.0 - uniform(mover.stream)):
            current, trial, merit, compliance = trial, current, tally.merit, tally.compliance
        fine *= 1.0 + _FINE_RATE * (_LEGAL_SHARE - (compliance == 1.0))
        fine = min(max(fine, _LEAST_FINE), _MOST_FINE)
