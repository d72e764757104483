"""Spatial indexes that find a sprite's neighbours: scenery by cell, and the pool by coarser buckets.

Most searches find nothing, so both grids keep masks that say so without a branch that is hard to predict.
A type with few sprites, or that few others search for, is quicker to scan than to index by place. All such
types are kept in one *shared* bucket.
"""

import ctypes

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, view
from ludolab.vgdl.engine.accessors import pooled, push, scenery_at, status_of
from ludolab.vgdl.engine.geometry import Box, box, box_of, boxes_overlap
from ludolab.vgdl.engine.intrinsics import Int, Short, checked
from ludolab.vgdl.engine.layout import GONE, Axis, Bucket, Roster, Sprite, SpriteType, State, Tables

BUCKET_BYTES = ctypes.sizeof(Bucket)
_BESIDE, _BELOW = (vars(Sprite)[field].offset for field in ("beside", "below"))
_SHARED: int = vars(State)["shared"].offset  # its ref, which is below those of the grid
ANY_GROUND = -1  # the only ground with the bit of pile 0
_FREE_LOOKS = 64  # sprites in the shared bucket, which count as work only when there are more than this
_MARGIN = 2  # buckets before the screen: one to step into, and one for all that has flown off


def axis(pixels: int, reach: int, side: int) -> Axis:
    return Axis(-(-(2**32) // side), _MARGIN * side, -(-pixels // side) + _MARGIN, reach)


@inlined
def first_scenery_in(game: Tables, cell: int) -> Int:
    return view(game.cells.items + 4 * checked(cell, game.cells.length), Int)


@inlined
def mask_at(game: Tables, cell: int) -> Short:
    return view(game.cell_masks.items + 2 * checked(cell, game.cell_masks.length), Short)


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
def enter(game: Tables, state: State, sprite: Sprite, may_share: bool) -> None:
    if sprite.pile:
        gridded = not may_share or state.gridded >> sprite.pile & 1 != 0
        state.gridded |= gridded << sprite.pile
        _enter(state, sprite, _locate(game, state, sprite) if gridded else _SHARED)


@inlined
def is_shared(sprite: Sprite) -> bool:
    return sprite.bucket == _SHARED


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


@kernel
def leave_shared(game: Tables, state: State, roster: Roster) -> None:
    """Index a type by place from now on, as it has too many sprites for the shared bucket."""
    ref = roster.first
    while ref:
        sprite = pooled(state, ref)
        leave(state, sprite)
        enter(game, state, sprite, False)
        ref = sprite.next


@inlined
def follow(game: Tables, state: State, sprite: Sprite) -> None:
    """Keep a sprite that has moved in the right bucket."""
    if sprite.bucket > _SHARED:
        bucket = _locate(game, state, sprite)
        if bucket != sprite.bucket:
            leave(state, sprite)
            _enter(state, sprite, bucket)


@inlined
def is_at_edge(game: Tables, area: Box) -> bool:
    left, top, right, bottom = area
    return (left | top | game.width - right | game.height - bottom) < 0


@inlined
def cell_along(game: Tables, pixel: int) -> int:
    """The column or row of a pixel."""
    return pixel * game.per_block >> 32


@inlined
def _corners_tell_all(game: Tables, area: Box) -> bool:
    """Whether the cells under the corners of an area are all that it covers."""
    left, top, right, bottom = area
    return not (is_at_edge(game, area) | (max(right - left, bottom - top) > game.block))


@inlined
def _piles_under_corners(game: Tables, area: Box) -> int:
    left, top, right, bottom = area
    first, last = cell_along(game, left), cell_along(game, right - 1)
    upper, lower = cell_along(game, top) * game.columns, cell_along(game, bottom - 1) * game.columns
    corners = mask_at(game, upper + first).value | mask_at(game, upper + last).value
    return corners | mask_at(game, lower + first).value | mask_at(game, lower + last).value


@inlined
def ground_under(game: Tables, area: Box) -> int:
    """A bit for each pile of scenery that an area touches or, if that is hard to tell, ANY_GROUND."""
    if _corners_tell_all(game, area):
        return _piles_under_corners(game, area) & ~1
    left, top, right, bottom = area
    return ANY_GROUND if (right > 0) & (bottom > 0) & (left < game.width) & (top < game.height) else 0


@inlined
def surely_has(ground: int, pile_bit: int) -> bool:
    """For a pile of scenery that is never removed."""
    return ground & (pile_bit | 1) == pile_bit


@inlined
def _find_scenery(game: Tables, state: State, area: Box, wanted: int) -> None:
    """The area is at least partly on the screen."""
    left, top, right, bottom = area
    first, last = cell_along(game, max(left, 0)), cell_along(game, min(right, game.width) - 1)
    row, last_row = cell_along(game, max(top, 0)), cell_along(game, min(bottom, game.height) - 1)
    while row <= last_row:  # the scenery of neighbouring cells in a row is contiguous
        index = first_scenery_in(game, row * game.columns + first).value
        stop = first_scenery_in(game, row * game.columns + last + 1).value
        while index < stop:
            other = scenery_at(game, index)
            if wanted >> other.pile & 1 and status_of(state, other).value != GONE:
                push(state, state.near, other)
            index += 1
        row += 1


@inlined
def _search_bucket(state: State, bucket: Bucket, sprite: Sprite, area: Box, wanted: int) -> int:
    """Returns how many sprites it has looked at."""
    top, looks = bucket.top, 0
    while top:
        pile = pooled(state, top)
        ref = top if wanted >> pile.pile & 1 else 0
        while ref:
            other = pooled(state, ref)
            if boxes_overlap(area, box_of(other.rect)) & (ref != sprite.home):
                push(state, state.near, other)
            ref, looks = other.below, looks + 1
        top = pile.beside
    return looks


@inlined
def _span(direction: Axis, start: int, stop: int, sticks_out: bool) -> tuple[int, int]:
    """The first and last bucket in which something that overlaps a stretch can start."""
    first = _along(direction, start - direction.reach + 1 if sticks_out else start)
    return _within(direction, first), _within(direction, _along(direction, stop - 1))


@inlined
def _search_grid(game: Tables, state: State, sprite: Sprite, area: Box, wanted: int) -> None:
    left, top, right, bottom = area
    first, last = _span(game.across, left, right, wanted & state.too_wide != 0)
    row, last_row = _span(game.down, top, bottom, wanted & state.too_high != 0)
    at_home = wanted & ~((sprite.on_top & (sprite.below == 0)) << sprite.pile)  # if alone, skip its own pile
    while row <= last_row:
        ref, stop = _bucket_ref(game, first, row), _bucket_ref(game, last, row)
        while ref <= stop:
            bucket = _bucket_at(state, ref)
            if bucket.piles & (at_home if ref == sprite.bucket else wanted):
                looks = _search_bucket(state, bucket, sprite, area, wanted)
                state.work += looks
            ref += BUCKET_BYTES
        row += 1


@inlined
def find_pooled(game: Tables, state: State, sprite: Sprite, area: Box, piles: int) -> None:
    """Add to `State.near` the other sprites of some piles that overlap an area."""
    if piles & state.shared.piles:
        looks = _search_bucket(state, state.shared, sprite, area, piles)
        state.work += max(looks - _FREE_LOOKS, 0)
    if piles & state.gridded:
        _search_grid(game, state, sprite, area, piles & state.gridded)


@inlined
def find_near(game: Tables, state: State, sprite: Sprite, kind: SpriteType, height: int, piles: int) -> None:
    """Fill `State.near` with the partners that overlap a sprite, taking it to have the given height."""
    state.near.size = 0
    area = box(sprite.rect.x, sprite.rect.y, sprite.rect.width, height)
    ground = sprite.ground if height == sprite.rect.height else ground_under(game, area)
    if ground & kind.scenery_partners:  # scenery has no ground, as no rule holds between two pieces of it
        _find_scenery(game, state, area, kind.scenery_partners)
    find_pooled(game, state, sprite, area, piles)
