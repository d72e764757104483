"""A balancing search for when every match is costly, as those of a user's own simulator are.

It measures one candidate at a time: whichever the surrogate now expects to be the answer. So it looks at
fewer alternatives than the usual search, which measures whole batches to keep its workers busy.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ludolab.balancing.base_evaluator import Trial
from ludolab.balancing.goal import Estimates
from ludolab.balancing.parameters import Changes, Tunable
from ludolab.balancing.proposer import CONFIRMING_EFFORT, Proposer
from ludolab.balancing.search import MOST_MEASURED, BalanceSearch
from ludolab.balancing.sensitivity import Measured

_PROBE_SIZE = 0.5  # the log of the ratio of the values
_EFFORT = 2  # of each measurement of a candidate
_PATIENCE = 24  # measurements in a row after which no candidate is expected to meet the goal
_BEYOND_DOUBT = 3  # standard errors
_FURTHER_EFFORTS = (2 * CONFIRMING_EFFORT, 4 * CONFIRMING_EFFORT)


class FrugalSearch(BalanceSearch):
    def _starting_effort(self) -> int:
        """A large fault shows in few matches."""
        for effort in (_EFFORT, 2 * _EFFORT):
            [estimates] = self._measure("Measuring the game", [self._trial({}, "search", effort)])
            if self._worst_miss(estimates) > _BEYOND_DOUBT:
                return effort
        return CONFIRMING_EFFORT

    def _choose_probes(
        self, params: Sequence[Tunable], start: Estimates, evaluations: int
    ) -> tuple[list[Tunable], list[list[Changes]]]:
        """A batch for the parameters of each side, with the side that is farthest from its target first.

        Each is first moved down only, since that shows what moving it up is likely to do.
        """
        gaps = self._goal.gaps(self._goal.values(start)).tolist()

        def blame(param: Tunable) -> tuple[float, int]:
            pairs = zip(self._goal.targets, gaps, strict=True)
            own = (gap for target, gap in pairs if not target.is_guard and param.concerns(target.about))
            return max(own, default=-1), -len(param.owners)

        kept = sorted(params, key=blame, reverse=True)[: max(evaluations // 4, 1)]
        batches: dict[tuple[int, tuple[str, ...]], list[Changes]] = {}
        for turn, param in product((0, 1), kept):
            for value in param.probes([_PROBE_SIZE])[turn : turn + 1]:
                batches.setdefault((turn, param.owners), []).append({param.name: value})
        return [param for param in params if param in kept], list(batches.values())

    def _find(
        self, proposer: Proposer, probes: Sequence[Sequence[Changes]], spend_all: bool
    ) -> tuple[Changes, list[Measured]]:
        """More parameters are probed only while no single change seems able to meet the goal."""
        waiting, measured, efforts, idle = list(probes), list[Measured](), Counter[str](), 0
        trials = self._probing(waiting.pop(0))  # the next batch
        for step, size in enumerate(self._search.batches("Searching", trials.__len__)):
            measured += self._try(proposer, "search", trials[:size])
            guess, expected = proposer.best_guess(single=bool(waiting))
            effort, is_hopeful = efforts[str(guess)], not self._goal.clearly_missed(expected, np.zeros(1))
            may_do = effort < CONFIRMING_EFFORT and not self._goal.clearly_missed(
                expected, proposer.errors / (1 + effort) ** 0.5
            )
            if waiting and (spend_all or not guess or not (is_hopeful or may_do)):
                trials[:] = self._probing(waiting.pop(0))
                continue
            idle = 0 if is_hopeful else idle + 1
            if effort >= CONFIRMING_EFFORT or not guess:
                if is_hopeful and not spend_all:
                    return guess, measured
                guess = next(iter(proposer.ask(1)), {})
            if not guess or (idle > _PATIENCE and not spend_all) or step >= MOST_MEASURED:
                break
            efforts[str(guess)] += _EFFORT
            trials[:] = [self._trial(guess, f"search {step}", _EFFORT)]
        return self._race(proposer), measured

    def _probing(self, probes: Sequence[Changes]) -> list[Trial]:
        """Each has its own seeds. The surrogate would take any luck that they shared for a real effect."""
        return [self._trial(changes, f"probe {changes}") for changes in probes]

    def _made_sure(self, trial: Trial, estimates: Estimates) -> Estimates:
        """Add matches while a metric is so near the edge of its band that luck may decide the verdict."""
        for effort in _FURTHER_EFFORTS:
            if not -1 < self._worst_miss(estimates) < _BEYOND_DOUBT:
                break
            [estimates] = self._measure("Confirming", [replace(trial, effort=effort)])
        return estimates

    def _worst_miss(self, estimates: Estimates) -> float:
        """How many standard errors outside its band the worst metric lies, or below 0 if all are inside."""
        goal = self._goal
        return float((goal.gaps(goal.values(estimates)) * goal.tolerances / goal.errors(estimates)).max())
