"""A game's constants: changing them, and writing changes back into the text."""

import functools
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.source import Source, Value
from ludolab.sgdl import tree
from ludolab.sgdl.line_parser import LARGEST_NUMBER
from ludolab.sgdl.printer import literal_text, to_text
from ludolab.sgdl.semantics.ontology import Constant, Ontology
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, fits

STATS = "stats"  # the setting that chooses among the named tables of stats
PLAYERS = "players"  # the setting that chooses a number in the range of players


def player_counts(rules: tree.Rules) -> tuple[int, ...]:
    """The numbers of players that the rules allow, if they give a range."""
    bounds = next((line.range for line in rules.all(tree.Players)), None)
    return tuple(range(int(bounds.low.value), int(bounds.high.value) + 1)) if bounds else ()


def with_players(text: str, rules: tree.Rules, given: Value) -> str:
    """The rules for another number of players."""
    counts, count = player_counts(rules), _read(given) if isinstance(given, str) else given
    if not counts:
        raise UsageError("this game has a fixed number of players. Give it a range, as in: players 2..4")
    if isinstance(count, bool) or count not in counts:
        raise UsageError(f"players must be from {counts[0]} to {counts[-1]}, not {given!r}.")
    line, lines = rules.all(tree.Players)[0], text.split("\n")
    if count != line.count.value:
        begin, old = line.span.column - 1, lines[line.span.line - 1]
        new = to_text(tree.Rules((replace(line, count=tree.Literal(int(count))),))).strip()
        lines[line.span.line - 1] = old[:begin] + new + old[begin + line.span.length :]
    return "\n".join(lines)


def resolve(ontology: Ontology, settings: Mapping[str, Value]) -> dict[str, tree.Number]:
    """The constants that some settings change. A single setting overrides a whole table of stats."""
    chosen: dict[str, Value] = {}
    if ontology.alternatives and STATS in settings:
        if (table := str(settings[STATS])) not in ontology.alternatives:
            raise UsageError(f"there are no stats called '{table}'. {suggest(table, ontology.alternatives)}")
        chosen = {name: literal.value for name, literal in ontology.alternatives[table].items()}
    chosen |= {name: value for name, value in settings.items() if name != STATS or not ontology.alternatives}
    return {name: _typed(_find(ontology, name), value) for name, value in chosen.items() if name != PLAYERS}


def _find(ontology: Ontology, name: str) -> Constant:
    if name in ontology.constants:
        return ontology.constants[name]
    hint = suggest(name, [*ontology.constants, *[STATS] * bool(ontology.alternatives)])
    raise UsageError(f"there is no constant called '{name}'. {hint}".strip())


def choices_of(constant: Constant, source: Source) -> tuple[tree.Number, ...]:
    """The values that a search may give a constant, after applying any sheet's ranges and locks."""
    ranges = source.options.get("sheets", {}).get("ranges", {})
    if constant.name not in ranges:
        return constant.choices
    return (
        _steps(*ranges[constant.name], constant.attribute.sort == "number") if ranges[constant.name] else ()
    )


@functools.lru_cache(maxsize=256)
def _steps(low: tree.Number, high: tree.Number, step: tree.Number, whole: bool) -> tuple[tree.Number, ...]:
    first, last, stride = (Decimal(repr(value + 0)) for value in (low, high, step))
    values = (first + stride * count for count in range(int((last - first) / stride) + 1))
    return tuple(int(value) for value in values if not value % 1) if whole else tuple(map(float, values))


def own_values(ontology: Ontology, names: Iterable[str]) -> str:
    """Rules that give classes a constant of their own for each named value that they only inherit."""
    tables = []
    for name in names:
        owner, _, attribute = name.rpartition(".")
        lineage = ontology.classes[owner].lineage() if owner in ontology.classes else ()
        givers = (ontology.constants.get(f"{kind.name}.{attribute}") for kind in lineage)
        if (inherited := next(filter(None, givers), None)) and inherited.name != name:
            row = tree.Row(tree.ClassName(owner), (inherited.literal,))
            tables.append(tree.Stats(None, None, (tree.Name(attribute),), (row,)))
    return f"\n{to_text(tree.Rules(tuple(tables)))}" if tables else ""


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
