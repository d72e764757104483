"""What names mean at a point in the rules, and the typing of expressions there."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ludolab.core.diagnostics import Span
from ludolab.sgdl import tree
from ludolab.sgdl.semantics.board import Grid
from ludolab.sgdl.semantics.functions import binary, built_in_call
from ludolab.sgdl.semantics.ontology import BUILT_IN_NAMES, Class, Ontology
from ludolab.sgdl.semantics.selections import fold, membership, pick
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, ME, UNKNOWN, Holder, Sort, Term, flag, number, sort_of

MOST_NODES = 10_000  # with every helper written out
DEEPEST = 100
REFERENCES = ("piece", "cell", "player", "class")
_CONVERSIONS: dict[tuple[Sort, Sort], str] = {
    ("cell", "piece"): "Add '.piece' for the piece on it.",
    ("number", "player"): "Write player(1) for a player, or '.number' for a player's number.",
    ("player", "fraction"): "Add '.number' for a player's number.",
    ("number", "flag"): "Compare it with something, as in: x > 0.",
    ("flag", "number"): "To count it, write: 1 if x else 0.",
    ("flag", "fraction"): "To count it, write: 1 if x else 0.",
    ("piece", "flag"): "To ask whether there is one, write: x != none.",
    ("cell", "fraction"): "A cell has a '.column' and a '.row', and cell(COLUMN, ROW) finds one.",
}


class TooLargeError(Exception):
    def __init__(self, span: Span) -> None:
        self.span = span


@dataclass
class Context:
    """What holds throughout a game."""

    ontology: Ontology
    grid: Grid | None
    players: int
    has_material: bool
    each_piece_acts: bool
    helpers: dict[str, tree.Define]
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
class Scope:
    context: Context
    rule: str  # "action", "ending", "score", or a trigger's moment
    me: Term = ME
    names: Mapping[str, Term] = field(default_factory=dict)
    opened: tuple[Term, ...] = ()  # whose attributes go by their bare names, innermost first
    calling: tuple[str, ...] = ()  # the helpers being expanded
    heirs: tuple[Class, ...] = ()  # the classes that `self` may have
    ready: Term | None = None  # the acting piece's flag, where each piece acts once a turn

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

    def fresh(self, like: Term) -> Term:
        return Term("variable", like.sort, (), next(self.context.variables), like.classes)

    def naming(self, name: str | None, variable: Term) -> "Scope":
        """The scope with one more name. What has no name is `it`, and lends its attributes."""
        if name:
            return replace(self, names={**self.names, name: variable})
        if variable.sort == "player":
            return replace(self, names={**self.names, "it": variable}, me=variable)
        return replace(self, names={**self.names, "it": variable}, opened=(variable, *self.opened))

    def expect(self, node: tree.Expression, sort: Sort) -> Term:
        return self.convert(self.term(node), sort, node)

    def convert(self, term: Term, sort: Sort, node: tree.Node) -> Term:
        """A whole number serves as a fraction, a piece as its cell, and a piece or a cell as its class."""
        if term.sort in (sort, "unknown"):
            return term
        if term.sort == "none" and sort in REFERENCES:
            return Term("none", sort)
        if (term.sort, sort) == ("number", "fraction"):
            return Term("widen", sort, (term,))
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
        return [self.convert(term, sort, node) for term, node in zip(terms, nodes, strict=True)]

    def term(self, node: tree.Expression) -> Term:
        with self.context.entering(node):
            term = self._term(node)
        self.context.sorts.append((node, term.sort))
        return term

    def _term(self, node: tree.Expression) -> Term:
        match node:
            case tree.Literal(value):
                return Term("literal", sort_of(value), (), value)
            case tree.Name():
                return self._name(node)
            case tree.ClassName():
                kind = self.ontology.find(node)
                return Term("literal", "class", (), kind.index, frozenset({kind.index})) if kind else UNKNOWN
            case tree.Member():
                return self._member(node)
            case tree.Lookup():
                return self._lookup(node)
            case tree.Call(function, arguments) if function in self.context.helpers:
                return self._expand(function, arguments, node)
            case tree.Call():
                return built_in_call(self, node)
            case tree.Unary("not", operand):
                return flag("not", self.expect(operand, "flag"))
            case tree.Unary(_, operand):
                return binary(self, tree.Binary(tree.Literal(0), "-", operand, span=node.span))
            case tree.Binary():
                return binary(self, node)
            case tree.Between(value, low, high):
                nodes = [value, low, high]
                return flag("between", *self.alike([self.numeric(part) for part in nodes], nodes))
            case tree.Is():
                return membership(self, node)
            case tree.Choice(then, condition, otherwise):
                yes, no = self.alike([self.term(then), self.term(otherwise)], [then, otherwise])
                parts = (self.expect(condition, "flag"), yes, no)
                return Term("choose", yes.sort, parts, None, yes.classes | no.classes)
            case tree.Pick():
                return pick(self, node)
        assert isinstance(node, tree.Fold)
        return fold(self, node)

    def _name(self, node: tree.Name) -> Term:
        name, grid = node.name, self.context.grid
        if name in self.names:
            return self.names[name]
        for subject in (*self.opened, self.me):
            if subject.sort != "unknown" and (found := self.member(subject, name, node)):
                return found
        if attribute := self.ontology.attributes.get(("game", name)):
            return Term("attribute", attribute.sort, (number(0),), attribute)
        if name in self.context.helpers:
            return self._expand(name, (), node)
        if name in ("columns", "rows"):
            return number(getattr(grid or self.board(node), name))
        built_in = {
            "player": self.me,
            "opponent": Term("next_player", "player", (self.me,)),
            "players": number(self.context.players),
            "turn": Term("turn", "number"),
            "none": Term("none", "none"),
        }
        if name in built_in:
            return built_in[name]
        if name in BUILT_IN_NAMES:
            hint = "'self' is the actor of a class's action, and 'it' the item of a selection with no name."
            return self.error(node, f"there is no '{name}' here", hint)
        if all(subject.sort != "unknown" for subject in self.opened):
            self._unknown_name(node)
        return UNKNOWN

    def _unknown_name(self, node: tree.Name) -> None:
        for name, variable in self.names.items():
            if node.name in self._member_names(variable):
                self.error(node, f"whose {node.name} is this?", f"Write {name}.{node.name}.")
                return
        known = [name for subject in (*self.opened, self.me) for name in self._member_names(subject)]
        known += [name for holder, name in self.ontology.attributes if holder == "game"]
        known += [*self.names, *self.context.helpers, *BUILT_IN_NAMES, *self.ontology.classes]
        self.ontology.unknown(node.span, "attribute or name", node.name, known)

    def _member(self, node: tree.Member) -> Term:
        subject = self.term(node.subject)
        if subject.sort == "unknown":
            return UNKNOWN
        if subject.sort not in REFERENCES:
            return self.error(node.subject, f"this is {DESCRIPTIONS[subject.sort]}, which has no attributes")
        if found := self.member(subject, node.name, node):
            return found
        self.ontology.unknown(node.span, f"{subject.sort} attribute", node.name, self._member_names(subject))
        return UNKNOWN

    def _member_names(self, subject: Term) -> list[str]:
        return [
            name
            for (holder, name), attribute in self.ontology.attributes.items()
            if holder == subject.sort == "player" or attribute.classes & subject.classes
        ]

    def member(self, subject: Term, name: str, node: tree.Node) -> Term | None:
        """An attribute, built in or declared for any class that the subject may have."""
        match subject.sort, name:
            case "piece", "cell":
                self.board(node)
                return Term("cell_of", "cell", (subject,), None, self.ontology.of_holder("cell"))
            case "cell", "piece":
                return Term("piece_at", "piece", (subject,), None, self.ontology.of_holder("piece"))
            case "piece" | "cell", "owner":
                return Term("owner", "player", (subject,))
            case "piece" | "cell", "class":
                return Term("class_of", "class", (subject,), None, subject.classes)
            case "piece" | "cell", "column" | "row":
                return Term(name, "number", (self.convert(subject, "cell", node),))
            case "player", "number":
                return Term("seat_number", "number", (subject,))
        holders: tuple[Holder, ...] = ("player",) if subject.sort == "player" else ("piece", "cell")
        for holder in holders:
            attribute = self.ontology.attributes.get((holder, name))
            if attribute and (holder == "player" or attribute.classes & subject.classes):
                lacking = [heir.name for heir in self.heirs if heir.index not in attribute.classes]
                if lacking and holder != "player" and subject is self.names.get("self"):
                    hint = f"Give it one, or give them all a default: {name} = 0"
                    self.error(node, f"{lacking[0]} follows this rule, but has no '{name}'", hint)
                operation = "starting" if subject.sort == "class" else "attribute"
                return Term(operation, attribute.sort, (subject,), attribute)
        return None

    def _lookup(self, node: tree.Lookup) -> Term:
        keys = (self.expect(node.row, "class"), self.expect(node.column, "class"))
        if table := self.ontology.attributes.get(("table", node.table)):
            return Term("lookup", table.sort, keys, table)
        tables = [name for holder, name in self.ontology.attributes if holder == "table"]
        self.ontology.unknown(node.span, "table", node.table, tables)
        return UNKNOWN

    def call(
        self, name: str, arguments: tuple[tree.Expression, ...], node: tree.Node
    ) -> tuple["Scope", list[tuple[Term, Term]]] | None:
        """The scope inside a helper, with each variable that it needs and its value."""
        helper, values = self.context.helpers[name], [self.term(argument) for argument in arguments]
        self.context.used_helpers.add(name)
        if name in self.calling:
            self.error(node, f"'{name}' depends on itself", "Helpers cannot be recursive.")
        elif len(values) != len(helper.parameters):
            hint = f"It is defined on line {helper.span.line}."
            self.error(node, f"'{name}' takes {len(helper.parameters)} values, not {len(values)}", hint)
        else:
            passed = [value if value.sort == "none" else self.fresh(value) for value in values]
            names = dict(zip(helper.parameters, passed, strict=True))
            inside = replace(self, names=names, opened=(), calling=(*self.calling, name))
            return inside, [pair for pair in zip(passed, values, strict=True) if pair[1].sort != "none"]
        return None

    def _expand(self, name: str, arguments: tuple[tree.Expression, ...], node: tree.Node) -> Term:
        value, called = self.context.helpers[name].value, self.call(name, arguments, node)
        if value is None:
            return self.error(node, f"'{name}' has no value", f"Run it on a line of its own: do {name}")
        if called is None:
            return UNKNOWN
        inside, passed = called
        result = inside.term(value)
        if not passed or result.sort in ("none", "unknown"):
            return result
        variables = tuple(variable.detail for variable, _ in passed)
        return Term("with", result.sort, (*(value for _, value in passed), result), variables, result.classes)
