"""A rule file as an immutable tree. Nodes compare by content: positions do not count."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

from ludolab.core.diagnostics import Span

Number = bool | int | float
N = TypeVar("N", bound="Node")


@dataclass_transform(frozen_default=True)
def node(cls: type[N]) -> type[N]:
    return dataclass(frozen=True)(cls)


@dataclass(frozen=True)
class Node:
    span: Span = field(default=Span(), compare=False, repr=False, kw_only=True)


class Expression(Node):
    pass


class Statement(Node):
    pass


class Declaration(Node):
    """A line at the top level or in a class, with its block."""


@node
class Literal(Expression):
    value: Number
    percent: bool = False  # written as 85% for 0.85
    word: str = ""  # written as a word that `each of` names. The analysis fills in its value.


@node
class Name(Expression):
    name: str


@node
class ClassName(Expression):
    name: str


@node
class Member(Expression):
    subject: Expression
    name: str


@node
class ForPlayer(Expression):
    """One player's entry of an attribute that has one for each, as in `trust[opponent]`."""

    attribute: Name | Member
    player: Expression


@node
class Inside(Expression):
    piece: Expression
    zone: Expression


@node
class Lookup(Expression):
    table: str
    row: Expression
    column: Expression


@node
class Call(Expression):
    function: str
    arguments: tuple[Expression, ...]


@node
class Unary(Expression):
    operator: str
    operand: Expression


@node
class Binary(Expression):
    left: Expression
    operator: str
    right: Expression


@node
class Between(Expression):
    value: Expression
    low: Expression
    high: Expression


@node
class Is(Expression):
    subject: Expression
    negated: bool
    side: str | None
    of_class: ClassName | None


@node
class Choice(Expression):
    then: Expression
    condition: Expression
    otherwise: Expression


@node
class Place(Node):
    """Where a selection looks."""

    relation: str  # next to, at, along, within, reached by, in row, in column, between, connected to, in
    origin: Expression  # or the number of the row or column, or the zone
    pattern: tuple[str | tuple[int, int], ...] = ()
    distance: Expression | None = None
    cost: Expression | None = None
    passes: Expression | None = None  # what a line or a group goes on through
    end: Expression | None = None  # of `between`


@node
class Selection(Node):
    """Some pieces, cells, players, classes or numbers, as in `target: enemy Unit next to self`."""

    name: str | None
    side: str | None
    classes: bool  # `class of Unit`: the classes themselves, not their pieces
    noun: Expression  # a class, `piece`, `cell`, `player`, a zone, or the first number
    last: Expression | None  # the last number
    place: Place | None
    where: Expression | None


@node
class Pick(Expression):
    """`count`, `any`, `first`, `last`, `random` or `nearest`."""

    function: str
    selection: Selection
    origin: Expression | None = None


@node
class Fold(Expression):
    """`sum`, `min`, `max` or `all` of a value for each item."""

    function: str
    value: Expression
    selection: Selection


@node
class When(Statement):
    condition: Expression
    naive: bool = False


@node
class Let(Statement):
    name: str
    value: Expression


@node
class Assign(Statement):
    target: Expression
    operator: str
    value: Expression


@node
class If(Statement):
    condition: Expression
    body: tuple[Statement, ...] = ()
    otherwise: tuple[Statement, ...] = ()


@node
class ForEach(Statement):
    selection: Selection
    body: tuple[Statement, ...] = ()


@node
class Repeat(Statement):
    times: Expression
    body: tuple[Statement, ...] = ()


@node
class AtOnce(Statement):
    body: tuple[Statement, ...] = ()


@node
class Create(Statement):
    kind: Expression
    cell: Expression | None = None
    owner: Expression | None = None
    zone: Expression | None = None


@node
class Remove(Statement):
    piece: Expression


@node
class Move(Statement):
    piece: Expression  # or a zone, for all its pieces
    cell: Expression  # or a zone
    under: bool = False


@node
class EnterPlay(Statement):
    piece: Expression
    owner: Expression | None = None


@node
class Deal(Statement):
    count: Expression
    source: Expression
    goal: Expression


@node
class Swap(Statement):
    first: Expression
    second: Expression


@node
class Shuffle(Statement):
    zone: Expression


@node
class Portion(Node):
    """So many pieces of each class in a family."""

    count: Expression | None
    kind: Expression
    where: Expression | None


@node
class Fill(Statement):
    zone: Expression
    portions: tuple[Portion, ...]


@node
class Reveal(Statement):
    subject: Expression  # with a selection, a test on each of its items
    selection: Selection | None
    audience: Expression | None


@node
class Ask(Statement):
    """`choose`."""

    optional: bool
    selection: Selection


@node
class As(Statement):
    player: Expression
    body: tuple[Statement, ...] = ()


@node
class NextPlayer(Statement):
    player: Expression


@node
class Begin(Statement):
    phase: str


@node
class Raise(Statement):
    """`trigger`."""

    event: str
    arguments: tuple[Expression, ...]


