"""What can be asked of a board. Each measure scores one layer of pieces from 0 to 1, given its own record."""

from typing import Annotated

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import view
from ludolab.core.records import F64, I16, I64, U8, Address, Record

MAX_TILES = 1024
MAX_KINDS = 32  # over all layers
MAX_PIECES = 12  # of one layer on one tile
ROUNDING = 1e-9


class Pile(Record):
    count: Annotated[list[U8], MAX_KINDS]


class Layout(Record):
    """The pieces on each tile. Only as many piles as there are tiles are ever allocated or copied."""

    piles: Annotated[list[Pile], MAX_TILES]


class Scope(Record):
    """The board's size, and the kinds that make up one layer."""

    tiles: I64
    first: I64
    stop: I64


class Group(Record):
    size: I64
    tiles: Annotated[list[I16], 7]


@kernel
def height(scope: Scope, pile: Pile) -> int:
    pieces = 0
    for kind in range(scope.first, scope.stop):
        pieces += pile.count[kind]
    return pieces


@kernel
def _supply(scope: Scope, board: Layout, kind: int) -> int:
    pieces = 0
    for tile in range(scope.tiles):
        pieces += board.piles[tile].count[kind]
    return pieces


class Amounts(Record):
    scope: Scope
    targets: Annotated[list[F64], MAX_KINDS]
    tolerance: F64


@entry
def shares(rule: Amounts, board: Layout) -> float:
    """One less the share of all pieces that are of the wrong kind, beyond the tolerance."""
    scope, total, excess = rule.scope, 0, 0.0
    for kind in range(scope.first, scope.stop):
        total += _supply(scope, board, kind)
    if total == 0:
        return 0.0
    for kind in range(scope.first, scope.stop):
        miss = abs(_supply(scope, board, kind) / total - rule.targets[kind])
        excess += max(0.0, miss - rule.tolerance - ROUNDING)
    return 1.0 - excess / 2


@entry
def stock(rule: Amounts, board: Layout) -> float:
    """How nearly the board uses exactly the pieces in the box."""
    wrong = total = 0.0
    for kind in range(rule.scope.first, rule.scope.stop):
        used = _supply(rule.scope, board, kind)
        wrong += abs(used - rule.targets[kind])
        total += used + rule.targets[kind]
    return 1.0 - wrong / total


class Neighbourhoods(Record):
    scope: Scope
    around: Annotated[list[Group], MAX_TILES]  # each tile's neighbours


@entry
def even(rule: Neighbourhoods, board: Layout) -> float:
    """For each kind, how near its density on and around each tile is to its density overall."""
    scope, score = rule.scope, 0.0
    for kind in range(scope.first, scope.stop):
        overall = _supply(scope, board, kind) / scope.tiles
        wrong = total = 0.0
        for tile in range(scope.tiles):
            group, near = rule.around[tile], 0
            for index in range(group.size):
                near += board.piles[group.tiles[index]].count[kind]
            local = (near + board.piles[tile].count[kind]) / (group.size + 1)
            wrong += abs(local - overall)
            total += local + overall
        if total:
            score += 1.0 - wrong / total
    return score / (scope.stop - scope.first)


class Mirror(Record):
    scope: Scope
    partners: Annotated[list[I16], MAX_TILES]


@entry
def symmetry(rule: Mirror, board: Layout) -> float:
    """The share of pieces that have their like on the mirror tile. Tiles on the axis do not count."""
    matched = total = 0
    for tile in range(rule.scope.tiles):
        if tile < rule.partners[tile]:
            here, there = board.piles[tile], board.piles[rule.partners[tile]]
            for kind in range(rule.scope.first, rule.scope.stop):
                matched += 2 * min(here.count[kind], there.count[kind])
                total += here.count[kind] + there.count[kind]
    return matched / total if total else 1.0


class Quota(Record):
    low: I64
    high: I64
    weight: F64


class Quotas(Record):
    scope: Scope
    of_tile: Annotated[list[Quota], MAX_TILES]


@entry
def count(rule: Quotas, board: Layout) -> float:
    """A tile scores 1 / (1 + the pieces by which it misses its range). Each zone weighs the same."""
    lost = 0.0
    for tile in range(rule.scope.tiles):
        quota, pieces = rule.of_tile[tile], height(rule.scope, board.piles[tile])
        miss = max(quota.low - pieces, pieces - quota.high)
        if miss > 0:
            lost += quota.weight * miss / (1 + miss)
    return 1.0 - lost


