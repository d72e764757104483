"""Giving each column of the table of classes a role in the fight, or a reason why it needs none."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from ludolab.core.diagnostics import UsageError, file_error
from ludolab.sheets.headings import ROLES, VAGUE, is_resource, likely_roles, meaning_of, unit_of
from ludolab.sheets.questions import NO_RULE, Answer, Question, leave_out
from ludolab.sheets.tables import Table

TIERS = ("tier", "level", "age", "rank", "era", "generation", "challenge", "cr")
STYLES = ("flat", "share", "rating")  # of armour and resistance
DAMAGE = ("damage", "min_damage", "max_damage", "magic", "dps")
_ADDED = ("health", "damage", "magic", "armour", "shield", "heal", "cost")  # several columns may give these
_ANSWER = re.compile(r"([a-z][a-z_ -]*?)\s*(?:([*/])\s*(\d{1,9}(?:\.\d{1,9})?))?")
_SAME = 0.03  # how far a typed figure may lie from the one that it was worked out as


@dataclass
class Use:
    """A column's part in the fight."""

    column: int
    role: str
    scale: float | None = None  # by which its numbers are multiplied; None until that is known
    style: str = ""  # one of `STYLES`
    is_told: bool = False  # by the user, and not by its heading


def parse_meaning(text: str, roles: Iterable[str]) -> tuple[str, float | None]:
    """`cooldown/1000` becomes the role cooldown and the scale 0.001."""
    parts, known = _ANSWER.fullmatch(text), [role.replace("_", "-") for role in roles]
    word = re.sub("[_ ]", "-", parts[1]).replace("armor", "armour") if parts else text
    if word not in known and (found := meaning_of(word)) and found.role.replace("_", "-") in known:
        word = found.role.replace("_", "-")
    if not parts or word not in known or (parts[3] and not float(parts[3])):
        raise UsageError(f"--column: {text!r} is no role. The roles are: {', '.join(known)}.")
    scale = float(parts[3]) ** (-1 if parts[2] == "/" else 1) if parts[2] else None
    return word.replace("-", "_"), scale


