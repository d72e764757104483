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
    """Where on the board a selection looks."""

    relation: str  # next to, at, along, within, reached by, in row, in column
    origin: Expression  # or the number of the row or column
    pattern: tuple[str | tuple[int, int], ...] = ()
    distance: Expression | None = None
    cost: Expression | None = None


@node
class Selection(Node):
    """Some pieces, cells, players, classes or numbers, as in `target: enemy Unit next to self`."""

    name: str | None
    side: str | None
    classes: bool  # `class of Unit`: the classes themselves, not their pieces
    noun: Expression  # a class, `piece`, `cell`, `player`, or the first number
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


@node
class Remove(Statement):
    piece: Expression


@node
class Move(Statement):
    piece: Expression
    cell: Expression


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
    command: str  # win, lose, draw, again, end turn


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


@node
class Action(Declaration):
    name: str
    targets: tuple[Selection, ...] = ()
    body: tuple[Statement, ...] = ()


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


@node
class Board(Declaration):
    tiling: str
    columns: Literal | None = None
    rows: Literal | None = None


@node
class Turn(Declaration):
    mode: str  # one action, each piece once, while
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
    moment: str  # at game start, at turn start, at turn end, after each action
    body: tuple[Statement, ...] = ()


@node
class Ending(Declaration):
    verdict: str  # win, lose, draw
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
