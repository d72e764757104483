"""The queries that agents and pictures make of a state. None of them changes how it plays on."""

import ctypes
import math

import numpy as np

from ludolab.core.model import NOBODY, Surroundings, Thing
from ludolab.core.native import entry, inlined, kernel
from ludolab.core.pointers import address_of, array_at, view
from ludolab.core.streams import Stream, below
from ludolab.vgdl.engine.accessors import (
    SPRITE_BYTES,
    choose_exact,
    chosen,
    gather,
    item,
    pooled,
    roster_of,
    type_at,
    type_of,
)
from ludolab.vgdl.engine.intrinsics import Int, Word, checked, lowest_bit, trunc
from ludolab.vgdl.engine.layout import DISABLED, NIL, Sprite, State, Tables
from ludolab.vgdl.engine.pool import is_played
from ludolab.vgdl.engine.spatial_grid import cell_along
from ludolab.vgdl.engine.timers import timer_at

_THING_BYTES = ctypes.sizeof(Thing)
_CLOCK, _COUNTER, _SCORE, _TIMER, _GONE, _DETAIL = range(-6, 0)  # what a key's word tells of, if not a place


@inlined
def _is_playing(state: State, seat: int) -> bool:
    return state.avatars[seat] != 0 and not pooled(state, state.avatars[seat]).status & DISABLED


@entry
def legal(game: Tables, state: State, seat: int, out: int) -> int:
    if not _is_playing(state, seat):
        view(out, Int).value = NIL
        return 1
    actions = type_of(game, pooled(state, state.avatars[seat])).actions
    for index in range(actions.length):
        view(out + 4 * index, Int).value = item(game, actions, index)
    return actions.length


@entry
def sample(game: Tables, state: State, seat: int, stream: Stream) -> int:
    if not _is_playing(state, seat):
        return NIL
    actions = type_of(game, pooled(state, state.avatars[seat])).actions
    return item(game, actions, below(stream, actions.length))


@entry
def score(game: Tables, state: State, seat: int) -> float:
    return state.scores[seat]


@inlined
def centre(game: Tables, sprite: Sprite) -> tuple[int, int]:
    """The column and row of a sprite's centre."""
    rect = sprite.rect
    x, y = rect.x + rect.width // 2, rect.y + rect.height // 2
    return cell_along(game, x), cell_along(game, y)


@entry
def place(game: Tables, state: State, seat: int) -> int:
    """A dead avatar keeps its place, so that a map can show where it died."""
    if not state.avatars[seat]:
        return -1
    column, row = centre(game, pooled(state, state.avatars[seat]))
    return row * game.columns + column if 0 <= column < game.columns and 0 <= row < game.rows else -1


@entry
def survey(game: Tables, state: State, seat: int, out: Surroundings) -> None:
    if not state.avatars[seat]:
        return
    here = pooled(state, state.avatars[seat]).rect
    for number in range(game.types.length):
        kind = type_at(game, number)
        if kind.hidden or kind.is_avatar or kind.is_resource or not (kind.portal or kind.is_npc):
            continue
        nearest = out.portal_distance if kind.portal else out.foe_distance
        for index in range(choose_exact(game, state, number)):
            there = chosen(state, index).rect
            distance = math.sqrt(float(there.x - here.x) ** 2 + float(there.y - here.y) ** 2) / game.block
            nearest = distance if nearest < 0 else min(nearest, distance)
        if kind.portal:
            out.portal_distance = nearest
        else:
            out.foe_distance = nearest
            out.foes += state.chosen.size


@kernel
def _choose_all(game: Tables, state: State) -> int:
    """Put every sprite in `State.chosen`, from back to front. Returns how many."""
    state.chosen.size = 0
    for index in range(game.z_order.length):
        gather(game, state, item(game, game.z_order, index), state.chosen)
    return state.chosen.size


