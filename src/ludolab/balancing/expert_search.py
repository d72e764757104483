"""A balancing search for a game that experts play. It repairs one kind of fault at a time.

Each round searches near the best version so far, with experts that adapt to each candidate. Two experts are
then trained afresh on its answer and judge the whole game, which may uncover what the first fault had hidden.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median

from ludolab.balancing.base_evaluator import Trial
from ludolab.balancing.default_goal import card_target, own_parameters
from ludolab.balancing.expert_evaluator import Cards, ExpertEvaluator, ExpertTrial
from ludolab.balancing.goal import Estimates, Goal, Target
from ludolab.balancing.parameters import Changes, Tunable
from ludolab.balancing.proposer import Proposer, Purpose
from ludolab.balancing.search import BalanceResult, BalanceSearch, Fix, Schedule, most_changes_for
from ludolab.balancing.sensitivity import Measured, choose_probes, sensitivities
from ludolab.core.streams import child_seed
from ludolab.evaluation.judges import LOWER_LEVELS
from ludolab.evaluation.metrics import family_of
from ludolab.measures.estimates import Estimate
from ludolab.search.loop import Search

Purposes = Mapping[str, Purpose]

_JUDGES = (0, 1)
_JUDGING_EFFORT = 4  # of each judge
_MOST_ROUNDS = 4
_EXPERIMENTS = ("loss", "worth")  # families that need games of their own


@dataclass(frozen=True)
class _Version:
    """The game with some changes, as fresh experts judge it. A card's limits depend on the other cards."""

    fix: Fix
    goal: Goal
    cards: Cards
    purposes: Purposes


