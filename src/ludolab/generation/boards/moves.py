"""Mutations of a board. None of them changes a locked tile, overfills a tile or alters a stock."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import view
from ludolab.core.records import I32, I64, Address, Bool, Record
from ludolab.core.streams import Stream, below
from ludolab.generation.boards.fitness import layouts
from ludolab.generation.boards.native import MAX_KINDS, MAX_TILES, Layout, Pile, Scope, copy_pile, height
from ludolab.generation.boards.spec import Spec

_EMPTY = -1  # in place of a kind
_WINDOW = 1024  # tiles whose tables fit in the processor's cache


class Site(Record):
    tile: I32
    partner: I32  # its free mirror image if symmetry is wanted, or itself


class Sites(Record):
    items: Annotated[list[Site], MAX_TILES]


class Saved(Record):
    tile: I64
    pile: Pile


class FreeLayer(Record):
    """What may change in one layer."""

    scope: Scope
    least: I64
    most: I64
    stocked: Bool
    count: I64
    sites: Address  # the tiles that are not locked


class Mutator(Record):
    stream: Stream
    count: I64
    layers: Annotated[list[FreeLayer], MAX_KINDS]
    touched: I64  # the number of tiles that the latest `vary` changed
    saved: Annotated[list[Saved], 4]  # those tiles, as they were before


def new_mutator(spec: Spec, seed: int, *, mirrored: bool = True) -> Mutator:
    mirrors = [one for one in spec.criteria if mirrored and one.measure == "symmetry" and one.weight != 0]
    mutator = Mutator(Stream(seed))
    mutator.keeps = []
    for layer in spec.layers:
        if tiles := layer.free_tiles(spec.grid):
            table = next((one.table for one in mirrors if one.rule.scope.first == layer.first), None)
            partners = tiles if table is None else table["partner"][tiles]
            partners = np.where(np.isin(partners, tiles), partners, tiles)
            mutator.keeps.append(sites := np.column_stack([tiles, partners]).astype(np.int32))
            free = FreeLayer(layer.scope(spec.grid), layer.least, layer.most, bool(layer.stock), len(tiles))
            free.sites = sites.ctypes.data
            mutator.layers[mutator.count] = free
            mutator.count += 1
    return mutator


def random_layouts(spec: Spec, mutator: Mutator, count: int) -> NDArray[np.uint8]:
    boards = layouts(spec, count)
    for layer in spec.layers:
        for tile, pieces in layer.locked.items():
            for kind in pieces:
                boards[:, tile, layer.index(kind)] += 1
        free = layer.free_tiles(spec.grid)
        loose = [kind for kind, n in layer.stock.items() for _ in range(n - layer.locked_supply(kind))]
        for dealt, kind in enumerate(loose):
            boards[:, free[dealt % len(free)], layer.index(kind)] += 1
    for board in boards:
        _shuffle(mutator, Layout.from_address(board.ctypes.data))
    return boards


@entry
def _shuffle(mutator: Mutator, board: Layout) -> None:
    for index in range(mutator.count):
        layer = mutator.layers[index]
        for turn in range(layer.count * (4 * layer.most if layer.stocked else 1)):
            _mutate_tile(
                layer, mutator.stream, board, view(layer.sites, Sites).items[turn % layer.count].tile
            )


@kernel
def mutate(mutator: Mutator, board: Layout) -> None:
    """The genetic algorithm's mutation, of one tile in one layer."""
    layer = mutator.layers[below(mutator.stream, mutator.count)]
    _mutate_tile(layer, mutator.stream, board, _any_site(layer, mutator.stream).tile)


@kernel
def _mutate_tile(layer: FreeLayer, stream: Stream, board: Layout, tile: int) -> None:
    if layer.stocked:
        _trade(layer, stream, board.piles[tile], board.piles[_any_site(layer, stream).tile])
    else:
        _redraw(layer, stream, board.piles[tile], False)


