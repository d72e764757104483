"""What exists in a game: classes, their attributes, tables, and the constants that fill them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import cast

from ludolab.core.diagnostics import Reporter, Span, suggest
from ludolab.sgdl import advice, tree
from ludolab.sgdl.semantics.terms import (
    DESCRIPTIONS,
    REFERENCES,
    Attribute,
    Audience,
    Classes,
    Holder,
    Sort,
    Zone,
    fits,
    sort_of,
)
from ludolab.sgdl.semantics.words import Words
from ludolab.sgdl.traversal import walk

MOST_CLASSES = 2000
MOST_SLOTS = 500_000
MOST_CHOICES = 10_001
MOST_ZONES, LARGEST_ZONE = 64, 10_000
BUILT_IN_MEMBERS = ("cell", "piece", "owner", "class", "column", "row", "number")
BUILT_IN_NAMES = ("self", "it", "player", "opponent", "players", "turn", "columns", "rows", "none")


@dataclass
class Class:
    name: str
    index: int
    span: Span
    parent: "Class | None"
    terrain: bool
    members: list[tree.Declaration]
    family: set[int] = field(default_factory=set)  # itself and all that descend from it
    concrete: bool = True  # false for one that only lends its members to others

    def lineage(self) -> Iterator["Class"]:
        """Itself, then its ancestors."""
        ancestor: Class | None = self
        while ancestor:
            yield ancestor
            ancestor = ancestor.parent


@dataclass
class Constant:
    """A number or flag written in the file, and the slots of the game's data that it fills."""

    name: str
    attribute: Attribute
    literal: tree.Literal
    choices: tuple[tree.Number, ...] = ()  # none for a default that every class overrides
    slots: list[int] = field(default_factory=list)


