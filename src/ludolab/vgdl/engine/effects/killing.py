"""Effects that kill, always or on a condition."""

import math

from ludolab.core.native import entry, inlined
from ludolab.vgdl.engine.accessors import amount, choose_exact, chosen, holding, in_pool, is_doomed, type_of
from ludolab.vgdl.engine.layout import Rule, Sprite, State, Tables
from ludolab.vgdl.engine.motion import displacement
from ludolab.vgdl.engine.pool import kill
from ludolab.vgdl.engine.rules import DONE, SCORES, UNMET, holder, outcome_of

_UPRIGHT_FROM, _UPRIGHT_TO = 4.4, 5.0  # radians


@inlined
def _kill_if(game: Tables, state: State, sprite: Sprite, condition: bool) -> int:
    if not condition:
        return UNMET
    kill(game, state, sprite)
    return DONE


@entry
def kill_sprite(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _kill_if(game, state, first, True)


@entry
def kill_both(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    kill(game, state, first)
    kill(game, state, second)
    return DONE


@entry
def kill_all(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    count = choose_exact(game, state, rule.stype)
    for index in range(count):
        kill(game, state, chosen(state, index))
    return outcome_of(count > 0)


@entry
def kill_if_alive(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return SCORES | _kill_if(game, state, first, not is_doomed(state, second))


@entry
def kill_if_has_more(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _kill_if(game, state, first, amount(game, first, rule.resource) >= rule.limit)


@entry
def kill_if_has_less(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _kill_if(game, state, first, amount(game, holder(state, rule, first), rule.resource) <= rule.limit)


@entry
def kill_if_other_has_more(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    held = amount(game, second, rule.resource)
    if held >= rule.limit and rule.subtract and in_pool(game, second):
        holding(game, second, rule.resource).value = held - rule.limit
    return _kill_if(game, state, first, held >= rule.limit)


@entry
def kill_if_other_has_less(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _kill_if(game, state, first, amount(game, second, rule.resource) <= rule.limit)


@entry
def kill_if_from_above(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    was_above = first.last.y > second.last.y + second.rect.height // 2
    return _kill_if(game, state, first, was_above and second.rect.y > second.last.y)


@inlined
def _meeting(first: Sprite, second: Sprite) -> tuple[bool, bool]:
    """Whether the first stood still, and whether the two moved in opposite directions."""
    x, y = displacement(first)
    other_x, other_y = displacement(second)
    return x == 0 and y == 0, x + other_x == 0 and y + other_y == 0


@entry
def kill_if_frontal(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    still, frontal = _meeting(first, second)
    return _kill_if(game, state, first, still or frontal)


@entry
def kill_if_not_frontal(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    still, frontal = _meeting(first, second)
    return _kill_if(game, state, first, still or not frontal)


@inlined
def _relative_speed(game: Tables, first: Sprite, second: Sprite) -> float:
    if type_of(game, first).is_static:
        return second.speed
    if type_of(game, second).is_static:
        return first.speed
    x, y = first.facing_x - second.facing_x, first.facing_y - second.facing_y  # as GVGAI has it
    return math.sqrt(x * x + y * y)


@entry
def kill_if_slow(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return SCORES | _kill_if(game, state, first, _relative_speed(game, first, second) < rule.limspeed)


@entry
def kill_if_fast(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return SCORES | _kill_if(game, state, first, _relative_speed(game, first, second) > rule.limspeed)


@entry
def kill_if_not_upright(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    turned = first.rotation + 2 * math.pi
    upright = turned > 0 and _UPRIGHT_FROM < turned % (2 * math.pi) < _UPRIGHT_TO
    return SCORES | _kill_if(game, state, first, not upright)
