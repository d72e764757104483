"""What each class of avatar does with an action. The action is one that the class has, or NIL."""

import math

from ludolab.core.native import entry, inlined, kernel
from ludolab.core.pointers import view
from ludolab.core.records import I32, Bool, Record
from ludolab.vgdl.engine.accessors import exists, holding, item, memory_of, roster_of
from ludolab.vgdl.engine.geometry import overlap
from ludolab.vgdl.engine.intrinsics import next_double, trunc
from ludolab.vgdl.engine.layout import DOWN, LEFT, NONE, RIGHT, UP, USE, Sprite, SpriteType, State, Tables
from ludolab.vgdl.engine.motion import (
    coast,
    displacement,
    face,
    go,
    jump,
    random_direction,
    thrust,
    unit,
    vector,
)
from ludolab.vgdl.engine.pool import create

_UPRIGHT = 1.5 * math.pi
_TICKS_BETWEEN_SPELLS = 5
_SPELL_REACH = 1.2  # in the wizard's widths
_CAR_SPEED = 5.0
_SHOTS_AT_ONCE = 2  # of the avatars that aim, as in GVGAI


class Steering(Record):
    level: I32  # of a lander's throttle
    last_spell: I32  # a tick
    looks_left: Bool  # a wizard
    gear: I32  # a car's: 0 until it is chosen, then UP or DOWN


@inlined
def _coast_if_continuous(game: Tables, state: State, avatar: Sprite, kind: SpriteType) -> None:
    if kind.continuous:
        coast(game, state, avatar)