@entry
def things(game: Tables, state: State, out: int) -> int:
    count = 0
    for index in range(_choose_all(game, state)):
        sprite = chosen(state, index)
        if sprite.status & DISABLED:
            continue
        thing, rect = view(out + _THING_BYTES * count, Thing), sprite.rect
        thing.kind, thing.owner = sprite.type, sprite.seat if is_played(state, sprite) else NOBODY
        thing.x, thing.y = rect.x / game.block, rect.y / game.block
        thing.width, thing.height = rect.width / game.block, rect.height / game.block
        if type_of(game, sprite).steered:
            thing.facing_x, thing.facing_y = math.cos(sprite.rotation), math.sin(sprite.rotation)
        elif sprite.oriented:
            thing.facing_x, thing.facing_y = sprite.facing_x, sprite.facing_y
        else:
            thing.facing_x = thing.facing_y = 0.0
        count += 1
    return count


@entry
def positions(game: Tables, state: State, out: int) -> int:
    """Write type, x and y, as 32-bit integers, of each live sprite of the pool. Returns how many."""
    count = 0
    for number in range(game.types.length):
        ref = roster_of(game, state, number).first
        while ref:
            sprite = pooled(state, ref)
            if not sprite.status & DISABLED:
                row = array_at(out + 12 * count, 3, np.int32)
                row[0], row[1], row[2] = number, sprite.rect.x, sprite.rect.y
                count += 1
            ref = sprite.next
    return count


@inlined
def _mix(word: int, more: int) -> int:
    word = (word ^ more) * 0x2545F4914F6CDD1D
    return word ^ word >> 29


@inlined
def _rounded(real: float) -> int:
    """Reals that differ only by rounding errors should give one key."""
    return trunc(1024 * real)


@inlined
def _emit(out: int, count: int, subject: int, one: int, other: int) -> int:
    view(out + 8 * count, Word).value = _mix(_mix(_mix(0x9E3779B97F4A7C1, subject), one), other)
    return count + 1


@inlined
def _details(game: Tables, sprite: Sprite) -> int:
    """A hash of everything that affects a sprite's future except its place: 0 for most plain sprites."""
    kind = type_of(game, sprite)
    new = view(kind.template, Sprite)
    word = _mix(0, min(sprite.lastmove, kind.cooldown - 1))
    word = _mix(word, (sprite.age if kind.ages else 0) << 1 | sprite.fresh & sprite.oriented)
    word = _mix(word, (sprite.health - new.health) << 3 | sprite.status | sprite.afloat << 2)
    word = _mix(word, _rounded(sprite.speed - new.speed) << 32 ^ _rounded(sprite.rotation - new.rotation))
    for offset in range(SPRITE_BYTES, game.sprite_bytes, 8):  # its memory and its resources
        word = _mix(word, view(address_of(sprite) + offset, Word).value)
    return word


@entry
def key(game: Tables, state: State, seat: int, out: int) -> int:
    """Hashed words, each a fact: a sprite's place, its other details, a piece of scenery that is gone."""
    count = 0
    for number in range(game.types.length):
        ref = roster_of(game, state, number).first
        while ref:
            sprite = pooled(state, ref)
            steers = sprite.oriented or type_at(game, number).continuous
            facing = _rounded(sprite.facing_x) << 32 ^ _rounded(sprite.facing_y) if steers else 0
            count = _emit(out, count, number << 2 | sprite.seat, sprite.rect.x << 32 ^ sprite.rect.y, facing)
            details = _details(game, sprite)
            if details:
                count = _emit(out, count, _DETAIL, number << 2 | sprite.seat, details)
            ref = sprite.next
    for ref in range(game.statuses, game.buckets, 8):
        gone = view(address_of(state) + checked(ref, state.header.size), Word).value
        while gone:
            count = _emit(out, count, _GONE, ref, lowest_bit(gone))
            gone &= gone - 1
    ref = state.timers
    while ref:
        timer = timer_at(state, ref)
        count = _emit(out, count, _TIMER, timer.rule, timer.due - state.header.tick)
        ref = timer.later
    for index in range(game.counters):
        count = _emit(out, count, _COUNTER, index, state.counters[index])
    for index in range(game.players if game.reads_score else 0):
        count = _emit(out, count, _SCORE, index, _rounded(state.scores[index]))
    return _emit(out, count, _CLOCK, state.header.tick if game.reads_clock else 0, state.header.ending)
