"""A game from a sheet alone: its classes fight under a bundled template, fitted to the columns it has."""

import itertools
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
from ludolab.sheets import PRICE_HEADINGS
from ludolab.sheets.book import read_book
from ludolab.sheets.linking import is_two_keyed, linked, read_tables
from ludolab.sheets.tables import Table, identifier

HEADINGS = {  # for each role in the template, in order of preference
    "health": "health hp hit_points hitpoints health_points max_health max_hp base_health base_hp life lives "
    "wounds",
    "damage": "damage dmg attack_damage attack_dmg base_damage base_dmg attack atk att base_attack base_atk "
    "attack_power power strength str dps",
    "accuracy": "accuracy acc hit_chance chance_to_hit to_hit hit_rate hit_percent hit_pct hit aim",
    "armour": "armour armor defence defense def",
    "evasion": "evasion dodge dodge_chance evade",
    "critical": "crit crit_chance crit_rate critical critical_chance",
    "attacks": "attacks attacks_per_turn strikes shots",
    "heal": "heal healing",
    "speed": "initiative speed spd",
    "range": "range attack_range max_range rng",
    "cost": " ".join(PRICE_HEADINGS),
}
_ODDS = ("accuracy", "evasion", "critical")
_NEVER_BLANK = ("health", "cost", "accuracy")
_OFTEN_WORDS = ("range", "speed")  # as in "melee" or "2-3": such a column is ignored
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
    text, assumed = combat_rules(path, path.name)
    source = linked(Source("sgdl", path.stem, Text(str(path), text)), lambda _: path)
    record = source.options["sheets"]
    told = [*(f"Assumed: {rule}" for rule in assumed), *record["notes"]]
    return replace(source, options={"sheets": {**record, "notes": told}})


def combat_rules(path: Path, link: str) -> tuple[str, list[str]]:
    """A rule file that reads the sheet as `link`, and its rules in plain words."""
    tables = read_tables(book := read_book(path))
    stats, columns = _stats(path, tables)
    keyed = [one for one in tables.values() if isinstance(one, Table) and is_two_keyed(one, stats.rows)]
    table = next((one for one in keyed if identifier(one.tab)[:1].isalpha()), None)
    if "damage" not in columns and not table:
        raise _missing(path, "damage", stats)
    shares = [role for role, column in columns.items() if _holds_shares(stats, role, column)]
    for role, column in columns.items():
        _check_cells(stats, role, column, is_share=role in shares)

    names = {role: identifier(stats.headings[column]) for role, column in columns.items()}
    values = {role: stats.values([column]) for role, column in columns.items()}
    amounts = [value for role in ("health", "damage", "heal") for value in values.get(role, ())]
    parents = ("Fighter" + "_" * count for count in itertools.count())
    context: dict[str, Any] = {
        **dict.fromkeys(HEADINGS),
        **names,
        "classes": [printer.expression_text(tree.ClassName(name)) for name in stats.rows],
        "unit": next(name for name in parents if name.lower() not in map(str.lower, stats.rows)),
        "file": link.replace('"', "'"),
        "tab": len(book.tabs) > 1 and '"' not in stats.tab and stats.tab,
        "whole": not any(isinstance(value, float) for value in amounts),
        "defaults": {names[role]: int(role == "attacks") for role in names if role != "health"},
        "hundreds": {names[role] for role in shares if max(values[role]) > 1},
        "armour_is_share": "armour" in shares,
        "table": table and identifier(table.tab),
        "table_adds": table and "damage" in names and _adds(table),
    }
    template = files(__package__).joinpath("combat.sgdl.jinja").read_text(encoding="utf-8")
    text = jinja2.Environment(trim_blocks=True, lstrip_blocks=True).from_string(template).render(context)
    return text + "\n", list(_assumed(names, context))


def _stats(path: Path, tables: Mapping[str, Table | InputError | None]) -> tuple[Table, dict[str, int]]:
    """The first table that gives health, and its column for each role."""
    readable = [table for table in tables.values() if isinstance(table, Table)]
    for table in readable:
        if _column_for("health", table):
            return table, {role: column for role in HEADINGS if (column := _column_for(role, table))}
    for failure in tables.values():
        if isinstance(failure, InputError):
            raise failure
    raise _missing(path, "health", readable[0] if readable else None)


def _column_for(role: str, table: Table) -> int | None:
    by_name = {identifier(heading): column for column, heading in reversed(table.headings.items())}
    for column in filter(None, map(by_name.get, HEADINGS[role].split())):
        try:
            if table.has_numbers(column) and table.values([column]):
                return column
        except InputError:
            if role not in _OFTEN_WORDS:
                raise
    return None


def _missing(path: Path, role: str, table: Table | None) -> InputError:
    """Why there are no numbers for a role. If its column holds words, the first of them is the mistake."""
    known, message = HEADINGS[role].split(), f"found no column of numbers for {role}"
    if not table:
        return file_error(
            path, message, "A sheet needs a row of headings, and below it a row for each class."
        )
    if any(identifier(name) in known for name in table.rows):
        return file_error(
            path, message, "Transpose the sheet, so that each class is a row and each stat a column."
        )
    table.values(column for column, heading in table.headings.items() if identifier(heading) in known)
    hint = (
        f"Its headings are: {', '.join(list(table.headings.values())[:12])}. "
        f"Head a column '{role}', or write rules of your own with: stats from \"{path.name}\""
    )
    return file_error(path, message, hint)


def _holds_shares(stats: Table, role: str, column: int) -> bool:
    """Chances do. Armour does if it is written as they are, and is otherwise an amount."""
    if role != "armour":
        return role in _ODDS
    cells = [cell for row in stats.rows.values() if (cell := stats.value(row.get(column)))]
    has_sign = "%" in stats.headings[column] or any(cell.percent for cell in cells)
    return has_sign or 0 < max(cell.value for cell in cells) < 1


def _check_cells(stats: Table, role: str, column: int, *, is_share: bool) -> None:
    """Refuse what the template would misread."""
    in_hundreds = max(stats.values([column])) > 1
    for name, row in stats.rows.items():
        cell, what, place = (
            stats.value(row.get(column)),
            f"{name}'s {stats.headings[column]}",
            stats.address(name, column),
        )
        if role in _NEVER_BLANK and not (cell and (cell.value > 0 or role in _ODDS)):
            raise stats.book.error(place, f"{what} must be a number above 0")
        if cell and isinstance(cell.value, bool):
            raise stats.book.error(place, f"{what} must be a number")
        if not cell or not is_share:
            continue
        if not 0 <= cell.value <= 100 or (in_hundreds and (0 < cell.value < 1 or cell.percent)):
            noun = "chance" if role in _ODDS else "share"
            hint = f"Write every {noun} in this column alike, from 0 to 100%: as 0.85, as 85%, or as 85."
            raise stats.book.error(place, f"cannot tell what {noun} {what} is", hint)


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
                place = table.address(name, column)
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
