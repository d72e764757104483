"""Effects that move sprites, turn them, or change their speed."""

from ludolab.core.native import entry, inlined, kernel
from ludolab.vgdl.engine.accessors import (
    choose_exact,
    choose_family,
    chosen,
    exists,
    in_pool,
    item,
    pooled,
    roster_of,
    spend,
    type_at,
    type_of,
)
from ludolab.vgdl.engine.behaviours.simple import present_type
from ludolab.vgdl.engine.intrinsics import next_double, next_int, trunc
from ludolab.vgdl.engine.layout import DOWN, Rule, Sprite, State, Tables
from ludolab.vgdl.engine.motion import (
    displacement,
    face,
    faces,
    go,
    random_direction,
    shove,
    thrust,
    unit,
    vector,
)
from ludolab.vgdl.engine.pool import kill, make_restless, put, take_rect
from ludolab.vgdl.engine.rules import DONE, SCORES, outcome_of
from ludolab.vgdl.engine.sleeping import note_block

_CONTINUOUS_BLOCK = 10  # what GVGAI takes for a cell's size when it pulls a sprite with continuous physics


@kernel
def go_back(game: Tables, state: State, sprite: Sprite) -> bool:
    return take_rect(game, state, sprite, sprite.last)


@kernel
def abut(game: Tables, state: State, sprite: Sprite, obstacle: Sprite) -> None:
    """Put a sprite flush against the side that it came from or, if it came aslant, back where it was."""
    rect, last, wall = sprite.rect, sprite.last, obstacle.rect
    across = 2 * (rect.x - last.x) + rect.width - last.width  # twice the centre's displacement
    down = 2 * (rect.y - last.y) + rect.height - last.height
    if across and not down:
        put(game, state, sprite, wall.x - rect.width if across > 0 else wall.x + wall.width, rect.y)
    elif down and not across:
        put(game, state, sprite, rect.x, wall.y - rect.height if down > 0 else wall.y + wall.height)
    else:
        go_back(game, state, sprite)


