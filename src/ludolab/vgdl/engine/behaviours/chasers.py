"""Sprites that head for others, or away from them."""

import math

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, view
from ludolab.core.records import I32, Bool, Record
from ludolab.vgdl.engine.accessors import (
    choose_exact,
    chosen,
    count_all,
    gather,
    gather_family,
    handle_of,
    item,
    member,
    memory_of,
    push,
    sprite_at,
    stacked,
    status_of,
)
from ludolab.vgdl.engine.behaviours.simple import Wandering, wander
from ludolab.vgdl.engine.geometry import copy_rect
from ludolab.vgdl.engine.intrinsics import lowest_bit, next_double, next_int
from ludolab.vgdl.engine.layout import (
    DOWN,
    GONE,
    LEFT,
    NIL,
    RIGHT,
    UP,
    Rect,
    Run,
    Sprite,
    SpriteType,
    Stack,
    State,
    Tables,
)
from ludolab.vgdl.engine.motion import go, passive, random_direction
from ludolab.vgdl.engine.paths import first_step


class Pursuit(Record):
    has_target: Bool
    has_fallback: Bool
    target: I32  # a handle, or 0 once the target has been removed
    rect: Rect  # the target's, or its last
    fallback_x: I32  # where to go when there is no path to the target
    fallback_y: I32


@inlined
def _choose_nearest(state: State, sprite: Sprite, kind: SpriteType, targets: Stack) -> float:
    """Put the targets that are nearest a sprite in `State.chosen`, which they may be in. Returns how far."""
    least, kept = math.inf, 0
    state.work += targets.size
    for index in range(targets.size):
        target = member(state, targets, index)
        x, y = float(target.rect.x - sprite.rect.x), float(target.rect.y - sprite.rect.y)
        distance = math.sqrt(x * x + y * y) if kind.continuous else abs(x) + abs(y)
        if distance <= least:
            kept = kept + 1 if distance == least else 1
            stacked(state, state.chosen, kept - 1).value = address_of(target)
            least = distance
    state.chosen.size = kept
    return least


@inlined
def _ways(sprite: Sprite, target: Sprite, fleeing: bool) -> int:
    """A bit for each direction that leads nearer a target or, for one that flees, farther."""
    x, y = target.rect.x - sprite.rect.x, target.rect.y - sprite.rect.y
    nearer = (y < 0) << UP | (x < 0) << LEFT | (y > 0) << DOWN | (x > 0) << RIGHT
    return nearer ^ 0b1111 << UP if fleeing else nearer


@inlined
def _count_ways(ways: int) -> int:
    return (ways >> UP & 1) + (ways >> LEFT & 1) + (ways >> DOWN & 1) + (ways >> RIGHT & 1)


@inlined
def _draw_way(state: State, sprite: Sprite, fleeing: bool) -> int:
    """One of the ways that the chosen targets suggest, each as often as it is suggested, or NIL."""
    total = 0
    for index in range(state.chosen.size):
        total += _count_ways(_ways(sprite, chosen(state, index), fleeing))
    if total:
        drawn = next_int(state, total)
        for index in range(state.chosen.size):
            ways = _ways(sprite, chosen(state, index), fleeing)
            while ways:
                if not drawn:
                    return lowest_bit(ways)
                drawn, ways = drawn - 1, ways & ways - 1
    return NIL


