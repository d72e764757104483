"""How a match begins: the material that players pick, the board, and what its map puts on it."""

import itertools
import math

from ludolab.core.diagnostics import Reporter
from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import HOLE
from ludolab.sgdl.semantics.expressions import RuleScope
from ludolab.sgdl.semantics.ontology import Ontology
from ludolab.sgdl.semantics.scope import Context
from ludolab.sgdl.semantics.statements import owner
from ludolab.sgdl.semantics.terms import Term

MOST_PLAYERS = 8
MOST_MATERIALS = 5000
LARGEST_MATERIAL = 32
MOST_SYMBOLS = 200


def whole(literal: tree.Literal, low: int, high: int, what: str, reporter: Reporter) -> int:
    if isinstance(literal.value, int) and low <= literal.value <= high:
        return literal.value
    reporter.error(literal.span, f"{what} must be a whole number from {low} to {high}")
    return low


def seats(node: tree.Players | None, reporter: Reporter) -> int:
    if node is None:
        return 2
    low, high = 1, MOST_PLAYERS
    if node.range:
        low = whole(node.range.low, 1, MOST_PLAYERS, "the least number of players", reporter)
        high = whole(node.range.high, low, MOST_PLAYERS, "the greatest number of players", reporter)
    return whole(node.count, low, high, "players", reporter)


def seat_teams(
    players: tree.Players | None, teams: tree.Teams | None, count: int, reporter: Reporter
) -> tuple[int, ...]:
    """Each seat's team, counting from 1, if the teams are fixed. A seat that is not listed plays alone."""
    if players and players.together:
        if teams:
            reporter.error(teams.span, "the players are together, so there are no teams")
        return (1,) * count
    if not teams or not teams.seats:
        return ()
    found: dict[int, int] = {}
    for team, members in enumerate(teams.seats, 1):
        for literal in members:
            if found.setdefault(whole(literal, 1, MOST_PLAYERS, "a player", reporter), team) != team:
                reporter.error(literal.span, "this player is in two teams")
    return tuple(found.get(seat, len(teams.seats) + seat) for seat in range(1, count + 1))


def materials(node: tree.Draft | tree.Lineups | None, ontology: Ontology) -> tuple[tuple[int, ...], ...]:
    """Every material, as class indices."""
    if node is None:
        return ()
    reporter = ontology.reporter
    written = [node.classes] if isinstance(node, tree.Draft) else node.options
    lists = [tuple(kind.index for name in names if (kind := ontology.find(name))) for names in written]
    if isinstance(node, tree.Lineups):
        distinct = {tuple(sorted(option)) for option in lists}
        if len(distinct) < len(lists) or max(map(len, lists)) > LARGEST_MATERIAL:
            reporter.error(node.span, f"materials must differ, and hold at most {LARGEST_MATERIAL} classes")
        return tuple(lists)
    pool, most = lists[0], min(len(node.classes) if node.different else LARGEST_MATERIAL, LARGEST_MATERIAL)
    count = whole(node.count, 1, most, "the number of classes", reporter)
    total = math.comb(len(pool) + (0 if node.different else count - 1), count)
    if len(set(pool)) < len(pool):
        reporter.error(
            node.span, "this names a class twice", "Without 'different', players may repeat a class."
        )
    elif total > MOST_MATERIALS:
        reporter.error(node.span, f"this makes {total:,} materials, and the limit is {MOST_MATERIALS:,}")
    else:
        choose = itertools.combinations if node.different else itertools.combinations_with_replacement
        return tuple(choose(pool, count))
    return ()


def symbols(entries: list[tree.LegendEntry], reporter: Reporter) -> list[str]:
    found: list[str] = []
    for entry in entries:
        if len(entry.symbol) != 1 or entry.symbol in (HOLE, ":") or entry.symbol.isspace():
            reporter.error(entry.span, f"a symbol is one character other than '{HOLE}' and ':'")
        elif entry.symbol in found or len(found) == MOST_SYMBOLS:
            reporter.error(entry.span, f"a legend has up to {MOST_SYMBOLS} symbols, each of them once")
        found.append(entry.symbol)
    return found


def legend(entry: tree.LegendEntry, context: Context) -> Term:
    """What a symbol does to the cell SELF."""
    terrain = context.ontology.of_holder("cell")
    cell, line, terms = op.Variable("cell", op.SELF, terrain), entry.span.line, list[Term]()
    sorts = []
    for item in entry.contents:
        scope = RuleScope(context, "at game start")
        player = owner(scope, item.owner) if item.owner else op.Missing("player")
        kind = RuleScope(context, "at game start", player).expect(item.kind, "class")
        sorts.append(bool(kind.classes) and kind.classes <= terrain)
        if sorts.count(sorts[-1]) > 1 and kind.sort != "unknown":
            scope.error(item.kind, "a cell has one terrain and one piece at most")
        if sorts[-1]:
            terms += [op.Change(cell, kind, line), *[op.Give(cell, player, line)] * bool(item.owner)]
        else:
            terms.append(op.Create(kind, player, cell, line))
    return op.Block(tuple(terms))