@inlined
def _move(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> bool:
    _coast_if_continuous(game, state, avatar, kind)
    return go(game, state, avatar, kind, action)


@inlined
def _move_and_face(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    if _move(game, state, avatar, kind, action):
        avatar.facing_x, avatar.facing_y = displacement(avatar)


@inlined
def _ammunition(game: Tables, kind: SpriteType, weapon: int) -> int:
    return item(game, kind.ammo, weapon) if weapon < kind.ammo.length else NONE


@kernel
def _fire(
    game: Tables, state: State, avatar: Sprite, kind: SpriteType, weapon: int, x: float, y: float
) -> bool:
    """Shoot one weapon in a direction. False if it has no ammunition."""
    ammunition = _ammunition(game, kind, weapon)
    if ammunition != NONE and holding(game, avatar, ammunition).value <= 0:
        return False
    left, top = trunc(avatar.rect.x + x * avatar.last.width), trunc(avatar.rect.y + y * avatar.last.height)
    shot = create(game, state, item(game, kind.stypes, weapon), left, top)
    if exists(shot):
        if shot.oriented:
            face(shot, x, y)
        if ammunition != NONE:
            holding(game, avatar, ammunition).value -= 1
    return True


@kernel
def _shoot_toward(game: Tables, state: State, avatar: Sprite, kind: SpriteType, x: float, y: float) -> None:
    for weapon in range(kind.stypes.length):
        if _fire(game, state, avatar, kind, weapon, x, y):
            break


@inlined
def _shoot(game: Tables, state: State, avatar: Sprite, kind: SpriteType) -> None:
    x, y = unit(avatar.facing_x, avatar.facing_y)
    _shoot_toward(game, state, avatar, kind, x, y)


@entry
def moving(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _move(game, state, avatar, kind, action)


@entry
def flak(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _move(game, state, avatar, kind, action)
    if action == USE and kind.stypes.length:
        ammunition = _ammunition(game, kind, 0)
        if ammunition == NONE or holding(game, avatar, ammunition).value > max(kind.min_ammo, 0):
            shot = create(game, state, item(game, kind.stypes, 0), avatar.rect.x, avatar.rect.y)
            if exists(shot) and ammunition != NONE:
                holding(game, avatar, ammunition).value -= kind.ammo_cost


@entry
def shooting(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    """An OrientedAvatar is the same, and never gets USE."""
    _move_and_face(game, state, avatar, kind, action)
    if action == USE:
        _shoot(game, state, avatar, kind)


@entry
def shoot_only(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _coast_if_continuous(game, state, avatar, kind)
    for weapon in range(min(kind.actions.length, kind.stypes.length)):
        if item(game, kind.actions, weapon) == action:
            x, y = unit(avatar.facing_x, avatar.facing_y)
            _fire(game, state, avatar, kind, weapon, x, y)


@entry
def shoot_everywhere(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _move_and_face(game, state, avatar, kind, action)
    if action == USE:
        for direction in range(UP, RIGHT + 1):
            x, y = vector(direction)
            _shoot_toward(game, state, avatar, kind, x, y)


@kernel
def _rotate(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int, flips: bool) -> None:
    if kind.noise_level and next_double(state) < 4 * kind.noise_level:
        action = random_direction(state)
    _coast_if_continuous(game, state, avatar, kind)
    x, y = avatar.facing_x, avatar.facing_y
    turn, back = vector(action)
    if turn:
        face(avatar, -turn * y, turn * x)
    elif action == DOWN and flips:
        face(avatar, -x, -y)
    elif back:
        thrust(game, state, avatar, -back * x, -back * y, avatar.speed)


@entry
def rotating(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _rotate(game, state, avatar, kind, action, False)


@entry
def rotating_flipping(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _rotate(game, state, avatar, kind, action, True)


@entry
def missile(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    coast(game, state, avatar)


@entry
def ongoing(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    if UP <= action <= RIGHT and avatar.oriented:
        avatar.facing_x, avatar.facing_y = vector(action)
    coast(game, state, avatar)
    if action == USE:
        _shoot(game, state, avatar, kind)


@entry
def ongoing_turning(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    x, y = vector(action)
    if action and avatar.oriented and x * avatar.facing_x + y * avatar.facing_y == 0:
        face(avatar, x, y)
    coast(game, state, avatar)
    if not overlap(avatar.rect, avatar.last):
        # Its types are `spawnBehind` and wall: in GVGAI only the first of its kind remembers the former.
        forgets = avatar.serial != roster_of(game, state, avatar.type).founder
        create(game, state, item(game, kind.stypes, 1 if forgets else 0), avatar.last.x, avatar.last.y)


@kernel
def _thrust_along(
    game: Tables, state: State, avatar: Sprite, angle: float, power: float, speed: float
) -> None:
    thrust(game, state, avatar, power * math.cos(angle), power * math.sin(angle), speed)


@inlined
def _thrust_fore_or_aft(game: Tables, state: State, avatar: Sprite, action: int) -> None:
    if action == UP or action == DOWN:  # noqa: SIM109
        _thrust_along(game, state, avatar, avatar.rotation + math.pi * (action == DOWN), 1.0, avatar.speed)


@inlined
def _steer(avatar: Sprite, kind: SpriteType, action: int) -> None:
    avatar.rotation += kind.angle_diff * vector(action)[0]


@kernel
def _aim(avatar: Sprite, kind: SpriteType, action: int) -> None:
    angle, x, y = kind.angle_diff * vector(action)[1], avatar.facing_x, avatar.facing_y
    face(avatar, x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle))
    avatar.rotation = math.atan2(avatar.facing_y, avatar.facing_x)


@entry
def aimed(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _move_and_face(game, state, avatar, kind, action)
    if action == USE:
        for _ in range(_SHOTS_AT_ONCE):
            _shoot(game, state, avatar, kind)
    _aim(avatar, kind, action)
    _thrust_fore_or_aft(game, state, avatar, action)


@entry
def aimed_flak(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _coast_if_continuous(game, state, avatar, kind)
    thrust(game, state, avatar, vector(action)[0], 0.0, avatar.speed)
    if action == USE:
        _shoot(game, state, avatar, kind)
    _aim(avatar, kind, action)


@entry
def bird(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _move_and_face(game, state, avatar, kind, action)
    forward = 1.0 if abs(avatar.facing_x) < 0.5 else 0.0
    if action == USE:
        avatar.facing_y = 0.0
        thrust(game, state, avatar, 0.0, -kind.jump_strength, avatar.speed)
    thrust(game, state, avatar, forward, 0.0, avatar.speed)
    avatar.rotation = math.atan2(avatar.facing_y, avatar.facing_x)


@kernel
def _run_and_jump(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _coast_if_continuous(game, state, avatar, kind)
    x, y = vector(action)
    if x or y:
        x = x * kind.ground_speedup_factor if avatar.on_ground else x / kind.air_slowdown_factor
        thrust(game, state, avatar, x, y, avatar.speed)
    if action == USE and avatar.on_ground:
        jump(game, state, avatar, kind)
    avatar.on_ground = False


@entry
def platformer(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _run_and_jump(game, state, avatar, kind, action)


@entry
def wizard(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _run_and_jump(game, state, avatar, kind, action)
    memory = view(memory_of(avatar), Steering)
    if action == UP and state.header.tick >= memory.last_spell + _TICKS_BETWEEN_SPELLS:
        thrust(game, state, avatar, 0.0, 1.0, -1.0)
        x = trunc(avatar.rect.x + (-1 if memory.looks_left else 1) * avatar.last.width * _SPELL_REACH)
        for index in range(kind.stypes.length):
            create(game, state, item(game, kind.stypes, index), x, avatar.rect.y)
        memory.last_spell = state.header.tick
    if action == LEFT or action == RIGHT:  # noqa: SIM109
        memory.looks_left = action == LEFT


@entry
def lander(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _coast_if_continuous(game, state, avatar, kind)
    _steer(avatar, kind, action)
    if kind.max_tilt >= 0:
        tilt = (avatar.rotation - _UPRIGHT + math.pi) % (2 * math.pi) - math.pi
        avatar.rotation = _UPRIGHT + min(max(tilt, -kind.max_tilt), kind.max_tilt)
    memory = view(memory_of(avatar), Steering)
    level = int(action == UP)
    if kind.throttle:
        level = min(max(memory.level + (action == UP) - (action == DOWN), 0), kind.throttle)
    if kind.fuel != NONE:
        fuel = holding(game, avatar, kind.fuel)
        level = level if level <= fuel.value else 0
        fuel.value -= level
    memory.level = level
    if level:
        _thrust_along(game, state, avatar, avatar.rotation, float(level), avatar.speed)


@entry
def spaceship(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _coast_if_continuous(game, state, avatar, kind)
    if action == USE:
        for _ in range(_SHOTS_AT_ONCE):
            _shoot_toward(game, state, avatar, kind, math.cos(avatar.rotation), math.sin(avatar.rotation))
    _steer(avatar, kind, action)
    _thrust_fore_or_aft(game, state, avatar, action)


@entry
def car(game: Tables, state: State, avatar: Sprite, kind: SpriteType, action: int) -> None:
    _coast_if_continuous(game, state, avatar, kind)
    _steer(avatar, kind, action)
    memory = view(memory_of(avatar), Steering)
    if action == UP or action == DOWN:  # noqa: SIM109
        memory.gear = action
    half_turns = memory.gear == DOWN if memory.gear else kind.facing == 1
    _thrust_along(game, state, avatar, avatar.rotation + half_turns * math.pi, 1.0, _CAR_SPEED)
