"""Who is near whom: scenery by the level's cells, and the pool by a coarser grid of buckets.

Most searches find nothing, so both grids keep masks that say so without a branch that is hard to predict.
"""

import ctypes

from ludolab.core.pointers import address_of, view
from ludolab.vgdl.engine.layout import GONE, Axis, Bucket, Cell, Rect, Sprite, SpriteType, State, Tables
from ludolab.vgdl.engine.machine import Int, checked, inlined
from ludolab.vgdl.engine.store import in_pool, pooled, push, scenery_at, status_of

BUCKET_BYTES = ctypes.sizeof(Bucket)
_CELL_BYTES = ctypes.sizeof(Cell)
_BESIDE, _BELOW = (vars(Sprite)[field].offset for field in ("beside", "below"))
_MARGIN = 2  # buckets before the screen: one to step into, and one for all that has flown off


def axis(pixels: int, reach: int, side: int) -> Axis:
    return Axis(-(-(2**32) // side), _MARGIN * side, -(-pixels // side) + _MARGIN, reach)


@inlined
def cell_at(game: Tables, index: int) -> Cell:
    return view(game.cells.items + _CELL_BYTES * checked(index, game.cells.length), Cell)


@inlined
def _along(direction: Axis, pixel: int) -> int:
    return (pixel + direction.origin) * direction.scale >> 32


@inlined
def _within(direction: Axis, index: int) -> int:
    return min(max(index, 0), direction.last)


@inlined
def _bucket_ref(game: Tables, column: int, row: int) -> int:
    return game.buckets + BUCKET_BYTES * (row * (game.across.last + 1) + column)


@inlined
def _bucket_at(state: State, ref: int) -> Bucket:
    return view(address_of(state) + checked(ref, state.header.size), Bucket)


@inlined
def _locate(game: Tables, state: State, sprite: Sprite) -> int:
    """The bucket for a sprite. Where buckets are single cells, notes whether it sticks out of it."""
    rect = sprite.rect
    column, row = _along(game.across, rect.x), _along(game.down, rect.y)
    if game.fine_grid:
        if not state.too_wide >> sprite.pile & 1 and _along(game.across, rect.x + rect.width - 1) != column:
            state.too_wide |= 1 << sprite.pile
        if not state.too_high >> sprite.pile & 1 and _along(game.down, rect.y + rect.height - 1) != row:
            state.too_high |= 1 << sprite.pile
    return _bucket_ref(game, _within(game.across, column), _within(game.down, row))


@inlined
def _link(state: State, link: int, ref: int) -> None:
    """Make a bucket's `top`, or a sprite's `beside` or `below`, name a sprite or none."""
    view(address_of(state) + checked(link, state.header.size), Int).value = ref
    if ref:
        pooled(state, ref).link = link


@inlined
def _enter(state: State, sprite: Sprite, ref: int) -> None:
    bucket = _bucket_at(state, ref)
    top, on_top = bucket.top, not bucket.piles >> sprite.pile & 1
    sprite.bucket, sprite.on_top, sprite.beside, sprite.below = ref, on_top, 0, 0
    if on_top:
        bucket.piles |= 1 << sprite.pile
        _link(state, sprite.home + _BESIDE, top)
        _link(state, ref, sprite.home)
    else:
        while pooled(state, top).pile != sprite.pile:
            top = pooled(state, top).beside
        _link(state, sprite.home + _BELOW, pooled(state, top).below)
        _link(state, top + _BELOW, sprite.home)


@inlined
def enter(game: Tables, state: State, sprite: Sprite) -> None:
    if sprite.pile:
        _enter(state, sprite, _locate(game, state, sprite))


@inlined
def leave(state: State, sprite: Sprite) -> None:
    if not sprite.pile:
        return
    if sprite.below:
        pooled(state, sprite.below).on_top = sprite.on_top
        _link(state, sprite.below + _BESIDE, sprite.beside)
        _link(state, sprite.link, sprite.below)
    else:
        _bucket_at(state, sprite.bucket).piles ^= sprite.on_top << sprite.pile
        _link(state, sprite.link, sprite.beside)


@inlined
def follow(game: Tables, state: State, sprite: Sprite) -> None:
    """Keep a sprite that has moved in the right bucket."""
    bucket = _locate(game, state, sprite) if sprite.pile else 0
    if bucket != sprite.bucket:
        leave(state, sprite)
        _enter(state, sprite, bucket)


@inlined
def _cell_along(game: Tables, pixel: int, cells: int) -> int:
    return min(max(pixel * game.per_block >> 32, 0), cells - 1)


@inlined
def _find_scenery(game: Tables, state: State, rect: Rect, height: int, wanted: int) -> None:
    x, y, right, bottom = rect.x, rect.y, rect.x + rect.width, rect.y + height
    if (right <= 0) | (bottom <= 0) | (x >= game.width) | (y >= game.height):
        return
    first, last = _cell_along(game, x, game.columns), _cell_along(game, right - 1, game.columns)
    top = _cell_along(game, y, game.rows) * game.columns
    low = _cell_along(game, bottom - 1, game.rows) * game.columns
    corners = cell_at(game, top + first).types | cell_at(game, top + last).types
    corners |= cell_at(game, low + first).types | cell_at(game, low + last).types
    if (corners & wanted != 0) | (last - first > 1) | (low - top > game.columns):
        while top <= low:  # the scenery of neighbouring cells in a row is contiguous
            index, stop = cell_at(game, top + first).first, cell_at(game, top + last).stop
            while index < stop:
                other = scenery_at(game, index)
                if wanted >> (other.type & 63) & 1 and status_of(state, other).value != GONE:
                    push(state, state.near, other)
                index += 1
            top += game.columns


@inlined
def _search_bucket(state: State, top: int, sprite: Sprite, height: int, wanted: int) -> None:
    x, y = sprite.rect.x, sprite.rect.y
    right, bottom = x + sprite.rect.width, y + height
    while top:
        pile = pooled(state, top)
        ref = top if wanted >> pile.pile & 1 else 0
        while ref:
            other = pooled(state, ref)
            rect = other.rect
            beside = (rect.x < right) & (x < rect.x + rect.width) & (ref != sprite.home)
            if beside & (rect.y < bottom) & (y < rect.y + rect.height):
                push(state, state.near, other)
            ref = other.below
            state.work += 1
        top = pile.beside


@inlined
def _span(direction: Axis, start: int, size: int, sticks_out: bool) -> tuple[int, int]:
    """The first and last bucket in which something that overlaps a stretch can start."""
    first = _along(direction, start - direction.reach + 1 if sticks_out else start)
    return _within(direction, first), _within(direction, _along(direction, start + size - 1))


@inlined
def _find_pooled(game: Tables, state: State, sprite: Sprite, height: int, wanted: int) -> None:
    first, last = _span(game.across, sprite.rect.x, sprite.rect.width, wanted & state.too_wide != 0)
    row, last_row = _span(game.down, sprite.rect.y, height, wanted & state.too_high != 0)
    at_home = wanted & ~((sprite.on_top & (sprite.below == 0)) << sprite.pile)  # if alone, skip its own pile
    while row <= last_row:
        ref, stop = _bucket_ref(game, first, row), _bucket_ref(game, last, row)
        while ref <= stop:
            bucket = _bucket_at(state, ref)
            if bucket.piles & (at_home if ref == sprite.bucket else wanted):
                _search_bucket(state, bucket.top, sprite, height, wanted)
            ref += BUCKET_BYTES
        row += 1


@inlined
def find_near(game: Tables, state: State, sprite: Sprite, kind: SpriteType, height: int, piles: int) -> None:
    """Fill `State.near` with the partners that overlap a sprite, taking it to have the given height."""
    state.near.size = 0
    if kind.scenery_partners and in_pool(game, sprite):  # no rule holds between two pieces of scenery
        _find_scenery(game, state, sprite.rect, height, kind.scenery_partners)
    if piles:
        _find_pooled(game, state, sprite, height, piles)