@entry
def mono(scope: Scope, board: Layout) -> float:
    """The mean share of a tile's pieces that are of its commonest kind. An empty tile scores 0."""
    score = 0.0
    for tile in range(scope.tiles):
        pile, commonest = board.piles[tile], 0
        for kind in range(scope.first, scope.stop):
            commonest = max(commonest, pile.count[kind])
        score += commonest / max(1, height(scope, pile))
    return score / scope.tiles


class Rivals(Record):
    near: Neighbourhoods
    marks: Annotated[list[I64], MAX_KINDS]  # bits: kinds that share one must not touch


@kernel
def _marks(rule: Rivals, pile: Pile) -> int:
    marks = 0
    for kind in range(rule.near.scope.first, rule.near.scope.stop):
        marks |= rule.marks[kind] if pile.count[kind] else 0
    return marks


@entry
def apart(rule: Rivals, board: Layout) -> float:
    """The share of tiles with no rival next to them."""
    clashing = 0
    for tile in range(rule.near.scope.tiles):
        group, around = rule.near.around[tile], 0
        for index in range(group.size):
            around |= _marks(rule, board.piles[group.tiles[index]])
        clashing += around & _marks(rule, board.piles[tile]) != 0
    return 1.0 - clashing / rule.near.scope.tiles


class Worths(Record):
    scope: Scope
    of_kind: Annotated[list[F64], MAX_KINDS]


@kernel
def _worth(worths: Worths, pile: Pile) -> float:
    worth = 0.0
    for kind in range(worths.scope.first, worths.scope.stop):
        worth += worths.of_kind[kind] * pile.count[kind]
    return worth


class Claimants(Record):
    worths: Worths
    chosen: Annotated[list[U8], MAX_KINDS]


@entry
def fair_worth(rule: Claimants, board: Layout) -> float:
    """The mean worth of the tiles under each chosen kind: the lowest over the highest."""
    lowest, highest = 1e300, 0.0
    for kind in range(MAX_KINDS):
        if rule.chosen[kind]:
            worth, pieces = 0.0, 0
            for tile in range(rule.worths.scope.tiles):
                pile = board.piles[tile]
                if pile.count[kind]:
                    worth += pile.count[kind] * _worth(rule.worths, pile)
                    pieces += pile.count[kind]
            mean = worth / max(1, pieces)
            lowest, highest = min(lowest, mean), max(highest, mean)
    return lowest / highest if highest else 0.0


class Corners(Record):
    worths: Worths
    count: I64
    groups: Annotated[list[Group], 2 * MAX_TILES]


@entry
def even_corners(rule: Corners, board: Layout) -> float:
    """The worth of the tiles that meet at a corner: the mean over the highest."""
    total = highest = 0.0
    for corner in range(rule.count):
        group, worth = rule.groups[corner], 0.0
        for index in range(group.size):
            worth += _worth(rule.worths, board.piles[group.tiles[index]])
        total += worth
        highest = max(highest, worth)
    return total / (rule.count * highest) if highest else 0.0


class Others(Record):
    tiles: I64
    needed: I64  # differing tiles
    count: I64
    boards: Address  # their piles, one board after another


@entry
def unlike(rule: Others, board: Layout) -> float:
    """How nearly the board differs from each of the others on enough tiles."""
    fewest = rule.needed
    for index in range(rule.count):
        other, differing = view(rule.boards + index * rule.tiles * MAX_KINDS, Layout), 0
        for tile in range(rule.tiles):
            change = 0
            for kind in range(MAX_KINDS):
                change |= board.piles[tile].count[kind] ^ other.piles[tile].count[kind]
            differing += change != 0
        fewest = min(fewest, differing)
    return fewest / rule.needed


class Forecast(Record):
    """A figure that is linear in the pieces on each tile, and the value wanted of it."""

    scope: Scope
    wanted: F64
    width: F64  # the miss that scores a half
    slopes: Annotated[list[F64], MAX_TILES * MAX_KINDS]  # by tile, then kind


@entry
def on_target(rule: Forecast, board: Layout) -> float:
    """Flat near the target, which leaves the other heuristics room to move."""
    miss, kinds = -rule.wanted, rule.scope.stop
    for tile in range(rule.scope.tiles):
        for kind in range(kinds):
            miss += rule.slopes[tile * kinds + kind] * board.piles[tile].count[kind]
    return 1.0 / (1.0 + (miss / rule.width) ** 2)
