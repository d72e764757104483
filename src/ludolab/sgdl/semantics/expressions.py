"""Checks an expression, and gives its term."""

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.functions import binary, built_in_call
from ludolab.sgdl.semantics.ontology import BUILT_IN_NAMES
from ludolab.sgdl.semantics.operations import UNKNOWN, literal
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.selections import fold, membership, pick, zone_call
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, REFERENCES, Term


class RuleScope(Scope):
    def term(self, node: tree.Expression) -> Term:
        with self.context.entering(node):
            term = self._term(node)
        self.context.sorts.append((node, term.sort))
        return term

    def _term(self, node: tree.Expression) -> Term:
        match node:
            case tree.Literal(value):
                return literal(value)
            case tree.Name():
                return self._name(node)
            case tree.ClassName():
                return self._capital_name(node)
            case tree.ForPlayer():
                return self._entry(node)
            case tree.Inside(piece, zone):
                return op.Inside(self.expect(piece, "piece"), self.expect(zone, "zone"))
            case tree.Member():
                return self._member(node)
            case tree.Lookup():
                return self._lookup(node)
            case tree.Call(function, arguments) if function in self.context.helpers:
                return self._expand(function, arguments, node)
            case tree.Call():
                return zone_call(self, node) or built_in_call(self, node)
            case tree.Unary("not", operand):
                return op.Not(self.expect(operand, "flag"))
            case tree.Unary(_, operand):
                return binary(self, tree.Binary(tree.Literal(0), "-", operand, span=node.span))
            case tree.Binary():
                return binary(self, node)
            case tree.Between(value, low, high):
                nodes = [value, low, high]
                return op.Between(*self.alike([self.numeric(part) for part in nodes], nodes))
            case tree.Is():
                return membership(self, node)
            case tree.Choice(then, condition, otherwise):
                yes, no = self.alike([self.term(then), self.term(otherwise)], [then, otherwise])
                return op.Choose(yes.sort, self.expect(condition, "flag"), yes, no, yes.classes | no.classes)
            case tree.Pick():
                return pick(self, node)
        assert isinstance(node, tree.Fold)
        return fold(self, node)

    def _capital_name(self, node: tree.ClassName) -> Term:
        """A value that `each of` has named, a place of a graph, or a class."""
        if node.name in self.ontology.words.numbers:
            return literal(self.ontology.words.numbers[node.name])
        return self._place_called(node.name) or self.class_literal(node)

    def _place_called(self, name: str) -> Term | None:
        grid = self.context.grid
        if not grid or name not in grid.names or name in self.ontology.classes:
            return None
        return op.Literal("cell", grid.names.index(name), self.ontology.of_holder("cell"))

    def _entry(self, node: tree.ForPlayer) -> Term:
        """Each player's entry is an attribute of its own, so this chooses among them."""
        if not (entries := self.entries(node)):
            return UNKNOWN
        (player, lets), sort = self.bind(self.expect(node.player, "player")), entries[0].sort
        value: Term = (
            literal(False) if sort == "flag" else literal(0.0) if sort == "fraction" else op.Missing(sort)
        )
        for seat, entry in enumerate(entries, 1):
            value = op.Choose(
                sort, op.equals(op.SeatNumber(player), literal(seat)), entry, value, entry.classes
            )
        return op.With(sort, lets, value, value.classes)

    def _name(self, node: tree.Name) -> Term:
        name, grid = node.name, self.context.grid
        if name in self.names:
            return self.names[name]
        for subject in (*self.opened, self.me):
            if subject.sort != "unknown" and (found := self.member(subject, name, node)):
                return found
        if attribute := self.ontology.attributes.get(("game", name)):
            return self.read(attribute, literal(0))
        if zone := self.ontology.zones.get(("game", name)):
            return op.ZoneOf(zone, literal(0))
        if name in self.context.helpers:
            return self._expand(name, (), node)
        if name in ("columns", "rows"):
            return literal(getattr(grid or self.board(node), name))
        built_in = {
            "player": self.me,
            "opponent": op.NextPlayer(self.me),
            "players": literal(self.context.players),
            "turn": op.Turn(),
            "none": op.Missing("none"),
        }
        if name in built_in:
            return built_in[name]
        if name == "repetitions" and self.board(node):
            return op.Repetitions()
        if found := self.standing(self.me, name, node) or self._place_called(name):
            return found
        if any(known == f"{name}[1]" for _, known in self.ontology.attributes):
            return self.error(node, f"there is one '{name}' for each player", f"Write {name}[PLAYER].")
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
        known += [name for _, name in self.ontology.zones]
        self.ontology.unknown(node.span, "attribute or name", node.name, known)

    def _member(self, node: tree.Member) -> Term:
        subject = self.term(node.subject)
        if subject.sort == "unknown":
            return UNKNOWN
        if subject.sort not in REFERENCES:
            return self.error(node.subject, f"this is {DESCRIPTIONS[subject.sort]}, which has no attributes")
        if found := self.member(subject, node.name, node) or self.standing(subject, node.name, node):
            return found
        if self.calling and (subject.sort, node.name) in self.ontology.attributes:
            hint = f"See the call on line {self.called_on}. Give that class the attribute: {node.name} = 0"
            return self.error(node, f"this {subject.sort} is of no class that has '{node.name}'", hint)
        self.ontology.unknown(node.span, f"{subject.sort} attribute", node.name, self._member_names(subject))
        return UNKNOWN

    def _member_names(self, subject: Term) -> list[str]:
        return [
            name
            for (holder, name), attribute in self.ontology.attributes.items()
            if holder == subject.sort == "player" or attribute.classes & subject.classes
        ] + [name for holder, name in self.ontology.zones if holder == subject.sort]

    def _lookup(self, node: tree.Lookup) -> Term:
        keys = (self.expect(node.row, "class"), self.expect(node.column, "class"))
        if table := self.ontology.attributes.get(("table", node.table)):
            return op.Lookup(table, *keys)
        tables = [name for holder, name in self.ontology.attributes if holder == "table"]
        self.ontology.unknown(node.span, "table", node.table, tables)
        return UNKNOWN

    def _expand(self, name: str, arguments: tuple[tree.Expression, ...], node: tree.Node) -> Term:
        value, called = self.context.helpers[name].value, self.call(name, arguments, node)
        if value is None:
            return self.error(node, f"'{name}' has no value", f"Run it on a line of its own: do {name}")
        if called is None:
            return UNKNOWN
        inside, lets = called
        result = inside.term(value)
        if not lets or result.sort in ("none", "unknown"):
            return result
        return op.With(result.sort, lets, result, result.classes)
