"""A whole game in its checked form."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ludolab.core.lazy import lazy
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import Grid
from ludolab.sgdl.semantics.terms import Attribute, Classes, Term, contains

Actor = Literal["piece", "cell", "player"]
NO_RULE = -1


class Zones(NamedTuple):
    """Where pieces are: so many ordered lists of pieces, all with the same capacity.

    On a board each cell is a zone that holds one piece. With no board each owner has a zone. A *place* is a
    position in a zone, numbered `zone * capacity + index`. Action ids name a piece by its place alone.
    """

    number: int
    capacity: int

    @property
    def places(self) -> int:
        return self.number * self.capacity


@dataclass(frozen=True)
class Verb:
    """An action as declared once, for all the classes that have it."""

    name: str
    actor: Actor
    classes: Classes
    targets: tuple[op.Select, ...]
    conditions: tuple[Term, ...]
    naive: tuple[Term, ...]  # what the naive player asks besides
    body: Term
    rules: tuple[int, ...]  # for the event log: by the actor's class, or just one for a player
    line: int


@dataclass(frozen=True)
class Program:
    players: int
    first_by_chance: bool
    grid: Grid | None
    zones: Zones
    classes: int
    terrain: Classes
    ground: int  # the terrain of a cell that the map leaves open
    materials: tuple[tuple[int, ...], ...]
    attributes: tuple[Attribute, ...]
    sources: tuple[int, ...]  # for each slot of data, the parameter that fills it, or -1
    layers: tuple[Attribute, ...]  # cell attributes that the map gives
    legend: tuple[Term, ...]  # by symbol, what to put on the cell SELF
    verbs: tuple[Verb, ...]
    turn_goes_on: Term | None
    setup: op.Block
    turn_start: op.Block
    after_action: op.Block
    turn_end: op.Block
    removals: op.Block
    endings: op.Block
    limit: Term | None
    limit_by_score: bool
    score: Term
    creation_rules: tuple[int, ...]  # by class
    clips: bool  # as release 0.1.0 did, whose replays must still play: a value out of range is no fault

    @lazy
    def pieces(self) -> Classes:
        """The classes that are not terrain."""
        return frozenset(range(self.classes)) - self.terrain

    @property
    def places(self) -> int:
        return self.zones.places

    @lazy
    def in_play(self) -> Term:
        """All that may run after the set-up, as one term to analyse."""
        terms = [self.turn_start, self.after_action, self.turn_end, self.removals, self.endings, self.score]
        for verb in self.verbs:
            terms += [*verb.targets, *verb.conditions, *verb.naive, verb.body]
        return op.Block((*terms, *filter(None, (self.turn_goes_on, self.limit))))

    @lazy
    def everything(self) -> Term:
        return op.Block((*self.legend, self.setup, self.in_play))

    @lazy
    def stored(self) -> list[Attribute]:
        """The attributes that a state must hold. The others never change, and stay in the game's data."""
        return [one for one in self.attributes if one in self.everything.writes or one in self.layers]


def adds_pieces(term: Term) -> bool:
    """Whether an owner may get a piece, or a piece of another class."""
    return contains(op.Create, term) or contains(op.Convert, term)
