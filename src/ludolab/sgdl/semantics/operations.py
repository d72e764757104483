"""The operations of the checked rules: all that the compiler sees.

Names are resolved, helpers are expanded and conversions are explicit, so each operation has one meaning.
They hold no constant that `--set` can change. An operation that can be a fault has the `line` to report.
"""

import typing

from ludolab.sgdl.semantics.board import Offset
from ludolab.sgdl.semantics.terms import Accesses, Attribute, Classes, Part, Sort, Term, Zone, sort_of
from ludolab.sgdl.tree import Number

_OBJECTS = Part.PIECES, Part.TERRAIN
_BOARD = Part.PIECES, Part.PLACES
_CARDS = Part.PIECES, Part.PLACES, Part.ZONES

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


class Inside(Test, reads=[Part.ZONES]):
    piece: Term
    zone: Term


class Exists(Test, reads=_CARDS):
    """Whether a piece is in play or in a zone."""

    piece: Term


class Stuck(Test, reads=set(Part) - {Part.CHANCE, Part.CHOICE}):
    """Whether a player has no action but to pass."""

    player: Term


class ActedIn(Test, reads=()):
    """Whether the latest action was taken in a phase."""

    phase: int


class HasWon(Test, reads=[Part.RESULTS]):
    player: Term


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


class Liberties(Whole, reads=_BOARD):
    cell: Term


class Repetitions(Whole, reads=[Part.HISTORY, Part.TURN]):
    pass


class Team(Whole, reads=[Part.SEATS]):
    player: Term
    teams: tuple[int, ...]  # by seat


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
        if self.sort in ("piece", "cell", "class"):
            self.classes = self.attribute.referents


class Modified(Term, reads=()):
    """An attribute's value after the changes that `always` makes."""

    base: Read
    depends_on: Accesses

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sort, self.classes = self.base.sort, self.base.classes
        self.reads |= self.depends_on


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


class ZoneOf(Term, reads=()):
    sort = "zone"
    zone: Zone
    holder: Term

    def __post_init__(self) -> None:
        super().__post_init__()
        self.classes = frozenset({self.zone.position})


class HolderOf(Whole, reads=()):
    """The number of the player or the cell that has a zone."""

    zone: Term


class End(Term, reads=[Part.ZONES]):
    """The top or the bottom piece of a zone."""

    sort = "piece"
    zone: Term
    top: bool
    classes: Classes = frozenset()


class Settled(Term, reads=[Part.ZONES, Part.CHANCE]):
    """A piece, or a whole pile, after drawing the faces that a shuffle has left open."""

    sort: Sort
    subject: Term
    classes: Classes = frozenset()


class Scattered(Term, reads=[Part.ZONES, Part.CHANCE]):
    """A piece that was found by its face, after drawing the position that a shuffle has left open."""

    sort = "piece"
    piece: Term
    classes: Classes = frozenset()


# Domains: what a selection ranges over


class Numbers(Term, reads=()):
    sort = "number"
    low: Term
    high: Term
    words: tuple[tuple[int, str], ...] = ()  # by which actions name these numbers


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


class Contents(Term, reads=[Part.ZONES]):
    """The pieces in a zone, from the bottom up."""

    sort = "piece"
    zone: Term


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
    passes: Term  # whether a line goes on beyond a cell
    entered: int  # the variable by which `passes` names the cell


class Span(Cells, reads=()):
    """The cells between two that lie on one straight line."""

    origin: Term
    end: Term


class Chain(Cells, reads=_BOARD):
    """An origin, and the cells joined to it that are like it: empty, or with a piece of the same owner."""

    origin: Term


class Group(Cells, reads=()):
    """An origin, and the cells that are joined to it by cells that pass a test."""

    origin: Term
    passes: Term
    entered: int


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


class CreateIn(Statement, reads=_CARDS, writes=_CARDS):
    kind: Term
    owner: Term
    zone: Term
    line: int


class Transfer(Statement, reads=_CARDS, writes=_CARDS):
    """Put a piece in a zone."""

    piece: Term
    zone: Term
    under: bool
    line: int


class EnterPlay(Statement, reads=_CARDS, writes=_CARDS):
    """Take a piece from a zone to a cell or, with no board, to its owner's pieces in play."""

    piece: Term
    owner: Term
    cell: Term
    line: int


class Swap(Statement, reads=_CARDS, writes=_CARDS):
    first: Term
    second: Term


class Shuffle(Statement, reads=[Part.ZONES, Part.CHANCE], writes=_CARDS):
    zone: Term


class Show(Statement, reads=(), writes=[Part.KNOWLEDGE]):
    subject: Term  # a piece, a zone, or the `Read` of a hidden attribute
    viewer: Term | None  # or everyone


class Tell(Statement, reads=(), writes=[Part.KNOWLEDGE]):
    """Show, for each of some pieces, whether its class passes a test."""

    selection: Select
    test: Term
    kind: int  # the variable by which `test` names the class
    viewer: Term | None


class Adjust(Statement, reads=()):
    """In `always`: change the value that is being worked out, if it is this subject's."""

    subject: Term
    operator: str
    value: Term
    line: int


class Ask(Statement, reads=(), writes=[Part.CHOICE]):
    """A player gives the selection's variable its value. `agenda` turns this into a `Schedule`."""

    selection: Select
    chooser: Term
    optional: bool
    is_private: bool  # others cannot tell whether there is anything to choose
    name: str


class Schedule(Statement, reads=(), writes=[Part.AGENDA]):
    """Put a task on the agenda, to be done next or else last. The task 0 stands for none."""

    task: Term
    player: Term
    values: tuple[Term, ...]
    last: bool
    line: int


class InOrder(Statement, reads=(), writes=[Part.AGENDA]):
    """Make the tasks that a statement schedules run in the order in which it does so."""

    body: Term


class TaskOf(Whole, reads=()):
    kind: Term
    tasks: tuple[int, ...]  # by class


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
    result: str  # win, lose, draw or end
    player: Term


class Again(Statement, reads=(), writes=[Part.MOVER]):
    pass


class EndTurn(Statement, reads=(), writes=[Part.MOVER]):
    pass


class PassTurn(Statement, reads=(), writes=[Part.MOVER]):
    """Say who takes the next turn."""

    player: Term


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


def equals(left: Term, right: Term) -> Compare:
    return Compare("==", left, right)


def cell_if_in_play(piece: Term, otherwise: Term) -> Term:
    """A removed piece keeps its last cell, and this does not give it. No piece gives no cell."""
    return Choose("cell", equals(PieceAt(CellOf(piece)), piece), CellOf(piece), otherwise)


def unwidened(term: Term) -> Term:
    return term.operand if isinstance(term, Widen) else term


def conjuncts(condition: Term) -> list[Term]:
    """The tests that must all pass for a condition to hold."""
    if isinstance(condition, Logic) and condition.operator == "and":
        return [test for operand in condition.operands for test in conjuncts(operand)]
    return [condition]
