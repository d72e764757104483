"""A game from a sheet alone: its classes fight under a bundled template, fitted to the columns it has."""

import itertools
import os
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.sgdl import printer, tree
from ludolab.sheets import numbers
from ludolab.sheets.columns import DAMAGE, Use
from ludolab.sheets.linking import linked
from ludolab.sheets.options import as_link
from ludolab.sheets.ranges import Range
from ludolab.sheets.roster import Roster, read_roster
from ludolab.sheets.scales import ROLLED
from ludolab.sheets.tables import listed

_SQUAD = 4
_LARGE = 10**5  # products of larger whole numbers could overflow
_EMPTY = {"attacks": 1, "crit_multiplier": 2, "rate": 1, "cooldown": 1}  # any other empty cell is 0
_FIXED = ("size", "min_range")
_ABOVE_ZERO = ("rate", "cooldown", "attacks")
_ABILITIES = ("heal", "splash", "magic", "shield", "regeneration", "cost", *DAMAGE)  # `balance` adds none
_DEFENCES = {
    "flat": ("max(force - {0}, min(force, 1))", "is taken off each {} hit, down to 1"),
    "share": ("force * max(1 - {0}, 0)", "stops that share of a {} hit"),
    "rating": (
        "force * 100 / max(100 + {0}, 1)",
        "is a rating: a {} hit does 100 / (100 + rating) of its damage",
    ),
}


def combat_source(sheet: str | os.PathLike[str]) -> Source:
    fight = Fight(read_roster(sheet))
    roster, path = fight.roster, fight.roster.book.path
    books = {book.path.name.replace('"', "'"): book for book in roster.books}
    rules = Text(str(path), fight.rules(lambda file: file.name))
    source = linked(Source("sgdl", path.stem, rules), lambda name: books[name].path, roster.books)
    unmeasured = roster.idle | roster.supports()
    notes = [*roster.notes(), *(f"Assumed: {rule}" for rule in fight.assumptions())]
    for why in dict.fromkeys(unmeasured.values()):
        names = listed(name for name, own in unmeasured.items() if own == why)
        notes.append(f"Not measured: {names} ({why}).")
    record = source.options["sheets"]
    ranges = record["ranges"] | dict(fight.narrowed(record["ranges"]))
    added = {"notes": notes, "ranges": ranges, "unmeasured": unmeasured, "copies": list(fight.copies())}
    return replace(source, options={"sheets": record | added})


def combat_rules(sheet: str | os.PathLike[str], folder: Path) -> str:
    """The text of a rule file in some folder, which reads the sheet."""
    return Fight(read_roster(sheet)).rules(lambda file: Path(os.path.relpath(file, folder)).as_posix())


