"""The two physics, grid and continuous, as the movement primitives that classes and effects share."""

import math

import numpy as np

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import view
from ludolab.vgdl.engine.accessors import any_wall, type_of
from ludolab.vgdl.engine.intrinsics import next_int, trunc
from ludolab.vgdl.engine.layout import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    UPDATING,
    Rule,
    Sprite,
    SpriteType,
    State,
    Tables,
)
from ludolab.vgdl.engine.pool import ground_at, move_onto
from ludolab.vgdl.engine.rules import outcome_of, settle
from ludolab.vgdl.engine.spatial_grid import surely_has

_GRAVITY_AFLOAT = 0.2
_JUMP_PIXELS = 5


@inlined
def vector(direction: int) -> tuple[float, float]:
    """Where an action points: nowhere for NIL and USE."""
    return float((direction == RIGHT) - (direction == LEFT)), float((direction == DOWN) - (direction == UP))


@inlined
def random_direction(state: State) -> int:
    return UP + next_int(state, 4)


@kernel
def unit(x: float, y: float) -> tuple[float, float]:
    length = math.sqrt(x * x + y * y)
    return (x / length, y / length) if length else (0.0, 0.0)


@inlined
def displacement(sprite: Sprite) -> tuple[float, float]:
    """The direction in which a sprite has moved in this tick, as a unit vector."""
    return unit(float(sprite.rect.x - sprite.last.x), float(sprite.rect.y - sprite.last.y))


@inlined
def face(sprite: Sprite, x: float, y: float) -> None:
    sprite.facing_x, sprite.facing_y = x, y


@inlined
def faces(sprite: Sprite, x: float, y: float) -> bool:
    return sprite.facing_x == x and sprite.facing_y == y


@inlined
def gravity_of(sprite: Sprite, kind: SpriteType) -> float:
    return _GRAVITY_AFLOAT if sprite.afloat else kind.gravity


@inlined
def step(
    game: Tables, state: State, sprite: Sprite, kind: SpriteType, x: float, y: float, pixels: int
) -> bool:
    """Move by whole pixels, if the cooldown allows."""
    if sprite.lastmove < kind.cooldown or (x == 0 and y == 0):
        return False
    pixels = pixels or trunc(sprite.speed)
    if not pixels:
        return False
    sprite.lastmove = 0
    left, top = sprite.rect.x + trunc(x * pixels), sprite.rect.y + trunc(y * pixels)
    ground = ground_at(game, sprite, kind, left, top)
    unseen = kind.stops_early and state.phase == UPDATING and not sprite.oriented
    if unseen and surely_has(ground, kind.wall_pile):  # the wall would send it back
        outcome = outcome_of(left != sprite.rect.x or top != sprite.rect.y)
        settle(game, state, view(kind.wall_rule, Rule), sprite, any_wall(game, state, kind), outcome)
    else:
        move_onto(game, state, sprite, kind, left, top, ground)
    return True


@kernel
def shove(game: Tables, state: State, sprite: Sprite, x: float, y: float, pixels: int) -> bool:
    """`step`, for callers that are not hot enough to want a copy of it."""
    return step(game, state, sprite, type_of(game, sprite), x, y, pixels)


@kernel
def _accelerate(sprite: Sprite, kind: SpriteType, x: float, y: float, speed: float) -> None:
    if speed == 0 or speed == -1:
        speed = sprite.speed
    mass = float(np.float32(kind.mass))
    x, y = x / mass + sprite.facing_x * speed, y / mass + sprite.facing_y * speed
    speed = math.sqrt(x * x + y * y)
    sprite.facing_x, sprite.facing_y = (x / speed, y / speed) if speed else (0.0, 0.0)
    sprite.speed = speed if kind.max_speed == -1 else min(speed, kind.max_speed)


@kernel
def _drift(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    shove(game, state, sprite, sprite.facing_x, sprite.facing_y, trunc(sprite.speed))
    gravity = gravity_of(sprite, kind)
    if gravity > 0 and kind.mass > 0 and not sprite.on_ground:
        _accelerate(sprite, kind, 0.0, gravity * kind.mass, 0.0)
    sprite.speed *= 1 - kind.friction


@inlined
def passive(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    """Keep going. A new sprite stands still the first time."""
    if kind.is_static or kind.only_active:
        return
    if sprite.fresh:
        sprite.fresh = False
    elif kind.continuous:
        if sprite.speed:
            _drift(game, state, sprite, kind)
    elif sprite.oriented and sprite.speed:
        speed = 1.0 if sprite.speed == -1 else sprite.speed
        step(game, state, sprite, kind, sprite.facing_x, sprite.facing_y, trunc(speed * game.block))


@inlined
def active(
    game: Tables, state: State, sprite: Sprite, kind: SpriteType, x: float, y: float, speed: float
) -> bool:
    """Go, or accelerate, in a direction. True if that was a step on the grid."""
    if kind.continuous:
        _accelerate(sprite, kind, x, y, speed)
        return False
    if kind.stationary or (x == 0 and y == 0):
        return False
    if kind.rotate_in_place and sprite.oriented and not faces(sprite, x, y):
        face(sprite, x, y)
        return False
    if speed == 0:
        speed = sprite.speed if sprite.speed > 0 else 1.0
    return step(game, state, sprite, kind, x, y, trunc(speed * game.block))


@inlined
def go(game: Tables, state: State, sprite: Sprite, kind: SpriteType, direction: int) -> bool:
    x, y = vector(direction)
    return active(game, state, sprite, kind, x, y, sprite.speed)


@kernel
def coast(game: Tables, state: State, sprite: Sprite) -> None:
    """`passive`, for callers that are not hot enough to want a copy of it."""
    passive(game, state, sprite, type_of(game, sprite))


@kernel
def thrust(game: Tables, state: State, sprite: Sprite, x: float, y: float, speed: float) -> bool:
    """`active`, likewise."""
    return active(game, state, sprite, type_of(game, sprite), x, y, speed)


@kernel
def jump(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    sprite.facing_y = 0.0
    thrust(game, state, sprite, 0.0, -kind.jump_strength, sprite.speed)
    sprite.lastmove = kind.cooldown
    shove(game, state, sprite, 0.0, -1.0, _JUMP_PIXELS)
