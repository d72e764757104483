"""A rolling-horizon planner: it chooses a move by improving a short plan for each action.

Every action is tried in the same futures (random seeds). In each future, its plan is improved by hill
climbing: keep a prefix, change one step, and follow the distance map from there. A plan that dies is changed
just before its death, so an action is blamed only for dangers that cannot be avoided. The best action is then
checked against rare dangers in many more futures, and its plan is kept for the next tick.
"""

import math

from ludolab.agents.lookahead import clear, legal_list
from ludolab.agents.planner.action_directions import ActionDirections, direction
from ludolab.agents.planner.distance_map import CELL_BYTES, note_visit, refresh
from ludolab.agents.planner.learned_effects import decay_penalties, forget, note_real_events
from ludolab.agents.planner.rollout import LONGEST_HORIZON, Option, Plan, RollingHorizon, play
from ludolab.core.model import Header, Model, place, score
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import address_of, copy_bytes, peek
from ludolab.core.records import dtype_of
from ludolab.core.streams import below, split, uniform

HORIZON_FACTOR = (
    0.45  # the horizon is this times the square root of the steps: 19 ticks at the default budget
)
CHECK_HORIZON = 3
CHECK_SHARE = 0.2  # of the budget
PLAN_BYTES, DIRECTIONS_BYTES = dtype_of(Plan).itemsize, dtype_of(ActionDirections).itemsize


@kernel
def _copy_plan(plan: Plan, into: Plan) -> None:
    copy_bytes(address_of(into), address_of(plan), PLAN_BYTES)


@kernel
def _hill_climb(
    mind: Mind, model: Model, root: Header, rolling: RollingHorizon, best: Plan, steps: int, to_survive: bool
) -> None:
    """Value a plan in the present future, and spend up to `steps` steps on improving it.

    With `to_survive`, it stops as soon as the plan survives.
    """
    stream, trial, until = mind.stream, rolling.trial, rolling.steps_left - steps
    play(mind, model, root, rolling, best, best.length, 0.0)
    while (
        rolling.steps_left - rolling.horizon >= until
        and best.length > 1
        and (best.death_cost or not to_survive)
    ):
        if peek(mind.stop):
            return
        _copy_plan(best, trial)
        if best.death_cost:
            cut = max(best.length - 1 - below(stream, 1 + below(stream, 6)), 1)
        else:
            cut = 1 + below(stream, 1 + below(stream, best.length - 1))
        if best.death_cost or below(stream, 3):
            trial.steps[cut] = below(stream, rolling.count)
            cut += 1
        play(mind, model, root, rolling, trial, cut, uniform(stream) ** 2)
        if trial.value > best.value:
            _copy_plan(trial, best)


@kernel
def _list_options(mind: Mind, model: Model, state: Header, rolling: RollingHorizon) -> bool:
    """Returns whether the avatar can do more than move."""
    actions, before = legal_list(rolling.scratch, model, state, mind.seat), rolling.count
    rolling.count, armed = len(actions) + (actions[0] != model.idle), False
    for index in range(rolling.count):
        option = rolling.options[index]
        option.action = actions[index] if index < len(actions) else model.idle
        option.direction = direction(rolling.directions, model, option.action)
        option.value, option.checked = 1e-3 * uniform(mind.stream), False  # the noise breaks ties
        option.plan.length, option.plan.steps[0] = 1, index
        armed |= option.direction == 0 and option.action != model.idle
    if rolling.kept.length and rolling.count == before:
        _copy_plan(rolling.kept, rolling.options[rolling.kept.steps[0]].plan)
    return armed


@kernel
def _compare(mind: Mind, model: Model, state: Header, rolling: RollingHorizon, steps: int) -> None:
    """Give each option the mean value of its best plan in each future."""
    until = rolling.steps_left - steps
    rolling.horizon = min(int(HORIZON_FACTOR * math.sqrt(steps)) + 1, LONGEST_HORIZON)
    futures = max(int(math.sqrt(steps / (rolling.count * rolling.horizon))), 1)  # as many as plays in each
    for future in range(futures):
        split(mind.stream, rolling.future)
        share = (rolling.steps_left - until) // ((futures - future) * rolling.count)
        for index in range(rolling.count):
            option = rolling.options[index]
            _hill_climb(mind, model, state, rolling, option.plan, share, False)
            option.value += option.plan.value / futures
        if peek(mind.stop):
            return


@kernel
def _best_option(rolling: RollingHorizon) -> Option:
    best = rolling.options[0]
    for index in range(1, rolling.count):
        if rolling.options[index].value > best.value:
            best = rolling.options[index]
    return best


@kernel
def _check_safety(
    mind: Mind, model: Model, state: Header, rolling: RollingHorizon, option: Option, steps: int
) -> None:
    """Charge an option for the deaths, over the next few ticks, that it cannot escape."""
    rolling.horizon, until = CHECK_HORIZON, rolling.steps_left - steps
    death_cost, futures = 0.0, 0
    while rolling.steps_left - CHECK_HORIZON >= until and not peek(mind.stop):
        split(mind.stream, rolling.future)
        _copy_plan(option.plan, rolling.kept)
        _hill_climb(
            mind, model, state, rolling, rolling.kept, min(10 * CHECK_HORIZON, rolling.steps_left), True
        )
        death_cost += rolling.kept.death_cost
        futures += 1
    option.value -= death_cost / max(futures, 1)
    option.checked = True


@kernel
def _commit(mind: Mind, model: Model, state: Header, rolling: RollingHorizon, plan: Plan) -> None:
    """Keep the rest of the plan, and spend one step on seeing which rules its first action sets off."""
    rolling.kept.length = max(plan.length - 1, 0)
    for depth in range(rolling.kept.length):
        rolling.kept.steps[depth] = plan.steps[depth + 1]
    rolling.horizon = rolling.steps_left = 1
    play(mind, model, state, rolling, plan, 1, 0.0)
    note_real_events(rolling.effects)


@entry
def choose_action(
    mind: Mind, model: Model, state: Header, rolling: RollingHorizon, steps: int, fresh: int
) -> int:
    """Choose an action within a budget of steps. `fresh` is set at the first call in an episode."""
    effects, distances, points = rolling.effects, rolling.distances, score(model, state, mind.seat)
    if fresh:
        forget(effects)
        clear(distances.cells, distances.count * CELL_BYTES)
        clear(address_of(rolling.directions), DIRECTIONS_BYTES)
        rolling.points, rolling.kept.length, distances.last_distance, distances.expires = points, 0, 0.0, 0
    armed = _list_options(mind, model, state, rolling)
    if rolling.count == 1 or not steps:
        return model.idle
    decay_penalties(effects, state.tick, points > rolling.points)
    if points != rolling.points:
        distances.expires = 0
    rolling.points, rolling.steps_left = points, steps - 1
    if distances.count:
        here = place(model, state, mind.seat)
        refresh(distances, effects, model, state, here, armed)
        if here >= 0:
            note_visit(distances, effects, here)

    reserve = int(CHECK_SHARE * rolling.steps_left)
    _compare(mind, model, state, rolling, rolling.steps_left - reserve)
    best = _best_option(rolling)
    while not best.checked:
        _check_safety(mind, model, state, rolling, best, min(reserve // 4, rolling.steps_left))
        best = _best_option(rolling)
    _commit(mind, model, state, rolling, best.plan)
    return best.action
