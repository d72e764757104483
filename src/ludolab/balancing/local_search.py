"""Local search over combinations of changes: random mutation, and coordinate descent."""

from collections.abc import Iterator

import numpy as np

from ludolab.balancing.change_space import NOTHING, ChangeSpace, Plans
from ludolab.balancing.goal import Goal
from ludolab.balancing.parameters import Reals
from ludolab.balancing.surrogate import Surrogate

_STEPPING, _DROPPING = 0.5, 0.08  # the chances of two kinds of mutation; the rest pick another change
_INSIDE = 0.5  # a descent aims this many tolerances inside each band


def mutants(space: ChangeSpace, parents: Plans, count: int, draw: np.random.Generator) -> Plans:
    """Each differs from a parent in one or two slots: by a few steps, another change, or none."""
    children, param = parents[draw.integers(len(parents), size=count)], space.param
    for size in (count, count // 2):
        rows = np.arange(size)
        filled = (children[rows] != NOTHING).sum(axis=1)
        slots = draw.integers(np.minimum(filled + 1, parents.shape[1]))
        old = children[rows, slots]
        stepped = np.clip(old + draw.geometric(0.35, size) * draw.choice([-1, 1], size), 0, len(param) - 1)
        changed = draw.integers(len(space.params), size=size)
        other = draw.integers(space.first[changed], space.first[changed + 1])
        way = draw.random(size)
        can_step = (way < _STEPPING) & (param[stepped] == param[old]) & (old != NOTHING)
        children[rows, slots] = np.where(can_step, stepped, np.where(way < 1 - _DROPPING, other, NOTHING))
    children = -np.sort(-children, axis=1)
    twice = (param[children[:, 1:]] == param[children[:, :-1]]) & (children[:, 1:] != NOTHING)
    return np.asarray(children[~twice.any(axis=1)])


def descent(
    space: ChangeSpace, surrogate: Surrogate, goal: Goal, plan: Plans, gap_costs: tuple[float, ...]
) -> Iterator[Plans]:
    """Set one parameter after another to its best value, and yield each plan on the way.

    Mutation alone is too slow where dozens of metrics must all be met. There is a pass for each of
    `gap_costs`, the cost of a tolerance off: as it rises, the changes that pay best come first.
    """
    effects, slots = surrogate.effects, len(plan)
    setting = np.full(len(space.params), NOTHING)  # [parameter]: an option
    setting[space.param[plan[plan != NOTHING]]] = plan[plan != NOTHING]

    def loss(levels: Reals, gap_cost: float) -> Reals:
        return np.asarray(
            gap_cost * np.maximum(goal.gaps(surrogate.values(levels)) + _INSIDE, 0).sum(axis=-1)
        )

    for gap_cost in gap_costs:
        levels, rivals = surrogate.levels(plan[None])[0], setting[space.param]
        alone = loss(levels + effects - effects[rivals], gap_cost) + space.cost - space.cost[rivals]
        for param in np.argsort(np.minimum.reduceat(alone, space.first[:-1]), kind="stable"):
            if setting[param] == NOTHING and np.count_nonzero(setting) == slots:
                continue
            options = np.append(NOTHING, np.arange(space.first[param], space.first[param + 1]))
            reached = levels - effects[setting[param]] + effects[options]
            best = (loss(reached, gap_cost) + space.cost[options]).argmin()
            if options[best] != setting[param]:
                setting[param], levels = options[best], reached[best]
                yield (plan := -np.sort(-setting)[:slots])
