"""The default search: simulated annealing.

Fitness drops off a cliff where a constraint breaks, which traps a search among the first legal boards that it
finds. So this one climbs the heuristics less a fine, and the fine rises while a constraint stays broken.
"""

import math
from dataclasses import dataclass

from ludolab.core.native import entry
from ludolab.core.pointers import call_real, copy_bytes, peek, view
from ludolab.core.progress import Progress
from ludolab.core.streams import uniform
from ludolab.search.boards.fitness import Judge, Tally, evaluate
from ludolab.search.boards.measures import Layout
from ludolab.search.boards.moves import Mover, random_layouts, vary
from ludolab.search.boards.spec import Spec

_EVALUATIONS_A_TILE = 800  # for each layer that is free on it
_HOT, _COLD = 0.3, 0.015  # temperatures, in units of a move's usual effect, so any scale of heuristic suits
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
        current, trial = random_layouts(judge.spec, mover, 2)
        boards = current.ctypes.data, trial.ctypes.data
        _anneal(judge.tally, mover, *boards, evaluate.address, progress.stop.address)


@entry
def _anneal(tally: Tally, mover: Mover, current: int, trial: int, evaluator: int, stop: int) -> None:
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
        temperature = usual * _HOT * (_COLD / _HOT) ** (step / tally.budget)
        if gain >= temperature * math.log(1.0 - uniform(mover.stream)):
            current, trial, merit, compliance = trial, current, tally.merit, tally.compliance
        fine *= 1.0 + _FINE_RATE * (_LEGAL_SHARE - (compliance == 1.0))
        fine = min(max(fine, _LEAST_FINE), _MOST_FINE)
