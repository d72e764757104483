"""Selections, and the expressions made of them. A selection is a domain to walk, and tests on its items."""

import math
from dataclasses import replace

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import DIAGONALS, Offset
from ludolab.sgdl.semantics.functions import counts_from_one
from ludolab.sgdl.semantics.operations import UNKNOWN
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.terms import Classes, Part, Sort, Term, find

MOST_OFFSETS = 64
_NOUNS: dict[str, Sort] = {"piece": "piece", "cell": "cell", "player": "player"}
_OWNERS: dict[str | None, str] = {"other": "enemy", "allied": "enemy"}  # to the compiler, all others


def select(scope: Scope, node: tree.Selection) -> tuple[op.Select, Scope]:
    """The selection, and the scope in which its item has a name."""
    with scope.context.entering(node):
        domain, classes = _domain(scope, node)
        item = scope.fresh(domain.sort, classes)
        tests = []
        if node.side and item.sort in ("number", "class"):
            scope.error(node, f"'{node.side}' does not apply to a {item.sort}")
        elif node.side:
            tests += _side_tests(scope, item, node.side, node)
        if node.place and node.place.relation == "in":
            domain = _in_zone(scope, node.place, domain)
        elif node.place and isinstance(domain, op.Contents):
            scope.error(node.place, "a piece in a zone has no place on the board")
        elif node.place and item.sort in ("piece", "cell"):
            domain, tests = _narrow(scope, node.place, domain, item, tests)
        elif node.place and item.sort != "unknown":
            scope.error(node.place, f"a {item.sort} has no place on the board")
        if isinstance(domain, op.Pieces) and node.side:
            del tests[0]  # this domain walks only that side's pieces
        if item.sort in ("piece", "cell") and item.classes != scope.ontology.of_holder(item.sort):
            tests.insert(0, class_test(item, item.classes))
        inside = scope.naming(node.name, item)
        if node.where:
            where = inside.expect(node.where, "flag")
            tests += op.conjuncts(where)
            if node.name and not {item, UNKNOWN} & set(find(Term, where)):
                hint = f"Its attributes are written {node.name}.something."
                scope.warning(node.where, f"this never looks at '{node.name}'", hint)
    selection = op.Select(item.sort, domain, tuple(tests), item.number, node.span.line, classes)
    scope.context.bound[item.number] = selection
    return selection, inside


def _in_zone(scope: Scope, place: tree.Place, domain: Term) -> Term:
    zone = scope.expect(place.origin, "zone")
    if not isinstance(domain, op.Pieces | op.Unknown):
        return scope.error(place, "a zone holds only pieces")
    return op.Contents(zone) if zone.sort == "zone" else UNKNOWN


def whole_zone(scope: Scope, zone: Term, line: int) -> tuple[op.Select, Term]:
    """A selection of all that a zone holds, and its item."""
    item = scope.fresh("piece", scope.ontology.of_holder("piece"))
    return op.Select("piece", op.Contents(zone), (), item.number, line, item.classes), item


def repeated(scope: Scope, times: Term, body: Term, line: int) -> Term:
    rounds = op.Select("number", op.Numbers(op.literal(1), times), (), scope.fresh("number").number, line)
    return op.ForEach(rounds, body)


def end_of(scope: Scope, zone: Term, top: bool) -> Term:
    piece = op.End(zone, top, scope.ontology.of_holder("piece"))
    return piece if scope.settled(zone) is zone else op.Settled("piece", piece, piece.classes)


def zone_call(scope: Scope, node: tree.Call) -> Term | None:
    """`top`, `bottom` or `empty` of a zone, if the call is one of these."""
    if (
        node.function not in ("top", "bottom", "empty")
        or len(node.arguments) != 1
        or not scope.ontology.zones
    ):
        return None
    if node.function != "empty":
        zone = scope.expect(node.arguments[0], "zone")
        return end_of(scope, zone, node.function == "top") if zone.sort == "zone" else UNKNOWN
    zone = scope.term(node.arguments[0])
    return op.Not(op.Any(whole_zone(scope, zone, node.span.line)[0])) if zone.sort == "zone" else None


