"""Effects that create sprites, or turn one into another."""

from ludolab.core.native import entry, inlined, kernel
from ludolab.vgdl.engine.accessors import (
    amount,
    choose_exact,
    choose_family,
    chosen,
    count_all,
    count_kinds,
    count_live,
    exists,
    holding,
    item,
    rank_in,
    type_at,
    type_of,
)
from ludolab.vgdl.engine.behaviours.simple import replacement, spawned_type
from ludolab.vgdl.engine.geometry import copy_rect, overlap
from ludolab.vgdl.engine.intrinsics import next_double, next_int
from ludolab.vgdl.engine.layout import DISABLED, NONE, Rule, Sprite, State, Tables
from ludolab.vgdl.engine.motion import face, faces
from ludolab.vgdl.engine.pool import create, create_anyway, doom, kill
from ludolab.vgdl.engine.rules import CHANGED, DONE, NO_ELSE, SCORES, UNCOUNTED, UNMET, outcome_of


@inlined
def _create_on(game: Tables, state: State, number: int, sprite: Sprite) -> Sprite:
    return create(game, state, number, sprite.rect.x, sprite.rect.y)


@inlined
def _draws(state: State, rule: Rule) -> bool:
    return next_double(state) < rule.prob


@entry
def clone_sprite(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return outcome_of(exists(_create_on(game, state, first.type, first)))


@entry
def spawn(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return outcome_of(_draws(state, rule) and exists(_create_on(game, state, rule.stype, first)))


@entry
def spawn_if_has_more(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    held = amount(game, first, rule.resource)
    if not _draws(state, rule) or held < rule.limit:
        return UNMET
    _create_on(game, state, rule.stype, first)
    holding(game, first, rule.resource).value = max(held - rule.spend, 0)
    return DONE


@entry
def spawn_if_has_less(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    if not _draws(state, rule) or amount(game, first, rule.resource) > rule.limit:
        return UNMET
    _create_on(game, state, rule.stype, first)
    return DONE


@kernel
def _spawn_beside(
    game: Tables, state: State, rule: Rule, sprite: Sprite, behind: bool, x: int, y: int
) -> int:
    """Spawn some cells away from a sprite or, if `behind`, from a place that it has wholly left."""
    if not _draws(state, rule) or (behind and overlap(sprite.rect, sprite.last)):
        return SCORES
    rect = sprite.last if behind else sprite.rect
    new = create(game, state, rule.stype, rect.x + x * game.block, rect.y + y * game.block)
    return outcome_of(exists(new))


@entry
def spawn_behind(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _spawn_beside(game, state, rule, second, True, 0, 0)


@entry
def spawn_above(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _spawn_beside(game, state, rule, second, rule.step_back, 0, -1)


@entry
def spawn_below(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _spawn_beside(game, state, rule, second, rule.step_back, 0, 1)


@entry
def spawn_left(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _spawn_beside(game, state, rule, second, rule.step_back, -1, 0)


@entry
def spawn_right(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _spawn_beside(game, state, rule, second, rule.step_back, 1, 0)


@entry
def spawn_if_counter_sub_types(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    holds = count_live(game, state, rule.stype_count) == rule.limit
    holds = holds and count_kinds(game, state, rule.stype_count) // 2 == rule.sub_types_num
    _create_on(game, state, rule.stype if holds else rule.estype, first)
    return DONE if holds else CHANGED | UNCOUNTED


@entry
def update_spawn_type(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    changed = False
    for index in range(choose_family(game, state, rule.spawn_point)):
        spawner = chosen(state, index)
        kind = type_of(game, spawner)
        for place in range(kind.stypes.length if kind.retargetable else 0):
            if not kind.draws_type or spawned_type(game, spawner, kind, place) == second.type:
                replacement(spawner, kind, place).value = rule.stype + 1
                changed = True
                break
    return outcome_of(changed)


@kernel
def _replace_sprite(game: Tables, state: State, old: Sprite, new: Sprite) -> None:
    """Give a new sprite another's last position, resources and player, and remove the other."""
    copy_rect(old.last, new.last)
    for resource in range(game.resource_limits.length):
        holding(game, new, resource).value = max(amount(game, old, resource), 0)
    if type_of(game, old).is_avatar and type_of(game, new).is_avatar:
        new.seat = old.seat
        state.avatars[old.seat] = new.home
        doom(state, old)
    else:
        kill(game, state, old)


@kernel
def _transform(game: Tables, state: State, rule: Rule, old: Sprite, new: Sprite, second: Sprite) -> bool:
    if not exists(new):
        return False
    if rule.force_orientation or (new.oriented and old.oriented and faces(new, 0.0, 0.0)):
        face(new, old.facing_x, old.facing_y)
    new.health = old.health
    _replace_sprite(game, state, old, new)
    if rule.kill_second and exists(second):
        doom(state, second)
    return True


@entry
def transform_to(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    if first.status & DISABLED:
        return SCORES
    new = _create_on(game, state, rule.stype, first)
    return outcome_of(_transform(game, state, rule, first, new, second))


@entry
def transform_to_all(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    for index in range(choose_exact(game, state, rule.stype)):
        old = chosen(state, index)
        new = create_anyway(game, state, rule.stype_to, old.rect.x, old.rect.y)
        _transform(game, state, rule, old, new, second)
    return outcome_of(state.chosen.size > 0)


@entry
def transform_to_random_child(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    family = type_at(game, rule.stype).family
    if family.length < 2:
        return SCORES
    drawn = next_int(state, family.length - 1)
    number = item(game, family, drawn + (drawn >= rank_in(game, rule.stype, rule.stype)))
    if not type_at(game, number).has_class:
        return SCORES
    return outcome_of(_transform(game, state, rule, first, _create_on(game, state, number, first), second))


@entry
def transform_if_count(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    holds = rule.geq <= count_all(game, state, rule.stype_count) <= rule.leq
    number = rule.stype if holds else rule.estype
    if number == NONE:
        return UNCOUNTED | NO_ELSE
    new = create_anyway(game, state, number, first.rect.x, first.rect.y)
    _transform(game, state, rule, first, new, second)
    return DONE | NO_ELSE if holds else CHANGED | UNCOUNTED


@kernel
def _swap_for(game: Tables, state: State, old: Sprite, number: int) -> Sprite:
    new = _create_on(game, state, number, old)
    if exists(new):
        if new.oriented and old.oriented:
            face(new, old.facing_x, old.facing_y)
        _replace_sprite(game, state, old, new)
    return new


@entry
def transform_to_singleton(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    for index in range(choose_exact(game, state, rule.stype)):
        _swap_for(game, state, chosen(state, index), rule.stype_other)
    new = _swap_for(game, state, first, rule.stype)
    if exists(new) and rule.take_orientation:
        new.oriented = True
        face(new, -second.facing_x, -second.facing_y)
    return DONE