@node
class Change(Statement):
    subject: Expression
    kind: Expression


@node
class Require(Statement):
    condition: Expression


@node
class Do(Statement):
    helper: str
    arguments: tuple[Expression, ...] = ()


@node
class Order(Statement):
    command: str  # win, lose, draw, again, end turn, end game


@node
class Range(Node):
    low: Literal
    high: Literal
    step: Literal | None = None


@node
class Attribute(Declaration):
    name: str
    value: Literal | None  # none where a parent class gives only the range
    range: Range | None = None
    per_player: bool = False
    audience: str | None = None  # hidden, seen by owner, seen by team, seen by others
    highest: Literal | None = None  # of a number that not everyone sees
    refers_to: str | None = None  # piece, cell, player or class


@node
class Variants(Declaration):
    """An attribute that makes a class for each of its values."""

    name: str
    values: tuple[ClassName | Literal | Range, ...]


@node
class Zone(Declaration):
    keyword: str  # zone or pile
    name: str
    audience: str | None = None
    limit: Literal | None = None
    refill: str | None = None


@node
class Action(Declaration):
    name: str
    targets: tuple[Selection, ...] = ()
    body: tuple[Statement, ...] = ()
    secret: bool = False


@node
class Handler(Declaration):
    """`on`: what follows an event."""

    of_any: bool
    event: str
    parameters: tuple[str, ...] = ()
    body: tuple[Statement, ...] = ()


@node
class Always(Declaration):
    body: tuple[Statement, ...] = ()


@node
class Phase(Declaration):
    name: str
    simultaneous: bool = False
    body: tuple[Declaration, ...] = ()


@node
class Teams(Declaration):
    """Lists of seats, or else a value that the members of a team share."""

    seats: tuple[tuple[Literal, ...], ...] = ()
    value: Expression | None = None


@node
class Payoff(Declaration):
    value: Expression
    zero_sum: bool = False


@node
class Fog(Declaration):
    sight: Expression


@node
class Removal(Declaration):
    condition: Expression


@node
class Look(Declaration):
    colour: str
    shape: str | None = None


@node
class ClassDefinition(Declaration):
    keyword: str  # class or terrain
    name: str
    parent: ClassName | None = None
    body: tuple[Declaration, ...] = ()


@node
class PlayerDefinition(Declaration):
    body: tuple[Declaration, ...] = ()


@node
class Row(Node):
    of_class: ClassName
    cells: tuple[Literal | None, ...]


@node
class Stats(Declaration):
    """Attributes by class, as in a spreadsheet. Tables with names are alternatives to each other."""

    name: str | None
    parent: ClassName | None  # of the rows that are declared nowhere else
    columns: tuple[Name, ...] = ()
    rows: tuple[Row, ...] = ()


@node
class Table(Declaration):
    name: str
    range: Range | None = None
    columns: tuple[ClassName, ...] = ()
    rows: tuple[Row, ...] = ()


@node
class Players(Declaration):
    count: Literal
    first_by_chance: bool = False
    range: Range | None = None
    together: bool = False


@node
class Stop(Node):
    """A place of a graph."""

    name: str
    column: Literal | None = None
    row: Literal | None = None


@node
class Link(Node):
    stops: tuple[Stop, ...]


@node
class Board(Declaration):
    tiling: str
    columns: Literal | None = None
    rows: Literal | None = None
    links: tuple[Link, ...] = ()


@node
class Turn(Declaration):
    mode: str  # one action, each piece once, all at once, while
    condition: Expression | None = None


@node
class Limit(Declaration):
    turns: Expression
    by_score: bool = False


@node
class Draft(Declaration):
    """Material: any `count` of some classes."""

    count: Literal
    different: bool
    classes: tuple[ClassName, ...]


@node
class Lineups(Declaration):
    """Material: one of some fixed lists."""

    options: tuple[tuple[ClassName, ...], ...]


@node
class Define(Declaration):
    """A named expression or, with a body instead, named consequences."""

    name: str
    parameters: tuple[str, ...] = ()
    value: Expression | None = None
    body: tuple[Statement, ...] = ()


@node
class Trigger(Declaration):
    moment: str  # at game start, at turn start, at turn end, after each action, at phase start
    body: tuple[Statement, ...] = ()


@node
class Ending(Declaration):
    verdict: str  # win, lose, draw, end
    condition: Expression


@node
class Score(Declaration):
    value: Expression


@node
class MapLine(Node):
    text: str


@node
class Map(Declaration):
    lines: tuple[MapLine, ...] = ()


@node
class LegendEntry(Node):
    symbol: str
    contents: tuple[Create, ...]


@node
class Legend(Declaration):
    entries: tuple[LegendEntry, ...] = ()


@node
class Rules(Node):
    """A whole file. Its description is the comment on its first line."""

    declarations: tuple[Declaration, ...]
    description: str = ""

    def all(self, sort: type[N]) -> list[N]:
        return [declaration for declaration in self.declarations if isinstance(declaration, sort)]
