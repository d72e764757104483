"""A game from a sheet alone: its classes fight under a bundled template, fitted to the columns it has."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from ludolab.core.diagnostics import InputError, file_error
from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.sgdl import printer, tree
from ludolab.sgdl.sheets.book import Address, read_book
from ludolab.sgdl.sheets.linking import is_two_keyed, linked, read_tables
from ludolab.sgdl.sheets.tables import Table, identifier

HEADINGS = {  # for each role in the template, in order of preference
    "health": "health hp hit_points hitpoints health_points max_health max_hp base_health base_hp life lives",
    "damage": "damage dmg attack_damage base_damage attack atk att attack_power power strength str",
    "accuracy": "accuracy acc hit_chance chance_to_hit to_hit hit_rate hit aim",
    "armour": "armour armor defence defense def",
    "evasion": "evasion dodge dodge_chance evade",
    "critical": "crit crit_chance crit_rate critical critical_chance",
    "attacks": "attacks attacks_per_turn strikes shots",
    "heal": "heal healing",
    "speed": "initiative speed spd",
    "range": "range attack_range max_range rng",
    "cost": "cost price gold_cost points pts gold",
}
_ODDS = ("accuracy", "evasion", "critical")
_POSITIVE = ("health", "cost")
_MOST_MULTIPLIER = 5
_ASSUMED = {
    "health": "Each player picks a class. A coin picks who starts. They strike in turn until one's {} is 0.",
    "cost": "Each fields a squad of the same total {} (four of the dearer class), and its living all strike.",
    "damage": "A hit takes off the striker's {}.",
    "accuracy": "A strike hits with the chance in {}.",
    "evasion": "The target dodges a hit with the chance in {}.",
    "critical": "A hit counts double with the chance in {}.",
    "attacks": "A turn brings as many strikes as {}.",
    "heal": "A hit also restores the striker by its {}, up to full health.",
    "speed": "The class with more {} has the first turn.",
    "range": "The class with less {} spends a turn closing in.",
}


def combat_source(path: Path) -> Source:
    tables = read_tables(book := read_book(path))
    stats, columns = _stats(path, tables)
    names = {role: identifier(stats.headings[column]) for role, column in columns.items()}
    values = {role: stats.values([column]) for role, column in columns.items()}
    keyed = [one for one in tables.values() if isinstance(one, Table) and is_two_keyed(one, stats.rows)]
    table = next((one for one in keyed if identifier(one.tab)[:1].isalpha()), None)
    if "damage" not in columns and not table:
        raise _missing(path, "damage", stats)
    _check_cells(stats, columns)
    hundreds = {names[role] for role in _ODDS if role in names and max(values[role]) > 1}
    amounts = [value for role in ("health", "damage", "heal") for value in values.get(role, ())]
    whole = not any(isinstance(value, float) for value in amounts)
    context: dict[str, Any] = {
        **dict.fromkeys(HEADINGS),
        **names,
        "classes": [printer.expression_text(tree.ClassName(name)) for name in stats.rows],
        "unit": next(
            name
            for n in range(len(stats.rows) + 1)
            if (name := "Fighter" + "_" * n).lower() not in map(str.lower, stats.rows)
        ),
        "file": path.name.replace('"', "'"),
        "tab": len(book.tabs) > 1 and '"' not in stats.tab and stats.tab,
        "zero": "0" if whole else "0.0",
        "rounding": "round" if whole else "",
        "defaults": {names[role]: int(role == "attacks") for role in names if role != "health"},
        "capped": {names[role] for role in _ODDS if len(values.get(role, ())) == len(stats.rows)} & hundreds,
        "per": lambda name: " / 100" * (name in hundreds),
        "armour_is_share": "armour" in values and 0 < max(values["armour"]) < 1,
        "table": table and identifier(table.tab),
        "table_adds": table and "damage" in names and _adds(table),
    }
    template = files(__package__).joinpath("combat.sgdl.jinja").read_text(encoding="utf-8")
    text = jinja2.Environment(trim_blocks=True, lstrip_blocks=True).from_string(template).render(context)
    source = linked(Source("sgdl", path.stem, Text(str(path), text)), lambda _: path)
    record = source.options["sheets"]
    told = [*(f"Assumed: {rule}" for rule in _assumed(names, context)), *record["notes"]]
    return replace(source, options={"sheets": {**record, "notes": told}})


def _stats(path: Path, tables: Mapping[str, Table | InputError | None]) -> tuple[Table, dict[str, int]]:
    """The first table that gives health, and its column for each role."""
    readable = [table for table in tables.values() if isinstance(table, Table)]
    for table in readable:
        numeric = {
            identifier(heading): at
            for at, heading in reversed(table.headings.items())
            if table.has_numbers(at)
        }
        found = {
            role: [numeric[word] for word in words.split() if word in numeric]
            for role, words in HEADINGS.items()
        }
        if found["health"]:
            return table, {
                role: columns[0] for role, columns in found.items() if columns and table.values(columns[:1])
            }
    for failure in tables.values():
        if isinstance(failure, InputError):
            raise failure
    raise _missing(path, "health", readable[0] if readable else None)


def _missing(path: Path, role: str, table: Table | None) -> InputError:
    seen = f"Its headings are: {', '.join(list(table.headings.values())[:12])}." if table else ""
    needs = seen or "A sheet needs a row of headings, and below it a row for each class."
    hint = f"{needs} Head a column '{role}', or write rules of your own with: stats from \"{path.name}\""
    return file_error(path, f"found no column of numbers for {role}", hint)


def _check_cells(stats: Table, columns: Mapping[str, int]) -> None:
    """Refuse what the template would misread."""
    for role, column in columns.items():
        cells = {name: stats.value(row.get(column)) for name, row in stats.rows.items()}
        in_hundreds = role in _ODDS and any(cell and cell.value > 1 for cell in cells.values())
        for name, cell in cells.items():
            place = Address(stats.tab, next(iter(stats.rows[name].values())).address.row, column)
            if (role in _POSITIVE and not (cell and cell.value > 0)) or (role == "accuracy" and not cell):
                raise stats.book.error(place, f"{name} needs a {stats.headings[column]} above 0")
            if cell and isinstance(cell.value, bool):
                raise stats.book.error(place, f"{name}'s {stats.headings[column]} must be a number")
            if (
                cell
                and role in _ODDS
                and (not 0 <= cell.value <= 100 or (in_hundreds and (0 < cell.value < 1 or cell.percent)))
            ):
                hint = "Write every chance in this column alike: as 0.85, as 85%, or as 85."
                raise stats.book.error(
                    place, f"cannot tell what chance {name}'s {stats.headings[column]} is", hint
                )


def _adds(table: Table) -> bool:
    """Whether a table holds extra damage. A table of multipliers has small numbers, and no gaps."""
    columns = [column for column in table.headings if table.has_numbers(column)]
    values = table.values(columns)
    if max(values) > _MOST_MULTIPLIER or (
        "bonus" in identifier(table.tab) and all(isinstance(one, int) for one in values)
    ):
        return True
    for name, row in table.rows.items():
        for column in columns:
            if not table.value(row.get(column)):
                place = Address(table.tab, next(iter(row.values())).address.row, column)
                raise table.book.error(
                    place, f"{name} has no multiplier here", "Write 1 for no effect, or 0."
                )
    return False


def _assumed(names: Mapping[str, str], context: Mapping[str, Any]) -> Iterator[str]:
    yield from (sentence.format(names[role]) for role, sentence in _ASSUMED.items() if role in names)
    if table := context["table"]:
        effect = "adds to" if context["table_adds"] else "multiplies" if "damage" in names else "gives"
        yield f"The table {table} {effect} the damage that a row's class does to a column's."
    if "armour" in names:
        effect = "stops that share of a hit" if context["armour_is_share"] else "lessens a hit, down to 1"
        yield f"The target's {names['armour']} {effect}."
    if "accuracy" not in names:
        yield "A strike hits 80% of the time, since no column gives an accuracy."
