"""Ways from one combination of changes to others: at random, and downhill."""

from collections.abc import Iterator

import numpy as np

from ludolab.balancing.change_space import NOTHING, Menu, Plans
from ludolab.balancing.goal import Goal
from ludolab.balancing.parameters import Reals
from ludolab.balancing.surrogate import Surrogate

_STEPPING, _DROPPING = 0.5, 0.08  # the chances of two kinds of mutation; the rest pick another change
_INSIDE = 0.5  # tolerances: how far within its band a descent aims each figure


def mutants(menu: Menu, parents: Plans, count: int, draw: np.random.Generator) -> Plans:
    """Each differs from a parent in one or two slots: by a few steps, another change, or none."""
    children, knob = parents[draw.integers(len(parents), size=count)], menu.knob
    for size in (count, count // 2):
        rows = np.arange(size)
        filled = (children[rows] != NOTHING).sum(axis=1)
        slots = draw.integers(np.minimum(filled + 1, parents.shape[1]))
        old = children[rows, slots]
        stepped = np.clip(old + draw.geometric(0.35, size) * draw.choice([-1, 1], size), 0, len(knob) - 1)
        turned = draw.integers(len(menu.knobs), size=size)
        other = draw.integers(menu.first[turned], menu.first[turned + 1])
        way = draw.random(size)
        can_step = (way < _STEPPING) & (knob[stepped] == knob[old]) & (old != NOTHING)
        children[rows, slots] = np.where(can_step, stepped, np.where(way < 1 - _DROPPING, other, NOTHING))
    children = -np.sort(-children, axis=1)
    twice = (knob[children[:, 1:]] == knob[children[:, :-1]]) & (children[:, 1:] != NOTHING)
    return np.asarray(children[~twice.any(axis=1)])


def descent(
    menu: Menu, surrogate: Surrogate, goal: Goal, plan: Plans, gap_costs: tuple[float, ...]
) -> Iterator[Plans]:
    """Set one knob after another to its best value, and yield each plan on the way.

    Mutation alone is too slow where dozens of figures must all be met. There is a pass for each of
    `gap_costs`, the cost of a tolerance off: as it rises, the changes that pay best come first.
    """
    effects, slots = surrogate.effects, len(plan)
    setting = np.full(len(menu.knobs), NOTHING)  # [knob]: an option
    setting[menu.knob[plan[plan != NOTHING]]] = plan[plan != NOTHING]

    def loss(levels: Reals, gap_cost: float) -> Reals:
        return np.asarray(
            gap_cost * np.maximum(goal.gaps(surrogate.values(levels)) + _INSIDE, 0).sum(axis=-1)
        )

    for gap_cost in gap_costs:
        levels, rivals = surrogate.levels(plan[None])[0], setting[menu.knob]
        alone = loss(levels + effects - effects[rivals], gap_cost) + menu.cost - menu.cost[rivals]
        for knob in np.argsort(np.minimum.reduceat(alone, menu.first[:-1]), kind="stable"):
            if setting[knob] == NOTHING and np.count_nonzero(setting) == slots:
                continue
            options = np.append(NOTHING, np.arange(menu.first[knob], menu.first[knob + 1]))
            reached = levels - effects[setting[knob]] + effects[options]
            best = (loss(reached, gap_cost) + menu.cost[options]).argmin()
            if options[best] != setting[knob]:
                setting[knob], levels = options[best], reached[best]
                yield (plan := -np.sort(-setting)[:slots])
