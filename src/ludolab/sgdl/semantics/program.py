"""A whole game in its checked form."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ludolab.core.lazy import lazy
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import Grid
from ludolab.sgdl.semantics.terms import Attribute, Classes, Term, Zone, contains

Actor = Literal["piece", "cell", "player"]
NO_RULE = -1


class Area(NamedTuple):
    """Where the pieces in play are: so many ordered lists of pieces, all with the same capacity.

    On a board each cell is a list that holds one piece. With no board each owner has a list. A *place* is a
    position in a list, numbered `list * capacity + index`. Action ids name a piece in play by its place.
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
    secret: bool = False  # others see only that the player has acted
    task: int = 0  # of a choice in the middle of an effect: the task that waits for it


@dataclass(frozen=True)
class Task:
    """A statement that runs from the agenda, and the variables that are stored for it."""

    body: Term
    variables: tuple[op.Variable, ...]
    line: int
    settles: bool = False  # removals and end rules are applied first
    asks: bool = False  # a player chooses its first variable
    optional: bool = False
    is_private: bool = False


@dataclass(frozen=True)
class Program:
    players: int
    first_by_chance: bool
    grid: Grid | None
    area: Area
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
    zones: tuple[Zone, ...] = ()
    capacities: tuple[int, ...] = ()  # of each of those
    most_cards: int = 0  # in all zones together
    tasks: tuple[Task, ...] = ()  # none, or first one that stands for no task
    enters: int = 0  # the tasks of the built-in events
    dies: int = 0
    modifiers: tuple[tuple[Attribute, Term], ...] = ()
    simultaneous: Term | None = None  # whether all players now choose at once
    phases: tuple[Attribute, ...] = ()
    seat_teams: tuple[int, ...] = ()  # if the teams are fixed
    team: Term | None = None  # of the player ME
    payoff: Term | None = None
    zero_sum: bool = False
    sight: Term | None = None  # of the piece SELF, where there is fog

    @lazy
    def fields_pieces(self) -> bool:
        """Whether any piece is ever in play, and not only in zones."""
        return bool(self.materials) or adds_pieces(self.everything)

    @lazy
    def modified(self) -> frozenset[Attribute]:
        return frozenset(attribute for attribute, _ in self.modifiers)

    @lazy
    def asks(self) -> bool:
        """Whether a player ever chooses in the middle of an effect."""
        return any(task.asks for task in self.tasks)

    def index_of(self, verb: Verb) -> int:
        return next(index for index, other in enumerate(self.verbs) if other is verb)

    def holders(self, zone: Zone) -> int:
        return {"player": self.players, "cell": self.places}.get(zone.holder, 1)

    @property
    def zone_places(self) -> int:
        return sum(self.holders(zone) * self.capacities[zone.position] for zone in self.zones)

    @lazy
    def hides_cards(self) -> bool:
        return not all(zone.is_open for zone in self.zones)

    @lazy
    def hides(self) -> bool:
        """Whether the players may know different things."""
        secrets = any(one.is_secret for one in self.attributes) or any(verb.secret for verb in self.verbs)
        return secrets or self.hides_cards or bool(self.simultaneous or self.sight)

    @property
    def is_cooperative(self) -> bool:
        return len(self.seat_teams) > 1 and len(set(self.seat_teams)) == 1

    @lazy
    def pieces(self) -> Classes:
        """The classes that are not terrain."""
        return frozenset(range(self.classes)) - self.terrain

    @property
    def places(self) -> int:
        return self.area.places

    @lazy
    def in_play(self) -> Term:
        """All that may run after the set-up, as one term to analyse."""
        terms = [self.turn_start, self.after_action, self.turn_end, self.removals, self.endings, self.score]
        for verb in self.verbs:
            terms += [*verb.targets, *verb.conditions, *verb.naive, verb.body]
        terms += [*(task.body for task in self.tasks), *(change for _, change in self.modifiers)]
        optional = self.turn_goes_on, self.limit, self.simultaneous, self.team, self.payoff, self.sight
        return op.Block((*terms, *filter(None, optional)))

    @lazy
    def everything(self) -> Term:
        return op.Block((*self.legend, self.setup, self.in_play))

    @lazy
    def stored(self) -> list[Attribute]:
        """The attributes that a state must hold. The others never change, and stay in the game's data."""
        changing = {*self.everything.writes, *self.layers}
        return [one for one in self.attributes if one in changing or one.is_secret]


def adds_pieces(term: Term) -> bool:
    """Whether an owner may get a piece, or a piece of another class."""
    return any(contains(operation, term) for operation in (op.Create, op.Convert, op.EnterPlay))