@entry
def step_back(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    x, y = first.rect.x - first.last.x, first.rect.y - first.last.y
    if rule.pixel_perfect and exists(second):
        abut(game, state, first, second)
        changed = True
    else:
        changed = take_rect(game, state, first, first.last)
    if (x or y) and type_of(game, first).rests:
        note_block(game, state, first, second, x, y)
    return outcome_of(changed)


@kernel
def _undo(game: Tables, state: State, rule: Rule, sprite: Sprite) -> bool:
    for index in range(rule.not_stype.length):
        if item(game, rule.not_stype, index) == sprite.type:
            return False
    return spend(game, state, 1) and type_of(game, sprite).in_z_order and go_back(game, state, sprite)


@entry
def undo_all(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    """Whatever has moved in this tick has a behaviour, or is restless."""
    if state.undone_by == rule.number:
        return SCORES
    undone = False
    for number in range(game.types.length):
        ref = roster_of(game, state, number).first if type_at(game, number).behaviour else 0
        while ref:
            undone |= _undo(game, state, rule, pooled(state, ref))
            ref = pooled(state, ref).next
    ref = state.restless
    while ref:
        undone |= _undo(game, state, rule, pooled(state, ref))
        ref = pooled(state, ref).next_restless
    state.undone_by = rule.number
    return outcome_of(undone)


@entry
def bounce_forward(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    x, y = displacement(second)
    x, y = -x if x * second.facing_x < 0 else x, -y if y * second.facing_y < 0 else y
    thrust(game, state, first, x, y, second.speed)
    face(first, x, y)
    return DONE


@entry
def pull_with_it(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    if first.pulled & rule.memory:
        return SCORES
    first.pulled |= rule.memory
    make_restless(state, first)  # which clears `pulled` for the next tick
    continuous = type_of(game, first).continuous
    x, y = displacement(second)
    shove(game, state, first, x, y, trunc(second.speed * (_CONTINUOUS_BLOCK if continuous else game.block)))
    if continuous:
        put(game, state, first, first.rect.x, second.rect.y - second.rect.height)
        first.facing_y = 0.0
    if rule.pixel_perfect:
        take_rect(game, state, first, second.rect)
    return DONE


@kernel
def _carry(game: Tables, state: State, sprite: Sprite, along: Sprite, strength: float) -> int:
    """Push a sprite the way that another faces, even if it has moved in this tick."""
    if not strength:
        return SCORES
    x, y = unit(along.facing_x, along.facing_y)
    sprite.lastmove = max(sprite.lastmove, type_of(game, sprite).cooldown)
    thrust(game, state, sprite, x, y, strength)
    return DONE


@entry
def convey_sprite(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _carry(game, state, first, second, type_of(game, second).strength)


@entry
def wind_gust(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _carry(game, state, first, second, type_of(game, second).strength + next_int(state, 3) - 1)


@entry
def slip_forward(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    return _carry(game, state, first, first, 1.0 if next_double(state) < rule.prob else 0.0)


@entry
def reverse_direction(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    face(first, -first.facing_x, -first.facing_y)
    return DONE


@entry
def flip_direction(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    first.facing_x, first.facing_y = vector(random_direction(state))
    return DONE


@entry
def turn_around(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    kind = type_of(game, first)
    take_rect(game, state, first, first.last)
    for _ in range(2):
        first.lastmove = kind.cooldown
        go(game, state, first, kind, DOWN)
    face(first, -first.facing_x, -first.facing_y)
    return DONE


@inlined
def _far_side(heading: float, size: int, screen: int, offset: float) -> int:
    return trunc(offset * size) if heading > 0 else trunc(screen - size * (1 + offset))


@entry
def wrap_around(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    x, y = first.rect.x, first.rect.y
    if first.facing_x:
        x = _far_side(first.facing_x, first.rect.width, game.width, rule.offset)
    elif first.facing_y:
        y = _far_side(first.facing_y, first.rect.height, game.height, rule.offset)
    put(game, state, first, x, y)
    first.lastmove = 0
    return DONE


@entry
def teleport_to_exit(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    kind = type_of(game, second)
    is_spawner = kind.retargetable and kind.stypes.length > 0 and in_pool(game, second)
    leads_to = present_type(game, second, kind) if is_spawner else kind.exit
    if leads_to < 0:
        return SCORES
    exits = choose_exact(game, state, leads_to)
    if not exits:
        kill(game, state, first)
        return DONE
    way_out = chosen(state, next_int(state, exits))
    take_rect(game, state, first, way_out.rect)
    first.lastmove = 0
    make_restless(state, first)  # even if it was there already, it has a cooldown to sit out
    if way_out.oriented:
        face(first, way_out.facing_x, way_out.facing_y)
    return DONE


@entry
def attract_gaze(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    if not (first.oriented and second.oriented and next_double(state) < rule.prob):
        return SCORES
    face(first, second.facing_x, second.facing_y)
    if rule.align:
        if faces(first, 1.0, 0.0) or faces(first, -1.0, 0.0):
            put(game, state, first, first.rect.x, second.rect.y)
        else:
            put(game, state, first, second.rect.x, first.rect.y)
    return DONE


@entry
def align(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    if rule.orient:
        face(first, second.facing_x, second.facing_y)
    put(game, state, first, second.rect.x, second.rect.y)
    return DONE


@entry
def half_speed(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    first.speed *= 0.5
    return DONE


@entry
def water_physics(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    first.afloat = True
    return DONE


@entry
def set_speed_for_all(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    for index in range(choose_family(game, state, rule.stype)):
        chosen(state, index).speed = rule.value
    return outcome_of(state.chosen.size > 0)


@entry
def increase_speed_to_all(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    for index in range(choose_family(game, state, rule.stype)):
        chosen(state, index).speed += rule.value
    return outcome_of(state.chosen.size > 0)


@entry
def decrease_speed_to_all(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> int:
    for index in range(choose_family(game, state, rule.stype)):
        sprite = chosen(state, index)
        sprite.speed = max(sprite.speed - rule.value, 0.0)
    return outcome_of(state.chosen.size > 0)