@kernel
def vary(mutator: Mutator, board: Layout, step: int) -> None:
    """The annealer's move. Where symmetry is wanted, it is usually made on both sides at once."""
    stream = mutator.stream
    layer = mutator.layers[below(stream, mutator.count)]
    site, other = _nearby_site(layer, stream, step), _nearby_site(layer, stream, step)
    mirrored = below(stream, 8) and site.partner != site.tile and site.partner != other.tile
    mutator.touched, tiles = 4 if mirrored else 2, (site.tile, other.tile, site.partner, other.partner)
    for index in range(mutator.touched):
        mutator.saved[index].tile = tiles[index]
        copy_pile(mutator.saved[index].pile, board.piles[tiles[index]])
    draws = stream.state
    _change(layer, stream, board.piles[site.tile], board.piles[other.tile])
    if mirrored and layer.stocked:
        stream.state = draws
        _change(layer, stream, board.piles[site.partner], board.piles[other.partner])
    elif mirrored:
        _copy(layer.scope, board.piles[site.tile], board.piles[site.partner])
        _copy(layer.scope, board.piles[other.tile], board.piles[other.partner])


@kernel
def undo(mutator: Mutator, board: Layout) -> None:
    """Take back the latest `vary`."""
    for index in range(mutator.touched):
        copy_pile(board.piles[mutator.saved[index].tile], mutator.saved[index].pile)


@kernel
def _change(layer: FreeLayer, stream: Stream, pile: Pile, other: Pile) -> None:
    way = below(stream, 3 if layer.stocked else 8)
    if way < 2:
        for kind in range(layer.scope.first, layer.scope.stop):
            pile.count[kind], other.count[kind] = other.count[kind], pile.count[kind]
    elif way == 2:
        _trade(layer, stream, pile, other)
    elif way < 5:
        new = below(stream, layer.scope.stop - layer.scope.first + 1) + layer.scope.first
        old = _any_slot(layer, stream, pile)
        new = _EMPTY if new == layer.scope.stop else new
        if _can_replace(layer, pile, old, new):
            _replace(pile, old, new)
    elif way == 5:
        _copy(layer.scope, other, pile)
    else:
        _redraw(layer, stream, pile, True)


@kernel
def _any_site(layer: FreeLayer, stream: Stream) -> Site:
    return view(layer.sites, Sites).items[below(stream, layer.count)]


@kernel
def _nearby_site(layer: FreeLayer, stream: Stream, step: int) -> Site:
    """On a large board, 15 moves in 16 stay within a window that sweeps over it."""
    if layer.count <= _WINDOW or step % 16 == 0:
        return _any_site(layer, stream)
    return view(layer.sites, Sites).items[(step // 4 + below(stream, _WINDOW)) % layer.count]


@kernel
def _any_slot(layer: FreeLayer, stream: Stream, pile: Pile) -> int:
    """The kind in a random one of a tile's places for a piece, or `_EMPTY`."""
    slot = below(stream, layer.most)
    for kind in range(layer.scope.first, layer.scope.stop):
        slot -= pile.count[kind]
        if slot < 0:
            return kind
    return _EMPTY


@kernel
def _can_replace(layer: FreeLayer, pile: Pile, old: int, new: int) -> bool:
    return new != _EMPTY or old == _EMPTY or height(layer.scope, pile) > layer.least


@kernel
def _replace(pile: Pile, old: int, new: int) -> None:
    if old != _EMPTY:
        pile.count[old] -= 1
    if new != _EMPTY:
        pile.count[new] += 1


@kernel
def _trade(layer: FreeLayer, stream: Stream, pile: Pile, other: Pile) -> None:
    ours, theirs = _any_slot(layer, stream, pile), _any_slot(layer, stream, other)
    if _can_replace(layer, pile, ours, theirs) and _can_replace(layer, other, theirs, ours):
        _replace(pile, ours, theirs)
        _replace(other, theirs, ours)


@kernel
def _redraw(layer: FreeLayer, stream: Stream, pile: Pile, alike: bool) -> None:
    first, kinds = layer.scope.first, layer.scope.stop - layer.scope.first
    for kind in range(first, first + kinds):
        pile.count[kind] = 0
    kind = first + below(stream, kinds)
    for _ in range(layer.least + below(stream, layer.most - layer.least + 1)):
        pile.count[kind if alike else first + below(stream, kinds)] += 1


@kernel
def _copy(scope: Scope, source: Pile, target: Pile) -> None:
    for kind in range(scope.first, scope.stop):
        target.count[kind] = source.count[kind]
