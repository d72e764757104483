"""The checked form of a game: all that the compiler sees. It holds no constant that `--set` can change.

Expressions, selections and statements are all `Term`s. Names are resolved, helpers are expanded and
conversions are explicit, so each operation has one meaning: see `expressions`, `domains`, `selections` and
`effects` in `compiler`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ludolab.sgdl.semantics.board import Grid
from ludolab.sgdl.tree import Number

Sort = Literal["number", "fraction", "flag", "piece", "cell", "player", "class", "none", "nothing", "unknown"]
Holder = Literal["piece", "cell", "player", "game", "table"]
Actor = Literal["piece", "cell", "player"]
Classes = frozenset[int]
NO_RULE = -1

DESCRIPTIONS: dict[Sort, str] = {
    "number": "a whole number",
    "fraction": "a number",
    "flag": "true or false",
    "piece": "a piece",
    "cell": "a cell",
    "player": "a player",
    "class": "a class",
    "none": "none",
}


def sort_of(value: Number) -> Sort:
    return "flag" if isinstance(value, bool) else "number" if isinstance(value, int) else "fraction"


def fits(value: Number, sort: Sort) -> bool:
    return sort_of(value) == sort or (sort_of(value), sort) == ("number", "fraction")


class Term(NamedTuple):
    operation: str
    sort: Sort
    parts: tuple["Term", ...] = ()
    detail: Any = None
    classes: frozenset[int] = frozenset()  # those that a piece, a cell or a class value may have


UNKNOWN = Term("unknown", "unknown")  # stands where a mistake has been reported
ME = Term("variable", "player", (), 0)  # the player for whom a rule runs
SELF = 1  # the variable of the actor
NOTHING = Term("sequence", "nothing")
CHANCY = frozenset({"chance", "random"})


def number(value: int) -> Term:
    return Term("literal", "number", (), value)


def flag(operation: str, *parts: Term, detail: Any = None) -> Term:
    return Term(operation, "flag", parts, detail)


def statement(operation: str, *parts: Term, detail: Any = None) -> Term:
    return Term(operation, "nothing", parts, detail)


def pieces_of(side: str | None) -> Term:
    """The domain of the pieces on a side, as ME sees it, or of all pieces."""
    return Term("pieces", "piece", (ME,), side)


def subterms(roots: Iterable[Term]) -> Iterator[Term]:
    """The terms and all their parts."""
    waiting = list(roots)
    while waiting:
        term = waiting.pop()
        yield term
        waiting += term.parts


def operations(*roots: Term) -> set[str]:
    return {term.operation for term in subterms(roots)}


def conjuncts(condition: Term) -> list[Term]:
    if condition.operation != "and":
        return [condition]
    return [term for part in condition.parts for term in conjuncts(part)]


class Attribute(NamedTuple):
    """An attribute or table. Its starting values lie in the game's data, by class, from `slot` on."""

    name: str
    holder: Holder
    sort: Sort
    slot: int
    classes: frozenset[int] = frozenset()  # those that have it
    # Of a table: for each class, how far its row and its column lie from `slot`.
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()


class Binding(NamedTuple):
    """The detail of a `select` term, whose parts are a domain and then the tests that an item must pass."""

    variable: int
    line: int


@dataclass(frozen=True)
class Verb:
    """An action as declared once, for all the classes that have it."""

    name: str
    actor: Actor
    classes: frozenset[int]
    targets: tuple[Term, ...]  # selections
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
    classes: int
    terrain: frozenset[int]
    ground: int  # the terrain of a cell that the map leaves open
    materials: tuple[tuple[int, ...], ...]
    attributes: tuple[Attribute, ...]
    sources: tuple[int, ...]  # for each slot of data, the parameter that fills it, or -1
    layers: tuple[Attribute, ...]  # cell attributes that the map gives
    legend: tuple[Term, ...]  # by symbol, what to put on the cell SELF
    verbs: tuple[Verb, ...]
    copies: int  # with no board, how many pieces of one class a player can have
    turn_goes_on: Term | None
    setup: Term
    turn_start: Term
    after_action: Term
    turn_end: Term
    removals: Term
    endings: Term
    limit: Term | None
    limit_by_score: bool
    score: Term
    creation_rules: tuple[int, ...]  # by class

    @property
    def pieces(self) -> frozenset[int]:
        """The classes that are not terrain."""
        return frozenset(range(self.classes)) - self.terrain

    @property
    def places(self) -> int:
        """Where pieces can be: the cells or, with no board, each owner's own row of places by class."""
        return self.grid.size if self.grid else max(self.classes * self.copies, 1)

    def stored(self) -> list[Attribute]:
        """The attributes that a state must hold. The others never change, and stay in the game's data."""
        assigned = {term.parts[0].detail for term in subterms(self.terms()) if term.operation == "assign"}
        return [
            attribute for attribute in self.attributes if attribute in assigned or attribute in self.layers
        ]

    def in_play(self) -> list[Term]:
        """Every term that may run after the set-up."""
        terms = [self.turn_start, self.after_action, self.turn_end, self.removals, self.endings, self.score]
        for verb in self.verbs:
            terms += [*verb.targets, *verb.conditions, *verb.naive, verb.body]
        return [*terms, *filter(None, (self.turn_goes_on, self.limit))]

    def terms(self) -> list[Term]:
        return [*self.legend, self.setup, *self.in_play()]
