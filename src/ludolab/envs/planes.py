"""Symbolic observations of VGDL games: bytes [plane, row, column], with the level at the top left."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from ludolab.core.native import entry, inlined
from ludolab.core.pointers import address_of, array_at, copy_bytes, view
from ludolab.core.records import I64, Address, Record, dtype_of
from ludolab.vgdl.engine.layout import DISABLED, GONE, Sprite, State, Tables
from ludolab.vgdl.engine.machine import Byte
from ludolab.vgdl.engine.queries import centre
from ludolab.vgdl.engine.store import amount, pooled, roster_of, type_of
from ludolab.vgdl.game import VgdlGame

_SIGNS = ("position", "facing up", "facing left", "facing down", "facing right")
_HEALTH = len(_SIGNS)  # the plane after those, and before the resources
_DIAGONAL = math.sin(math.pi / 8)  # a heading that leans further than this faces two ways
_MOST = 255


class Lens(Record):
    """One level."""

    tables: Address
    backdrop: Address  # an observation of just the scenery that never dies
    spots: Address  # of a 64-bit offset into an observation for each other piece of scenery
    mortals: I64
    width: I64
    area: I64  # of a plane
    resources: I64
    bytes: I64  # of one seat's observation


class Planes:
    """A task's symbolic observations: a `Lens` for each level, and the memory that they point to."""

    def __init__(self, levels: Sequence[VgdlGame], shape: tuple[int, int]) -> None:
        game = levels[0]
        amounts = ("health", *(f"{resource.name} held" for resource in game.rule_set.resources))
        highs = [(kind.name, 1) for kind in game.kinds]
        for whose in ("own", "other")[: game.players]:
            highs += [(f"{whose} {sign}", 1) for sign in _SIGNS]
            highs += [(f"{whose} {name}", _MOST) for name in amounts]
        self.names = tuple(name for name, _ in highs)
        high = np.stack([np.full(shape, most, np.uint8) for _, most in highs])
        self.space = spaces.Box(0, high, dtype=np.uint8)
        self._kept: list[object] = []
        self.observe, self.lenses = observe, list(map(self._lens, levels))

    def _lens(self, game: VgdlGame) -> Lens:
        tables, scenery = game.build.tables, game.build.scenery.view(dtype_of(Sprite)).ravel()
        backdrop = np.zeros(self.space.shape, np.uint8)
        row, column = scenery["rect"]["y"] // tables.block, scenery["rect"]["x"] // tables.block
        spots = np.ravel_multi_index((scenery["type"], row, column), backdrop.shape)
        lasts = scenery["home"] == tables.statuses
        backdrop.flat[spots[lasts]] = 1
        mortal = spots[~lasts].astype(np.int64)
        self._kept += backdrop, mortal
        return Lens(
            tables=tables.address,
            backdrop=backdrop.ctypes.data,
            spots=mortal.ctypes.data,
            mortals=len(mortal),
            width=backdrop.shape[2],
            area=backdrop[0].size,
            resources=len(game.rule_set.resources),
            bytes=backdrop.size,
        )


@inlined
def _cell(lens: Lens, game: Tables, sprite: Sprite) -> int:
    """Where a sprite's centre lies in a plane, or -1 if it is off the level."""
    column, row = centre(game, sprite)
    return row * lens.width + column if 0 <= column < game.columns and 0 <= row < game.rows else -1


@inlined
def _describe(lens: Lens, game: Tables, avatar: Sprite, out: int) -> None:
    """Fill in an avatar's planes, given the address of its cell in the first."""
    x, y = avatar.facing_x * avatar.oriented, avatar.facing_y * avatar.oriented
    if type_of(game, avatar).steered:
        x, y = math.cos(avatar.rotation), math.sin(avatar.rotation)
    view(out, Byte).value = 1
    for plane, lean in enumerate((-y, -x, y, x), 1):
        view(out + plane * lens.area, Byte).value = lean > _DIAGONAL
    view(out + _HEALTH * lens.area, Byte).value = min(max(avatar.health, 0), _MOST)
    for resource in range(lens.resources):
        held = amount(game, avatar, resource)
        view(out + (_HEALTH + 1 + resource) * lens.area, Byte).value = min(max(held, 0), _MOST)


@entry
def observe(lens: Lens, state: State, out: int) -> int:
    """Write each seat's observation, one after the other."""
    game = view(lens.tables, Tables)
    copy_bytes(out, lens.backdrop, lens.bytes)
    statuses = array_at(address_of(state) + game.statuses + 1, lens.mortals, np.uint8)
    for index, spot in enumerate(array_at(lens.spots, lens.mortals, np.int64)):
        view(out + spot, Byte).value |= statuses[index] != GONE
    for number in range(game.types.length):
        ref = roster_of(game, state, number).first
        while ref:
            sprite = pooled(state, ref)
            cell = _cell(lens, game, sprite)
            if cell >= 0 and not sprite.status & DISABLED:
                view(out + number * lens.area + cell, Byte).value = 1
            ref = sprite.next
    for seat in range(1, game.players):
        copy_bytes(out + seat * lens.bytes, out, lens.bytes)

    for seat in range(game.players):
        if not state.avatars[seat]:
            continue
        avatar = pooled(state, state.avatars[seat])
        cell = _cell(lens, game, avatar)
        if cell >= 0 and not avatar.status & DISABLED:
            for viewer in range(game.players):
                plane = game.types.length + (seat != viewer) * (_HEALTH + 1 + lens.resources)
                _describe(lens, game, avatar, out + viewer * lens.bytes + plane * lens.area + cell)
    return 1
