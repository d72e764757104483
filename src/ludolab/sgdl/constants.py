"""A game's constants: what they can affect, changing them, and writing changes back into the text."""

import numbers
from collections.abc import Mapping

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.source import Value
from ludolab.sgdl import tree
from ludolab.sgdl.printer import literal_text
from ludolab.sgdl.semantics.ontology import Constant, Ontology
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, Attribute, Program, fits, operations, within
from ludolab.sgdl.syntax import LARGEST_NUMBER

STATS = "stats"  # the setting that chooses among the named tables of stats
_READS = ("attribute", "starting", "lookup")


def resolve(ontology: Ontology, settings: Mapping[str, Value]) -> dict[str, tree.Number]:
    """The constants that some settings change. A single setting overrides a whole table of stats."""
    chosen: dict[str, Value] = {}
    if ontology.alternatives and STATS in settings:
        if (table := str(settings[STATS])) not in ontology.alternatives:
            raise UsageError(f"there are no stats called '{table}'. {suggest(table, ontology.alternatives)}")
        chosen = {name: literal.value for name, literal in ontology.alternatives[table].items()}
    chosen |= {name: value for name, value in settings.items() if name != STATS or not ontology.alternatives}
    return {name: _typed(_find(ontology, name), value) for name, value in chosen.items()}


def _find(ontology: Ontology, name: str) -> Constant:
    if name in ontology.constants:
        return ontology.constants[name]
    hint = suggest(name, [*ontology.constants, *[STATS] * bool(ontology.alternatives)])
    owner, _, attribute = name.rpartition(".")
    for ancestor in ontology.classes[owner].lineage() if owner in ontology.classes else ():
        if (inherited := f"{ancestor.name}.{attribute}") in ontology.constants:
            hint = f"Set {inherited}, which {owner} inherits, or give {owner} a line for {attribute}."
            break
    raise UsageError(f"there is no constant called '{name}'. {hint}".strip())


def _typed(constant: Constant, given: object) -> tree.Number:
    sort, value = constant.attribute.sort, _read(given) if isinstance(given, str) else given
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        if not (value <= LARGEST_NUMBER and not value < -LARGEST_NUMBER):
            raise UsageError(f"{constant.name} must lie within {LARGEST_NUMBER:,} of zero")
        value = int(float(value)) if float(value).is_integer() else float(value)
    if isinstance(value, tree.Number) and fits(value, sort):
        return float(value) if sort == "fraction" else value
    message = f"{constant.name} must be {DESCRIPTIONS[sort]}, not {given!r}."
    if sort == "number" and isinstance(value, float):
        message += " To allow fractions, write its value in the rules with a decimal point."
    raise UsageError(message)


def _read(text: str) -> Value:
    words = text.strip().lower()
    if words in ("true", "false"):
        return words == "true"
    try:
        return float(f"{words[:-1]}e-2" if words.endswith("%") else words)
    except ValueError:
        return text


def patched_text(text: str, ontology: Ontology, settings: Mapping[str, Value]) -> str:
    """The rules with the settings written in. Comments and layout stay, and so do a table's columns."""
    lines = text.split("\n")
    changes = [
        (ontology.constants[name].literal, value) for name, value in resolve(ontology, settings).items()
    ]
    for literal, value in sorted(changes, key=lambda change: -change[0].span.column):
        if value == literal.value:
            continue
        line, begin, length = lines[literal.span.line - 1], literal.span.column - 1, literal.span.length
        before, after = line[:begin], line[begin + length :]
        new = literal_text(tree.Literal(value, literal.percent))
        if before.endswith("  ") and "=" not in before:  # a cell of a table: it keeps its right edge
            room = len(before) - len(before.rstrip(" ")) - 1 + length
            before, new = before.rstrip(" ") + " ", new.rjust(room)
        lines[literal.span.line - 1] = before + new + after
    return "\n".join(lines)


def only_odds(program: Program) -> set[Attribute]:
    """The attributes that are read by nothing but `chance`."""
    reads: dict[Attribute, int] = {}
    odds = set()
    for term in within(program.terms()):
        if term.operation in _READS:
            reads[term.detail] = reads.get(term.detail, 0) + 1
        elif term.operation == "chance" and (given := term.parts[0]).operation in _READS:
            reads[given.detail] = reads.get(given.detail, 0) - 1
            odds.add(given.detail)
    return {attribute for attribute in odds if not reads[attribute]}


def only_through_material(program: Program) -> set[Attribute]:
    """The attributes whose value for a class matters only where some player's material holds that class."""
    if program.grid or operations(*program.terms()) & {"create", "change"}:
        return set()
    reads = [term for term in within(program.terms()) if term.operation == "starting"]
    by_class_name = {term.detail for term in reads if term.parts[0].operation != "class_of"}
    return {attribute for attribute in program.attributes if attribute.holder == "piece"} - by_class_name
