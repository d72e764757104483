"""Symbolic observations of VGDL games: bytes [plane, row, column], with the level at the top left."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from ludolab.core.native import entry, inlined
from ludolab.core.pointers import address_of, array_at, copy_bytes, view
from ludolab.core.records import I64, Address, Record, dtype_of
from ludolab.vgdl.engine.accessors import amount, pooled, roster_of, type_of
from ludolab.vgdl.engine.intrinsics import Byte
from ludolab.vgdl.engine.layout import DISABLED, GONE, Sprite, State, Tables
from ludolab.vgdl.engine.queries import centre
from ludolab.vgdl.game import VgdlGame

_FLAGS = ("position", "facing up", "facing left", "facing down", "facing right")
_HEALTH = len(_FLAGS)  # the plane after those, and before the resources
_DIAGONAL = math.sin(math.pi / 8)  # a heading faces each direction in which its component exceeds this
_MAX_AMOUNT = 255


class PlaneLayout(Record):
    """What native code needs to observe one level."""

    tables: Address
    background: Address  # an observation of only the scenery that is never removed
    offsets: Address  # of a 64-bit offset into an observation for each other piece of scenery
    removable_count: I64
    width: I64
    area: I64  # of a plane
    resources: I64
    bytes: I64  # of one seat's observation


class PlaneObserver:
    """A task's symbolic observations: a `PlaneLayout` for each level, and the memory that they point to."""

    def __init__(self, levels: Sequence[VgdlGame], shape: tuple[int, int]) -> None:
        game = levels[0]
        amounts = ("health", *(f"{resource.name} held" for resource in game.rule_set.resources))
        highs = [(kind.name, 1) for kind in game.kinds]
        for whose in ("own", "other")[: game.players]:
            highs += [(f"{whose} {flag}", 1) for flag in _FLAGS]
            highs += [(f"{whose} {name}", _MAX_AMOUNT) for name in amounts]
        self.names = tuple(name for name, _ in highs)
        high = np.stack([np.full(shape, most, np.uint8) for _, most in highs])
        self.space = spaces.Box(0, high, dtype=np.uint8)
        self._kept: list[object] = []
        self.observe, self.layouts = observe, list(map(self._layout, levels))

    def _layout(self, game: VgdlGame) -> PlaneLayout:
        tables, scenery = game.build.tables, game.build.scenery.view(dtype_of(Sprite)).ravel()
        background = np.zeros(self.space.shape, np.uint8)
        row, column = scenery["rect"]["y"] // tables.block, scenery["rect"]["x"] // tables.block
        offsets = np.ravel_multi_index((scenery["type"], row, column), background.shape)
        permanent = scenery["home"] == tables.statuses
        background.flat[offsets[permanent]] = 1
        removable = offsets[~permanent].astype(np.int64)
        self._kept += background, removable
        return PlaneLayout(
            tables=tables.address,
            background=background.ctypes.data,
            offsets=removable.ctypes.data,
            removable_count=len(removable),
            width=background.shape[2],
            area=background[0].size,
            resources=len(game.rule_set.resources),
            bytes=background.size,
        )


@inlined
def _cell(layout: PlaneLayout, game: Tables, sprite: Sprite) -> int:
    """Where a sprite's centre lies in a plane, or -1 if it is off the level."""
    column, row = centre(game, sprite)
    return row * layout.width + column if 0 <= column < game.columns and 0 <= row < game.rows else -1


@inlined
def _write_avatar(layout: PlaneLayout, game: Tables, avatar: Sprite, out: int) -> None:
    """Fill in an avatar's planes, given the address of its cell in the first."""
    x, y = avatar.facing_x * avatar.oriented, avatar.facing_y * avatar.oriented
    if type_of(game, avatar).steered:
        x, y = math.cos(avatar.rotation), math.sin(avatar.rotation)
    view(out, Byte).value = 1
    for plane, component in enumerate((-y, -x, y, x), 1):
        view(out + plane * layout.area, Byte).value = component > _DIAGONAL
    view(out + _HEALTH * layout.area, Byte).value = min(max(avatar.health, 0), _MAX_AMOUNT)
    for resource in range(layout.resources):
        held = amount(game, avatar, resource)
        view(out + (_HEALTH + 1 + resource) * layout.area, Byte).value = min(max(held, 0), _MAX_AMOUNT)


@entry
def observe(layout: PlaneLayout, state: State, out: int) -> int:
    """Write each seat's observation, one after the other."""
    game = view(layout.tables, Tables)
    copy_bytes(out, layout.background, layout.bytes)
    statuses = array_at(address_of(state) + game.statuses + 1, layout.removable_count, np.uint8)
    for index, spot in enumerate(array_at(layout.offsets, layout.removable_count, np.int64)):
        view(out + spot, Byte).value |= statuses[index] != GONE
    for number in range(game.types.length):
        ref = roster_of(game, state, number).first
        while ref:
            sprite = pooled(state, ref)
            cell = _cell(layout, game, sprite)
            if cell >= 0 and not sprite.status & DISABLED:
                view(out + number * layout.area + cell, Byte).value = 1
            ref = sprite.next
    for seat in range(1, game.players):
        copy_bytes(out + seat * layout.bytes, out, layout.bytes)

    for seat in range(game.players):
        if not state.avatars[seat]:
            continue
        avatar = pooled(state, state.avatars[seat])
        cell = _cell(layout, game, avatar)
        if cell >= 0 and not avatar.status & DISABLED:
            for viewer in range(game.players):
                plane = game.types.length + (seat != viewer) * (_HEALTH + 1 + layout.resources)
                _write_avatar(layout, game, avatar, out + viewer * layout.bytes + plane * layout.area + cell)
    return 1