class Fight:
    """The rules that a roster calls for: as SGDL, and in plain words."""

    def __init__(self, roster: Roster) -> None:
        self.roster, self.stats = roster, roster.stats
        self.columns = columns = roster.columns
        self.healers = [name for name in roster.fighters if columns.value(name, "heal") > columns.hit(name)]
        if not columns.of(*DAMAGE):
            self.healers = []
        self.has_squads = bool(self.healers or columns.of("cost", "splash", "size"))
        self.has_clock = bool(columns.of("rate", "cooldown", "range")) or columns.times_by_dps

    def rules(self, link_to: Callable[[Path], str]) -> str:
        """`link_to` gives the name by which the rules find a file."""
        import jinja2

        roster, columns = self.roster, self.columns
        parents = ("Fighter" + "_" * count for count in itertools.count())
        unit = next(name for name in parents if name.lower() not in map(str.lower, self.stats.rows))
        names = (printer.expression_text(tree.ClassName(name)).replace(" ", "\0") for name in roster.fighters)
        own, *others = (link_to(book.path).replace('"', "'") for book in roster.books)
        marks = as_link(option for option in roster.sheet.options() if option[0] in ("decimal", "take"))
        context = {
            "of": self._term,
            "has": columns.__contains__,
            "unit": unit,
            "classes": "\n    ".join(
                textwrap.wrap(", ".join(names), 90, break_long_words=False, break_on_hyphens=False)
            ).replace("\0", " "),
            "links": [
                f'stats of {unit} from "{own}"{as_link(roster.link_options())}',
                *(f'stats from "{file}"{marks}' for file in others),
            ],
            "constants": self._constants(),
            "defaults": dict(self._defaults()),
            "squads": self.has_squads,
            "clock": self.has_clock,
            "healers": self.healers,
            "gap": "range" in columns,
            "least_range": self._least_range(),
            "has_dice": any(map(self._is_rolled, columns.of(*ROLLED))),
            "average_hit": self._average_hit(),
            "reload": self._reload(),
            "factor": self._factor(),
            "harm": self._harm(),
            "defences": {
                role: _DEFENCES[columns[role].style][0].format(self._term(role, "target"))
                for role in ("armour", "resistance")
                if role in columns
            },
            "left": "health_left + escort_left" if self.healers else "health_left",
        }
        template = files(__package__).joinpath("combat.sgdl.jinja").read_text(encoding="utf-8")
        environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
        return environment.from_string(template).render(context) + "\n"

    def assumptions(self) -> Iterator[str]:
        columns, heading, constants = self.columns, self.columns.heading, self._constants()
        if "cost" in columns:
            costs = columns.of("cost")
            added = ", which count alike" * (len(costs) > 1 and not any(use.scale for use in costs))
            yield (
                f"Two classes fight as squads of the same total {heading('cost')}{added}: {_SQUAD} of the "
                "dearer class. The living all strike, until one squad has fallen."
            )
        elif self.has_squads:
            yield f"Two classes fight as squads of {_SQUAD}. The living all strike, until one has fallen."
        else:
            yield "Two classes fight, one against one, until one has fallen."
        if columns.times_by_dps:
            yield f"A class strikes as often as it must to reach its {heading('dps')}."
        elif timing := columns.of("rate", "cooldown"):
            meaning = "the strikes a second" if "rate" in columns else "the time between strikes"
            yield f"{self._scaled(timing[0])} is {meaning}."
        if "initiative" in columns:
            yield f"The class with more {heading('initiative')} strikes first."
        elif not self.has_clock:
            yield "They strike in turn, and a coin picks who starts."
        if "range" in columns:
            time = "second" if columns.of("rate", "cooldown", "dps") else "turn"
            speed = (
                f"at its {self._scaled(columns['speed'])}"
                if "speed" in columns
                else f"at {constants['closing_speed']} a {time} (closing_speed)"
            )
            least = " Nothing can strike an enemy that is inside its least range." * bool(self._least_range())
            is_melee = any(one.unit == "melee" for one in self._amounts(columns["range"]))
            yield (
                f"The class with less {heading('range')} is struck while it closes the gap, {speed}.{least}"
                + " Melee is a range of 1." * is_melee
            )
        if "accuracy" not in columns:
            yield "A strike hits 80% of the time, since no column gives an accuracy."
        if "crit" in columns and "crit_multiplier" not in columns:
            yield "A critical hit counts double."
        has_magic = "magic" in columns or "resistance" in columns
        for use in columns.of("armour", "resistance"):
            sort = "magic" if use.role == "resistance" else "physical" * has_magic
            yield " ".join(f"{self._scaled(use)} {_DEFENCES[use.style][1].format(sort)}.".split())
        sentences = {
            "magic": "A hit does its {} too.",
            "shield": "{} must be worn down like health.",
            "splash": "A hit also strikes as many further members as its {}.",
            "regeneration": "A wounded member regains its {} as time passes.",
            "size": "The price buys as many members as {}.",
            "heal": "A hit restores the striker by its {}.",
        }
        for role in (role for role in sentences if role in columns):
            yield sentences[role].format(self._scaled(columns[role]))
        if self.healers:
            yield (
                f"A class that heals more than it harms is a healer: {listed(self.healers)}. Its side spends "
                "a quarter on it, and the rest on a squad of the rival's own class, which it heals."
            )
        for chart in self.roster.charts:
            effect = {"multiplier": "multiplies", "bonus": "adds to", "damage": "gives"}[chart.effect]
            striker, target = (
                "class" if one == self.stats.key else self.stats.headings[one]
                for one in (chart.striker, chart.target)
            )
            edge = "along the top" if chart.is_transposed else "down the side"
            yield (
                f"'{chart.table.label}' {effect} the damage, by the striker's {striker} ({edge}) and the "
                f"target's {target}."
            )

    def narrowed(self, ranges: Mapping[str, Range | None]) -> Iterator[tuple[str, Range | None]]:
        """The constants that `balance` may move less far than the sheet allows, or not at all."""
        for use in self.columns.every_use:
            for name, amount in self.stats.filled(use.column).items():
                if not (usual := ranges.get(constant := f"{name}.{self.stats.names[use.column]}")):
                    continue
                if use.role in _FIXED or (use.role in _ABILITIES and not amount.value):
                    yield constant, None
                elif use.role in _ABOVE_ZERO and usual.min == 0 < usual.max:
                    yield constant, usual._replace(min=usual.step)

    def copies(self) -> Iterator[tuple[Any, ...]]:
        """Each typed cell that repeats what others say: its address, its value, and their powers."""
        stats = self.stats
        for column, powers in self.columns.copies.items():
            for name, row in stats.rows.items():
                if (value := stats.number(row.get(column))) and not row[column].formula:
                    inputs = {
                        f"{name}.{stats.names[one]}": (stats.number(row[one]), power)
                        for one, power in powers.items()
                    }
                    yield stats.address(name, column), value, inputs

    def _amounts(self, use: Use) -> Collection[numbers.Amount]:
        return self.stats.filled(use.column).values()

    def _is_rolled(self, use: Use) -> bool:
        return use.role in ROLLED and any(one.sides for one in self._amounts(use))

    def _is_flag(self, use: Use) -> bool:
        return any(isinstance(one.value, bool) for one in self._amounts(use))

    def _scaled(self, use: Use) -> str:
        return self.stats.headings[use.column] + _scale_text(use.scale)

    def _term(self, role: str, who: str, *, rolled: bool = True) -> str:
        """The SGDL for a role's value in some piece."""
        terms = []
        for use in self.columns.of(role):
            term = f"{who}.{self.stats.names[use.column]}"
            if self._is_flag(use):
                term = f"(1 if {term} else 0)"
            elif rolled and self._is_rolled(use):
                term = f"max({term} + luck_of({term}_dice, {term}_sides), {int(role == 'health')})"
            is_large = max(self.stats.values(use.column), default=0) > _LARGE
            terms.append(term + (_scale_text(use.scale) or " * 1.0" * is_large))
        return f"({' + '.join(terms)})" if len(terms) > 1 else terms[0]

    def _constants(self) -> dict[str, str]:
        columns, constants = self.columns, {}
        if "accuracy" not in columns:
            constants["hit_odds"] = "80%"
        if self.has_squads:
            constants["squad_count"] = f"{_SQUAD}.0" + "  # of the dearer class" * ("cost" in columns)
        if self.healers:
            constants["healer_share"] = "25%  # of what a healer's side spends"
        if "range" in columns and "speed" not in columns:
            longest = max(columns.value(name, "range") for name in self.stats.rows)
            constants["closing_speed"] = _number_text(max(3.0, round(longest / 10, 0)))
        return constants

    def _defaults(self) -> Iterator[tuple[str, str]]:
        """Each attribute that the sheet fills, and what an empty cell means."""
        for use in self.columns.every_use:
            name, amounts = self.stats.names[use.column], self._amounts(use)
            empty = _EMPTY.get(use.role, 0) / (use.scale or 1)
            is_derived = any(row[use.column].formula for row in self.stats.rows.values() if use.column in row)
            if self._is_flag(use):
                yield name, "false"
            else:
                yield name, _number_text(float(empty) if is_derived else numbers.plain(empty))
            if use.role != "range" and any(one.varies for one in amounts):
                yield from ((f"{name}_dice", "0"), (f"{name}_sides", "0"))
            elif any(one.ends for one in amounts):
                yield f"{name}_least", "0"
        if self.roster.magic_type:
            yield f"{self.stats.names[self.roster.magic_type]}_is_magic", "false"

    def _least_range(self) -> str:
        if "min_range" in self.columns:
            return self._term("min_range", "fighter")
        for use in self.columns.of("range"):
            if any(one.ends for one in self._amounts(use)):
                return f"fighter.{self.stats.names[use.column]}_least{_scale_text(use.scale)}"
        return ""

    def _average_hit(self) -> str:
        roles = self.columns.hit_roles
        return " + ".join(
            self._term(role, "one", rolled=False) + " / 2" * role.endswith("_damage") for role in roles
        )

    def _reload(self) -> str:
        if "cooldown" in self.columns:
            return self._term("cooldown", "one")
        if "rate" in self.columns:
            return f"1 / ({self._term('rate', 'one')})"
        if not self.columns.times_by_dps:
            return "1"
        strikes = f" * {self._term('attacks', 'one', rolled=False)}" if "attacks" in self.columns else ""
        dps = self._term("dps", "one")
        return f"({self._average_hit()}){strikes} / ({dps}) if {dps} > 0 else 1"

    def _chart_terms(self, *effects: str) -> list[str]:
        return [
            chart.name
            + ("[striker, target]" if chart.is_by_class else "(striker, target)")
            + _scale_text(chart.scale)
            for chart in self.roster.charts
            if chart.effect in effects
        ]

    def _factor(self) -> str:
        """What multiplies the damage of one hit."""
        terms = self._chart_terms("multiplier")
        if "crit" in self.columns:
            multiplier = (
                self._term("crit_multiplier", "striker") if "crit_multiplier" in self.columns else "2"
            )
            terms.append(f"({multiplier} if chance({self._term('crit', 'striker')}) else 1)")
        return " * ".join(terms) or "1"

    def _harm(self) -> str:
        columns, term = self.columns, self._term
        physical = self._chart_terms("bonus", "damage")
        if "damage" in columns:
            physical.insert(0, term("damage", "striker"))
        elif "min_damage" in columns:
            low, high = term("min_damage", "striker"), term("max_damage", "striker")
            physical.insert(0, f"{low} + ({high} - {low}) * random(0..4) / 4")
        elif "dps" in columns.hit_roles:
            strikes = f" / {term('attacks', 'striker', rolled=False)}" if "attacks" in columns else ""
            physical.insert(0, term("dps", "striker") + " * reload_of(striker)" * self.has_clock + strikes)

        def lessened(force: str, role: str) -> str:
            return f"after_{role}({force} * factor, target)" if role in columns else f"{force} * factor"

        if " + " in (force := " + ".join(physical)):
            force = f"max({force}, 0)"
        if self.roster.magic_type:
            is_magic = f"striker.{self.stats.names[self.roster.magic_type]}_is_magic"
            magic, plain = lessened(force, "resistance"), lessened(force, "armour")
            return f"(\n    {magic} if {is_magic} else (\n    {plain}))"
        parts = [lessened(force, "armour")] * bool(force)
        parts += [lessened(term("magic", "striker"), "resistance")] if "magic" in columns else []
        return " +\n    ".join(parts)


def _number_text(value: float) -> str:
    return printer.literal_text(tree.Literal(value))


def _scale_text(scale: float | None) -> str:
    if not scale or scale == 1:
        return ""
    divisor = numbers.plain(1 / scale)
    return f" / {divisor}" if isinstance(divisor, int) else f" * {_number_text(numbers.plain(scale))}"
