"""Proposes the changes to measure next: those for which the surrogate predicts the best results."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from ludolab.balancing.change_space import NOTHING, ChangeSpace, Plans
from ludolab.balancing.goal import NEARLY_MET, Estimates, Goal
from ludolab.balancing.local_search import descent, mutants
from ludolab.balancing.parameters import Changes, Reals, Tunable
from ludolab.balancing.surrogate import Surrogate
from ludolab.search.diversity import pick_diverse

CONFIRMING_EFFORT = 8
USUAL_CHANGES = 6
# The costs of plainly missing the goal, and of each tolerance outside a band. A change costs about 2.
_EXACT_PENALTIES = 100.0, 10.0
_SAMPLED_PENALTIES = 10.0, 4.0  # if these were much higher, noise would justify needless changes
_STRANGER_COST = 1.0  # of a change to a constant that belongs to no fault
_WORSENING_COST = 1e6
_RISK_COST = 3.0  # times the chance that the confirmed metrics miss
_COSTS_A_TOLERANCE = 10.0  # between plans of equal length, this much cost is worth one tolerance
_DESCENTS = (
    (0.3, 1.0, 3.0, 10.0, 10.0),
    (10.0, 10.0),
)  # the first may pick other parameters; the second refines
_GENERATIONS = 12
_CHILDREN = 1200
_KEPT = 24  # for each objective
_ALIKE = 3  # how many of those may change the same parameters
_BLAS = ThreadpoolController()  # on matrices this small, BLAS threads cost more than they save


class Purpose(NamedTuple):
    """Why a change is made."""

    metric: str
    lowers: bool


class Proposer:
    """An ask-and-tell optimiser. It looks for the cheapest plan that meets the goal, and for the best balance
    with each number of changes. It does not use the user's seed, so exact answers are the same for all."""

    def __init__(
        self, params: Sequence[Tunable], goal: Goal, most_changes: int, errors: Reals, own: Sequence[Tunable]
    ) -> None:
        """`errors` are the metrics' standard errors at an effort of 1. `own` belong to the faults."""
        self.goal, self.errors = goal, errors
        self._space, self._slots = ChangeSpace(params), min(most_changes, len(params))
        self._space.cost += (
            _STRANGER_COST * np.array([*(one not in own for one in params), False])[self._space.param]
        )
        self._counts = range(1, min(self._slots, USUAL_CHANGES) + 1)
        self._surrogate = Surrogate(self._space, goal.targets)
        self._measured: dict[tuple[int, ...], tuple[int, Reals]] = {}  # the effort, and the mean metrics
        self._tried: set[tuple[int, ...]] = set()
        self._banned = np.zeros(len(self._space.param), bool)  # [option]
        self._fitted = False
        self._generator = np.random.default_rng(0)

    def tell(self, changes: Changes, estimates: Estimates | None, effort: int = 1) -> None:
        """Note a measurement, or its failure. The first must be of no changes."""
        plan = self._space.plan(changes, self._slots)
        self._tried.add(plan)
        if estimates:
            spent, mean = self._measured.get(plan, (0, np.zeros(1)))
            pooled = (spent * mean + effort * self.goal.values(estimates)) / (spent + effort)
            self._measured[plan], self._fitted = (spent + effort, pooled), False

    def allows(self, changes: Changes) -> bool:
        return len(changes) <= self._slots and self._space.has(changes)

    def ban(self, change: Changes) -> None:
        """Never ask for this single change again, nor for one that goes further the same way."""
        space, [option] = self._space, self._space.plan(change, 1)
        self._banned |= (space.param == space.param[option]) & (space.shift / space.shift[option] >= 1)

    def ask(self, count: int) -> list[Changes]:
        """Propose untried changes: `count` of them, or fewer if no more can be found."""
        with _BLAS.limit(limits=1):
            plans, values = self._breed()
        untried = np.array([plan not in self._tried for plan in map(tuple, plans.tolist())])
        plans, values = plans[untried], values[untried]
        cheapest, *by_count = self._rankings(plans, values, alike=1)
        order = _interleaved(cheapest, _interleaved(*reversed(by_count)))
        asked = [self._space.changes(plans[index]) for index in islice(dict.fromkeys(order), count)]
        is_stuck = not asked or (self.goal.gaps(values[cheapest[0]]) > 0).any()
        if is_stuck and (leap := self._most_novel()) and leap not in asked:
            asked[count - 1 :] = [leap]
        return asked

    def best_guess(self, *, single: bool) -> tuple[Changes, Reals]:
        """The changes that seem best, or the best single change, tried or not. With its expected metrics."""
        if single:
            self._fit()
            plans = np.zeros((len(self._space.param), self._slots), np.intp)
            plans[:, 0] = np.arange(len(plans))
            values = self._surrogate.predict(plans)
        else:
            with _BLAS.limit(limits=1):
                plans, values = self._breed()
        failed = self._tried - self._measured.keys()
        usable = np.array([plan not in failed for plan in map(tuple, plans.tolist())])
        plans, values = plans[usable], values[usable]
        if not len(ranked := self._rankings(plans, values)[0]):
            return {}, next(iter(self._measured.values()))[1]
        return self._space.changes(plans[ranked[0]]), values[ranked[0]]

    def leaders(self, least_effort: int = 1) -> list[list[Changes]]:
        """For each objective, the best of the plans that have been measured with some effort."""
        plans = np.array([plan for plan, (effort, _) in self._measured.items() if effort >= least_effort])
        rankings = self._rankings(plans, self._denoised(plans))
        return [[self._space.changes(plans[index]) for index in best] for best in rankings]

    def loss_of(self, changes: Changes) -> tuple[float, bool]:
        """Of changes that have been measured: their loss, and whether they seem to meet the goal."""
        plans = np.array([self._space.plan(changes, self._slots)])
        values = self._denoised(plans)
        return float(self._losses(plans, values)[0]), bool((self.goal.gaps(values) <= 0).all())

    def repairs(self, changes: Changes) -> bool:
        """Whether measured changes seem to meet every target that was not sound, and to spoil no other."""
        [values] = self._denoised(np.array([self._space.plan(changes, self._slots)]))
        gaps = zip(self.goal.targets, self.goal.gaps(values), strict=True)
        return all(gap <= NEARLY_MET * target.was_sound for target, gap in gaps)

    def prunings(self, changes: Changes) -> list[Changes]:
        """The changes without their least useful one, then without the next, and so on down to one."""
        self._fit()
        found: list[Changes] = []
        while len(changes) > 1:
            fewer = [{name: value for name, value in changes.items() if name != gone} for gone in changes]
            plans = np.array([self._space.plan(one, self._slots) for one in fewer])
            found.append(changes := fewer[int(self.goal.imbalance(self._surrogate.predict(plans)).argmin())])
        return found

    def purposes(self, changes: Changes) -> dict[str, Purpose]:
        """For each change, the target that would suffer most without it. A fault of its own comes first."""
        self._fit()
        fewer = [{name: value for name, value in changes.items() if name != gone} for gone in changes]
        values = self._surrogate.predict(
            np.array([self._space.plan(one, self._slots) for one in (changes, *fewer)])
        )
        targets, distances = self.goal.targets, np.square(self.goal.gaps(values) + 1)
        found, params = {}, {one.name: one for one in self._space.params}
        for name, without, distance in zip(changes, values[1:], distances[1:], strict=True):
            gains = distance - distances[0]
            is_own = [
                not (one.was_sound or one.is_guard) and params[name].concerns(one.about) for one in targets
            ]
            index = max(range(len(targets)), key=lambda n: (is_own[n] and gains[n] > 0, gains[n]))
            found[name] = Purpose(targets[index].metric, bool(without[index] > values[0, index]))
        return found

    def _breed(self) -> tuple[Plans, Reals]:
        """Evolve promising plans from the measured ones. Returns them with their predicted metrics."""
        self._fit()
        plans = np.array(list(self._measured))
        values = self._surrogate.predict(plans)
        best = plans[self._rankings(plans, values)[0][0]]
        paths = (descent(self._space, self._surrogate, self.goal, best, costs) for costs in _DESCENTS)
        plans, values = self._joined(plans, values, np.array([best, *chain.from_iterable(paths)]))
        for _ in range(_GENERATIONS):
            kept = np.unique(np.concatenate(self._rankings(plans, values)))
            children = mutants(self._space, plans[kept], _CHILDREN, self._generator)
            plans, values = self._joined(plans[kept], values[kept], children)
        return plans, values

    def _most_novel(self) -> Changes:
        """The change that is least like any that was tried. It explores where the surrogate is flat."""
        space, tried = self._space, np.unique(list(self._tried))
        apart = np.where(
            space.param[:, None] == space.param[tried], abs(space.shift[:, None] - space.shift[tried]), np.inf
        )
        novelty = np.minimum(apart.min(axis=1), abs(space.shift))
        return space.changes([int(np.where(self._banned, 0, novelty).argmax())])

    def _denoised(self, plans: Plans) -> Reals:
        """The metrics of measured plans. Sampled ones are smoothed by the surrogate, which reduces noise."""
        values = np.array([self._measured[plan][1] for plan in map(tuple, plans.tolist())])
        if not self.errors.any():
            return values
        self._fit()
        return np.where(self.errors > 0, self._surrogate.predict(plans), values)

    def _fit(self) -> None:
        if not self._fitted:
            efforts, values = map(np.array, zip(*self._measured.values(), strict=True))
            with _BLAS.limit(limits=1):
                self._surrogate.fit(np.array(list(self._measured)), values, self.errors**2 / efforts[:, None])
            self._fitted = True

    def _joined(self, plans: Plans, values: Reals, more: Plans) -> tuple[Plans, Reals]:
        """Plans and their expected metrics, with those of `more` that are new."""
        hashes, firsts = np.unique(_hashes(more), return_index=True)
        new = more[firsts[~np.isin(hashes, _hashes(plans)) & ~self._banned[more[firsts]].any(axis=1)]]
        return np.vstack([plans, new]), np.vstack([values, self._surrogate.predict(new)])

    def _losses(self, plans: Plans, values: Reals) -> Reals:
        """What each plan costs, by its changes and by how it misses the goal."""
        errors = self.errors / np.sqrt(CONFIRMING_EFFORT)
        (chance, gaps), misses = self.goal.risk(values, errors), self.goal.clearly_missed(values, errors)
        miss_cost, gap_cost = _SAMPLED_PENALTIES if self.errors.any() else _EXACT_PENALTIES
        penalties = gap_cost * gaps + miss_cost * misses + _RISK_COST * chance
        penalties += _WORSENING_COST * (self.goal.worsens(values) & (plans != NOTHING).any(axis=1))
        return np.asarray(self._space.cost[plans].sum(axis=1) + penalties)

    def _rankings(self, plans: Plans, values: Reals, alike: int = _ALIKE) -> list[Plans]:
        """The best plans' indices: by what they cost, then by balance for each number of changes."""
        counts, supports = (plans != NOTHING).sum(axis=1), _hashes(self._space.param[plans])
        imbalance = self.goal.imbalance(values) + self._space.cost[plans].sum(axis=1) / _COSTS_A_TOLERANCE
        allowed = ~self.goal.vetoed(values) | (counts == 0)
        objectives = [(self._losses(plans, values), allowed)]
        objectives += [(imbalance, allowed & (counts == count)) for count in self._counts]
        ranked = (
            np.flatnonzero(among)[np.argsort(losses[among], kind="stable")] for losses, among in objectives
        )
        return [_varied(order, supports, alike) for order in ranked]


def _hashes(rows: Plans) -> Plans:
    return np.asarray(rows @ 1_000_003 ** np.arange(rows.shape[1]))  # overflow only mixes them more


def _varied(ranked: Plans, supports: Plans, alike: int) -> Plans:
    """The best plans of a ranking, of which at most `alike` change the same parameters."""
    seen, keys = defaultdict[int, Iterator[int]](itertools.count), supports.tolist()
    return np.array(pick_diverse(ranked.tolist(), _KEPT, lambda i, _: next(seen[keys[i]]) < alike), np.intp)


def _interleaved(*rankings: Plans | Iterator[int]) -> Iterator[int]:
    return (index for index in chain.from_iterable(zip_longest(*rankings)) if index is not None)
