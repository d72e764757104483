"""What names mean at a point in the rules, and how values are converted there."""

import contextlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ludolab.core.diagnostics import Span
from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.agenda import Agenda
from ludolab.sgdl.semantics.board import Grid
from ludolab.sgdl.semantics.ontology import Class, Ontology
from ludolab.sgdl.semantics.operations import ME, UNKNOWN
from ludolab.sgdl.semantics.terms import (
    DESCRIPTIONS,
    REFERENCES,
    Attribute,
    Classes,
    Holder,
    Part,
    Sort,
    Term,
    Zone,
    contains,
)

MOST_NODES = 30_000  # with every helper written out
DEEPEST = 100
_CONVERSIONS: dict[tuple[Sort, Sort], str] = {
    ("cell", "piece"): "Add '.piece' for the piece on it.",
    ("number", "player"): "Write player(1) for a player, or '.number' for a player's number.",
    ("player", "fraction"): "Add '.number' for a player's number.",
    ("number", "flag"): "Compare it with something, as in: x > 0.",
    ("flag", "number"): "To count it, write: 1 if x else 0.",
    ("flag", "fraction"): "To count it, write: 1 if x else 0.",
    ("piece", "flag"): "To ask whether there is one, write: x != none.",
    ("zone", "piece"): "Write top(ZONE) or random(ZONE) for one of its pieces.",
    ("zone", "fraction"): "Write count(ZONE) for its size.",
    ("cell", "fraction"): "A cell has a '.column' and a '.row', and cell(COLUMN, ROW) finds one.",
}


class TooLargeError(Exception):
    def __init__(self, span: Span) -> None:
        self.span = span


@dataclass
class Event:
    task: int
    values: tuple[op.Variable, ...] | None  # the piece, and then any others. The first `trigger` decides.


@dataclass
class Context:
    """What holds throughout a game."""

    ontology: Ontology
    grid: Grid | None
    players: int
    has_material: bool
    each_piece_acts: bool
    helpers: dict[str, tree.Define]
    clips: bool  # see `Program.clips`
    agenda: Agenda
    seat_teams: tuple[int, ...] = ()
    team_rule: tree.Expression | None = None
    events: dict[str, Event] = field(default_factory=dict)
    phase_starts: dict[str, int] = field(default_factory=dict)  # tasks
    modifiers: dict[Attribute, Term] = field(default_factory=dict)
    bound: dict[int, Term] = field(default_factory=dict)  # each variable's value or selection
    secret_targets: set[int] = field(default_factory=set)
    used_helpers: set[str] = field(default_factory=set)
    sorts: list[tuple[tree.Expression, Sort]] = field(default_factory=list)
    variables: Iterator[int] = field(default_factory=lambda: itertools.count(2))
    nodes: int = 0
    depth: int = 0

    @contextlib.contextmanager
    def entering(self, node: tree.Node) -> Iterator[None]:
        self.nodes += 1
        self.depth += 1
        if self.nodes > MOST_NODES or self.depth > DEEPEST:
            raise TooLargeError(node.span)
        yield
        self.depth -= 1


