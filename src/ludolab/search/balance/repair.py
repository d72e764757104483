"""The stages of a balancing search: measure, probe, search, race, confirm."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ludolab.core.diagnostics import LudolabError
from ludolab.core.source import Value
from ludolab.core.streams import child_seed
from ludolab.measures.estimates import Estimate
from ludolab.search.balance.figures import MORE_UNDECIDED, UNDECIDED
from ludolab.search.balance.gauge import Gauge, Trial, figures_from
from ludolab.search.balance.goal import Figures, Goal, Target
from ludolab.search.balance.knobs import Changes, Knob
from ludolab.search.balance.proposer import CONFIRMING_EFFORT, Proposer
from ludolab.search.loop import Search

USUAL_CHANGES, MOST_CHANGES = 6, 20
_PROBING_SHARE = 0.4  # of the budget, at most
_EXACT_PROBES, _SAMPLED_PROBES = (0.1, 0.35), (0.5,)  # sizes of shift: noise would hide a small one
_EXACT_BATCH, _SAMPLED_BATCH = 16, 6
_EXACT_KNOBS, _SAMPLED_KNOBS = 48, 24
_MOST_MEASURED = 1500  # by one search: the surrogate's cost grows with the cube
_EXACT_PATIENCE, _SAMPLED_PATIENCE = 8, 2  # batches without a better answer, once the goal is met
_RACE = ((2, 6), (4, 3))  # effort, and runners
_ALTERNATIVE_EFFORT = 4


@dataclass(frozen=True)
class Fix:
    """Changes, and figures that had no part in choosing them (or that are exact)."""

    changes: Changes
    figures: Figures
    second_opinion: Figures | None = None


@dataclass(frozen=True)
class Lever:
    """What one change alone does to the figure that it moves most."""

    name: str
    value: Value
    target: Target
    shift: Estimate


@dataclass(frozen=True)
class Repair:
    goal: Goal
    before: Fix
    best: Fix
    alternatives: tuple[Fix, ...] = ()  # each has more changes than the last, and better balance
    levers: tuple[Lever, ...] = ()
    spared: tuple[tuple[str, Estimate], ...] = ()  # units, and a side's wins without each


class Repairer:
    def __init__(self, search: Search, gauge: Gauge, goal: Goal, seed: int) -> None:
        self._search, self._gauge, self._goal, self._seed = search, gauge, goal, seed

    def repair(
        self, knobs: Sequence[Knob], most_changes: int | None, evaluations: int, patient: bool
    ) -> Repair:
        """With `patient`, it spends the whole budget even when the answer has settled."""
        start, spared = self._survey()
        goal, errors = self._goal, self._goal.errors(start) * CONFIRMING_EFFORT**0.5
        if not goal.plainly_missed(goal.values(start), goal.errors(start)):
            return self._confirmed({}, [], start, spared=spared)
        sizes, most_knobs = (
            (_SAMPLED_PROBES, _SAMPLED_KNOBS) if errors.any() else (_EXACT_PROBES, _EXACT_KNOBS)
        )
        if evaluations * _PROBING_SHARE < 2 * len(sizes) * len(knobs):
            sizes = (sum(sizes) / len(sizes),)
        most_knobs = min(most_knobs, max(int(evaluations * _PROBING_SHARE / 2), 1))
        free = [knob for knob in knobs if all(name not in knob.name.split(".") for name, _ in spared)]
        chosen = sorted(free or knobs, key=lambda knob: -self._suspicion(knob, start))[:most_knobs]
        knobs = [knob for knob in knobs if knob in chosen]
        needed = min(sum(not target.is_guard for target in goal.missed(start)), MOST_CHANGES)
        proposer = Proposer(knobs, goal, most_changes or max(needed, USUAL_CHANGES), errors)
        proposer.tell({}, start, CONFIRMING_EFFORT)

        probes = [{knob.name: value} for knob in knobs for value in knob.probes(sizes)]
        probed = self._explore(proposer, probes, patient)
        if errors.any():
            self._race(proposer)
        best = proposer.leaders(_RACE[-1][0] if errors.any() else 1)[0][0]
        others = [leaders[0] for leaders in proposer.leaders()[1:] if leaders]
        levers = _levers(goal, start, [(one, probed[str(one)]) for one in probes if str(one) in probed])
        return self._confirmed(best, others, start, levers=levers, spared=spared)

    def _measure(self, stage: str, trials: Sequence[Trial], needed: bool = False) -> list[Figures | None]:
        outcomes = self._search.evaluate(stage, self._gauge, trials)
        for outcome in outcomes:
            if outcome.failure and needed:
                raise LudolabError(f"{self._gauge.game.name} could not be measured: {outcome.failure}")
        return [None if outcome.failure else figures_from(outcome.value) for outcome in outcomes]

    def _trial(self, changes: Changes, stage: str, effort: int = 1) -> Trial:
        return Trial(changes, child_seed(self._seed, "balance", stage), effort)

    def _survey(self) -> tuple[Figures, tuple[tuple[str, Estimate], ...]]:
        """Measure the game as it is, and find the units that are needed rather than strong.

        Favouring a bargain gains more than going without it loses. For a needed unit it is the other way.
        """
        trial = self._trial({}, "search", CONFIRMING_EFFORT)
        priced = [target for target in self._goal.targets if target.figure.startswith("worth.")]
        trials = [trial, replace(trial, shunning=True)] if priced else [trial]
        start, *rest = filter(None, self._measure("Measuring the game", trials, needed=True))
        even = 1 / self._gauge.game.players
        needed = {
            target: without
            for target in priced
            if (without := rest[0][target.figure]).high < even
            and even - without.value > max(target.tolerance / 2, start[target.figure].value - even)
        }
        kept = [target for target in self._goal.targets if target not in needed]
        self._goal = Goal([self._fitted(target, start[target.figure].value) for target in kept])
        return start, tuple((target.about[0], without) for target, without in needed.items())

    def _fitted(self, target: Target, value: float) -> Target:
        """Fit a target to the game as it is. A user's function has units of its own."""
        if target == UNDECIDED:
            return replace(target, high=value + MORE_UNDECIDED)
        miss = max(target.low - value, value - target.high)
        if target.figure in self._gauge.functions and miss > 0 and math.isinf(target.high - target.low):
            return replace(target, tolerance=miss / 10)
        return target

    def _suspicion(self, knob: Knob, start: Figures) -> float:
        """Which to probe, if not all: prices, then other stats of the classes at fault, then tables."""
        parts = knob.name.split(".")
        classes = [part for part in parts if any(part in target.about for target in self._goal.targets)]
        blame = self._goal.blame(start, classes) + 0.1
        return blame * (10 if knob.is_price else 0.1 if len(parts) > 2 else 1)

    def _explore(self, proposer: Proposer, probes: Sequence[Changes], patient: bool) -> dict[str, Figures]:
        """Measure the probes, and then what the proposer asks for. Returns the figures by their changes."""
        found: dict[str, Figures] = {}
        patience = _SAMPLED_PATIENCE if proposer.errors.any() else _EXACT_PATIENCE
        waiting, answer, unchanged = iter(probes), dict[str, Value](), 0
        for size in self._search.batches(
            "Searching", _SAMPLED_BATCH if proposer.errors.any() else _EXACT_BATCH
        ):
            asked = list(islice(waiting, size))
            probing = bool(asked)
            asked = asked or proposer.ask(size)
            stage = "search" if probing else f"search {len(found)}"  # so that one seed's luck is not fitted
            trials = [self._trial(changes, stage) for changes in asked]
            for changes, figures in zip(asked, self._measure("search", trials), strict=True):
                proposer.tell(changes, figures)
                found |= {str(changes): figures} if figures else {}
            earlier, answer = answer, dict(proposer.leaders()[0][0])
            unchanged = unchanged + 1 if answer == earlier and not probing else 0
            is_met = str(answer) in found and not self._goal.missed(found[str(answer)])
            settled = not patient and unchanged >= patience * (1 if is_met else 2)
            if not asked or settled or len(found) >= _MOST_MEASURED:
                break
        return found

    def _race(self, proposer: Proposer) -> None:
        """Give more episodes, on new seeds, to fewer and fewer of the candidates that are close."""
        spent = 1
        for effort, runners in _RACE:
            leaders = proposer.leaders(spent)[0]
            if spent == 1:  # noise makes needless changes look useful, so try doing without them
                pruned = proposer.prunings(leaders[0])
                leaders = [leaders[0], *pruned[-1:], *pruned[: min(len(pruned) - 1, 2)], *leaders[1:]]
            leaders = list({str(changes): changes for changes in leaders}.values())[:runners]
            spent = effort
            trials = [self._trial(changes, f"race {effort}", effort) for changes in leaders]
            for changes, figures in zip(leaders, self._measure("Racing", trials), strict=True):
                proposer.tell(changes, figures, effort)

    def _confirmed(
        self,
        best: Changes,
        others: Sequence[Changes],
        start: Figures,
        levers: tuple[Lever, ...] = (),
        spared: tuple[tuple[str, Estimate], ...] = (),
    ) -> Repair:
        goal, sampled = self._goal, self._goal.errors(start).any()
        others = [changes for changes in others if changes != best]
        if sampled:  # each costs episodes, so only those that have fewer changes, and not all of them
            others = [changes for changes in others if len(changes) < len(best)][::-2][:2][::-1]
        trial = self._trial(best, "confirm", CONFIRMING_EFFORT)
        trials = [trial, *(self._trial(changes, "confirm", _ALTERNATIVE_EFFORT) for changes in others)]
        if self._gauge.plays and len(self._gauge.agents) > 1:
            trials += [
                replace(trial, changes=one, second_opinion=True) for one in ([{}, best] if best else [{}])
            ]
        figures = list(filter(None, self._measure("Confirming", trials, needed=True)))
        opinions: list[Figures | None] = [*figures[1 + len(others) :]] or [None]
        fix = Fix(best, figures[0], opinions[-1])
        before = Fix({}, start, opinions[0]) if best else fix
        rivals = [Fix(changes, found) for changes, found in zip(others, figures[1:], strict=False)]
        return Repair(goal, before, fix, tuple(_front(goal, before, rivals)), levers, spared)


def _front(goal: Goal, before: Fix, rivals: Sequence[Fix]) -> Iterator[Fix]:
    least = goal.imbalance(goal.values(before.figures))
    for fix in rivals:
        if (imbalance := goal.imbalance(goal.values(fix.figures))) < least:
            least = imbalance
            yield fix


def _levers(goal: Goal, start: Figures, probed: Sequence[tuple[Changes, Figures]]) -> tuple[Lever, ...]:
    """For each constant, its probe with the most effect beyond noise, the strongest first."""
    found = [
        Lever(name, value, target, figures[target.figure] - start[target.figure])
        for changes, figures in probed
        for name, value in changes.items()
        for target in goal.targets
        if not target.is_guard
    ]

    def strength(lever: Lever) -> float:
        shift = lever.shift  # of many shifts some are lucky, so the margin is half as wide again
        return (abs(shift.value) - 0.75 * (shift.high - shift.low)) / lever.target.tolerance

    strongest: dict[str, Lever] = {}
    for lever in sorted(found, key=strength, reverse=True):
        if strength(lever) > 0.01:
            strongest.setdefault(lever.name, lever)
    return tuple(strongest.values())
