"""The measures that do not depend on which tiles are neighbours."""

from typing import Annotated

from ludolab.core.native import entry, kernel
from ludolab.core.records import F64, I8, I32, I64, Record
from ludolab.generation.boards.native import MAX_KINDS, MAX_TILES, Changes, Pile, Scope, added, differ, height

MAX_BOARDS = 100  # the most boards that can be kept distinct
ROUNDING = 1e-9
_MAX_IMAGES = 4 * MAX_BOARDS  # each board, and its mirror images
_WHOLE = 2**46  # fractions are summed in fixed point, where this number stands for 1


@kernel
def _parts(fraction: float) -> int:
    return int(fraction * _WHOLE)


class Amounts(Record):
    scope: Scope
    tolerance: F64
    targets: Annotated[list[F64], MAX_KINDS]
    supply: Annotated[list[I64], MAX_KINDS]
    total: I64


@kernel
def _restock(rule: Amounts, changes: Changes) -> None:
    for index in range(changes.count):
        for kind in range(rule.scope.first, rule.scope.stop):
            pieces = added(changes.items[index], kind)
            rule.supply[kind] += pieces
            rule.total += pieces


@entry
def shares(rule: Amounts, _: int, changes: Changes) -> float:
    """One minus the share of all pieces that are of the wrong kind, beyond the tolerance."""
    _restock(rule, changes)
    if rule.total == 0:
        return 0.0
    excess = 0.0
    for kind in range(rule.scope.first, rule.scope.stop):
        miss = abs(rule.supply[kind] / rule.total - rule.targets[kind])
        excess += max(0.0, miss - rule.tolerance)
    return 1.0 - excess / 2


@entry
def stock(rule: Amounts, _: int, changes: Changes) -> float:
    """How nearly the board uses exactly the layer's stock."""
    _restock(rule, changes)
    wrong = boxed = 0.0
    for kind in range(rule.scope.first, rule.scope.stop):
        wrong += abs(rule.supply[kind] - rule.targets[kind])
        boxed += rule.targets[kind]
    return 1.0 - wrong / (rule.total + boxed)


class Mirror(Record):
    scope: Scope
    pieces: I64
    unmatched: I64


class Pair(Record):
    partner: I32
    surplus: Annotated[list[I8], MAX_KINDS]  # over the partner; kept by the earlier tile of the two


class Pairs(Record):
    of_tile: Annotated[list[Pair], MAX_TILES]


@entry
def symmetry(rule: Mirror, pairs: Pairs, changes: Changes) -> float:
    """The share of pieces that match a piece on the mirror tile. Tiles on the axis do not count."""
    for index in range(changes.count):
        change = changes.items[index]
        partner = pairs.of_tile[change.tile].partner
        if partner != change.tile:
            pair, sign = pairs.of_tile[min(change.tile, partner)], 1 if change.tile < partner else -1
            for kind in range(rule.scope.first, rule.scope.stop):
                pieces, surplus = added(change, kind), pair.surplus[kind]
                pair.surplus[kind] += sign * pieces
                rule.unmatched += abs(surplus + sign * pieces) - abs(surplus)
                rule.pieces += pieces
    return 1.0 - rule.unmatched / rule.pieces if rule.pieces else 1.0


class Total(Record):
    """A sum over the tiles."""

    scope: Scope
    parts: I64


class Quota(Record):
    low: I32
    high: I32
    weight: F64


class Quotas(Record):
    of_tile: Annotated[list[Quota], MAX_TILES]


@kernel
def loss(quota: Quota, pieces: int) -> int:
    """What a tile takes from the score of `count`, in parts."""
    miss = max(0, quota.low - pieces, pieces - quota.high)
    return _parts(quota.weight * miss / (1 + miss))


