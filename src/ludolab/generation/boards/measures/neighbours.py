"""The measures that depend on which tiles are neighbours."""

import math
from typing import Annotated

import numpy as np

from ludolab.core.native import entry, kernel
from ludolab.core.records import F64, I8, I32, I64, Record
from ludolab.generation.boards.measures.tiles import Worths, worth_of
from ludolab.generation.boards.native import MAX_KINDS, MAX_PIECES, MAX_TILES, Changes, Scope, added

_MAX_GROUP = 7  # a hexagon and its neighbours

# A group's density is its pieces over its tiles. There are few such fractions, all whole in this unit.
_UNIT = math.lcm(*range(1, _MAX_GROUP + 1))
_FRACTIONS = np.outer(_UNIT // np.arange(1, _MAX_GROUP + 1), np.arange(_MAX_GROUP * MAX_PIECES + 1))
_DENSITIES = np.unique(_FRACTIONS)
_RANKS = np.searchsorted(_DENSITIES, _FRACTIONS)  # by the group's tiles less one, then its pieces


class Group(Record):
    size: I32
    members: Annotated[list[I32], _MAX_GROUP]


class Spread(Record):
    """How one kind lies on the board."""

    supply: I64
    density: I64  # summed over the tiles
    tiles: Annotated[list[I32], len(_DENSITIES)]  # how many have each density


class Spreads(Record):
    scope: Scope
    of_kind: Annotated[list[Spread], MAX_KINDS]


class Neighbourhood(Record):
    group: Group  # a tile and its neighbours
    pieces: Annotated[list[I8], MAX_KINDS]


class Neighbourhoods(Record):
    of_tile: Annotated[list[Neighbourhood], MAX_TILES]


@entry
def even(rule: Spreads, neighbourhoods: Neighbourhoods, changes: Changes) -> float:
    """For each kind, how near its density on and around each tile is to its density overall."""
    scope, score = rule.scope, 0.0
    for kind in range(scope.first, scope.stop):
        spread = rule.of_kind[kind]
        for index in range(changes.count):
            change = changes.items[index]
            pieces = added(change, kind)
            if pieces:
                _add_pieces(spread, neighbourhoods, change.tile, kind, pieces)
        score += _evenness(spread, scope.tiles)
    return score / (scope.stop - scope.first)


@kernel
def _add_pieces(spread: Spread, neighbourhoods: Neighbourhoods, tile: int, kind: int, pieces: int) -> None:
    group, denser = neighbourhoods.of_tile[tile].group, 0
    for index in range(group.size):
        near = neighbourhoods.of_tile[group.members[index]]
        size, had = near.group.size, near.pieces[kind]
        old, new = _RANKS[size - 1, had], _RANKS[size - 1, had + pieces]
        near.pieces[kind] = had + pieces
        spread.tiles[old] -= 1
        spread.tiles[new] += 1
        denser += _DENSITIES[new] - _DENSITIES[old]
    spread.density += denser
    spread.supply += pieces


@kernel
def _evenness(spread: Spread, tiles: int) -> float:
    """1 - Σ|local - overall| / Σ(local + overall), which is 2 Σ min(local, overall) / Σ(local + overall)."""
    if spread.supply == 0:
        return 0.0
    overall, rank, sparse, sparse_density = spread.supply * _UNIT / tiles, 0, 0, 0
    while _DENSITIES[rank] < overall:
        sparse += spread.tiles[rank]
        sparse_density += spread.tiles[rank] * _DENSITIES[rank]
        rank += 1
    return 2 * (sparse_density + (tiles - sparse) * overall) / (spread.density + spread.supply * _UNIT)


class Exclusions(Record):
    scope: Scope
    marks: Annotated[list[I64], MAX_KINDS]  # bits: kinds that share one must not touch
    clashing: I64  # tiles


class Border(Record):
    group: Group  # a tile's neighbours
    marks: I64  # of the kinds on the tile
    clashes: I64  # with its neighbours


class Borders(Record):
    of_tile: Annotated[list[Border], MAX_TILES]


@entry
def apart(rule: Exclusions, borders: Borders, changes: Changes) -> float:
    """The share of tiles that have no neighbour of a forbidden kind."""
    for index in range(changes.count):
        change, marks = changes.items[index], 0
        for kind in range(rule.scope.first, rule.scope.stop):
            marks |= rule.marks[kind] if change.after.count[kind] else 0
        here = borders.of_tile[change.tile]
        if marks != here.marks:
            clashes = 0
            for side in range(here.group.size):
                there = borders.of_tile[here.group.members[side]]
                did, does = here.marks & there.marks != 0, marks & there.marks != 0
                _set_clashes(rule, there, there.clashes + does - did)
                clashes += does
            _set_clashes(rule, here, clashes)
            here.marks = marks
    return 1.0 - rule.clashing / rule.scope.tiles


@kernel
def _set_clashes(rule: Exclusions, border: Border, clashes: int) -> None:
    rule.clashing += (clashes > 0) - (border.clashes > 0)
    border.clashes = clashes


class Corners(Record):
    worths: Worths
    count: I64
    total: I64
    powers: F64  # the sum of each corner's worth to the 8th power, for the soft maximum


class Junction(Record):
    """Row i serves both tile i and corner i. The corners form a tree, with 2i + 1 and 2i + 2 under i."""

    group: Group  # the corners of the tile
    worth: I64  # of the corner
    highest: I64  # of it and all those under it


class Junctions(Record):
    rows: Annotated[list[Junction], 2 * MAX_TILES]


@entry
def even_corners(rule: Corners, junctions: Junctions, changes: Changes) -> float:
    """The worth of the tiles that meet at a corner: the mean over the highest."""
    for index in range(changes.count):
        change = changes.items[index]
        gain = worth_of(rule.worths, change.after) - worth_of(rule.worths, change.before)
        if gain:
            group = junctions.rows[change.tile].group
            for side in range(group.size):
                corner = junctions.rows[group.members[side]]
                rule.powers += float(corner.worth + gain) ** 8 - float(corner.worth) ** 8
                corner.worth += gain
                rule.total += gain
                _rank(junctions, rule.count, group.members[side])
    highest = junctions.rows[0].highest
    return rule.total / rule.count / highest if highest else 0.0


@entry
def even_corners_surrogate(rule: Corners) -> float:
    """`even_corners` with a soft maximum. Where many corners tie for highest, no move alters the true one."""
    if rule.total == 0 or rule.powers <= 0:
        return 0.0
    return min(1.0, rule.total / rule.count / math.pow(rule.powers / rule.count, 1 / 8))


@kernel
def _rank(junctions: Junctions, corners: int, corner: int) -> None:
    """Update the maxima above a corner in the tree, until one does not change."""
    while corner >= 0:
        highest = junctions.rows[corner].worth
        for under in range(2 * corner + 1, min(2 * corner + 3, corners)):
            highest = max(highest, junctions.rows[under].highest)
        if highest == junctions.rows[corner].highest:
            return
        junctions.rows[corner].highest = highest
        corner = (corner - 1) // 2
