"""The stages of a balancing search: measure, probe, search, race, confirm."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from ludolab.balancing.base_evaluator import BaseEvaluator, Failure, Trial
from ludolab.balancing.default_goal import MORE_UNDECIDED, STALEMATES, UNDECIDED
from ludolab.balancing.goal import Estimates, Goal, Target
from ludolab.balancing.parameters import Changes, Tunable
from ludolab.balancing.proposer import CONFIRMING_EFFORT, USUAL_CHANGES, Proposer, Purpose
from ludolab.balancing.sensitivity import Measured, Sensitivity, choose_probes, sensitivities
from ludolab.core.source import Value
from ludolab.core.streams import child_seed
from ludolab.measures.estimates import Estimate
from ludolab.search.loop import Search


class Schedule(NamedTuple):
    batch: int
    patience: int  # batches without a better answer once the goal is met, and twice as many before
    least_gain: float = 0.02  # of its loss, for an answer to count as better


_EXACT_SCHEDULE = Schedule(16, 8)
MOST_MEASURED = 1500  # by one search: the surrogate's cost grows with the cube
_ALTERNATIVE_EFFORT = 4


@dataclass(frozen=True)
class Fix:
    """Changes, and their estimates. These are exact, or come from games that were not used to choose them."""

    changes: Changes
    estimates: Estimates
    second_opinion: Estimates | None = None
    by_skill: Mapping[str, Estimates] = field(default_factory=dict)  # by the levels below the expert


@dataclass(frozen=True)
class BalanceResult:
    goal: Goal
    before: Fix
    best: Fix
    alternatives: tuple[Fix, ...] = ()  # each has more changes than the last, and better balance
    sensitivities: tuple[Sensitivity, ...] = ()
    needed_units: tuple[tuple[str, Estimate], ...] = ()  # units, and a side's wins without each
    failures: tuple[str, ...] = ()  # why, for each candidate that could not be measured
    purposes: Mapping[str, Purpose] = field(default_factory=dict)  # of each of the best changes
    out_of_reach: tuple[Target, ...] = ()  # missed targets to which no constant that may change belongs


def most_changes_for(goal: Goal, start: Estimates) -> int:
    """When many targets are missed, the changes interact, so more of them are allowed."""
    missed = sum(not target.is_guard for target in goal.missed(start))
    return max(2 * missed - USUAL_CHANGES, USUAL_CHANGES)


class BalanceSearch:
    _sampled_schedule = Schedule(6, 3)
    _heats: tuple[tuple[int, int], ...] = ((2, 6), (4, 3))  # of a race: effort, and places

    def __init__(self, search: Search, evaluator: BaseEvaluator, goal: Goal, seed: int) -> None:
        self._search, self._evaluator, self._goal, self._seed = search, evaluator, goal, seed
        self._failures: list[str] = []

    def run(
        self, params: Sequence[Tunable], most_changes: int | None, evaluations: int, spend_all: bool
    ) -> BalanceResult:
        """With `spend_all`, it spends the whole budget even when the answer has settled."""
        effort = self._starting_effort()
        start, needed_units = self._measure_start(effort)
        self._goal = goal = self._goal.keeping(start)
        errors = goal.errors(start) * effort**0.5
        if not goal.clearly_missed(goal.values(start), goal.errors(start)):
            return replace(self._confirmed({}, [], start), needed_units=needed_units)
        free = [param for param in params if all(name not in param.parts for name, _ in needed_units)]
        params, probes = self._choose_probes(free or params, start, evaluations)
        own = [one for one in params if any(one.concerns(target.about) for target in goal.missed(start))]
        proposer = Proposer(params, goal, most_changes or most_changes_for(goal, start), errors, own)
        proposer.tell({}, start, effort)

        best, measured = self._find(proposer, probes, spend_all)
        others = [leaders[0] for leaders in proposer.leaders()[1:] if leaders]
        strongest = sensitivities(goal, start, [one for one in measured if one[0] in chain(*probes)])
        result = self._confirmed(best, others, start)
        result = replace(result, sensitivities=strongest, needed_units=needed_units)
        return replace(result, failures=tuple(self._failures), purposes=proposer.purposes(best))

    def _starting_effort(self) -> int:
        """With how much effort to measure the unchanged game."""
        return CONFIRMING_EFFORT

    def _choose_probes(
        self, params: Sequence[Tunable], start: Estimates, evaluations: int
    ) -> tuple[list[Tunable], list[list[Changes]]]:
        """The parameters that may change, and groups of single changes that probe them."""
        kept, probes = choose_probes(params, self._goal, start, evaluations)
        return kept, [probes]

    def _find(
        self, proposer: Proposer, probes: Sequence[Sequence[Changes]], spend_all: bool
    ) -> tuple[Changes, list[Measured]]:
        """The best changes, and what was measured on the way."""
        measured = self._explore(proposer, list(chain(*probes)), spend_all)
        return self._race(proposer) if proposer.errors.any() else proposer.leaders()[0][0], measured

    def _made_sure(self, trial: Trial, estimates: Estimates) -> Estimates:
        """The estimates to report for the answer, given those of its confirming trial."""
        return estimates

    def _measure(self, stage: str, trials: Sequence[Trial]) -> list[Estimates]:
        """Measure trials that the answer depends on. Any failure is an error."""
        measured = []
        for found in self._evaluator.measure(self._search, stage, trials):
            if isinstance(found, Failure):
                raise found.error
            measured.append(found)
        return measured

    def _try(self, proposer: Proposer, stage: str, trials: Sequence[Trial]) -> list[Measured]:
        """Measure candidates and tell the proposer. Those that fail are left out."""
        measured: list[Measured] = []
        for trial, found in zip(trials, self._evaluator.measure(self._search, stage, trials), strict=True):
            if not isinstance(found, Failure):
                proposer.tell(trial.changes, found, trial.effort)
                self._note(trial, found)
                measured.append((trial.changes, found))
                continue
            proposer.tell(trial.changes, None)
            self._failures.append(found.reason)
            if found.is_too_large and len(trial.changes) == 1:
                proposer.ban(trial.changes)
        return measured

    def _note(self, trial: Trial, estimates: Estimates) -> None:
        """Called with each candidate that has been measured."""

    def _trial(self, changes: Changes, stage: str, effort: int = 1) -> Trial:
        return Trial(changes, child_seed(self._seed, "balance", stage), effort)

    def _measure_start(self, effort: int) -> tuple[Estimates, tuple[tuple[str, Estimate], ...]]:
        """Measure the unchanged game, and find the units that are needed rather than too strong.

        For a needed unit, going without it loses more than favouring it gains.
        """
        trial = self._trial({}, "search", effort)
        priced = [target for target in self._goal.targets if target.metric.startswith("worth.")]
        trials = [trial, replace(trial, excluding=True)] if priced else [trial]
        start, *rest = self._measure("Measuring the game", trials)
        even = 1 / self._evaluator.players
        needed = {
            target: without
            for target in priced
            if (without := rest[0][target.metric]).high < even
            and even - without.value > max(target.tolerance / 2, start[target.metric].value - even)
        }
        measurable = (one for one in self._goal.targets if not one.is_veto or start[one.metric].is_known)
        kept = [target for target in measurable if target not in needed]
        self._goal = Goal([self._fitted(target, start[target.metric].value) for target in kept])
        return start, tuple((target.about[0], without) for target, without in needed.items())

    def _fitted(self, target: Target, value: float) -> Target:
        """Adapt a target to the unchanged game's value. A user's function may have any scale."""
        if target in (UNDECIDED, STALEMATES):
            return replace(target, high=value + MORE_UNDECIDED)
        miss = target.miss(value)
        if (
            self._evaluator.has_unknown_scale(target.metric)
            and miss > 0
            and math.isinf(target.high - target.low)
        ):
            return replace(target, tolerance=miss / 10)
        return target

    def _explore(self, proposer: Proposer, probes: Sequence[Changes], spend_all: bool) -> list[Measured]:
        """Measure the probes, and then what the proposer asks for."""
        schedule = self._sampled_schedule if proposer.errors.any() else _EXACT_SCHEDULE
        measured: list[Measured] = []
        waiting, answer, idle = iter(probes), dict[str, Value](), 0
        for size in self._search.batches("Searching", min(schedule.batch, len(probes) or 1)):
            pending = list(islice(waiting, size))
            asked = pending or proposer.ask(size)
            stage = "search" if pending else f"search {len(measured)}"  # new seeds, so as not to overfit one
            measured += self._try(proposer, "search", [self._trial(changes, stage) for changes in asked])
            if pending:
                continue
            leader = proposer.leaders()[0][0]
            (loss, is_met), idle = proposer.loss_of(leader), idle + 1
            if loss < (1 - schedule.least_gain) * proposer.loss_of(answer)[0]:
                answer, idle = dict(leader), 0
            settled = not spend_all and idle >= schedule.patience * (1 if is_met else 2)
            if not asked or settled or len(measured) >= MOST_MEASURED:
                break
        return measured

    def _race(self, proposer: Proposer) -> Changes:
        """Give more episodes, on new seeds, to fewer and fewer of the candidates. Returns the winner."""
        leader, *others = proposer.leaders()[0]
        pruned = proposer.prunings(leader)  # noise makes needless changes look useful, so try fewer
        finalists = [leader, *pruned[-1:], *pruned[:2], *others]
        for effort, places in self._heats:
            distinct = list({str(changes): changes for changes in finalists}.values())
            trials = [self._trial(changes, f"race {effort}", effort) for changes in distinct[:places]]
            self._try(proposer, "Racing", trials)
            finalists = proposer.leaders(effort)[0]
        return finalists[0]

    def _confirmed(self, best: Changes, others: Sequence[Changes], start: Estimates) -> BalanceResult:
        """`others` come in rising order of their number of changes."""
        goal, others = self._goal, [changes for changes in others if changes != best]
        if goal.errors(start).any():  # each costs episodes, so only those with one and three changes fewer
            others = [changes for changes in others if len(best) - len(changes) in (1, 3)]
        trial = self._trial(best, "confirm", CONFIRMING_EFFORT)
        trials = [trial, *(self._trial(changes, "confirm", _ALTERNATIVE_EFFORT) for changes in others)]
        if self._evaluator.second_agent:
            trials.append(replace(trial, second_opinion=True))
        estimates, *rest = self._measure("Confirming", trials)
        fix = Fix(best, self._made_sure(trial, estimates), next(iter(rest[len(others) :]), None))
        before = Fix({}, start) if best else fix
        rivals = list(map(Fix, others, rest))
        return BalanceResult(goal, before, fix, tuple(_front(goal, before, rivals)))


def _front(goal: Goal, before: Fix, rivals: Sequence[Fix]) -> Iterator[Fix]:
    least = goal.imbalance(goal.values(before.estimates))
    for fix in rivals:
        if (imbalance := goal.imbalance(goal.values(fix.estimates))) < least:
            least = imbalance
            yield fix
