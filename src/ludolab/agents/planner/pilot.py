"""The planner's tactics: choose a move by improving a short plan for each action, in several futures.

Every action meets the same futures (seeds of chance). In each, its plan is improved by hill climbing: keep a
prefix, change one step, and follow the chart from there. A plan that dies is changed just before its death,
so an action is blamed only for dangers that cannot be dodged. The favourite is then checked against rare
dangers in many more futures, and its plan is kept for the next tick.
"""

import math

from ludolab.agents.lookahead import clear, legal_list
from ludolab.agents.planner.chart import CELL_BYTES, mark, note_visit, spread
from ludolab.agents.planner.headings import Headings, heading
from ludolab.agents.planner.lore import forget, grow_older, witness
from ludolab.agents.planner.rollout import LONGEST_HORIZON, Option, Pilot, Plan, play
from ludolab.core.model import Header, Model, place, score
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import address_of, copy_bytes, peek
from ludolab.core.records import dtype_of
from ludolab.core.streams import below, split, uniform

REACH = 0.45  # the horizon is this times the square root of the steps: 19 ticks at the default budget
CHECK_HORIZON = 3
CHECK_SHARE = 0.2  # of the budget
PLAN_BYTES, HEADINGS_BYTES = dtype_of(Plan).itemsize, dtype_of(Headings).itemsize


@kernel
def _copy_plan(plan: Plan, into: Plan) -> None:
    copy_bytes(address_of(into), address_of(plan), PLAN_BYTES)


@kernel
def _climb(
    mind: Mind, model: Model, root: Header, pilot: Pilot, best: Plan, steps: int, to_survive: bool
) -> None:
    """Value a plan in the present future, and spend up to so many steps on improving it.

    With `to_survive`, it stops as soon as the plan lives.
    """
    stream, trial, until = mind.stream, pilot.trial, pilot.steps_left - steps
    play(mind, model, root, pilot, best, best.length, 0.0)
    while pilot.steps_left - pilot.horizon >= until and best.length > 1 and (best.peril or not to_survive):
        if peek(mind.stop):
            return
        _copy_plan(best, trial)
        if best.peril:
            cut = max(best.length - 1 - below(stream, 1 + below(stream, 6)), 1)
        else:
            cut = 1 + below(stream, 1 + below(stream, best.length - 1))
        if best.peril or below(stream, 3):
            trial.steps[cut] = below(stream, pilot.count)
            cut += 1
        play(mind, model, root, pilot, trial, cut, uniform(stream) ** 2)
        if trial.value > best.value:
            _copy_plan(trial, best)


@kernel
def _list_options(mind: Mind, model: Model, state: Header, pilot: Pilot) -> bool:
    """Returns whether the avatar can do more than move."""
    actions, before = legal_list(pilot.scratch, model, state, mind.seat), pilot.count
    pilot.count, armed = len(actions) + (actions[0] != model.idle), False
    for index in range(pilot.count):
        option = pilot.options[index]
        option.action = actions[index] if index < len(actions) else model.idle
        option.heading = heading(pilot.headings, model, option.action)
        option.value, option.checked = 1e-3 * uniform(mind.stream), False  # the noise breaks ties
        option.plan.length, option.plan.steps[0] = 1, index
        armed |= option.heading == 0 and option.action != model.idle
    if pilot.kept.length and pilot.count == before:
        _copy_plan(pilot.kept, pilot.options[pilot.kept.steps[0]].plan)
    return armed


@kernel
def _compare(mind: Mind, model: Model, state: Header, pilot: Pilot, steps: int) -> None:
    """Give each option the mean value of its best plan in each future."""
    until = pilot.steps_left - steps
    pilot.horizon = min(int(REACH * math.sqrt(steps)) + 1, LONGEST_HORIZON)
    futures = max(int(math.sqrt(steps / (pilot.count * pilot.horizon))), 1)  # as many as plays in each
    for future in range(futures):
        split(mind.stream, pilot.future)
        share = (pilot.steps_left - until) // ((futures - future) * pilot.count)
        for index in range(pilot.count):
            option = pilot.options[index]
            _climb(mind, model, state, pilot, option.plan, share, False)
            option.value += option.plan.value / futures
        if peek(mind.stop):
            return


@kernel
def _favourite(pilot: Pilot) -> Option:
    best = pilot.options[0]
    for index in range(1, pilot.count):
        if pilot.options[index].value > best.value:
            best = pilot.options[index]
    return best


@kernel
def _check(mind: Mind, model: Model, state: Header, pilot: Pilot, option: Option, steps: int) -> None:
    """Charge an option for the deaths, over the next few ticks, that it cannot escape."""
    pilot.horizon, until = CHECK_HORIZON, pilot.steps_left - steps
    peril, futures = 0.0, 0
    while pilot.steps_left - CHECK_HORIZON >= until and not peek(mind.stop):
        split(mind.stream, pilot.future)
        _copy_plan(option.plan, pilot.kept)
        _climb(mind, model, state, pilot, pilot.kept, min(10 * CHECK_HORIZON, pilot.steps_left), True)
        peril += pilot.kept.peril
        futures += 1
    option.value -= peril / max(futures, 1)
    option.checked = True


@kernel
def _commit(mind: Mind, model: Model, state: Header, pilot: Pilot, plan: Plan) -> None:
    """Keep the rest of the plan, and spend one step on seeing which rules its first action sets off."""
    pilot.kept.length = max(plan.length - 1, 0)
    for depth in range(pilot.kept.length):
        pilot.kept.steps[depth] = plan.steps[depth + 1]
    pilot.horizon = pilot.steps_left = 1
    play(mind, model, state, pilot, plan, 1, 0.0)
    witness(pilot.lore)


@entry
def steer(mind: Mind, model: Model, state: Header, pilot: Pilot, steps: int, fresh: int) -> int:
    """Choose an action within so many steps. `fresh` is set at the pilot's first move of an episode."""
    lore, chart, points = pilot.lore, pilot.chart, score(model, state, mind.seat)
    if fresh:
        forget(lore)
        clear(chart.cells, chart.count * CELL_BYTES)
        clear(address_of(pilot.headings), HEADINGS_BYTES)
        pilot.points, pilot.kept.length, chart.last_distance = points, 0, 0.0
    armed = _list_options(mind, model, state, pilot)
    if pilot.count == 1 or not steps:
        return model.idle
    grow_older(lore, state.tick, points > pilot.points)
    pilot.points, pilot.steps_left = points, steps - 1
    if chart.count:
        here = place(model, state, mind.seat)
        mark(chart, lore, model, state, here, armed)
        spread(chart, model.columns)
        if here >= 0:
            note_visit(chart, lore, here)

    reserve = int(CHECK_SHARE * pilot.steps_left)
    _compare(mind, model, state, pilot, pilot.steps_left - reserve)
    best = _favourite(pilot)
    while not best.checked:
        _check(mind, model, state, pilot, best, min(reserve // 4, pilot.steps_left))
        best = _favourite(pilot)
    _commit(mind, model, state, pilot, best.plan)
    return best.action
