"""What every term of the checked rules has: a sort, parts, and the parts of the state that it touches.

The terms themselves are in `operations`. Each declares once what it reads and writes, and every analysis
works from those declarations, so a new operation cannot be forgotten by one of them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, dataclass_transform

from ludolab.sgdl.tree import Number

Sort = Literal[
    "number", "fraction", "flag", "piece", "cell", "player", "class", "zone", "none", "nothing", "unknown"
]
REFERENCES = ("piece", "cell", "player", "class")
Audience = Literal["everyone", "owner", "team", "others", "nobody"]
Holder = Literal["piece", "cell", "player", "game", "table"]
Classes = frozenset[int]

DESCRIPTIONS: dict[Sort, str] = {
    "number": "a whole number",
    "fraction": "a number",
    "flag": "true or false",
    "piece": "a piece",
    "cell": "a cell",
    "player": "a player",
    "class": "a class",
    "zone": "a zone",
    "none": "none",
}


def sort_of(value: Number) -> Sort:
    return "flag" if isinstance(value, bool) else "number" if isinstance(value, int) else "fraction"


def fits(value: Number, sort: Sort) -> bool:
    return sort_of(value) == sort or (sort_of(value), sort) == ("number", "fraction")


class Attribute(NamedTuple):
    """An attribute or table. Its starting values lie in the game's data, from `slot` on."""

    name: str
    holder: Holder
    sort: Sort
    slot: int
    classes: Classes = frozenset()  # those that have it
    # Of a table: for each class, how far its row and its column lie from `slot`.
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()
    referents: Classes = frozenset()  # the classes of what it may refer to
    audience: Audience = "everyone"
    bounds: tuple[int, int] = (0, 0)  # of a value that not everyone sees

    @property
    def is_secret(self) -> bool:
        return self.audience != "everyone"


class Zone(NamedTuple):
    """A zone as it is declared. The game has one of it, or each player or each cell has one."""

    name: str
    position: int  # among the declarations
    holder: Holder
    ordered: bool  # a pile, whose last piece is its top. Any other zone is sorted by class.
    audience: Audience
    limit: int | None
    refill: str | None
    line: int

    @property
    def is_open(self) -> bool:
        return self.audience == "everyone"

    @property
    def shuffles_lazily(self) -> bool:
        """Nobody sees its order, so a card's face is drawn only when a rule comes to that card."""
        return self.ordered and self.audience == "nobody"


class Part(Enum):
    """A part of the state, other than an attribute."""

    PIECES = auto()  # which pieces there are, with their classes and owners
    PLACES = auto()  # where they are, and therefore their order
    TERRAIN = auto()  # the classes and owners of cells
    RESULTS = auto()  # who has won, lost or dropped out
    SEATS = auto()  # which seat a player has
    MATERIALS = auto()
    TURN = auto()  # its number
    MOVER = auto()  # who moves next
    CHANCE = auto()
    ZONES = auto()  # what the declared zones hold
    KNOWLEDGE = auto()  # who has seen what
    AGENDA = auto()  # the effects that wait for their turn
    CHOICE = auto()  # written by whatever stops for a player to choose
    HISTORY = auto()  # the earlier positions


Accesses = frozenset[Part | Attribute]


@dataclass_transform()
class Term:
    """An expression, a selection or a statement. Subclasses are dataclasses, and are never changed."""

    sort: Sort
    classes: Classes = frozenset()  # those that a piece, a cell or a class may have, or a zone's position
    parts: tuple["Term", ...]
    reads: Accesses  # with all that its parts read
    writes: Accesses  # likewise
    _declared: ClassVar[tuple[Accesses, Accesses]]
    __match_args__: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, *, reads: Iterable[Part], writes: Iterable[Part] = ()) -> None:
        cls._declared = frozenset(reads), frozenset(writes)
        dataclass(cls, eq=False, repr=False)

    def __post_init__(self) -> None:
        self._fields = fields = tuple(getattr(self, name) for name in self.__match_args__)
        items = (item for field in fields for item in (field if type(field) is tuple else (field,)))
        self.parts = tuple(item for item in items if isinstance(item, Term))
        reads, writes = self._declared
        self.reads = reads.union(*(part.reads for part in self.parts))
        self.writes = writes.union(*(part.writes for part in self.parts))
        self._hash = hash((type(self), fields))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self._hash == other._hash and self._fields == other._fields

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._fields}"


T = TypeVar("T", bound=Term)


def find(operation: type[T], *roots: Term) -> Iterator[T]:
    """Every term of a type, among these terms and all their parts."""
    waiting = list(roots)
    while waiting:
        term = waiting.pop()
        if isinstance(term, operation):
            yield term
        waiting += term.parts


def contains(operation: type[Term], *roots: Term) -> bool:
    return any(find(operation, *roots))