@entry
def count(lost: Total, quotas: Quotas, changes: Changes) -> float:
    """A tile scores 1 / (1 + the pieces by which it misses its range). Each zone weighs the same."""
    for index in range(changes.count):
        change = changes.items[index]
        quota = quotas.of_tile[change.tile]
        lost.parts += loss(quota, height(lost.scope, change.after))
        lost.parts -= loss(quota, height(lost.scope, change.before))
    return 1.0 - lost.parts / _WHOLE


@kernel
def _purity(scope: Scope, pile: Pile) -> int:
    commonest = 0
    for kind in range(scope.first, scope.stop):
        commonest = max(commonest, pile.count[kind])
    return _parts(commonest / max(1, height(scope, pile)))


@entry
def mono(total: Total, _: int, changes: Changes) -> float:
    """The mean share of a tile's pieces that are of its commonest kind. An empty tile scores 0."""
    for index in range(changes.count):
        change = changes.items[index]
        total.parts += _purity(total.scope, change.after) - _purity(total.scope, change.before)
    return total.parts / _WHOLE / total.scope.tiles


class Worths(Record):
    scope: Scope
    of_kind: Annotated[list[I64], MAX_KINDS]  # in millionths


@kernel
def worth_of(worths: Worths, pile: Pile) -> int:
    worth = 0
    for kind in range(worths.scope.first, worths.scope.stop):
        worth += worths.of_kind[kind] * pile.count[kind]
    return worth


class KindWorth(Record):
    kind: I64
    pieces: I64
    worth: I64  # of the tiles under them


class KindWorths(Record):
    worths: Worths
    count: I64
    items: Annotated[list[KindWorth], MAX_KINDS]


@entry
def fair_worth(rule: KindWorths, _: int, changes: Changes) -> float:
    """The mean worth of the tiles under each chosen kind: the lowest over the highest."""
    for index in range(changes.count):
        change = changes.items[index]
        before, after = worth_of(rule.worths, change.before), worth_of(rule.worths, change.after)
        for place in range(rule.count):
            item = rule.items[place]
            item.pieces += added(change, item.kind)
            item.worth += change.after.count[item.kind] * after - change.before.count[item.kind] * before
    lowest, highest = 1e300, 0.0
    for place in range(rule.count):
        mean = rule.items[place].worth / max(1, rule.items[place].pieces)
        lowest, highest = min(lowest, mean), max(highest, mean)
    return lowest / highest if highest else 0.0


class Others(Record):
    needed: I64  # differing tiles
    count: I64
    differing: Annotated[list[I64], _MAX_IMAGES]


class Images(Record):
    piles: Annotated[list[Pile], MAX_TILES * _MAX_IMAGES]  # by tile, then board


@entry
def unlike(rule: Others, images: Images, changes: Changes) -> float:
    """How nearly the board differs from each of the others on enough tiles."""
    fewest = rule.needed
    for other in range(rule.count):
        for index in range(changes.count):
            change = changes.items[index]
            theirs = images.piles[change.tile * rule.count + other]
            rule.differing[other] += differ(change.after, theirs) - differ(change.before, theirs)
        fewest = min(fewest, rule.differing[other])
    return fewest / rule.needed


class Forecast(Record):
    """A figure that is linear in the pieces on each tile, and the value wanted of it."""

    kinds: I64
    wanted: F64
    width: F64  # the miss that scores a half
    parts: I64


class Slopes(Record):
    of_piece: Annotated[list[F64], MAX_TILES * MAX_KINDS]  # by tile, then kind


@entry
def on_target(rule: Forecast, slopes: Slopes, changes: Changes) -> float:
    """The score is flat near the target, so that the other heuristics can still improve there."""
    for index in range(changes.count):
        change = changes.items[index]
        for kind in range(rule.kinds):
            rule.parts += _parts(slopes.of_piece[change.tile * rule.kinds + kind]) * added(change, kind)
    return 1.0 / (1.0 + ((rule.parts / _WHOLE - rule.wanted) / rule.width) ** 2)
