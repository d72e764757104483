"""Symbolic observations of VGDL games: bytes [plane, row, column], with the level at the top left."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from ludolab.core.native import entry
from ludolab.core.pointers import address_of, array_at, copy_bytes, view
from ludolab.core.records import I64, Address, Record, dtype_of
from ludolab.vgdl.engine.layout import DISABLED, GONE, Sprite, State, Tables
from ludolab.vgdl.engine.machine import Byte, inlined
from ludolab.vgdl.engine.queries import centre
from ludolab.vgdl.engine.store import amount, pooled, roster_of, type_of
from ludolab.vgdl.game import VgdlGame

_SIGNS = ("position", "facing up", "facing left", "facing down", "facing right")
_HEALTH = len(_SIGNS)  # the plane after those, and before the resources
_DIAGONAL = math.sin(math.pi / 8)  # a heading that leans further than this faces two ways
_MOST = 255


class Canvas(Record):
    tables: Address
    backdrop: Address  # an observation of just the scenery that never dies
    spots: Address  # of a 64-bit offset into an observation for each other piece of scenery
    mortals: I64
    width: I64
    area: I64  # of a plane
    resources: I64
    bytes: I64  # of one seat's observation


def plane_names(game: VgdlGame) -> tuple[str, ...]:
    details = (*_SIGNS, "health", *(f"{resource.name} held" for resource in game.rule_set.resources))
    avatars = (f"{whose} {detail}" for whose in ("own", "other")[: game.players] for detail in details)
    return (*(kind.name for kind in game.kinds), *avatars)


def planes_space(game: VgdlGame, shape: tuple[int, int]) -> spaces.Box[Any]:
    avatar = [1] * len(_SIGNS) + [_MOST] * (1 + len(game.rule_set.resources))
    highs = np.array([1] * len(game.kinds) + avatar * game.players, np.uint8)
    return spaces.Box(0, np.tile(highs[:, None, None], (1, *shape)), dtype=np.uint8)


class Planes:
    """A level's `Canvas`, and the memory that it points to."""

    def __init__(self, game: VgdlGame, shape: tuple[int, int]) -> None:
        tables, scenery = game.build.tables, game.build.scenery.view(dtype_of(Sprite)).ravel()
        self._backdrop = np.zeros((len(plane_names(game)), *shape), np.uint8)
        row, column = scenery["rect"]["y"] // tables.block, scenery["rect"]["x"] // tables.block
        spots = np.ravel_multi_index((scenery["type"], row, column), self._backdrop.shape)
        lasts = scenery["home"] == tables.statuses
        self._backdrop.flat[spots[lasts]] = 1
        self._spots = spots[~lasts].astype(np.int64)
        self.canvas = Canvas(
            tables=tables.address,
            backdrop=self._backdrop.ctypes.data,
            spots=self._spots.ctypes.data,
            mortals=len(self._spots),
            width=shape[1],
            area=shape[0] * shape[1],
            resources=len(game.rule_set.resources),
            bytes=self._backdrop.size,
        )


@inlined
def _cell(canvas: Canvas, game: Tables, sprite: Sprite) -> int:
    """Where a sprite's centre lies in a plane, or -1 if it is off the level."""
    column, row = centre(game, sprite)
    return row * canvas.width + column if 0 <= column < game.columns and 0 <= row < game.rows else -1


@inlined
def _describe(canvas: Canvas, game: Tables, avatar: Sprite, out: int) -> None:
    """Fill in an avatar's planes, given the address of its cell in the first."""
    x, y = avatar.facing_x * avatar.oriented, avatar.facing_y * avatar.oriented
    if type_of(game, avatar).steered:
        x, y = math.cos(avatar.rotation), math.sin(avatar.rotation)
    view(out, Byte).value = 1
    for plane, lean in enumerate((-y, -x, y, x), 1):
        view(out + plane * canvas.area, Byte).value = lean > _DIAGONAL
    view(out + _HEALTH * canvas.area, Byte).value = min(max(avatar.health, 0), _MOST)
    for resource in range(canvas.resources):
        held = amount(game, avatar, resource)
        view(out + (_HEALTH + 1 + resource) * canvas.area, Byte).value = min(max(held, 0), _MOST)


@entry
def observe(canvas: Canvas, state: State, out: int) -> None:
    """Write each seat's observation, one after the other."""
    game = view(canvas.tables, Tables)
    copy_bytes(out, canvas.backdrop, canvas.bytes)
    statuses = array_at(address_of(state) + game.statuses + 1, canvas.mortals, np.uint8)
    for index, spot in enumerate(array_at(canvas.spots, canvas.mortals, np.int64)):
        view(out + spot, Byte).value |= statuses[index] != GONE
    for number in range(game.types.length):
        ref = roster_of(game, state, number).first
        while ref:
            sprite = pooled(state, ref)
            cell = _cell(canvas, game, sprite)
            if cell >= 0 and not sprite.status & DISABLED:
                view(out + number * canvas.area + cell, Byte).value = 1
            ref = sprite.next
    for seat in range(1, game.players):
        copy_bytes(out + seat * canvas.bytes, out, canvas.bytes)

    for seat in range(game.players):
        if not state.avatars[seat]:
            continue
        avatar = pooled(state, state.avatars[seat])
        cell = _cell(canvas, game, avatar)
        if cell >= 0 and not avatar.status & DISABLED:
            for viewer in range(game.players):
                plane = game.types.length + (seat != viewer) * (_HEALTH + 1 + canvas.resources)
                _describe(canvas, game, avatar, out + viewer * canvas.bytes + plane * canvas.area + cell)
