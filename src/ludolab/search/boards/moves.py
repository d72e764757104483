"""Random changes to a board. None touches a locked tile, overfills a tile or alters a stock."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry, kernel
from ludolab.core.records import I16, I64, Bool, Record
from ludolab.core.streams import Stream, below
from ludolab.search.boards.fitness import layouts
from ludolab.search.boards.measures import MAX_KINDS, MAX_TILES, Layout, Mirror, Pile, Scope, height
from ludolab.search.boards.spec import Spec

_EMPTY = -1  # in place of a kind


class Freedom(Record):
    """What may change in one layer."""

    scope: Scope
    least: I64
    most: I64
    stocked: Bool
    count: I64
    tiles: Annotated[list[I16], MAX_TILES]  # those that are not locked
    partners: Annotated[list[I16], MAX_TILES]  # a tile's free mirror image if symmetry is wanted, or itself


class Mover(Record):
    stream: Stream
    count: I64
    layers: Annotated[list[Freedom], MAX_KINDS]


def new_mover(spec: Spec, seed: int, *, mirrored: bool = True) -> Mover:
    wanted = [one.rule for one in spec.criteria if mirrored and one.weight != 0]
    mirrors = [rule for rule in wanted if isinstance(rule, Mirror)]
    mover = Mover(Stream(seed))
    for layer in spec.layers:
        if tiles := layer.free_tiles(spec.grid):
            freedom = Freedom(layer.scope(spec.grid), layer.least, layer.most, bool(layer.stock), len(tiles))
            freedom.tiles[: len(tiles)] = tiles
            mirror = next((one for one in mirrors if one.scope.first == layer.first), None)
            for tile in tiles:
                partner = mirror.partners[tile] if mirror else tile
                freedom.partners[tile] = tile if partner in layer.locked else partner
            mover.layers[mover.count] = freedom
            mover.count += 1
    return mover


def random_layouts(spec: Spec, mover: Mover, count: int) -> NDArray[np.uint8]:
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
        _shuffle(mover, Layout.from_address(board.ctypes.data))
    return boards


@entry
def _shuffle(mover: Mover, board: Layout) -> None:
    for index in range(mover.count):
        layer = mover.layers[index]
        for turn in range(layer.count * (4 * layer.most if layer.stocked else 1)):
            _mutate_tile(layer, mover.stream, board, layer.tiles[turn % layer.count])


@kernel
def mutate(mover: Mover, board: Layout) -> None:
    """The genetic algorithm's mutation, of one tile in one layer."""
    layer = mover.layers[below(mover.stream, mover.count)]
    _mutate_tile(layer, mover.stream, board, _any_tile(layer, mover.stream))


@kernel
def _mutate_tile(layer: Freedom, stream: Stream, board: Layout, tile: int) -> None:
    if layer.stocked:
        _trade(layer, stream, board.piles[tile], board.piles[_any_tile(layer, stream)])
    else:
        _redraw(layer, stream, board.piles[tile], False)


@kernel
def vary(mover: Mover, board: Layout) -> None:
    """The annealer's move. Where symmetry is wanted, it is usually made on both sides at once."""
    stream = mover.stream
    layer = mover.layers[below(stream, mover.count)]
    tile, other = _any_tile(layer, stream), _any_tile(layer, stream)
    mirrored = below(stream, 8) and layer.partners[tile] != tile and layer.partners[tile] != other
    draws = stream.state
    _change(layer, stream, board.piles[tile], board.piles[other])
    if mirrored and layer.stocked:
        stream.state = draws
        _change(layer, stream, board.piles[layer.partners[tile]], board.piles[layer.partners[other]])
    elif mirrored:
        _copy(layer.scope, board.piles[tile], board.piles[layer.partners[tile]])
        _copy(layer.scope, board.piles[other], board.piles[layer.partners[other]])


@kernel
def _change(layer: Freedom, stream: Stream, pile: Pile, other: Pile) -> None:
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
def _any_tile(layer: Freedom, stream: Stream) -> int:
    return layer.tiles[below(stream, layer.count)]


@kernel
def _any_slot(layer: Freedom, stream: Stream, pile: Pile) -> int:
    """What lies in one of a tile's places for a piece."""
    slot = below(stream, layer.most)
    for kind in range(layer.scope.first, layer.scope.stop):
        slot -= pile.count[kind]
        if slot < 0:
            return kind
    return _EMPTY


@kernel
def _can_replace(layer: Freedom, pile: Pile, old: int, new: int) -> bool:
    return new != _EMPTY or old == _EMPTY or height(layer.scope, pile) > layer.least


@kernel
def _replace(pile: Pile, old: int, new: int) -> None:
    if old != _EMPTY:
        pile.count[old] -= 1
    if new != _EMPTY:
        pile.count[new] += 1


@kernel
def _trade(layer: Freedom, stream: Stream, pile: Pile, other: Pile) -> None:
    ours, theirs = _any_slot(layer, stream, pile), _any_slot(layer, stream, other)
    if _can_replace(layer, pile, ours, theirs) and _can_replace(layer, other, theirs, ours):
        _replace(pile, ours, theirs)
        _replace(other, theirs, ours)


@kernel
def _redraw(layer: Freedom, stream: Stream, pile: Pile, alike: bool) -> None:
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