def _domain(scope: Scope, node: tree.Selection) -> tuple[Term, Classes]:
    """Everything of the selection's sort, wherever it is, and the classes that the selection names."""
    ontology, noun, classes = scope.ontology, node.noun, frozenset[int]()
    if node.last and not node.classes:
        words = ontology.words.alike(node.last) or ontology.words.alike(noun)
        return op.Numbers(scope.expect(noun, "number"), scope.expect(node.last, "number"), words), classes
    if isinstance(noun, tree.ClassName) and not node.last:
        if not (kind := ontology.find(noun)):
            return UNKNOWN, classes
        classes = frozenset(kind.family)
        if node.classes:
            return op.Kinds(tuple(one.index for one in ontology.concrete(classes))), classes
        sort: Sort = "cell" if kind.terrain else "piece"
    elif isinstance(noun, tree.Name) and noun.name in _NOUNS and not node.classes:
        sort = _NOUNS[noun.name]
        classes = ontology.of_holder(sort)
    elif ontology.zones and not node.classes and (zone := scope.term(noun)).sort in ("zone", "unknown"):
        return op.Contents(zone) if zone.sort == "zone" else UNKNOWN, ontology.of_holder("piece")
    else:
        hint = "Name a class, a zone, 'piece', 'cell' or 'player', or numbers such as 1..6."
        return scope.error(node, "cannot tell what this selects", hint), classes
    if sort == "player":
        return op.Players(scope.me), frozenset()
    if sort == "cell":
        scope.board(node)
        return op.Cells(), classes
    return op.Pieces(scope.me, _OWNERS.get(node.side, node.side)), classes


def _narrow(
    scope: Scope, place: tree.Place, domain: Term, item: Term, tests: list[Term]
) -> tuple[Term, list[Term]]:
    scope.board(place)
    cells: op.Cells
    if place.relation in ("in row", "in column"):
        counts_from_one(scope, place.origin)
        cells = op.RowOrColumn(place.relation.removeprefix("in "), scope.expect(place.origin, "number"))
    elif place.relation == "within" and place.distance:
        origin, limit = scope.expect(place.origin, "cell"), scope.expect(place.distance, "number")
        if item.sort == "piece":  # there are fewer pieces than cells to look at
            distance = op.Distance(scope.convert(item, "cell", place), origin)
            return domain, [*tests, op.Compare("<=", distance, limit)]
        cells = op.Within(origin, limit)
    elif place.end:
        cells = op.Span(scope.expect(place.origin, "cell"), scope.expect(place.end, "cell"))
    elif place.relation == "connected to":
        origin, entered = (
            scope.expect(place.origin, "cell"),
            scope.fresh("cell", scope.ontology.of_holder("cell")),
        )
        cells = (
            op.Group(origin, _passes(scope, place, entered), entered.number)
            if place.passes
            else op.Chain(origin)
        )
    elif place.distance:
        if item.sort == "piece":
            scope.error(place, "only empty cells are reached, so this selects no piece")
        entered = scope.fresh("cell", scope.ontology.of_holder("cell"))
        cost = scope.naming(None, entered).expect(place.cost or tree.Literal(1), "number")
        origin, points = scope.expect(place.origin, "cell"), scope.expect(place.distance, "number")
        cells = op.Reach(origin, points, cost, entered.number, scope.me)
    else:
        turned = any(isinstance(part, tuple) for part in place.pattern)
        origin, seat = scope.expect(place.origin, "cell"), op.SeatNumber(scope.me) if turned else None
        if place.relation == "along":
            entered = scope.fresh("cell", scope.ontology.of_holder("cell"))
            cells = op.Ray(
                origin, _offsets(scope, place), seat, _passes(scope, place, entered), entered.number
            )
        else:
            cells = op.Leap(origin, _offsets(scope, place), seat)
            if place.passes:
                scope.error(place.passes, "'while' is for lines", "Write 'along' in place of 'at'.")
    return (op.Occupants(cells) if item.sort == "piece" else cells), tests


def _passes(scope: Scope, place: tree.Place, cell: Term) -> Term:
    """Whether a line or a group goes on through a cell, which is `it`."""
    if place.passes is None:
        return op.Empty(cell)
    return scope.certain(scope.naming(None, cell).expect(place.passes, "flag"), place.passes, "'while'")


def _offsets(scope: Scope, place: tree.Place) -> tuple[Offset, ...]:
    """Written offsets count cells to the right and ahead, and ahead is up the map."""
    grid = scope.board(place)
    offsets: list[Offset] = []
    for part in place.pattern or ("sides",):
        if part != "sides" and (grid.hexagonal or grid.links):
            scope.error(place, f"a {'graph' if grid.links else 'hex board'} has only 'sides'")
        named = grid.sides if part == "sides" else DIAGONALS
        offsets += [(part[0], -part[1])] if isinstance(part, tuple) else named
    if len(set(offsets)) < len(offsets) or (0, 0) in offsets or len(offsets) > MOST_OFFSETS:
        scope.error(place, f"give up to {MOST_OFFSETS} offsets that differ from each other and from (0, 0)")
    elif (
        place.relation == "along"
        and not grid.links
        and len({math.atan2(*offset) for offset in offsets}) < len(offsets)
    ):
        scope.error(place, "two of these lines go the same way")
    return tuple(offsets)


