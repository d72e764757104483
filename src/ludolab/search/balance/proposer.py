"""Which changes to measure next: those that the surrogate expects most of."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from ludolab.search.balance.goal import Figures, Goal
from ludolab.search.balance.knobs import Changes, Knob, Reals
from ludolab.search.balance.surrogate import NOTHING, Menu, Plans, Surrogate

CONFIRMING_EFFORT = 8
# The costs of plainly missing the goal, and of each tolerance outside a band. A change costs about 2.
_EXACT_PENALTIES = 100.0, 10.0
_SAMPLED_PENALTIES = 10.0, 4.0  # much higher, and noise alone pays for needless changes
_RISK_COST = 3.0  # times the chance that the confirmed figures miss
_GENERATIONS = 24
_CHILDREN = 1200
_KEPT = 24  # for each aim
_ALIKE = 3  # of those, how many may turn the same knobs


class Proposer:
    """Ask and tell. It pursues several aims at once: the cheapest plan that meets the goal, and the best
    balance for each number of changes. It draws on no seed, so exact advice is the same for every seed."""

    def __init__(self, knobs: Sequence[Knob], goal: Goal, most_changes: int, errors: Reals) -> None:
        """`errors` are the standard errors of the figures at an effort of 1."""
        self.goal, self.errors = goal, errors
        self._menu, self._slots = Menu(knobs), min(most_changes, len(knobs))
        self._surrogate = Surrogate(self._menu, goal.targets)
        self._measured: dict[tuple[int, ...], tuple[int, Reals]] = {}  # the effort, and the mean figures
        self._tried: set[tuple[int, ...]] = set()
        self._fitted = False
        self._generator = np.random.default_rng(0)

    def tell(self, changes: Changes, figures: Figures | None, effort: int = 1) -> None:
        """Note a measurement, or its failure. The first must be of no changes."""
        plan = self._menu.plan(changes, self._slots)
        self._tried.add(plan)
        if figures:
            spent, mean = self._measured.get(plan, (0, np.zeros(1)))
            pooled = (spent * mean + effort * self.goal.values(figures)) / (spent + effort)
            self._measured[plan], self._fitted = (spent + effort, pooled), False

    def ask(self, count: int) -> list[Changes]:
        """Fewer than `count` only if it finds no more that are untried."""
        self._fit()
        plans = np.array(list(self._measured))
        values = self._surrogate.predict(plans)
        for _ in range(_GENERATIONS):
            kept = np.unique(np.concatenate(self._rankings(plans, values)))
            children = self._children(plans[kept])
            plans, values = (
                np.vstack([plans[kept], children]),
                np.vstack([values[kept], self._surrogate.predict(children)]),
            )
            _, distinct = np.unique(_hashes(plans), return_index=True)
            plans, values = plans[distinct], values[distinct]
        untried = np.array([plan not in self._tried for plan in map(tuple, plans.tolist())])
        plans, values = plans[untried], values[untried]
        cheapest, *by_count = self._rankings(plans, values, alike=1)
        order = _in_turn(cheapest, _in_turn(*reversed(by_count)))
        asked = [self._menu.changes(plans[index]) for index in islice(dict.fromkeys(order), count)]
        if asked and (self.goal.gaps(values[cheapest[0]]) > 0).any() and (leap := self._leap()) not in asked:
            asked[-1] = leap or asked[-1]
        return asked

    def leaders(self, least_effort: int = 1) -> list[list[Changes]]:
        """For each aim, the best of the plans that have been measured with some effort."""
        plans = np.array([plan for plan, (effort, _) in self._measured.items() if effort >= least_effort])
        values = np.array([self._measured[plan][1] for plan in map(tuple, plans.tolist())])
        if self.errors.any():  # a plan's neighbours tell of it too, and take some of the luck out
            self._fit()
            values = np.where(self.errors > 0, self._surrogate.predict(plans), values)
        return [
            [self._menu.changes(plans[index]) for index in best] for best in self._rankings(plans, values)
        ]

    def prunings(self, changes: Changes) -> list[Changes]:
        """The changes without their least useful one, then without the next, and so on down to one."""
        self._fit()
        found: list[Changes] = []
        while len(changes) > 1:
            fewer = [{name: value for name, value in changes.items() if name != gone} for gone in changes]
            plans = np.array([self._menu.plan(one, self._slots) for one in fewer])
            found.append(changes := fewer[int(self.goal.imbalance(self._surrogate.predict(plans)).argmin())])
        return found

    def _leap(self) -> Changes:
        """The change that is least like any tried. Where figures are flat, the surrogate sees no way on."""
        menu, tried = self._menu, np.unique(list(self._tried))
        apart = np.where(
            menu.knob[:, None] == menu.knob[tried], abs(menu.shift[:, None] - menu.shift[tried]), np.inf
        )
        return menu.changes([int(np.minimum(apart.min(axis=1), abs(menu.shift)).argmax())])

    def _fit(self) -> None:
        if not self._fitted:
            efforts, values = map(np.array, zip(*self._measured.values(), strict=True))
            self._surrogate.fit(np.array(list(self._measured)), values, self.errors**2 / efforts[:, None])
            self._fitted = True

    def _rankings(self, plans: Plans, values: Reals, alike: int = _ALIKE) -> list[Plans]:
        """The best plans' indices: by what they cost, then by balance for each number of changes."""
        costs, counts = self._menu.cost[plans].sum(axis=1), (plans != NOTHING).sum(axis=1)
        errors = self.errors / np.sqrt(CONFIRMING_EFFORT)
        (chance, gaps), misses = self.goal.risk(values, errors), self.goal.plainly_missed(values, errors)
        miss_cost, gap_cost = _SAMPLED_PENALTIES if self.errors.any() else _EXACT_PENALTIES
        imbalance, supports = self.goal.imbalance(values) + costs / 100, _hashes(self._menu.knob[plans])
        aims = [(costs + gap_cost * gaps + miss_cost * misses + _RISK_COST * chance, np.arange(len(plans)))]
        aims += [(imbalance, np.flatnonzero(counts == count)) for count in range(1, self._slots + 1)]
        return [
            _varied(among[np.argsort(losses[among], kind="stable")], supports, alike)
            for losses, among in aims
        ]

    def _children(self, parents: Plans) -> Plans:
        """Each differs from a parent in one or two slots: by a few steps, another change, or none."""
        draw, knob = self._generator, self._menu.knob
        children, rows = parents[draw.integers(len(parents), size=_CHILDREN)], np.arange(_CHILDREN)
        for chosen in (rows, rows[: _CHILDREN // 2]):
            size = len(chosen)
            filled = (children[chosen] != NOTHING).sum(axis=1)
            slots = draw.integers(np.minimum(filled + 1, self._slots))
            old = children[chosen, slots]
            stepped = np.clip(old + draw.geometric(0.35, size) * draw.choice([-1, 1], size), 0, len(knob) - 1)
            turned = draw.integers(len(self._menu.knobs), size=size)
            other = draw.integers(np.searchsorted(knob, turned), np.searchsorted(knob, turned, "right"))
            way = draw.random(size)
            can_step = (way < 0.5) & (knob[stepped] == knob[old]) & (old != NOTHING)
            children[chosen, slots] = np.where(can_step, stepped, np.where(way < 0.92, other, NOTHING))
        children = -np.sort(-children, axis=1)
        twice = (knob[children[:, 1:]] == knob[children[:, :-1]]) & (children[:, 1:] != NOTHING)
        return np.asarray(children[~twice.any(axis=1)])


def _hashes(rows: Plans) -> Plans:
    return np.asarray(rows @ 1_000_003 ** np.arange(rows.shape[1]))  # overflow only mixes them more


def _varied(ranked: Plans, supports: Plans, alike: int) -> Plans:
    """The first few, of which only some turn the same knobs."""
    kept: list[int] = []
    seen: dict[int, int] = {}
    for index, support in zip(ranked.tolist(), supports[ranked].tolist(), strict=True):
        seen[support] = seen.get(support, 0) + 1
        if seen[support] <= alike:
            kept.append(index)
            if len(kept) == _KEPT:
                break
    return np.array(kept, np.intp)


def _in_turn(*rankings: Plans | Iterator[int]) -> Iterator[int]:
    return (index for index in chain.from_iterable(zip_longest(*rankings)) if index is not None)