@inlined
def _targets(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> Stack:
    """What a type chases. The first of its sprites lists them for all, as none come or go meanwhile."""
    targets = state.subjects
    if not sprite.previous:
        targets.size = 0
        if kind.stypes.length:
            gather(game, state, item(game, kind.stypes, 0), targets)
            if not targets.size:
                gather_family(game, state, item(game, kind.stypes, 0), targets)
    return targets


@inlined
def _chase(game: Tables, state: State, sprite: Sprite, kind: SpriteType, targets: Stack) -> None:
    distance = _choose_nearest(state, sprite, kind, targets)
    in_range = kind.max_distance == -1 or distance <= kind.max_distance
    way = _draw_way(state, sprite, kind.fleeing) if in_range else NIL
    go(game, state, sprite, kind, way or wander(state, sprite, kind))


@inlined
def chaser(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    _chase(game, state, sprite, kind, _targets(game, state, sprite, kind))


@inlined
def line_of_sight_chaser(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    targets, gaze = _targets(game, state, sprite, kind), view(memory_of(sprite), Wandering).direction
    state.work += targets.size
    state.chosen.size = 0
    for index in range(targets.size):
        target = member(state, targets, index)
        if gaze != NIL and not _ways(sprite, target, False) & ~(1 << gaze):
            push(state, state.chosen, target)
    _chase(game, state, sprite, kind, state.chosen)


@inlined
def path_chaser(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    _choose_nearest(state, sprite, kind, _targets(game, state, sprite, kind))
    if state.chosen.size:
        goal = chosen(state, 0).rect
        way = first_step(game, state, sprite.rect.x, sprite.rect.y, goal.x, goal.y)
        view(memory_of(sprite), Wandering).repeats = kind.cons
    else:
        way = wander(state, sprite, kind)
    go(game, state, sprite, kind, way)


@inlined
def _count_listed(game: Tables, state: State, types: Run) -> int:
    total = 0
    for index in range(types.length):
        total += count_all(game, state, item(game, types, index))
    return total


@kernel
def _choose_alternate_targets(game: Tables, state: State, kind: SpriteType) -> bool:
    """Choose the sprites of one of its types, and say whether it flees them.

    As in GVGAI, those of exactly that type are listed twice.
    """
    lead = _count_listed(game, state, kind.stypes)
    if kind.compare_counts:
        lead -= _count_listed(game, state, kind.stype2)
    state.chosen.size = 0
    if lead:
        types = kind.stypes if lead > 0 else kind.stype2
        number = item(game, types, next_int(state, types.length) if types.length > 1 else 0)
        choose_exact(game, state, number)
        gather_family(game, state, number, state.chosen)
    return lead < 0


@inlined
def _strays(state: State, kind: SpriteType) -> bool:
    """Whether it moves at random this time. The classes that never do have a negative epsilon."""
    return kind.epsilon >= 0 and next_double(state) < kind.epsilon


@inlined
def alternate_chaser(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    way = NIL
    if not _strays(state, kind):
        flees = _choose_alternate_targets(game, state, kind)
        _choose_nearest(state, sprite, kind, state.chosen)
        way = _draw_way(state, sprite, flees)
    go(game, state, sprite, kind, way or random_direction(state))


@inlined
def _contains(outer: Rect, inner: Rect) -> bool:
    across = outer.x <= inner.x and inner.x + inner.width <= outer.x + outer.width
    return across and outer.y <= inner.y and inner.y + inner.height <= outer.y + outer.height


@kernel
def _pursue(game: Tables, state: State, sprite: Sprite, kind: SpriteType, memory: Pursuit) -> int:
    """The way to the remembered target, which it keeps until it has caught it."""
    if not memory.has_target or _contains(sprite.rect, memory.rect):
        if _choose_alternate_targets(game, state, kind) or not state.chosen.size:
            _choose_nearest(state, sprite, kind, state.chosen)
            return _draw_way(state, sprite, True) or random_direction(state)
        if not kind.random_target:
            _choose_nearest(state, sprite, kind, state.chosen)
        target = chosen(state, next_int(state, state.chosen.size) if kind.random_target else 0)
        memory.has_target, memory.target = True, handle_of(game, target)
        copy_rect(target.rect, memory.rect)
    way = first_step(game, state, sprite.rect.x, sprite.rect.y, memory.rect.x, memory.rect.y)
    if way == NIL and memory.has_fallback:
        return first_step(game, state, sprite.rect.x, sprite.rect.y, memory.fallback_x, memory.fallback_y)
    memory.has_fallback, memory.fallback_x, memory.fallback_y = True, memory.rect.x, memory.rect.y
    return way


@inlined
def path_alternate_chaser(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    memory = view(memory_of(sprite), Pursuit)
    if memory.target:
        target = sprite_at(game, state, memory.target)
        copy_rect(target.rect, memory.rect)
        if status_of(state, target).value == GONE:
            memory.target = 0
    way = random_direction(state) if _strays(state, kind) else _pursue(game, state, sprite, kind, memory)
    go(game, state, sprite, kind, way)
