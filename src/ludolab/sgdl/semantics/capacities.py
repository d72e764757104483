"""How many pieces a state has room for, in play and in each zone."""

from dataclasses import replace

from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import UNBOUNDED, Numbering
from ludolab.sgdl.semantics.ontology import LARGEST_ZONE
from ludolab.sgdl.semantics.program import Program, adds_pieces
from ludolab.sgdl.semantics.terms import Term, contains

# With no board, an owner has room for this many pieces for each class of the game, within these bounds.
PIECES_A_CLASS, LEAST_CAPACITY, MOST_CAPACITY = 32, 256, 6400
# In a game with zones, most pieces are in those. A zone has room for all cards, if the rules show how many.
CAPACITY_BESIDE_ZONES, CARDS_A_CLASS, LEAST_ZONE, CELL_ZONE, MOST_CARDS = 64, 4, 200, 32, 30_000
MOST_ZONE_PLACES = 1_000_000


def with_capacities(program: Program) -> Program:
    program = _with_zone_capacities(program)
    return program if program.grid or not adds_pieces(program.everything) else _with_room(program)


def _with_zone_capacities(program: Program) -> Program:
    if not program.zones:
        return program
    at_start, usual = (
        _most_created(program.setup, program.players),
        max(LEAST_ZONE, CARDS_A_CLASS * program.classes),
    )
    grows = contains(op.CreateIn, program.in_play) or contains(op.Create, program.everything)
    is_known = at_start <= LARGEST_ZONE and not grows and not program.materials
    room = max(int(at_start) if at_start <= LARGEST_ZONE else 0, 1 if is_known else usual)
    capacities = tuple(
        zone.limit or (min(room, CELL_ZONE) if zone.holder == "cell" else room) for zone in program.zones
    )
    program = replace(program, capacities=capacities)
    return replace(program, most_cards=room if is_known else min(program.zone_places, MOST_CARDS))


def _with_room(program: Program) -> Program:
    """A game with no board, given room for the pieces that it adds. Its action ids must still fit."""
    if program.zones:
        return replace(program, area=program.area._replace(capacity=CAPACITY_BESIDE_ZONES))
    by_class = min(PIECES_A_CLASS * max(program.classes, 1), MOST_CAPACITY)
    for capacity in (max(by_class, LEAST_CAPACITY), by_class):
        program = replace(program, area=program.area._replace(capacity=capacity))
        if Numbering(program).count < UNBOUNDED:
            break
    return program


def _most_created(term: Term, players: int) -> float:
    """A bound on the pieces that a statement creates in zones, which may be infinite."""
    match term:
        case op.CreateIn():
            return 1
        case op.ForEach(selection, body) if each := _most_created(body, players):
            match selection.domain:
                case op.Kinds(members):
                    return each * len(members)
                case op.Players():
                    return each * players
                case op.Numbers(op.Literal(_, low), op.Literal(_, high)):
                    return each * max(high - low + 1, 1)
            return float("inf")
        case op.Block() | op.If() | op.InOrder():
            return sum(_most_created(part, players) for part in term.parts)
    return 0
