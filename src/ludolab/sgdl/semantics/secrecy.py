"""What a player cannot see. A rule about their choices must not read it, or the choices would tell it."""

from collections.abc import Iterator

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.terms import Audience, Term, find

_SEEN_BY: dict[Audience, tuple[str, ...]] = {  # how the holder must stand to the viewer
    "owner": ("own",),
    "team": ("own", "allied"),
    "others": ("other", "allied"),
    "nobody": (),
}


def refuse_leaks(scope: Scope, term: Term, node: tree.Node) -> None:
    """An error if a condition of legality reads what the player cannot see."""
    if secret := next(secrets(scope, term, scope.me), None):
        hint = (
            "The legal actions would give it away. Test it with 'if' among the consequences, or move it to "
            "where the player sees it. To count or pick cards blindly, name only the zone: count(deck)."
        )
        scope.error(node, f"this reads {secret}, which the player cannot see", hint)
    if isinstance(term, op.Select):
        for home in _homes(scope, term):
            if not home.zone.ordered and not _sees(scope, home.zone.audience, home.holder, scope.me):
                hint = "It is sorted, so a position would tell a card. Use random(...), or make it a 'pile'."
                scope.error(node, f"the player cannot see the zone '{home.zone.name}' to choose from", hint)


def refuse_secrets(scope: Scope, term: Term, node: tree.Node, viewer: Term | None = None) -> None:
    """An error if a value that the viewer, or else everyone, will see depends on what they cannot."""
    if secret := next(secrets(scope, term, viewer), None):
        hint = "Reveal that first, or move the card to an open zone."
        scope.error(node, f"this would give away {secret}", hint)


def secrets(scope: Scope, term: Term, viewer: Term | None) -> Iterator[str]:
    """In words, whatever a term reads that the viewer, or else any one player, may not see."""
    context, waiting, followed = scope.context, [term], set[int]()
    while waiting:
        for part in find(Term, waiting.pop()):
            match part:
                case op.Variable(sort, number) if sort != "piece" and number not in followed:
                    followed.add(number)
                    if number in context.secret_targets:
                        yield "the target of a secret action"
                    elif number in context.bound and not isinstance(context.bound[number], op.Select):
                        waiting.append(context.bound[number])
                case op.Read(attribute, subject) if not _sees(scope, attribute.audience, subject, viewer):
                    yield f"the attribute '{attribute.name}'"
                case op.ClassOf(subject) | op.Order(subject) | op.Read(_, subject) if subject.sort == "piece":
                    for home in _homes(scope, subject):
                        if not _sees(scope, home.zone.audience, home.holder, viewer):
                            yield f"a card in '{home.zone.name}'"


def is_private(scope: Scope, selection: op.Select) -> bool:
    return any(secrets(scope, selection, None))


def _homes(scope: Scope, term: Term) -> Iterator[op.ZoneOf]:
    """The zones that a piece may be in, or that a zone may be."""
    match term:
        case op.ZoneOf():
            yield term
        case op.Variable(_, number) if number in scope.context.bound and number not in scope.shown:
            yield from _homes(scope, scope.context.bound[number])
        case op.Choose(_, _, then, otherwise):
            yield from (*_homes(scope, then), *_homes(scope, otherwise))
        case op.With(value=inner) | op.Select(domain=inner) | op.Pick(selection=inner):
            yield from _homes(scope, inner)
        case op.Contents() | op.End() | op.Settled() | op.Scattered():
            yield from _homes(scope, term.parts[0])


def _sees(scope: Scope, audience: Audience, holder: Term, viewer: Term | None) -> bool:
    if audience == "everyone":
        return True
    return viewer is not None and _relation(scope, holder, viewer) in _SEEN_BY[audience]


def _resolved(scope: Scope, term: Term) -> Term:
    """A name that only stands for another value is replaced by that value."""
    while isinstance(term, op.Variable):
        value = scope.context.bound.get(term.number)
        if not isinstance(value, op.Variable | op.NextPlayer | op.Owner):
            break
        term = value
    return term


def _relation(scope: Scope, holder: Term, viewer: Term) -> str | None:
    """What the rules prove of a player, or of the owner of a piece or a cell: "own", "allied" or "other"."""
    holder, viewer = _resolved(scope, holder), _resolved(scope, viewer)
    if holder == viewer:
        return "own"
    match holder:
        case op.Owner(subject):
            return _relation(scope, subject, viewer)
        case op.NextPlayer(player) if scope.context.players > 1:
            return "other" if _resolved(scope, player) == viewer else None
        case op.Variable(_, op.SELF):
            return "own" if viewer == op.ME else None
        case op.Variable(_, number):
            holder = scope.context.bound.get(number, holder)
    selection = holder.selection if isinstance(holder, op.Pick) else holder
    if not isinstance(selection, op.Select):
        return None
    item = op.Variable(selection.sort, selection.variable, selection.classes)
    owner = item if item.sort == "player" else op.Owner(item)
    sides = [one for one in selection.tests if isinstance(one, op.OnSide) and one.owner == owner]
    for side in (*sides, selection.domain):
        if isinstance(side, op.OnSide | op.Pieces) and _resolved(scope, side.me) == viewer:
            teams = scope.context.seat_teams
            is_ally = op.equals(op.Team(owner, teams), op.Team(side.me, teams)) in selection.tests
            return "allied" if is_ally else {"own": "own", "enemy": "other"}.get(side.side or "")
    return None
