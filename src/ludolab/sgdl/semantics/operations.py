"""The operations of the checked rules: all that the compiler sees.

Names are resolved, helpers are expanded and conversions are explicit, so each operation has one meaning.
They hold no constant that `--set` can change. An operation that can be a fault has the `line` to report.
"""

import typing

from ludolab.sgdl.semantics.board import Offset
from ludolab.sgdl.semantics.terms import Attribute, Classes, Part, Sort, Term, sort_of
from ludolab.sgdl.tree import Number

_OBJECTS = Part.PIECES, Part.TERRAIN
_BOARD = Part.PIECES, Part.PLACES

# Plain values


class Unknown(Term, reads=()):
    """Stands where a mistake has been reported."""

    sort = "unknown"


class Literal(Term, reads=()):
    sort: Sort
    value: Number
    classes: Classes = frozenset()


class Missing(Term, reads=()):
    """`none`."""

    sort: Sort


class Variable(Term, reads=()):
    sort: Sort
    number: int
    classes: Classes = frozenset()


class With(Term, reads=()):
    """A value that names some others first."""

    sort: Sort
    lets: tuple["Let", ...]
    value: Term
    classes: Classes = frozenset()


class Choose(Term, reads=()):
    sort: Sort
    condition: Term
    then: Term
    otherwise: Term
    classes: Classes = frozenset()


# Tests


class Test(Term, reads=()):
    """Any operation that gives true or false."""

    sort = "flag"


class Not(Test, reads=()):
    operand: Term


class Logic(Test, reads=()):
    operator: typing.Literal["and", "or"]
    operands: tuple[Term, ...]


class Compare(Test, reads=()):
    operator: str
    left: Term
    right: Term


class Between(Test, reads=()):
    value: Term
    low: Term
    high: Term


class Chance(Test, reads=[Part.CHANCE]):
    odds: Term
    line: int


class Among(Test, reads=()):
    kind: Term
    members: Classes


class OnSide(Test, reads=()):
    """Whether an owner is "own", "enemy" or "neutral" to the player `me`."""

    side: str
    owner: Term
    me: Term


class Picked(Test, reads=[Part.MATERIALS]):
    kind: Term
    me: Term
    families: tuple[Classes, ...]  # each class with its descendants


class Empty(Test, reads=_BOARD):
    cell: Term


# Numbers


class Widen(Term, reads=()):
    sort = "fraction"
    operand: Term


class Arithmetic(Term, reads=()):
    sort: Sort
    operator: str  # one of + - * / mod
    left: Term
    right: Term
    line: int


class Extreme(Term, reads=()):
    sort: Sort
    function: str  # min or max
    operands: tuple[Term, ...]


class Abs(Term, reads=()):
    sort: Sort
    operand: Term
    line: int


class Whole(Term, reads=()):
    """Any operation that gives a whole number."""

    sort = "number"


class Round(Whole, reads=()):
    function: str  # floor, round or ceil
    operand: Term
    line: int


class Turn(Whole, reads=[Part.TURN]):
    pass


class SeatNumber(Whole, reads=[Part.SEATS]):
    player: Term


class Order(Whole, reads=_BOARD):
    """A number by which pieces sort as selections list them."""

    piece: Term
    me: Term


class Coordinate(Whole, reads=()):
    axis: str  # column or row
    cell: Term


class Distance(Whole, reads=()):
    first: Term
    second: Term


class LongestLine(Whole, reads=_BOARD):
    cell: Term


# Attributes


class ValueOf(Term, reads=()):
    """Any operation that gives a value of an attribute or a table."""

    attribute: Attribute

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sort = self.attribute.sort


class Starting(ValueOf, reads=()):
    kind: Term


class Lookup(ValueOf, reads=()):
    row: Term
    column: Term


class Read(ValueOf, reads=_OBJECTS):
    """An attribute's present value. Changing a piece's or a cell's class changes that too."""

    subject: Term

    def __post_init__(self) -> None:
        super().__post_init__()
        self.reads |= {self.attribute}


# Players, classes, pieces and cells


class Owner(Term, reads=_OBJECTS):
    sort = "player"
    subject: Term


class PlayerInSeat(Term, reads=[Part.SEATS]):
    sort = "player"
    number: Term


class NextPlayer(Term, reads=()):
    sort = "player"
    player: Term


class ClassOf(Term, reads=_OBJECTS):
    sort = "class"
    subject: Term
    classes: Classes = frozenset()


class Material(Term, reads=[Part.MATERIALS]):
    sort = "class"
    position: Term
    me: Term
    classes: Classes = frozenset()


class PieceAt(Term, reads=_BOARD):
    sort = "piece"
    cell: Term
    classes: Classes = frozenset()