class Columns:
    def __init__(self, table: Table, ignored: Collection[int], told: Mapping[int, str]) -> None:
        self.table = table
        self.uses: dict[str, list[Use]] = {}
        self.left_out: dict[int, str] = dict.fromkeys(ignored, "as you asked")  # with the reason
        self.copies: dict[int, dict[int, int]] = {}  # a column that is a product of powers of others
        self._doubts: dict[int, str] = {}  # why a column's heading did not give it a role
        self._assign(told)
        self._drop_what_has_no_effect()

    def __contains__(self, role: str) -> bool:
        return role in self.uses

    def __getitem__(self, role: str) -> Use:
        """The first column with a role."""
        return self.uses[role][0]

    def of(self, *roles: str) -> list[Use]:
        return [use for role in roles for use in self.uses.get(role, ())]

    @property
    def every_use(self) -> list[Use]:
        """From left to right."""
        return sorted(self.of(*self.uses), key=lambda use: use.column)

    @property
    def used(self) -> set[int]:
        return {use.column for use in self.every_use}

    def heading(self, *roles: str) -> str:
        return " + ".join(self.table.headings[use.column] for use in self.of(*roles))

    def value(self, name: str, *roles: str) -> float:
        """A class's total for some roles, as the fight will see it. An empty cell is 0."""
        amounts = ((self.table.amounts(use.column).get(name), use.scale or 1) for use in self.of(*roles))
        return sum(amount.value * scale for amount, scale in amounts if amount)

    def hit(self, name: str) -> float:
        """A class's average damage with one hit."""
        return sum(self.value(name, role) / (2 if role.endswith("_damage") else 1) for role in self.hit_roles)

    @property
    def hit_roles(self) -> list[str]:
        """The roles that make up a hit. DPS is one only if there is no other."""
        roles = [role for role in DAMAGE if role in self]
        return [role for role in roles if role != "dps"] or roles

    @property
    def times_by_dps(self) -> bool:
        return "dps" in self and "dps" not in self.hit_roles

    def answer(self, column: int, meaning: str, label: str) -> Answer:
        return Answer(label, ("column", f"{self.table.headings[column]}={meaning.replace('_', '-')}"))

    def drop(self, role: str, doubt: str) -> None:
        self._doubts |= {use.column: doubt for use in self.uses.pop(role, ())}

    def change_role(self, use: Use, role: str, scale: float | None = None) -> None:
        self.uses[role] = self.uses.pop(use.role)
        use.role, use.scale = role, scale or use.scale

    def account_for_the_rest(self, charted: Collection[int], inputs: Collection[int]) -> None:
        """Ask about every column that has no role and might be a stat."""
        table, used, unknown = self.table, self.used, []
        for column in table.names:
            if column in used or column in charted or column in self.left_out:
                continue
            is_stat = column in table.numeric or bool(meaning_of(table.headings[column]))
            if column in inputs:
                self.left_out[column] = "they count through the formulas that read them"
            elif column in table.tested:
                self.left_out[column] = "used to choose the classes"
            elif column in table.ids:
                self.left_out[column] = "ids"
            elif not is_stat:
                self.left_out[column] = "text"
            elif not table.differs(column):
                self.left_out[column] = "the same for every class"
            else:
                unknown.append(column)
        advice = self._advice(unknown)
        table.questions += (self._question(column, advice) for column in unknown)
        for use in self.of("damage") if unknown else ():
            if not use.is_told and (heading := table.headings[use.column]).lower() in VAGUE:
                answers = self.answer(use.column, "damage", "it is"), leave_out(heading)
                table.ask_about(use.column, f"is {heading} the damage of a hit?", *answers)

    def ask_for(self, roles: list[str]) -> bool:
        """There is no column for some roles that the fight needs. Returns whether each has a likely one."""
        table = self.table
        free = sorted(table.numeric - self.used)
        asked: list[Question] = []
        for role in roles:
            if any(meaning_of(name) for name in table.rows if role in likely_roles(name)):
                hint = "Transpose the sheet, so that each class is a row and each stat a column."
                raise file_error(table.book.path, f"found a row for {role}, and no column", hint)
            likely = [one for one in free if likely_roles(table.headings[one]) == [role]]
            answers = (
                self.answer(one, role, f"{table.headings[one]} is the {role}") for one in likely or free
            )
            hints = [f"Its headings are: {', '.join(table.headings.values())}."] * (not asked)
            hints += [f'Say which is the {role} with --column "HEADING={role}".'] * bool(free and not likely)
            message = f"found no column of numbers for {role}"
            asked.append(
                Question(str(table.book.path), message, tuple(answers), " ".join(hints), is_open=not likely)
            )
        table.questions += asked
        return not any(question.is_open for question in asked)

    def _assign(self, told: Mapping[int, str]) -> None:
        table, wanted = self.table, defaultdict(list)
        styled = [f"{role}_{style}" for role in ("armour", "resistance") for style in STYLES]
        for column, heading in table.headings.items():
            if column not in table.names or column in self.left_out:
                continue
            if column in told:
                role, scale = parse_meaning(told[column], [*ROLES, *styled, "name"])
                role, _, style = role.partition("_") if role in styled else (role, "", "")
                wanted[role].append((-1, Use(column, role, scale, style, is_told=True)))
            elif (meaning := meaning_of(heading)) and column in table.numeric:
                is_factor = any(one and one.unit == "x" for one in table.peek(column))
                role = "crit_multiplier" if meaning.role == "crit" and is_factor else meaning.role
                wanted[role].append((meaning.rank, Use(column, role)))
            elif meaning:
                self._doubts[column] = "it holds words"
        for role, ranked in wanted.items():
            self._share_out(role, [use for _, use in sorted(ranked, key=lambda pair: pair[0])])
        self._settle_damage()

    def _share_out(self, role: str, uses: list[Use]) -> None:
        """Of several columns for one role: resources and those that the user named add up."""
        table, told = self.table, [use for use in uses if use.is_told]
        guessed = [use for use in uses if not use.is_told]
        if role == "cost" and guessed and is_resource(table.headings[guessed[0].column]):
            kept = [use for use in guessed if is_resource(table.headings[use.column])]
        else:
            kept = guessed[:1] if role in _ADDED or not told else []
        if len(told) > 1 and role not in _ADDED:
            raise UsageError(f"--column: only one column can be the {role.replace('_', '-')}")
        self.uses[role] = sorted(kept + told, key=lambda use: use.column)
        first = (kept + told)[0].column
        for use in guessed:
            if use not in kept and not self._is_copy(use.column, {first: 1}):
                self._doubts[use.column] = f"{table.headings[first]} is the {role.replace('_', ' ')} already"

    def _is_copy(self, column: int, powers: Mapping[int, int], factor: float = 1) -> bool:
        """Whether a column only repeats what others say. If so, it is left out."""
        table, checked = self.table, 0
        for row in table.rows.values():
            parts = [(table.number(row.get(other)), power) for other, power in powers.items()]
            own = table.number(row.get(column)) or 0
            expected = factor * math.prod(value**power if value else 0 for value, power in parts)
            exact = len(powers) == 1 and 1 in powers.values()
            last_digit = 0.5 if float(own).is_integer() and own >= 5 else 0.05 if own >= 0.5 else 0
            if abs(own - expected) > (0 if exact else max(_SAME * abs(expected), last_digit)):
                return False
            checked += bool(own)
        if checked:
            self.copies[column] = dict(powers)
            self.left_out[column] = f"it follows from {' and '.join(table.headings[one] for one in powers)}"
        return bool(checked)

    def _settle_damage(self) -> None:
        """Damage, rate, cooldown and DPS say the same thing several times. They must agree."""
        for own, other in (("min_damage", "max_damage"), ("max_damage", "min_damage")):
            if own in self and "damage" in self:
                self.drop(own, f"{self.heading('damage')} is the damage already")
            elif own in self and other not in self:
                self.change_role(self[own], "damage")
        if "rate" in self and "cooldown" in self:
            kept, spare = sorted(self.of("rate", "cooldown"), key=lambda use: not use.is_told)
            self.drop(spare.role, f"{self.heading(kept.role)} says how often a class strikes")
            self._is_copy(spare.column, {kept.column: -1})
        timing, hits = self.of("rate", "cooldown"), self.of("damage", "min_damage", "max_damage", "magic")
        if "dps" not in self or not (timing and hits):
            return
        [dps], [use] = self.of("dps"), timing
        self.drop("dps", f"it is not what {self.heading(*DAMAGE[:-1])} and {self.heading(use.role)} come to")
        readings = [(use.role, use.scale or 1.0)]
        if not use.is_told and not unit_of(self.table.headings[use.column]):
            readings += [("rate", 1), ("cooldown", 1), ("cooldown", 0.001), ("rate", 1 / 60)]
        elif not use.is_told:
            readings += [(use.role, 0.001), (use.role, 1 / 60)]
        for role, scale in readings if len(hits) == 1 else ():
            power = 1 if role == "rate" else -1
            powers = {one.column: 1 for one in (*hits, *self.of("attacks"))} | {use.column: power}
            if self._is_copy(dps.column, powers, scale**power):
                self.change_role(use, role, scale)
                return

    def _drop_what_has_no_effect(self) -> None:
        if "crit" not in self:
            self.drop("crit_multiplier", "no column gives the chance of a critical hit")
        if "range" not in self:
            self.drop("min_range", "no column gives the greatest range")
        elif self.table.differs(self["range"].column):
            return
        self.drop("range", "")
        self.drop("min_range", "the ranges are all alike")
        if "initiative" in self:
            self.drop("speed", "with no difference in range, nobody needs to move")
        elif "speed" in self:
            self.change_role(self["speed"], "initiative")

    def _question(self, column: int, advice: str) -> Question:
        table, heading = self.table, self.table.headings[column]
        roles = dict.fromkeys([*likely_roles(heading), *ROLES]) if column in table.numeric else ()
        answers = (leave_out(heading), *(self.answer(column, role, ROLES[role][0]) for role in roles))
        named = f"{heading} ({doubt})" if (doubt := self._doubts.get(column)) else heading
        return Question(str(table.book.path), f"{NO_RULE} {named}", answers, advice, table.top, column=named)

    def _advice(self, unknown: list[int]) -> str:
        table = self.table
        headings = [table.headings[column] for column in unknown[:20] if column in table.numeric]
        likely = [(one, role) for one in headings for role in likely_roles(one) if role not in self]
        heading, role = next(iter(likely), ("HEADING", "damage"))
        example = f"{heading}={role.replace('_', '-')}"
        tiers = [one for one in headings if one.lower() in TIERS]
        lines = [f'To judge one at a time, give a value, as in --where "{one}=1".' for one in tiers[:1]]
        lines.append(f'Leave each out with --ignore, or say what it is, as in --column "{example}".')
        return "\n    ".join([*lines, f"The roles are: {', '.join(ROLES).replace('_', '-')}."])
