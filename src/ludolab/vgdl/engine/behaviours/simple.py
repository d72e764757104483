"""Sprites that mind their own business: missiles, flickers, spawners, wanderers and walkers."""

import ctypes

from ludolab.core.native import entry, inlined, kernel
from ludolab.core.pointers import view
from ludolab.core.records import I32, Bool, Record
from ludolab.vgdl.engine.accessors import exists, item, memory_of, pooled
from ludolab.vgdl.engine.intrinsics import Int, checked, next_double, next_float, next_int, skip_floats, trunc
from ludolab.vgdl.engine.layout import (
    LONGEST_STRIDE,
    RIGHT,
    STIRRED,
    UP,
    Roster,
    Sprite,
    SpriteType,
    State,
    Tables,
)
from ludolab.vgdl.engine.motion import coast, face, faces, go, jump, passive, random_direction, thrust, vector
from ludolab.vgdl.engine.pool import create, doom, move_to, prepare


class Wandering(Record):
    direction: I32
    repeats: I32  # of that direction so far


class Spawning(Record):
    """Followed by a `replacement` for each type that it spawns."""

    started: Bool
    start: I32  # the tick of its first update
    spawned: I32
    drawn: I32  # the index of the type that it last drew


_SPAWNING_BYTES = ctypes.sizeof(Spawning)


@inlined
def base(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    if sprite.age >= kind.time_to_live >= 0:
        doom(state, sprite)
    sprite.age += 1


@inlined
def cruising_missile(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    """Repeat the last step, unless a rule has stirred the missile since."""
    if sprite.blocker != STIRRED:
        sprite.lastmove = 0
        move_to(game, state, sprite, kind, sprite.rect.x + sprite.stride_x, sprite.rect.y + sprite.stride_y)
        return
    sprite.blocker = 0
    coast(game, state, sprite)
    x, y = sprite.rect.x - sprite.last.x, sprite.rect.y - sprite.last.y
    sprite.stride_x, sprite.stride_y = x, y
    if not 0 < max(abs(x), abs(y)) <= LONGEST_STRIDE:
        sprite.blocker = STIRRED


@inlined
def _face_at_random(state: State, sprite: Sprite) -> None:
    sprite.facing_x, sprite.facing_y = vector(random_direction(state))


@inlined
def random_missile(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    if faces(sprite, -1.0, -1.0):
        _face_at_random(state, sprite)
    passive(game, state, sprite, kind)


@inlined
def erratic_missile(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    if faces(sprite, -1.0, -1.0):
        _face_at_random(state, sprite)
    base(game, state, sprite, kind)
    if kind.swerve and next_double(state) < kind.swerve:
        _face_at_random(state, sprite)


@inlined
def flicker(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    if sprite.age > kind.limit:
        doom(state, sprite)
    base(game, state, sprite, kind)


@inlined
def spreader(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    flicker(game, state, sprite, kind)
    if sprite.age == 2:
        number, last = item(game, kind.stypes, 0), sprite.last
        for direction in range(UP, RIGHT + 1):
            if next_double(state) < kind.prob:
                x, y = vector(direction)
                create(game, state, number, trunc(last.x + x * last.width), trunc(last.y + y * last.height))


@inlined
def replacement(spawner: Sprite, kind: SpriteType, index: int) -> Int:
    """1 + the type that updateSpawnType has put in place of one of a spawner's own, or 0."""
    return view(memory_of(spawner) + _SPAWNING_BYTES + 4 * checked(index, kind.stypes.length), Int)


@inlined
def spawned_type(game: Tables, spawner: Sprite, kind: SpriteType, index: int) -> int:
    replaced = replacement(spawner, kind, index).value
    return replaced - 1 if replaced else item(game, kind.stypes, index)


@inlined
def present_type(game: Tables, spawner: Sprite, kind: SpriteType) -> int:
    return spawned_type(game, spawner, kind, view(memory_of(spawner), Spawning).drawn)


@kernel
def _spawn(game: Tables, state: State, spawner: Sprite, kind: SpriteType, first: int, stop: int) -> None:
    for index in range(first, stop):
        child = create(game, state, spawned_type(game, spawner, kind, index), spawner.rect.x, spawner.rect.y)
        if exists(child):
            view(memory_of(spawner), Spawning).spawned += 1
            if kind.spawn_x or kind.spawn_y:
                face(child, kind.spawn_x, kind.spawn_y)
            elif faces(child, 0.0, 0.0):
                face(child, spawner.facing_x, spawner.facing_y)


@inlined
def _produce(game: Tables, state: State, sprite: Sprite, kind: SpriteType, first: int, stop: int) -> None:
    """Update a spawner that makes the given stretch of its types."""
    memory, now = view(memory_of(sprite), Spawning), state.header.tick
    if not memory.started:
        memory.started, memory.start = True, now
    if next_float(state) < kind.prob and (memory.start + now) % kind.spawn_cooldown == 0:
        _spawn(game, state, sprite, kind, first, stop)
    base(game, state, sprite, kind)
    if 0 < kind.total <= memory.spawned:
        doom(state, sprite)


@inlined
def spawn_point(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    _produce(game, state, sprite, kind, 0, kind.stypes.length)


@entry
def still_spawners(game: Tables, state: State, kind: SpriteType, roster: Roster) -> None:
    """Update a type of spawn point. After its first update, one whose draw fails needs no visit."""
    ref, left = roster.first, roster.count
    all_started = view(memory_of(pooled(state, roster.last)), Spawning).started
    while left and state.work <= game.work_limit:
        failures = skip_floats(state, kind.prob, left) if all_started else 0
        if failures == left:
            break
        for _ in range(failures):
            ref = pooled(state, ref).next
        sprite = pooled(state, ref)
        prepare(sprite)
        spawn_point(game, state, sprite, kind)
        ref, left = sprite.next, left - failures - 1


@inlined
def random_bomber(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    go(game, state, sprite, kind, random_direction(state))
    spawn_point(game, state, sprite, kind)


@inlined
def bomber_random_missile(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    index = view(memory_of(sprite), Spawning).drawn = next_int(state, kind.stypes.length)
    _produce(game, state, sprite, kind, index, min(index + 1, kind.stypes.length))


@inlined
def wander(state: State, sprite: Sprite, kind: SpriteType) -> int:
    memory = view(memory_of(sprite), Wandering)
    if memory.repeats < kind.cons:
        memory.repeats += 1
    else:
        memory.direction, memory.repeats = random_direction(state), 0
    return memory.direction


@inlined
def random_npc(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    passive(game, state, sprite, kind)
    go(game, state, sprite, kind, wander(state, sprite, kind))


@inlined
def walker(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    coast(game, state, sprite)
    if kind.airsteering or sprite.rect.x == sprite.last.x:
        way = 1.0 if sprite.facing_x > 0 else -1.0 if sprite.facing_x < 0 else 2.0 * next_int(state, 2) - 1
        face(sprite, way, 0.0)
        thrust(game, state, sprite, way, 0.0, kind.max_speed)
    sprite.speed = kind.max_speed
    sprite.on_ground = False


@inlined
def walker_jumper(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    coast(game, state, sprite)
    if sprite.on_ground and next_double(state) < kind.prob:
        jump(game, state, sprite, kind)
    else:
        thrust(game, state, sprite, sprite.facing_x, sprite.facing_y, sprite.speed)
    sprite.on_ground = False
