"""Effects that change resources, health, scores, shields and timers."""

from ludolab.core.native import entry, inlined
from ludolab.vgdl.engine.accessors import (
    amount,
    choose_exact,
    chosen,
    exists,
    holding,
    item,
    stacked,
    type_at,
    type_of,
)
from ludolab.vgdl.engine.collisions import is_shielded
from ludolab.vgdl.engine.intrinsics import trunc
from ludolab.vgdl.engine.layout import NONE, Rule, Sprite, State, Tables
from ludolab.vgdl.engine.pool import doom, is_played, kill
from ludolab.vgdl.engine.rules import CHANGED, DONE, KILLED, SCORES, UNMET, holder, outcome_of
from ludolab.vgdl.engine.timers import schedule


@inlined
def _room_for(game: Tables, sprite: Sprite, resource: int) -> int:
    return item(game, game.resource_limits, resource) - amount(game, sprite, resource)


@inlined
def _give(game: Tables, sprite: Sprite, resource: int, more: int) -> None:
    held = holding(game, sprite, resource)
    held.value = max(held.value + more, 0)


@inlined
def _remember(state: State, rule: Rule, outcome: int) -> int:
    state.unscored = state.unscored & ~rule.memory if outcome & SCORES else state.unscored | rule.memory
    return outcome


@inlined
def _as_last_time(state: State, rule: Rule) -> int:
    """Collecting what is no Resource does nothing, but scores if the rule's last use did."""
    return UNMET if state.unscored & rule.memory else SCORES


@entry
def collect_resource(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    kind = type_of(game, first)
    if not kind.is_resource:
        return _as_last_time(state, rule)
    second = holder(state, rule, second)
    room = _room_for(game, second, kind.resource_name)
    if room <= 0:
        return _remember(state, rule, UNMET)
    _give(game, second, kind.resource_name, min(kind.value, room))
    if rule.kill_resource:
        doom(state, first)
    return _remember(state, rule, DONE)


@entry
def collect_resource_if_held(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    kind = type_of(game, first)
    if not kind.is_resource:
        return _as_last_time(state, rule)
    outcome = UNMET
    if amount(game, second, rule.held_resource) >= rule.value:
        if kind.value <= _room_for(game, second, kind.resource_name):
            _give(game, second, kind.resource_name, kind.value)
            outcome = DONE
        if rule.kill_resource:
            doom(state, first)
            outcome |= CHANGED
    return _remember(state, rule, outcome)


@entry
def change_resource(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    first = holder(state, rule, first)
    room = _room_for(game, first, rule.resource)
    if rule.value > room and not rule.clamp:
        return UNMET
    _give(game, first, rule.resource, min(trunc(rule.value), room))
    if rule.kill_resource and exists(second):
        doom(state, second)
    return DONE


@inlined
def _heal(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    first.health = min(first.health + trunc(rule.value), type_of(game, first).limit_health_points)
    if rule.kill_second and exists(second):
        kill(game, state, second)
    return DONE


@entry
def add_health_points(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    fits = first.health + rule.value < type_of(game, first).limit_health_points
    return _heal(game, state, rule, first, second) if fits else UNMET


@entry
def add_health_points_to_max(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _heal(game, state, rule, first, second)


@entry
def subtract_health_points(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    victim = first
    if rule.stype != NONE:
        family = type_at(game, rule.stype).family
        for index in range(family.length):
            if choose_exact(game, state, item(game, family, index)):
                victim = chosen(state, 0)
    if not exists(victim):
        return SCORES
    victim.health -= trunc(rule.value)
    if victim.health > rule.limit:
        return DONE
    kill(game, state, victim)
    return CHANGED | KILLED


@inlined
def _clear_score(game: Tables, state: State, rule: Rule, sprite: Sprite, second: Sprite) -> bool:
    if not type_of(game, sprite).is_avatar:
        return False
    if is_played(state, sprite):
        state.scores[sprite.seat] = 0.0
    if rule.kill_second and exists(second):
        doom(state, second)
    return True


@entry
def remove_score(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    if rule.stype == NONE:
        return outcome_of(_clear_score(game, state, rule, first, second))
    cleared = False
    for index in range(choose_exact(game, state, rule.stype)):
        cleared |= _clear_score(game, state, rule, chosen(state, index), second)
    return outcome_of(cleared)


@entry
def shield_from(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    shield = rule.shield + first.type
    if not is_shielded(state, shield):
        stacked(state, state.shields, state.shields.size).value = shield
        state.shields.size += 1
    return DONE


@entry
def add_timer(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    schedule(game, state, rule.delayed, NONE, state.header.tick + rule.timer)
    return DONE


@entry
def nothing(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return DONE