@dataclass(frozen=True)
class Scope(ABC):
    context: Context
    rule: str  # "action", "ending", "score", "event", "always", or a trigger's moment
    me: Term = ME
    names: Mapping[str, Term] = field(default_factory=dict)
    opened: tuple[Term, ...] = ()  # whose attributes go by their bare names, innermost first
    calling: tuple[str, ...] = ()  # the helpers being expanded
    called_on: int = 0  # the line that calls the innermost of them
    heirs: tuple[Class, ...] = ()  # the classes that `self` may have
    ready: op.Read | None = None  # the acting piece's flag, where each piece acts once a turn
    lists_choices: bool = False  # in a target or a condition, which must draw nothing
    named: tuple[Term, ...] = ()  # all that has a name here, or where a helper was called
    shown: frozenset[int] = frozenset()  # the variables of cards that everyone has just been shown

    @property
    def ontology(self) -> Ontology:
        return self.context.ontology

    def error(self, node: tree.Node, message: str, hint: str = "") -> Term:
        self.ontology.reporter.error(node.span, message, hint)
        return UNKNOWN

    def warning(self, node: tree.Node, message: str, hint: str = "") -> None:
        self.ontology.reporter.warning(node.span, message, hint)

    def board(self, node: tree.Node) -> Grid:
        """The grid, which this node needs."""
        if self.context.grid is None and "board" not in self.ontology.lost_words:
            self.error(node, "this needs a board", "Add a line such as: board square 8 by 8")
        return self.context.grid or Grid(False, 1, 1)

    def certain(self, term: Term, node: tree.Node, what: str) -> Term:
        if Part.CHANCE in term.reads:
            hint = "Draw in a consequence, and keep it in an attribute."
            if contains(op.Settled, term):
                hint = f"The order of a hidden pile is drawn when a rule looks at it. {hint}"
            self.error(node, f"{what} cannot depend on chance", hint)
        return term

    def declared(self, zone: Term) -> Zone:
        return self.ontology.zone_at(min(zone.classes))

    def settled(self, zone: Term) -> Term:
        """A zone whose order is about to matter."""
        is_lazy = zone.sort == "zone" and self.declared(zone).shuffles_lazily and not self.lists_choices
        return op.Settled("zone", zone, zone.classes) if is_lazy else zone

    def in_order(self, selection: op.Select) -> op.Select:
        if not isinstance(selection.domain, op.Contents):
            return selection
        return replace(selection, domain=op.Contents(self.settled(selection.domain.zone)))

    def team(self, player: Term, node: tree.Node) -> Term | None:
        """A number that the members of a team share, if there are teams."""
        if self.context.team_rule is None:
            return op.Team(player, self.context.seat_teams) if self.context.seat_teams else None
        if "teams by" in self.calling:
            return self.error(node, "the teams cannot depend on themselves")
        member, lets = self.bind(player)
        inside = replace(
            self, rule="score", me=member, names={}, opened=(), calling=(*self.calling, "teams by")
        )
        return op.With("number", lets, inside.expect(self.context.team_rule, "number"))

    def fresh(self, sort: Sort, classes: Classes = frozenset()) -> op.Variable:
        return op.Variable(sort, next(self.context.variables), classes)

    def bind(self, value: Term) -> tuple[Term, tuple[op.Let, ...]]:
        """A variable for a value, and the statement that sets it. A bare `none` has no sort to store."""
        if value.sort == "none":
            return value, ()
        variable = self.fresh(value.sort, value.classes)
        self.context.bound[variable.number] = value
        return variable, (op.Let(variable.number, value),)

    def naming(self, name: str | None, variable: Term) -> "Scope":
        """The scope with one more name. What has no name is `it`, and lends its attributes."""
        inside = replace(self, names={**self.names, name or "it": variable}, named=(*self.named, variable))
        if name:
            return inside
        if variable.sort == "player":
            return replace(inside, me=variable)
        return replace(inside, opened=(variable, *self.opened))

    def expect(self, node: tree.Expression, sort: Sort) -> Term:
        if sort == "class" and isinstance(node, tree.ClassName) and node.name in self.ontology.words.numbers:
            return self.class_literal(node)
        return self.convert(self.term(node), sort, node)

    def class_literal(self, node: tree.ClassName) -> Term:
        kind = self.ontology.find(node)
        return op.Literal("class", kind.index, frozenset({kind.index})) if kind else UNKNOWN

    def convert(self, term: Term, sort: Sort, node: tree.Node) -> Term:
        """A whole number serves as a fraction, a piece as its cell, and a piece or a cell as its class."""
        if term.sort in (sort, "unknown") or sort == "unknown":
            return term
        if term.sort == "none" and sort in REFERENCES:
            return op.Missing(sort)
        if (term.sort, sort) == ("number", "fraction"):
            return op.Widen(term)
        if (term.sort, sort) in (("piece", "cell"), ("piece", "class"), ("cell", "class")):
            return self.member(term, sort, node) or UNKNOWN
        if (term.sort, sort) == ("fraction", "number"):
            hint = "Wrap it in floor(...), round(...) or ceil(...)."
            return self.error(node, "this may be a fraction, and a whole number is needed", hint)
        hint = _CONVERSIONS.get((term.sort, sort), "")
        return self.error(node, f"this is {DESCRIPTIONS[term.sort]}, not {DESCRIPTIONS[sort]}", hint)

    def numeric(self, node: tree.Expression) -> Term:
        term = self.term(node)
        return term if term.sort == "number" else self.convert(term, "fraction", node)

    def alike(self, terms: list[Term], nodes: list[tree.Expression]) -> list[Term]:
        """The terms, converted to one sort."""
        sorts = [term.sort for term in terms if term.sort != "none"] or ["piece"]
        widest: list[Sort] = ["unknown", "fraction", "class", "cell"]
        sort = next((sort for sort in widest if sort in sorts), sorts[0])
        if sort == "unknown":
            return [UNKNOWN] * len(terms)
        if sort == "zone" and len({term.classes for term in terms if term.sort == "zone"}) > 1:
            return [self.error(nodes[0], "these zones have different names", "Use 'if'.")] * len(terms)
        return [self.convert(term, sort, node) for term, node in zip(terms, nodes, strict=True)]

    @abstractmethod
    def term(self, node: tree.Expression) -> Term:
        """Check an expression. `expressions` has the one implementation, which needs this module."""

    def member(self, subject: Term, name: str, node: tree.Node) -> Term | None:
        """An attribute, built in or declared for any class that the subject may have."""
        match subject.sort, name:
            case "piece", "cell":
                self.board(node)
                return op.CellOf(subject, self.ontology.of_holder("cell"))
            case "cell", "piece":
                return op.PieceAt(subject, self.ontology.of_holder("piece"))
            case "piece" | "cell", "owner":
                return op.Owner(subject)
            case "piece" | "cell", "class":
                return op.ClassOf(subject, subject.classes)
            case "piece" | "cell", "column" | "row":
                return op.Coordinate(name, self.convert(subject, "cell", node))
            case "class", "class":
                return subject
            case "player", "number":
                return op.SeatNumber(subject)
        holders: tuple[Holder, ...] = ("player",) if subject.sort == "player" else ("piece", "cell")
        for holder in holders:
            attribute = self.ontology.attributes.get((holder, name))
            if attribute and (holder == "player" or attribute.classes & subject.classes):
                lacking = [heir.name for heir in self.heirs if heir.index not in attribute.classes]
                if lacking and holder != "player" and subject is self.names.get("self"):
                    hint = f"Give it one, or give them all a default: {name} = 0"
                    self.error(node, f"{lacking[0]} follows this rule, but has no '{name}'", hint)
                return (
                    op.Starting(attribute, subject)
                    if subject.sort == "class"
                    else self.read(attribute, subject)
                )
            if holder == subject.sort and (zone := self.ontology.zones.get((holder, name))):
                return op.ZoneOf(zone, subject)
        return None

    def entries(self, node: tree.ForPlayer) -> list[Term]:
        """Of an attribute that has one for each player."""
        name = node.attribute.name
        if all(known != f"{name}[1]" for _, known in self.ontology.attributes):
            hint = f"There are no lists. An attribute may have an entry a player: {name} = 0 for each player"
            self.error(node, f"'{name}' takes no value in brackets", hint)
            return []
        seats = range(1, self.context.players + 1)
        return [self.term(replace(node.attribute, name=f"{name}[{seat}]")) for seat in seats]

    def read(self, attribute: Attribute, subject: Term) -> Term:
        base, change = op.Read(attribute, subject), self.context.modifiers.get(attribute)
        return op.Modified(base, change.reads) if change else base

    def standing(self, player: Term, name: str, node: tree.Node) -> Term | None:
        """A player's `opponent`, `won`, `stuck` or `team`. A game may give the last three other meanings."""
        if player.sort != "player" or name not in ("opponent", "won", "stuck", "team"):
            return None
        if name == "opponent":
            return op.NextPlayer(player)
        if name == "stuck":
            if self.lists_choices or self.rule in ("always", "score"):
                hint = "It is for consequences and end rules."
                return self.error(node, "'stuck' depends on the legal actions, so it cannot be here", hint)
            return op.Stuck(player)
        return op.HasWon(player) if name == "won" else self.team(player, node)

    def call(
        self, name: str, arguments: tuple[tree.Expression, ...], node: tree.Node
    ) -> tuple["Scope", tuple[op.Let, ...]] | None:
        """The scope inside a helper, and the statements that pass it its values."""
        helper, values = self.context.helpers[name], [self.term(argument) for argument in arguments]
        self.context.used_helpers.add(name)
        if name in self.calling:
            self.error(node, f"'{name}' depends on itself", "Helpers cannot be recursive.")
        elif len(values) != len(helper.parameters):
            hint = f"It is defined on line {helper.span.line}."
            self.error(node, f"'{name}' takes {len(helper.parameters)} values, not {len(values)}", hint)
        else:
            bound = list(map(self.bind, values))
            names = dict(zip(helper.parameters, (variable for variable, _ in bound), strict=True))
            inside = replace(self, names=names, opened=(), calling=(*self.calling, name))
            inside = replace(inside, named=(*self.named, *names.values()), called_on=node.span.line)
            return inside, tuple(let for _, lets in bound for let in lets)
        return None