def _side_tests(scope: Scope, subject: Term, side: str, node: tree.Node) -> list[Term]:
    """First whether it is the player's, another player's or nobody's, and then whether that is an ally."""
    owner = subject if subject.sort == "player" else op.Owner(subject)
    tests: list[Term] = [op.OnSide(_OWNERS.get(side, side), owner, scope.me)]
    if side in ("enemy", "allied") and (team := scope.team(owner, node)):
        tests.append(
            op.Compare("!=" if side == "enemy" else "==", team, scope.team(scope.me, node) or UNKNOWN)
        )
    elif side == "allied":
        scope.error(node, "there are no teams", "Add a line such as: teams 1, 3 against 2, 4")
    return tests


def class_test(subject: Term, classes: Classes) -> Term:
    return op.Among(subject if subject.sort == "class" else op.ClassOf(subject), classes)


def membership(scope: Scope, node: tree.Is) -> Term:
    """`x is own`, `x is not Tank` and the like. `none` is nothing at all."""
    value = scope.term(node.subject)
    if (
        node.of_class
        and node.of_class.name in scope.ontology.words.numbers.keys() - scope.ontology.classes.keys()
    ):
        hint = f"Compare an attribute with it, as in: card.suit == {node.of_class.name}"
        return scope.error(node.of_class, f"{node.of_class.name} is a value, and not a class", hint)
    kind = node.of_class and scope.ontology.find(node.of_class)
    allowed = {"piece", "cell", "unknown"} | ({"class"} if not node.side else set() if kind else {"player"})
    if value.sort == "none":
        return op.literal(node.negated)
    if value.sort not in allowed:
        return scope.convert(value, "piece", node.subject)
    if kind and value.sort in ("piece", "cell") and kind.terrain != (value.sort == "cell"):
        hint = "Add '.cell' for the cell under it." if kind.terrain else "Add '.piece' for the piece on it."
        return scope.error(node.subject, f"a {value.sort} is never {kind.name}", hint)
    subject, lets = scope.bind(value)
    tests = _side_tests(scope, subject, node.side, node) if node.side else []
    if kind:
        tests.append(class_test(subject, frozenset(kind.family)))
    elif node.side == "neutral" and value.sort != "player":
        tests.append(op.Compare("!=", subject, op.Missing(value.sort)))
    test = op.With("flag", lets, op.Logic("and", tuple(tests)))
    return op.Not(test) if node.negated else test


def pick(scope: Scope, node: tree.Pick) -> Term:
    if (
        node.function == "random"
        and isinstance(node.selection.noun, tree.Literal)
        and not node.selection.last
    ):
        return scope.error(node, "'random' draws from a selection", "A die is random(1..6).")
    selection, _ = select(scope, node.selection)
    if node.function == "nearest":
        scope.board(node)
        if selection.sort not in ("piece", "cell", "unknown"):
            return scope.error(node, "'nearest' chooses among pieces or cells")
        origin = scope.expect(node.origin or tree.Name("self", span=node.span), "cell")
        return op.Nearest(selection, origin)
    if node.origin:
        return scope.error(node.origin, f"'{node.function}' takes only a selection")
    if node.function in ("count", "any"):
        return op.Count(selection) if node.function == "count" else op.Any(selection)
    if node.function != "random":
        return op.First(scope.in_order(selection), node.function == "last")
    drawn = op.Random(selection)
    return drawn if scope.in_order(selection) == selection else op.Scattered(drawn, drawn.classes)


def fold(scope: Scope, node: tree.Fold) -> Term:
    selection, inside = select(scope, node.selection)
    if node.function == "all":
        failing = (*selection.tests, op.Not(inside.expect(node.value, "flag")))
        return op.Not(op.Any(replace(selection, tests=failing)))
    if node.function not in ("sum", "min", "max"):
        return scope.error(node, f"'{node.function}' takes no 'for each'", "Use sum, min, max or all.")
    value = inside.numeric(node.value)
    own_number = value == op.Variable("number", selection.variable)
    if own_number and node.function != "sum" and Part.CHANCE not in selection.reads:
        # Numbers come in order, so the loop can stop at its first.
        return op.First(selection, node.function == "max")
    return op.Fold(value.sort, node.function, selection, value)