class Ontology:
    def __init__(
        self, rules: tree.Rules, reporter: Reporter, lost_words: set[str], seats: int, words: Words
    ) -> None:
        self.reporter, self.lost_words, self.seats, self.words = reporter, lost_words, seats, words
        self.classes: dict[str, Class] = {}
        self.attributes: dict[tuple[Holder, str], Attribute] = {}
        self.constants: dict[str, Constant] = {}
        self.alternatives: dict[str, dict[str, tree.Literal]] = {}  # what each named `stats` table sets
        self.zones: dict[tuple[Holder, str], Zone] = {}
        self.phases: dict[str, Attribute] = {}  # each is a flag of the game
        self.fixed: dict[int, int] = {}  # by slot: the values that `each of` gives, which are no constants
        self._variants: dict[str, dict[int, int]] = defaultdict(dict)  # by attribute, then by class
        self.slots = 0
        self._choices: dict[tuple[tree.Range, Sort], tuple[tree.Number, ...]] = {}

        self._declare_classes(rules)
        self._add_stats(rules.all(tree.Stats))
        self._declare_class_attributes("piece")
        self._declare_class_attributes("cell")
        self._declare_variant_attributes()
        for turn in rules.all(tree.Turn):
            if turn.mode == "each piece once":
                self._declare_ready(turn)
        players = [member for block in rules.all(tree.PlayerDefinition) for member in block.body]
        self._declare_plain("player", "player.", players)
        self._declare_plain("game", "", rules.declarations)
        for table in rules.all(tree.Table):
            self._declare_table(table)
        self._check_alternatives()
        for phase in rules.all(tree.Phase):
            self._claim_name("game", phase.name, phase.span)
            self.phases[phase.name] = self._allocate(phase.name, "game", [tree.Literal(False)], 1)
        self._declare_zones("game", rules.declarations)
        self._declare_zones("player", players)
        self._declare_zones(
            "cell", [m for kind in self.classes.values() if kind.terrain for m in kind.members]
        )

    def zone_at(self, position: int) -> Zone:
        return list(self.zones.values())[position]

    def _claim_name(self, holder: Holder, name: str, span: Span) -> None:
        if (holder, name) in self.attributes | self.zones or name in BUILT_IN_MEMBERS + BUILT_IN_NAMES:
            self.reporter.error(span, f"the name '{name}' is already taken")

    def _declare_zones(self, holder: Holder, members: Iterable[tree.Declaration]) -> None:
        for node in (member for member in members if isinstance(member, tree.Zone)):
            self._claim_name(holder, node.name, node.span)
            limit = node.limit.value if node.limit else None
            if limit is not None and not (isinstance(limit, int) and 1 <= limit <= LARGEST_ZONE):
                self.reporter.error(node.span, f"a zone holds from 1 to {LARGEST_ZONE:,} pieces")
            if len(self.zones) == MOST_ZONES:
                self.reporter.error(node.span, f"a game declares at most {MOST_ZONES} zones")
            audience = self._audience(node, holder if holder == "player" else "game")
            details = node.keyword == "pile", audience, int(limit) if limit else None, node.refill
            zone = Zone(node.name, len(self.zones), holder, *details, node.span.line)
            self.zones.setdefault((holder, node.name), zone)

    def _audience(self, node: tree.Zone | tree.Attribute, holder: Holder) -> Audience:
        if node.audience in (None, "hidden"):
            return "nobody" if node.audience else "everyone"
        if holder == "game":
            hint = "Declare it under 'player', or write 'hidden' and use 'reveal'."
            self.reporter.error(node.span, f"'{node.name}' has no owner", hint)
        return cast(Audience, node.audience.split()[-1])

    def _declare_variants(self, kind: Class) -> None:
        """A class for each combination of the values that `each of` lists."""
        nodes = [member for member in kind.members if isinstance(member, tree.Variants)]
        values = [self.words.lists[node] for node in nodes]
        if math.prod(map(len, values)) > MOST_CLASSES:
            return self.reporter.error(kind.span, f"a game has at most {MOST_CLASSES:,} classes")
        for combination in itertools.product(*values) if nodes else ():
            name = " ".join(word for word, _ in combination)
            name = name if name[0].isalpha() else f"{kind.name} {name}"
            self._declare_class(
                tree.ClassDefinition("class", name, tree.ClassName(kind.name), span=kind.span)
            )
            for node, (_, number) in zip(nodes, combination, strict=True):
                self._variants[node.name][len(self.classes) - 1] = number
        return None

    def _declare_variant_attributes(self) -> None:
        kinds = list(self.classes.values())
        for name, values in self._variants.items():
            first = kinds[min(values)]
            holder: Holder = "cell" if first.terrain else "piece"
            family = {heir: number for index, number in values.items() for heir in kinds[index].family}
            attribute = self.attributes.get((holder, name))  # other classes may give it plain values
            if attribute is None:
                self._claim_name(holder, name, first.span)
                attribute = self._allocate(name, holder, [], len(kinds) + 1, frozenset(family))
            elif attribute.sort != "number":
                self.reporter.error(first.span, f"'{name}' is {DESCRIPTIONS[attribute.sort]} elsewhere")
            self.fixed |= {attribute.slot + heir: number for heir, number in family.items()}
        for constant in self.constants.values() if self.fixed else ():
            constant.slots = [slot for slot in constant.slots if slot not in self.fixed]

    def unknown(self, span: Span, what: str, name: str, choices: Iterable[str]) -> None:
        """Report a name that means nothing, unless a line that did not parse may have declared it."""
        if name not in self.lost_words:
            hint = f"{advice.on_name(name)} {suggest(name, choices)}".strip()
            self.reporter.error(span, f"there is no {what} called '{name}'", hint)

    def find(self, name: tree.ClassName) -> Class | None:
        if name.name not in self.classes:
            self.unknown(name.span, "class", name.name, self.classes)
        return self.classes.get(name.name)

    def of_holder(self, holder: str) -> frozenset[int]:
        """The classes of all pieces, or of all cells."""
        return frozenset(kind.index for kind in self.classes.values() if kind.terrain == (holder == "cell"))

    def concrete(self, classes: Iterable[int]) -> list[Class]:
        wanted = set(classes)
        return [kind for kind in self.classes.values() if kind.concrete and kind.index in wanted]

    def sources(self) -> tuple[int, ...]:
        """For each slot of data, the index of the constant that fills it, or -1."""
        filled = {
            slot: index for index, constant in enumerate(self.constants.values()) for slot in constant.slots
        }
        return tuple(filled.get(slot, -1) for slot in range(min(self.slots, MOST_SLOTS)))

    def _declare_classes(self, rules: tree.Rules) -> None:
        written = {definition.name for definition in rules.all(tree.ClassDefinition)}
        for declaration in rules.declarations:
            if isinstance(declaration, tree.ClassDefinition):
                self._declare_class(declaration, written)
            elif isinstance(declaration, tree.Stats) and declaration.parent:
                for row in declaration.rows:
                    if row.of_class.name not in written and row.of_class.name not in self.classes:
                        made = tree.ClassDefinition("class", row.of_class.name, declaration.parent)
                        self._declare_class(replace(made, span=row.of_class.span), written)
        named = _made_by_name(rules)
        for kind in self.classes.values():
            kind.concrete = len(kind.family) == 1 or kind.name in named

    def _declare_class(self, definition: tree.ClassDefinition, written: Set[str] = frozenset()) -> None:
        name, span, parent = definition.name, definition.span, None
        if name in self.classes:
            hint = f"The first is on line {self.classes[name].span.line}."
            return self.reporter.error(span, f"the class {name} is declared twice", hint)
        if len(self.classes) == MOST_CLASSES:
            self.lost_words.add(name)
            return self.reporter.error(span, f"a game has at most {MOST_CLASSES:,} classes")
        if definition.parent and definition.parent.name in written - self.classes.keys():
            self.reporter.error(definition.parent.span, f"declare {definition.parent.name} before {name}")
        elif definition.parent:
            parent = self.find(definition.parent)
        if parent and definition.keyword == "terrain" and not parent.terrain:
            self.reporter.error(span, f"terrain cannot descend from {parent.name}, a class of pieces")
        terrain = parent.terrain if parent else definition.keyword == "terrain"
        kind = Class(name, len(self.classes), span, parent, terrain, list(definition.body))
        self.classes[name] = kind
        for ancestor in kind.lineage():
            ancestor.family.add(kind.index)
        return self._declare_variants(kind)

    def _add_stats(self, tables: list[tree.Stats]) -> None:
        for table in tables:
            in_force = table.name is None or not self.alternatives
            if table.name in self.alternatives:
                self.reporter.error(table.span, f"there are two tables of stats called '{table.name}'")
            values = {} if table.name is None else self.alternatives.setdefault(table.name, {})
            for row in table.rows:
                kind = self.find(row.of_class)
                for column, cell in zip(table.columns, row.cells, strict=False):
                    if kind and cell:
                        values[f"{kind.name}.{column.name}"] = cell
                        if in_force:
                            kind.members.append(tree.Attribute(column.name, cell, span=cell.span))

    def _check_alternatives(self) -> None:
        for values in self.alternatives.values():
            for name, literal in values.items():
                if name not in self.constants:
                    self.reporter.error(literal.span, f"the first table of stats gives no {name} to replace")
                elif not fits(literal.value, sort := self.constants[name].attribute.sort):
                    self.reporter.error(literal.span, f"{name} must be {DESCRIPTIONS[sort]}")

    def _by_name(self, members: Iterable[tree.Declaration]) -> dict[str, tree.Attribute]:
        found: dict[str, tree.Attribute] = {}
        for member in members:
            if not isinstance(member, tree.Attribute):
                continue
            earlier = found.get(member.name)
            if member.name in BUILT_IN_MEMBERS + BUILT_IN_NAMES:
                self.reporter.error(member.span, f"'{member.name}' is built in", "Choose another name.")
            elif earlier and earlier.value:
                hint = f"The first is on line {earlier.span.line}."
                self.reporter.error(member.span, f"'{member.name}' is given twice", hint)
            else:
                bounds = member.range or (earlier.range if earlier else None)
                found[member.name] = replace(member, range=bounds)
        return found

    def _declare_class_attributes(self, holder: Holder) -> None:
        indices = self.of_holder(holder)
        kinds = [kind for kind in self.classes.values() if kind.index in indices]
        declared: dict[str, dict[str, tree.Attribute]] = defaultdict(dict)  # by attribute, then by class
        for kind in kinds:
            for name, member in self._by_name(kind.members).items():
                declared[name][kind.name] = member
        for name, members in declared.items():
            valued = {owner: member.value for owner, member in members.items() if member.value}
            having = frozenset(index for owner in valued for index in self.classes[owner].family)
            having |= {
                heir for kind in kinds if kind.index in self._variants.get(name, ()) for heir in kind.family
            }
            attribute = self._allocate(name, holder, members.values(), len(self.classes) + 1, having)
            for kind in kinds if self.slots <= MOST_SLOTS else ():
                line = [ancestor.name for ancestor in kind.lineage() if ancestor.name in members]
                if giver := next((owner for owner in line if owner in valued), None):
                    ranges = (members[owner].range for owner in line[line.index(giver) :])
                    bounds = next(filter(None, ranges), None) if kind.concrete else None
                    self._fill(
                        self._constant(f"{giver}.{name}", attribute, valued[giver]), kind.index, bounds
                    )

    def _declare_ready(self, turn: tree.Turn) -> None:
        """The flag of a piece that has yet to act in this turn."""
        if ("piece", "ready") in self.attributes:
            self.reporter.error(turn.span, "this turn order needs the name 'ready', which a class has")
        self._allocate(
            "ready", "piece", [tree.Literal(False)], len(self.classes) + 1, self.of_holder("piece")
        )

    def _declare_plain(self, holder: Holder, prefix: str, members: Iterable[tree.Declaration]) -> None:
        for name, member in self._by_name(members).items():
            attribute = self._allocate(name, holder, [member], 1)
            if member.value and name != "stats":
                self._fill(self._constant(prefix + name, attribute, member.value), 0, member.range)
            else:
                self.reporter.error(member.span, f"'{name}' needs a value, or another name")

    def _declare_table(self, table: tree.Table) -> None:
        if ("table", table.name) in self.attributes:
            return self.reporter.error(table.span, f"there are two tables called '{table.name}'")
        for headings in (table.columns, [row.of_class for row in table.rows]):
            first = {heading.name: heading for heading in reversed(headings)}
            for heading in headings:
                if self.find(heading) and first[heading.name] is not heading:
                    self.reporter.error(heading.span, f"{heading.name} is in this table twice")
        # One more row and column of zeros serve the classes that have no heading.
        rows, columns = [row.of_class.name for row in table.rows], [column.name for column in table.columns]
        width = len(columns) + 1
        attribute = self.attributes["table", table.name] = self._allocate(
            table.name, "table", [table], (len(rows) + 1) * width
        )._replace(rows=tuple(width * row for row in self._headings(rows)), columns=self._headings(columns))
        used_rows, used_columns = dict.fromkeys(attribute.rows), dict.fromkeys(attribute.columns)
        for row in used_rows if self.slots <= MOST_SLOTS else ():
            cells = table.rows[row // width].cells if row < len(rows) * width else ()
            for column in used_columns:
                if column < min(len(cells), len(columns)) and (cell := cells[column]):
                    name = f"{table.name}.{rows[row // width]}.{columns[column]}"
                    self._fill(self._constant(name, attribute, cell), row + column, table.range)
        return None

    def _headings(self, names: list[str]) -> tuple[int, ...]:
        """For each class and then `none`, the place among the names of it or else of its nearest ancestor."""
        places = {name: place for place, name in enumerate(names)}
        lineages = [*(kind.lineage() for kind in self.classes.values()), iter(())]
        return tuple(
            next((places[kind.name] for kind in lineage if kind.name in places), len(names))
            for lineage in lineages
        )

    def _allocate(
        self, name: str, holder: Holder, nodes: Iterable[tree.Node], slots: int, having: Classes = frozenset()
    ) -> Attribute:
        """An attribute holds fractions if any of its values or ranges is written with one."""
        written = list(nodes)
        literals = [part for node in written for part in walk(node) if isinstance(part, tree.Literal)]
        sorts = [sort_of(literal.value) for literal in literals] or ["number"]
        sort: Sort = "fraction" if "fraction" in sorts and sorts[0] != "flag" else sorts[0]
        for literal in literals:
            if not fits(literal.value, sort):
                self.reporter.error(literal.span, f"'{name}' is {DESCRIPTIONS[sort]} elsewhere")
        attribute = Attribute(name, holder, sort, self.slots, having)
        members = [node for node in written if isinstance(node, tree.Attribute)]
        attribute = self._with_options(attribute, members) if members else attribute
        if any(member.per_player for member in members):  # its entries share their starting value
            for seat in range(1, self.seats + 1):
                self.attributes[holder, f"{name}[{seat}]"] = attribute._replace(name=f"{name}[{seat}]")
        else:
            self.attributes[holder, name] = attribute
        self.slots += slots
        if self.slots > MOST_SLOTS >= attribute.slot:
            self.reporter.error(written[0].span, f"a game holds at most {MOST_SLOTS:,} constants")
        return attribute

    def _with_options(self, attribute: Attribute, members: list[tree.Attribute]) -> Attribute:
        """The first declaration of an attribute says what it refers to, and who sees it."""
        first, name = members[0], attribute.name
        for other in members[1:]:
            if other.refers_to != first.refers_to or other.audience not in (None, first.audience):
                self.reporter.error(other.span, f"'{name}' is declared otherwise on line {first.span.line}")
        if first.refers_to:
            referents = self.of_holder(first.refers_to)
            referents |= self.of_holder("cell") if first.refers_to == "class" else set()
            attribute = attribute._replace(sort=cast(Sort, first.refers_to), referents=referents)
        if not first.audience:
            return attribute
        bounds = {"flag": (0, 1), "player": (0, self.seats)}.get(attribute.sort)
        if attribute.sort == "number" and first.value and first.highest:
            bounds = int(first.value.value), int(first.highest.value)
        if not bounds or bounds[0] > bounds[1]:
            hint = f"Hide a flag, a player, or a whole number with its range: {name} = 1..6, {first.audience}"
            self.reporter.error(first.span, f"the values that '{name}' may have must be known", hint)
        return attribute._replace(audience=self._audience(first, attribute.holder), bounds=bounds or (0, 0))

    def _constant(self, name: str, attribute: Attribute, literal: tree.Literal) -> Constant:
        constant = Constant(name, attribute, literal)
        return constant if attribute.sort in REFERENCES else self.constants.setdefault(name, constant)

    def _fill(self, constant: Constant, index: int, bounds: tree.Range | None) -> None:
        constant.slots.append(constant.attribute.slot + index)
        if bounds and not constant.choices:
            key = bounds, constant.attribute.sort
            if key not in self._choices:
                self._choices[key] = self._steps(*key)
            constant.choices = self._choices[key]

    def _steps(self, bounds: tree.Range, sort: Sort) -> tuple[tree.Number, ...]:
        if sort == "flag":
            return (False, True)
        default = 1 if sort == "number" else 0.01
        ends = (bounds.low.value, bounds.high.value, bounds.step.value if bounds.step else default)
        low, high, step = (Decimal(repr(value + 0)) for value in ends)
        if step <= 0 or high < low:
            self.reporter.error(bounds.span, "a range goes from low to high, in steps above 0")
        elif high - low >= step * MOST_CHOICES:
            message = f"this range has over {MOST_CHOICES:,} values"
            self.reporter.error(bounds.span, message, "Add a larger 'step'.")
        else:
            steps = range(int((high - low) / step) + 1)
            return tuple((int if sort == "number" else float)(low + step * count) for count in steps)
        return ()


def _made_by_name(rules: tree.Rules) -> set[str]:
    """The classes that the rules may make an object of by naming them."""
    nodes = list(walk(rules))
    fields_material = not rules.all(tree.Board) or any(
        isinstance(node, tree.Call) and node.function == "material" for node in nodes
    )
    values: list[tree.Node | None] = []
    for node in nodes:
        match node:
            case tree.Create(kind=value) | tree.Change(kind=value) | tree.Let(value=value):
                values.append(value)
            case tree.Define():
                values.append(node.value)
            case tree.Choice(then, _, otherwise):
                values += then, otherwise
            case tree.Do(_, arguments):
                values += arguments
            case tree.Draft() | tree.Lineups() if fields_material:
                values += walk(node)
    return {value.name for value in values if isinstance(value, tree.ClassName)}
