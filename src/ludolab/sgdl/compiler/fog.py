"""Fog of war. It hides where other teams' pieces are, and not which pieces there are."""

import contextlib
from collections.abc import Iterator

from ludolab.core.native import entry
from ludolab.core.streams import below
from ludolab.sgdl.compiler import pieces
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.knowledge import (
    each_by_arrival,
    each_record,
    has,
    knows,
    observe,
    only,
    seen_in_play,
    witness,
)
from ludolab.sgdl.compiler.layout import audience_of
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.compiler.state_access import World, subroutine
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import find

_ALL = op.Pieces(op.ME, None)


def _team_of(world: World, owner: Value) -> Value:
    return world.listed([audience_of(world.program, "team", one) for one in range(world.players + 1)])[owner]


def _sight(world: Evaluator, piece: Value) -> Value:
    assert world.program.sight
    world.variables[op.SELF] = piece
    return world.value(world.program.sight)


def define_watchers(module: Module) -> None:
    """The seats that see a cell: by a piece of their team in range, or because their team owns it."""
    with module.function("watchers", WHOLE) as code:
        world, cell = Evaluator(module, code), code.arguments[2]
        world.note_faults(lambda: world.everyone)
        seats = Variable(code, _team_of(world, world.owner_of(cell, "cell")))
        with domain(world, _ALL).walk() as visit:
            team = _team_of(world, world.owner[visit.item])
            code.jump_if((team & ~seats.value).equals(0), visit.next)
            in_range = world.distance(visit.digit, cell) <= _sight(world, visit.item).at_least(0)
            seats.value |= in_range.choose(team, 0)
        code.leave(seats.value)
    module.keep_scratch()


def _sightings(world: World, piece: Value) -> tuple[Memory, Memory]:
    """By seat: the cell on which a piece was last seen, and the turn."""
    cells, turns = (world.field(field) for field in (world.layout.last_cell, world.layout.last_turn))
    return Memory(cells.address(piece), cells.format), Memory(turns.address(piece), turns.format)


def _note_sighting(world: World, piece: Value, seats: Value) -> None:
    cells, turns = _sightings(world, piece)
    for seat in range(world.players):
        with world.code.when(has(seats, seat)):
            cells[seat], turns[seat] = world.place[piece], world.turn.value


def _watchers(world: World, piece: Value) -> Value:
    """Neutral pieces are never hidden."""
    is_neutral = world.owner[piece].equals(world.nobody)
    return is_neutral.choose(world.everyone, world.call("watchers", world.place[piece]))


def look(world: Evaluator, *, at_start: bool) -> None:
    """Every seat looks around. Everyone sees the set-up."""
    with domain(world, _ALL).walk() as visit:
        seats = world.field(world.layout.known)[visit.item] = _watchers(world, visit.item)
        _note_sighting(world, visit.item, world.code.lift(world.everyone) if at_start else seats)
        witness(world, seats, "sighted", seen_in_play(world, visit.item), visit.digit)
        if at_start:
            observe(world, "set up", seen_in_play(world, visit.item), visit.digit)


@subroutine(WHOLE)
def lift(world: World, seat: Value) -> None:
    """Take the pieces that a seat does not see off the board."""
    with each_record(world) as piece, world.code.when(world.is_alive(piece) & ~knows(world, piece, seat)):
        world.field(world.layout.lifted)[piece] = world.place[piece] + 1
        pieces.lift(world, piece)


@contextlib.contextmanager
def _each_lifted(world: World, *, in_order: bool) -> Iterator[tuple[Value, Value]]:
    """With the cell that it stood on. The loop's body must put it back on the board."""
    lifted = world.field(world.layout.lifted)
    with (
        (each_by_arrival if in_order else each_record)(world) as piece,
        world.code.when(lifted[piece].differs(0)),
    ):
        cell, lifted[piece] = lifted[piece] - 1, 0
        yield piece, cell


@subroutine()
def put_back(world: World) -> None:
    with _each_lifted(world, in_order=False) as (piece, cell):
        pieces.set_down(world, piece, cell)


def wrap_as_seen(module: Module, name: str, parameters: tuple[str, ...], seat: int) -> None:
    """In fog, make a function work on the board as a player sees it. `seat` says which parameter that is."""
    if not module.program.sight or name not in module.functions:
        return
    module.rename(name, f"{name}_as_seen")
    with module.function(name, *parameters) as code:
        world = World(module, code)
        lift(world, code.arguments[2 + seat])
        result = world.call(f"{name}_as_seen", *code.arguments[2:])
        put_back(world)
        code.leave(result)


def resample(world: Evaluator, seat: Value, stream: Value) -> None:
    """Put each unseen piece on an unseen cell. It may have gone as far in each round as it can see."""
    code, program = world.code, world.program
    moving = frozenset(kind for move in find(op.Move, program.in_play) for kind in move.piece.classes)
    lift(world, seat)
    with world.scratch("H", program.places) as dark:
        count = Variable(code, 0)
        with domain(world, op.Cells()).walk() as cell:
            code.jump_if(has(world.call("watchers", cell.item), seat) | ~world.is_empty(cell.item), cell.next)
            dark[count.value] = cell.item
            count.value += 1
        with _each_lifted(world, in_order=True) as (piece, true_cell):
            cells, turns = _sightings(world, piece)
            rounds = (world.turn.value - turns[seat]) // world.players + 1
            reach = world.among(world.kind[piece], moving).choose(rounds * _sight(world, piece), 0)
            chosen, best = Variable(code, 0), Variable(code, 2**62)
            with code.count(count.value) as loop:  # the least excess over its reach, and then at random
                excess = (world.distance(cells[seat], dark[loop.index]) - reach).at_least(0)
                excess = cells[seat].equals(world.nowhere).choose(0, excess)
                rank = excess << 31 | code.call(entry(below).address, stream, 2**30)
                with code.when(rank < best.value):
                    chosen.value, best.value = loop.index, rank
            has_room = count.value > 0
            pieces.set_down(world, piece, has_room.choose(dark[chosen.value], true_cell))
            count.value -= has_room.choose(1, 0)
            dark[chosen.value] = dark[count.value]
    with domain(world, _ALL).walk() as visit:
        known = world.field(world.layout.known)
        known[visit.item] = _watchers(world, visit.item) & ~only(world, seat) | known[visit.item] & only(
            world, seat
        )
        _note_sighting(world, visit.item, ~only(world, seat))
