"""Missiles at rest, such as boulders that try to fall in every tick and are sent back in every tick.

A missile that only stepped and was sent back would do just the same again, so it *sleeps*: it stays where it
is, and takes no turns. It sleeps for as long as its *blocker* is scenery that still stands, or sleeps too.

Whatever probes the ground that a sleeper's step would cover wakes it first. The sleeper is then put where it
would be at that moment of the tick, and probes in turn, which wakes those that it holds up.
"""

import math

from ludolab.core.native import entry, inlined
from ludolab.vgdl.engine.accessors import handle_of, in_pool, member, sprite_at, status_of
from ludolab.vgdl.engine.collisions import turn_key
from ludolab.vgdl.engine.geometry import Box, box, box_of, boxes_overlap, same_rect
from ludolab.vgdl.engine.layout import (
    ASLEEP,
    AWAKE,
    GONE,
    LONGEST_STRIDE,
    STIRRED,
    WAKING,
    Sprite,
    SpriteType,
    State,
    Tables,
)
from ludolab.vgdl.engine.motion import passive
from ludolab.vgdl.engine.pool import make_pending, put
from ludolab.vgdl.engine.spatial_grid import find_pooled


def allow_strides(game: Tables, template: Sprite, any_way: bool) -> None:
    """Let a type sleep at the speed that it starts with: the way that it starts, or any way."""
    pixels = min(math.ceil(abs(template.speed) * game.block), LONGEST_STRIDE)
    for strides, facing in ((game.strides_x, template.facing_x), (game.strides_y, template.facing_y)):
        if any_way or facing < 0:
            strides.least = min(strides.least, -pixels)
        if any_way or facing > 0:
            strides.most = max(strides.most, pixels)
    game.wake_near = wake_near.address


@inlined
def note_block(game: Tables, state: State, sprite: Sprite, blocker: Sprite, x: int, y: int) -> None:
    """Remember that a sprite has been sent back, from so many pixels further on."""
    across, down = game.strides_x, game.strides_y
    is_usual = across.least <= x <= across.most and down.least <= y <= down.most
    if is_usual and not sprite.blocker and same_rect(sprite.rect, sprite.last):
        sprite.blocker, sprite.blocked_in = handle_of(game, blocker), state.phase
        sprite.stride_x, sprite.stride_y = x, y
    else:
        sprite.blocker = STIRRED


@inlined
def _was_only_blocked(sprite: Sprite) -> bool:
    return sprite.blocker != 0 and sprite.blocker != STIRRED


@inlined
def resting_missile(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    sprite.sleep = AWAKE
    if _was_only_blocked(sprite):
        blocker = sprite_at(game, state, sprite.blocker)
        stands = status_of(state, blocker).value != GONE
        if stands and (not in_pool(game, blocker) or _was_only_blocked(blocker)):
            sprite.sleep, sprite.lastmove = ASLEEP, 0
            state.sleepers |= 1 << sprite.pile
            return
        sprite.sleep = WAKING  # those before it in this update may have counted on it
    sprite.blocker = 0
    passive(game, state, sprite, kind)


@inlined
def _swept(sprite: Sprite) -> Box:
    """All that a sleeper would cover in a tick."""
    home, x, y = sprite.last, sprite.stride_x, sprite.stride_y
    return box(home.x + min(x, 0), home.y + min(y, 0), home.width + abs(x), home.height + abs(y))


@inlined
def _wake(game: Tables, state: State, sleeper: Sprite) -> None:
    sleeper.sleep = WAKING
    if turn_key(game, sleeper, sleeper.blocked_in) > state.turn:  # it has yet to be sent back
        sleeper.blocker = 0
        put(game, state, sleeper, sleeper.rect.x + sleeper.stride_x, sleeper.rect.y + sleeper.stride_y)
    make_pending(state, sleeper)


@entry
def wake_near(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    area = _swept(sprite) if sprite.sleep == WAKING else box_of(sprite.rect)
    sprite.sleep = AWAKE
    left, top, right, bottom = area
    across, down = game.strides_x, game.strides_y
    surroundings = left - across.most, top - down.most, right - across.least, bottom - down.least
    state.near.size = 0
    find_pooled(game, state, sprite, surroundings, kind.partners & state.sleepers)
    for index in range(state.near.size):
        other = member(state, state.near, index)
        if other.sleep == ASLEEP and boxes_overlap(area, _swept(other)):
            _wake(game, state, other)
