"""Statements about zones and about who sees what."""

from dataclasses import replace

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.operations import UNKNOWN
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.secrecy import refuse_secrets
from ludolab.sgdl.semantics.selections import end_of, repeated, select, whole_zone
from ludolab.sgdl.semantics.terms import Term, Zone


def move(scope: Scope, node: tree.Move, subject: Term, goal: Term) -> Term:
    """To a zone."""
    if node.under and not scope.declared(goal).ordered:
        return _not_a_pile(scope, node, scope.declared(goal))
    goal, lets = scope.bind(goal)
    if subject.sort == "zone":
        return op.Block((*lets, _move_all(scope, subject, goal, node.span.line, node.under)))
    piece = scope.convert(subject, "piece", node.piece)
    return op.Block((*lets, op.Transfer(piece, goal, node.under, node.span.line)))


def _move_all(scope: Scope, source: Term, goal: Term, line: int, under: bool = False) -> Term:
    pieces, item = whole_zone(scope, scope.settled(source), line)
    return op.ForEach(pieces, op.Transfer(item, goal, under, line))


def _not_a_pile(scope: Scope, node: tree.Node, zone: Zone) -> Term:
    return scope.error(node, f"the zone '{zone.name}' keeps no order", f"Declare it as: pile {zone.name}")


def shuffle(scope: Scope, node: tree.Shuffle) -> Term:
    zone = scope.expect(node.zone, "zone")
    if zone.sort != "zone":
        return UNKNOWN
    return (
        op.Shuffle(zone) if scope.declared(zone).ordered else _not_a_pile(scope, node, scope.declared(zone))
    )


def deal(scope: Scope, node: tree.Deal) -> Term:
    """One at a time: from the top of a pile, or at random from any other zone."""
    count, line = scope.expect(node.count, "number"), node.span.line
    written, destination = scope.expect(node.source, "zone"), scope.expect(node.goal, "zone")
    if (written.sort, destination.sort) != ("zone", "zone"):
        return UNKNOWN
    (source, lets), (goal, more_lets), zone = (
        scope.bind(written),
        scope.bind(destination),
        scope.declared(written),
    )
    card = end_of(scope, source, True) if zone.ordered else op.Random(whole_zone(scope, source, line)[0])
    steps: list[Term] = [op.Transfer(card, goal, False, line)]
    if zone.refill and (spare := refill_of(scope, zone)):
        refill = _move_all(scope, op.ZoneOf(spare, _holder(source, spare)), source, line)
        is_empty = op.Not(op.Any(whole_zone(scope, source, line)[0]))
        steps.insert(0, op.If(is_empty, op.Block((refill, *[op.Shuffle(source)] * zone.ordered))))
    return op.Block((*lets, *more_lets, repeated(scope, count, op.Block(tuple(steps)), line)))


def refill_of(scope: Scope, zone: Zone) -> Zone | None:
    """It is the same holder's, or else the game's."""
    zones, name = scope.ontology.zones, zone.refill or ""
    return zones.get((zone.holder, name)) or zones.get(("game", name))


def _holder(source: Term, spare: Zone) -> Term:
    return op.literal(0) if spare.holder == "game" else op.HolderOf(source)


def fill(scope: Scope, node: tree.Fill) -> Term:
    (zone, lets), loops = scope.bind(scope.expect(node.zone, "zone")), list[Term]()
    for portion in node.portions:
        if not isinstance(portion.kind, tree.ClassName):
            return scope.error(portion.kind, "this must be a class", "Write: fill deck with 3 of Card")
        family = tree.Selection(None, None, True, portion.kind, None, None, portion.where, span=node.span)
        kinds, inside = select(scope, family)
        create = op.CreateIn(inside.names["it"], op.Missing("player"), zone, node.span.line)
        count = inside.expect(portion.count or tree.Literal(1), "number")
        loops.append(op.ForEach(kinds, repeated(scope, count, create, node.span.line)))
    return op.Block((*lets, *loops))


def reveal(scope: Scope, node: tree.Reveal) -> Term:
    viewer = scope.expect(node.audience, "player") if node.audience else None
    if node.selection:
        return _tell(scope, node, node.selection, viewer)
    subject = scope.term(node.subject)
    subject = subject.base if isinstance(subject, op.Modified) else subject
    if subject.sort == "zone":
        return op.Show(scope.settled(subject), viewer)
    if subject.sort in ("piece", "unknown") or (isinstance(subject, op.Read) and subject.attribute.is_secret):
        return op.Show(subject, viewer)
    hint = "To tell a fact about cards, write: reveal suit == Hearts for each Card in hand"
    return scope.error(node.subject, "'reveal' shows a piece, a zone or a hidden attribute", hint)


def _tell(scope: Scope, node: tree.Reveal, items: tree.Selection, viewer: Term | None) -> Term:
    """The test is on an item's class, so that it can be tried on every class that the item might have."""
    pieces, _ = select(scope, items)
    if pieces.sort != "piece":
        return UNKNOWN if pieces.sort == "unknown" else scope.error(items, "this must select pieces")
    kind = scope.fresh("class", pieces.classes)
    test = scope.certain(scope.naming(items.name, kind).expect(node.subject, "flag"), node.subject, "a fact")
    refuse_secrets(scope, test, node.subject, viewer)
    return op.Tell(scope.in_order(pieces), test, kind.number, viewer)


def shown_by(scope: Scope, statement: Term) -> Scope:
    """The scope after a statement, which may have shown a named card to everyone."""
    match statement:
        case op.Block((*_, op.Transfer() as transfer)):
            return shown_by(scope, transfer)
        case op.Transfer(op.Variable(_, number), zone) if (
            zone.sort == "zone" and scope.declared(zone).is_open
        ):
            pass
        case op.Show(op.Variable(_, number), None):
            pass
        case op.Remove(op.Variable(_, number)) | op.EnterPlay(op.Variable(_, number)):
            pass
        case _:
            return scope
    return replace(scope, shown=scope.shown | {number})
