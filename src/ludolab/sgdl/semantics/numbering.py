"""Action ids. An id is a number in mixed radix: the actor, then the verb, then each target.

A piece's digit is its place in play or its position in a pile, and never tells its class. In a sorted zone,
where players choose only what they see, it is its class: so an id means the same card in every deal. A
further card of that class that differs from the first comes after all classes. A cell's digit is its place
on the board, or an offset from one.
"""

import itertools
import math
from dataclasses import dataclass

from ludolab.core.lazy import lazy
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program, Verb
from ludolab.sgdl.semantics.terms import Term

UNBOUNDED = 2**31


def ranks(side: str | None, players: int) -> range:
    """The owners on a side, counted from the player whose side it is. Nobody comes last."""
    return {
        "own": range(1),
        "enemy": range(1, players),
        "neutral": range(players, players + 1),
        None: range(players + 1),
    }[side]


def radix(domain: Term, program: Program) -> int:
    """How many items a domain can have."""
    columns, rows = (program.grid.columns, program.grid.rows) if program.grid else (1, 1)
    match domain:
        case op.Pieces(_, side) if not program.grid:
            return max(len(ranks(side, program.players)), 1) * program.area.capacity
        case op.Occupants(cells):
            return radix(cells, program)
        case op.Contents(zone):
            position = min(zone.classes)
            return program.capacities[position] + program.classes * (not program.zones[position].ordered)
        case op.Ray(_, offsets) if program.grid:
            return len(offsets) * program.grid.longest_line
        case op.Leap(offsets=items) | op.Kinds(items):
            return max(len(items), 1)
        case op.RowOrColumn(axis):
            return columns if axis == "row" else rows
        case op.Players():
            return program.players
        case op.Numbers(op.Literal(_, low), op.Literal(_, high)):
            return max(int(high - low) + 1, 0)
        case op.Numbers():
            return UNBOUNDED
    return program.places


@dataclass(frozen=True)
class Group:
    """The verbs of one sort of actor: pieces, cells or the player."""

    actor: str
    verbs: tuple[Verb, ...]
    first: int  # id
    actors: int
    radices: tuple[tuple[int, ...], ...]  # by verb, then by target

    def offset(self, verb: int) -> int:
        """Where a verb's ids begin among an actor's."""
        return self._offsets[verb]

    @lazy
    def _offsets(self) -> list[int]:
        return [0, *itertools.accumulate(map(math.prod, self.radices))]

    @property
    def per_actor(self) -> int:
        return self.offset(len(self.verbs))

    @property
    def end(self) -> int:
        return self.first + self.actors * self.per_actor


class Numbering:
    def __init__(self, program: Program) -> None:
        self.groups: list[Group] = []
        first = 0
        for actor in ("piece", "cell", "player"):
            if verbs := tuple(verb for verb in program.verbs if verb.actor == actor):
                radices = tuple(tuple(radix(t.domain, program) for t in verb.targets) for verb in verbs)
                actors = 1 if actor == "player" else radix(op.Pieces(op.ME, "own"), program)
                self.groups.append(Group(actor, verbs, first, actors, radices))
                first = self.groups[-1].end
        self.end_turn = first  # also the pass of a player who has no action
        self.give_up = first + 1  # listed alone when listing meets a fault, and ends the game with that fault
        self.count = first + 2
        self.passing = self.end_turn if program.turn_goes_on else self._empty_action()

    def _empty_action(self) -> int | None:
        """The id of a player's action with no target and no consequence, if there is one."""
        for group in self.groups:
            for index, verb in enumerate(group.verbs):
                if group.actor == "player" and not verb.targets and verb.body == op.Block():
                    return group.first + group.offset(index)
        return None