class ExpertSearch(BalanceSearch):
    _evaluator: ExpertEvaluator
    _sampled_schedule = Schedule(4, 2, 0.15)  # each candidate costs a training
    _heats = ((2, 4),)

    def __init__(self, search: Search, evaluator: ExpertEvaluator, goal: Goal, seed: int) -> None:
        super().__init__(search, evaluator, goal, seed)
        self._template = ExpertTrial({})  # what the trials of the present round share
        self._history: list[tuple[Changes, Estimates, int]] = []  # each with its effort
        self._worked_on: set[str] = set()
        self._given_up: set[str] = set()
        self._probed: list[Measured] = []  # in the unchanged game

    def run(
        self, params: Sequence[Tunable], most_changes: int | None, evaluations: int, spend_all: bool
    ) -> BalanceResult:
        start, needed_units = self._measure_start(_JUDGING_EFFORT)
        params = [one for one in params if all(name not in one.parts for name, _ in needed_units)] or params
        best = first = self._version({}, start, {})
        versions = [first]
        most_changes = most_changes or most_changes_for(first.goal, first.fix.estimates)
        while len(versions) <= _MOST_ROUNDS and (faults := self._next_faults(best, params)):
            self._worked_on |= {one.metric for one in faults}
            answers = self._repair(best, faults, params, most_changes, evaluations, spend_all)
            for changes, purposes in reversed(answers):
                if any(changes == one.fix.changes for one in versions):
                    continue
                [estimates] = self._measure("Confirming", [self._trial(changes, "confirm", _JUDGING_EFFORT)])
                versions.append(latest := self._version(changes, estimates, purposes))
                if self._is_better(latest, best, first):
                    best = latest
                    break
            else:
                self._given_up |= {one.metric for one in faults}
        goal = best.goal.keeping(first.fix.estimates)
        others = [one.fix for one in versions[1:] if one is not best]
        return BalanceResult(
            goal,
            first.fix,
            replace(best.fix, by_skill=self._by_skill(best)),
            tuple(sorted(others, key=lambda fix: len(fix.changes))),
            sensitivities(goal, first.fix.estimates, self._probed),
            needed_units,
            tuple(self._failures),
            best.purposes,
            tuple(one for one in goal.missed(best.fix.estimates) if not self._own(params, [one])),
        )

    def _trial(self, changes: Changes, stage: str, effort: int = 1) -> ExpertTrial:
        seed = child_seed(self._seed, "balance", stage, len(self._worked_on), str(self._template.anchor))
        return replace(self._template, changes=changes, seed=seed, effort=effort)

    def _measure(self, stage: str, trials: Sequence[Trial]) -> list[Estimates]:
        """Two experts that are trained afresh measure each trial."""
        judged = [
            ExpertTrial(
                one.changes, child_seed(one.seed, n), one.effort, False, one.excluding, one.changes, n
            )
            for one in trials
            for n in _JUDGES
        ]
        opinions = iter(super()._measure(stage, judged))
        return [_pooled(list(islice(opinions, len(_JUDGES)))) for _ in trials]

    def _version(self, changes: Changes, estimates: Estimates, purposes: Purposes) -> _Version:
        cards = Cards({}, ())
        if self._evaluator.cards:
            cards = self._evaluator.measure_cards(self._search, "Barring each card", changes)
        # A repaired card is too weak only if `evaluate` says so, which takes more than noise.
        targets = [
            card_target(name, one.limits, not one.is_faulty and one.loss.value < one.limits[0])
            for name, one in cards.worth.items()
            if one.is_faulty or f"loss.{name}" in self._worked_on
        ]
        estimates = {**estimates, **{f"loss.{name}": one.loss for name, one in cards.worth.items()}}
        self._history.append((changes, estimates, len(_JUDGES) * _JUDGING_EFFORT))
        return _Version(Fix(changes, estimates), Goal([*self._goal.targets, *targets]), cards, purposes)

    def _next_faults(self, version: _Version, params: Sequence[Tunable]) -> list[Target]:
        """What is too strong makes all else look weak, so it comes first. Faults of no class come last."""
        goal, estimates = version.goal, version.fix.estimates
        misses = goal.gaps(goal.values(estimates)) * goal.tolerances
        faults = [
            target
            for target, miss, error in zip(goal.targets, misses, goal.errors(estimates), strict=True)
            if miss > error * (target.metric not in self._worked_on) and target.metric not in self._given_up
            if not target.is_veto and (not target.is_guard or target.excludes(estimates[target.metric]))
            if self._own(params, [target])
        ]

        def rank(target: Target) -> int:
            family, value = family_of(target.metric), estimates[target.metric].value
            if not target.about:
                return 3
            if family in _EXPERIMENTS:
                return 0 if value > target.high else 1
            typical = median(
                estimates[one.metric].value for one in goal.targets if family_of(one.metric) == family
            )
            may_be_side_effect = target.is_guard or typical - target.tolerance < value < target.low
            return 2 if may_be_side_effect else 1

        return [target for target in faults if rank(target) == min(map(rank, faults))]

    def _is_better(self, new: _Version, old: _Version, first: _Version) -> bool:
        """Whether it is nearer to the targets that were worked on, and spoils nothing that was sound."""
        goal = new.goal.keeping(first.fix.estimates)
        worked_on = Goal([one for one in goal.targets if one.metric in self._worked_on])
        misses = [worked_on.gaps(worked_on.values(one.fix.estimates)).clip(0).sum() for one in (new, old)]
        return bool(misses[0] < misses[1]) and not goal.worsened(new.fix.estimates)

    def _own(self, params: Sequence[Tunable], faults: Sequence[Target]) -> list[Tunable]:
        own = {one for target in faults for one in own_parameters(self._evaluator.game, target, params)}
        return [one for one in params if one in own]

    def _repair(
        self,
        version: _Version,
        faults: Sequence[Target],
        params: Sequence[Tunable],
        most_changes: int,
        evaluations: int,
        spend_all: bool,
    ) -> list[tuple[Changes, Purposes]]:
        """Search the faults' prices, then their stats, and then all else, until the faults are gone.

        Returns the answer of each stage, in case fresh experts reject a later one.
        """
        now, goal, own = version.fix, self._round_goal(version), self._own(params, faults)
        answers: list[tuple[Changes, Purposes]] = []
        if self._search.is_spent:
            return answers
        metrics = tuple(target.metric for target in goal.targets)
        self._template = ExpertTrial({}, anchor=now.changes, metrics=metrics, blunders=version.cards.blunders)
        [usual] = super()._measure("Searching", [self._trial(now.changes, "start")])
        free = [one for one in params if one.name in now.changes]
        rest = [one for one in params if one not in own] if any(one.about for one in faults) else []
        prices = [one for one in own if one.is_price]
        for group in filter(None, (prices, [one for one in own if not one.is_price], rest)):
            if self._search.is_spent:
                break
            moved = [replace(one, value=now.changes.get(one.name, one.value)) for one in group]
            chosen, probes = choose_probes(moved, goal, now.estimates, evaluations)
            names = {one.name for one in (*free, *chosen)}
            free = [one for one in params if one.name in names]
            proposer = Proposer(free, goal, most_changes, goal.errors(usual), self._own(free, faults))
            for changes, estimates, effort in self._history:
                if goal.covers(estimates) and proposer.allows(changes):
                    proposer.tell(changes, estimates, effort)
            probes = [one for one in self._joined(now.changes, probes, params) if proposer.allows(one)]
            measured = self._explore(proposer, probes, spend_all)
            self._probed += [one for one in measured if one[0] in probes and not now.changes]
            leader = proposer.leaders()[0][0]
            leader = self._race(proposer) if len(leader) > 1 else leader
            is_met = proposer.repairs(leader)
            if is_met or group is not rest:
                kept = {name: version.purposes[name] for name, _ in leader.items() & now.changes.items()}
                answers.append((leader, proposer.purposes(leader) | kept))
            if is_met:
                break
        return answers

    def _round_goal(self, version: _Version) -> Goal:
        """The faults that are worked on. What is sound, and needs no further games, may not get worse."""
        active, now = self._worked_on - self._given_up, version.fix.estimates
        unplayed = {*_EXPERIMENTS} - ({"worth"} & set(map(family_of, active)))  # one trial covers all units
        return Goal(
            [
                replace(one, was_sound=False) if one.metric in active else one.no_worse_than(now[one.metric])
                for one in version.goal.keeping(now).targets
                if one.metric in active
                or ((one.was_sound or one.is_guard) and family_of(one.metric) not in unplayed)
            ]
        )

    @staticmethod
    def _joined(base: Changes, probes: Sequence[Changes], params: Sequence[Tunable]) -> Iterator[Changes]:
        """Each probe on top of the changes so far. One that restores a value undoes its change."""
        for probe in probes:
            values = {**base, **probe}
            yield {
                one.name: values[one.name] for one in params if values.get(one.name, one.value) != one.value
            }

    def _note(self, trial: Trial, estimates: Estimates) -> None:
        self._history.append((trial.changes, estimates, trial.effort))

    def _by_skill(self, version: _Version) -> dict[str, Estimates]:
        """The targets as the lower levels of a fresh expert find them."""
        shown = [one.metric for one in version.goal.targets if family_of(one.metric) != "worth"]
        changes, metrics = version.fix.changes, tuple(filter(self._evaluator.depends_on_player, shown))
        self._template = ExpertTrial({}, anchor=changes, metrics=metrics, blunders=version.cards.blunders)
        trials = [replace(self._trial(changes, level), level=level) for level in LOWER_LEVELS * bool(metrics)]
        return dict(
            zip(LOWER_LEVELS, super()._measure("Playing at each level of skill", trials), strict=False)
        )


def _pooled(opinions: Sequence[Estimates]) -> Estimates:
    """The mean of the judges, with an interval that holds what each of them finds."""
    return {
        name: Estimate(
            sum(one.value for one in own) / len(own),
            min(one.low for one in own),
            max(one.high for one in own),
            sum(one.samples for one in own),
        )
        for name in opinions[0]
        for own in [[opinion[name] for opinion in opinions]]
    }