class CellOf(Term, reads=_BOARD):
    sort = "cell"
    piece: Term
    classes: Classes = frozenset()


class CellAt(Term, reads=()):
    sort = "cell"
    column: Term
    row: Term
    classes: Classes = frozenset()


# Domains: what a selection ranges over


class Numbers(Term, reads=()):
    sort = "number"
    low: Term
    high: Term


class Kinds(Term, reads=()):
    sort = "class"
    members: tuple[int, ...]


class Players(Term, reads=[Part.RESULTS]):
    sort = "player"
    me: Term


class Pieces(Term, reads=[Part.PIECES]):
    """Those of a side, or all. What depends on their order says that it reads their places."""

    sort = "piece"
    me: Term
    side: str | None


class Occupants(Term, reads=_BOARD):
    sort = "piece"
    cells: Term


class Cells(Term, reads=()):
    """The whole board. Its subclasses are parts of it."""

    sort = "cell"


class RowOrColumn(Cells, reads=()):
    axis: str
    number: Term


class Leap(Cells, reads=()):
    origin: Term
    offsets: tuple[Offset, ...]
    seat: Term | None  # its number, where the offsets turn round for every second player


class Ray(Leap, reads=_BOARD):
    pass


class Within(Cells, reads=()):
    origin: Term
    radius: Term


class Reach(Within, reads=_BOARD):
    cost: Term
    entered: int  # the variable by which `cost` names the cell
    me: Term


# Selections, and the values made of them


class Select(Term, reads=()):
    """The items of a domain that pass some tests."""

    sort: Sort
    domain: Term
    tests: tuple[Term, ...]
    variable: int  # by which the tests name an item
    line: int
    classes: Classes = frozenset()


class Count(Whole, reads=()):
    selection: Select


class Any(Test, reads=()):
    selection: Select


class Pick(Term, reads=()):
    """Any operation that gives one item of a selection."""

    selection: Select

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sort, self.classes = self.selection.sort, self.selection.classes


class First(Pick, reads=[Part.PLACES]):
    backward: bool


class Nearest(Pick, reads=[Part.PLACES]):
    origin: Term


class Random(Pick, reads=[Part.PLACES, Part.CHANCE]):
    pass


class Fold(Term, reads=()):
    sort: Sort
    function: str  # sum, min or max
    selection: Select
    value: Term


# Statements


class Statement(Term, reads=()):
    sort = "nothing"


class Block(Statement, reads=()):
    statements: tuple[Term, ...] = ()


class Let(Statement, reads=()):
    variable: int
    value: Term


class If(Statement, reads=()):
    condition: Term
    then: Term
    otherwise: Term = Block()


class ForEach(Statement, reads=()):
    selection: Select
    body: Term


class Assign(Statement, reads=()):
    target: Read
    operator: str  # one of + - *, or empty
    value: Term
    line: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self.writes |= {self.target.attribute}


class AtOnce(Statement, reads=()):
    assignments: tuple[Assign, ...]


class Create(Statement, reads=_BOARD, writes=_BOARD):
    kind: Term
    owner: Term
    cell: Term
    line: int


class Remove(Statement, reads=[Part.PIECES], writes=_BOARD):
    piece: Term


class Move(Statement, reads=_BOARD, writes=[Part.PLACES]):
    piece: Term
    cell: Term


class Convert(Statement, reads=_BOARD, writes=(*_BOARD, Part.TERRAIN)):
    """Any statement that gives a piece or a cell another class or owner."""

    subject: Term
    value: Term
    line: int


class Change(Convert, reads=_BOARD, writes=(*_BOARD, Part.TERRAIN)):
    pass


class Give(Convert, reads=_BOARD, writes=(*_BOARD, Part.TERRAIN)):
    pass


class Declare(Statement, reads=(), writes=[Part.RESULTS]):
    result: str  # win, lose or draw
    player: Term


class Again(Statement, reads=(), writes=[Part.MOVER]):
    pass


class EndTurn(Statement, reads=(), writes=[Part.MOVER]):
    pass


class Require(Statement, reads=()):
    condition: Term
    line: int


class Log(Statement, reads=()):
    rule: int
    player: Term


UNKNOWN = Unknown()
ME = Variable("player", 0)  # the player for whom a rule runs
SELF = 1  # the variable of the actor


def literal(value: Number) -> Literal:
    return Literal(sort_of(value), value)


def unwidened(term: Term) -> Term:
    return term.operand if isinstance(term, Widen) else term


def conjuncts(condition: Term) -> list[Term]:
    """The tests that must all pass for a condition to hold."""
    if isinstance(condition, Logic) and condition.operator == "and":
        return [test for operand in condition.operands for test in conjuncts(operand)]
    return [condition]
