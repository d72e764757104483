"""Whether each cell suits its column's role, and on what scale the column is written."""

import bisect
import math
import statistics
from collections.abc import Sequence

from ludolab.sheets.columns import DAMAGE, Columns, Use
from ludolab.sheets.headings import unit_of
from ludolab.sheets.numbers import Amount
from ludolab.sheets.questions import Answer, leave_out

CHANCES = ("accuracy", "evasion", "crit")
ROLLED = ("health", "damage", "magic", "heal", "attacks")  # these may be dice or spans
_LENGTHS = ("range", "min_range", "speed", "splash")
_MAY_BE_NEGATIVE = ("armour", "resistance", "initiative")
_MOST_ATTACKS, _MOST_SPLASH, _MOST_PRICE_RATIO = 1000, 10, 10**6
_LARGEST_DIE = 20
_MOST_IN_SECONDS = 20  # a usual rate or cooldown above this is in some other unit
_MOST_FREE_STRIKES = 50
_MOST_CRIT_MULTIPLIER = 4  # a larger plain number may be the damage of a critical hit


class Scales:
    """Checks the classes that fight. A scale is never guessed where another reading is likely."""

    def __init__(self, columns: Columns, fighters: Sequence[str]) -> None:
        self.columns, self.table, self.fighters = columns, columns.table, fighters

    def settle(self) -> None:
        asked = len(self.table.questions)
        for use in self.columns.every_use:
            amounts = self._checked(use)
            if use.role in ("armour", "resistance"):
                self._armour(use, amounts)
            elif use.role in CHANCES:
                self._share(use, amounts)
            elif use.scale is None and amounts:
                self._other(use, list(amounts.values()))
        if len(self.table.questions) == asked:
            self._contradictions()
            self._closing_speed()
            self._prices()

    def _ask(self, use: Use, message: str, *meanings: tuple[str, str], ignoring_first: bool = False) -> None:
        heading = self.table.headings[use.column]
        answers: list[Answer] = [self.columns.answer(use.column, *meaning) for meaning in meanings]
        if use.role not in ("health", *DAMAGE):
            answers.insert(0 if ignoring_first else len(answers), leave_out(heading))
        self.table.ask_about(use.column, f"{heading} {message}", *answers)

    def _checked(self, use: Use) -> dict[str, Amount]:
        """The column's cells that hold a number which its role can take."""
        table, found, role = self.table, {}, use.role
        amounts, fighters = table.amounts(use.column), {*self.fighters}
        for name in amounts:
            if name not in fighters and not (role in CHANCES and amounts[name]):  # chances share one scale
                continue
            amount, what = amounts[name], f"{name}'s {table.headings[use.column]}"
            if self._must_be_above_zero(role, name, amount) and not (amount and amount.value > 0):
                table.mistake(name, use.column, f"{what} must be a number above 0")
            elif not amount:
                if role == "accuracy" or (role == "speed" and use.column not in table.rows[name]):
                    table.mistake(name, use.column, f"{what} is missing", "Write a number.")
            elif (isinstance(amount.value, bool) and role != "splash") or (
                amount.unit in ("melee", "m") and role not in _LENGTHS
            ):
                table.mistake(name, use.column, f"{what} must be a number", "Write it in digits alone.")
            elif amount.value < 0 and role not in _MAY_BE_NEGATIVE:
                hint = "For healing, add a column called Heal." if role in DAMAGE else ""
                table.mistake(name, use.column, f"{what} cannot be below 0", hint)
            elif amount.varies and role not in (*ROLLED, *["range"] * bool(amount.ends)):
                hint = f"Write the average, {amount.value:g}."
                table.mistake(name, use.column, f"{what} must be one number", hint)
            elif role == "attacks" and amount.value > _MOST_ATTACKS:
                table.mistake(name, use.column, f"{what} can be at most {_MOST_ATTACKS:,}")
            else:
                found[name] = amount
        return found

    def _must_be_above_zero(self, role: str, name: str, amount: Amount | None) -> bool:
        columns = self.columns
        if role in ("rate", "cooldown"):  # a class that only heals may leave these empty
            return bool(amount or columns.hit(name) or not columns.value(name, "heal"))
        if role == "dps":
            return columns.times_by_dps and columns.hit(name) > 0
        return role in ("health", "size") and len(columns.of(role)) == 1

    def _contradictions(self) -> None:
        """Cells that are each fine, and that cannot both be true."""
        columns, heading = self.columns, self.columns.heading
        for name in self.fighters:
            for least, most in (("min_damage", "max_damage"), ("min_range", "range")):
                if columns.value(name, least) > columns.value(name, most):
                    message = f"{name}'s {heading(least)} is above its {heading(most)}"
                    self.table.mistake(name, columns[least].column, message)
            if columns.value(name, "dps") and not columns.hit(name):
                message = f"{name} has a {heading('dps')} above 0, but its hits do no damage"
                self.table.mistake(name, columns["dps"].column, message)

    def _is_percent(self, use: Use) -> bool:
        return unit_of(self.table.headings[use.column]) == "%"

    def _share(self, use: Use, amounts: dict[str, Amount]) -> None:
        """A chance, or armour that stops a share: written as 0.85, as 85% or as 85."""
        asked = len(self.table.questions)
        scale = use.scale or self._scale_of_share(use, amounts)
        use.scale, is_clear = scale, len(self.table.questions) == asked
        for name, one in amounts.items():
            if is_clear and use.role in CHANCES and one.value * scale > 1 + 1e-9:
                message = f"{name}'s {self.table.headings[use.column]} comes to {one.value * scale:.0%}"
                self.table.mistake(name, use.column, message, "A chance is at most 100%.")

    def _scale_of_share(self, use: Use, amounts: dict[str, Amount]) -> float:
        """The likeliest scale. If another is likely too, it is asked about."""
        role = f"{use.role}_share" if use.style else use.role
        marked = [name for name, one in amounts.items() if one.percent]
        bare = [one.value for one in amounts.values() if not one.percent and one.value]
        top = max(bare, default=0)
        percent, fraction = (f"{role}/100", f"{top:g} is {top:g}%"), (f"{role}/1", f"{top:g} is {top:.0%}")
        if any(one.unit for one in amounts.values()):
            message = "holds bonuses to a roll, and a bonus is no percentage. Write chances, such as 65%"
            self._ask(use, message, ignoring_first=True)
        elif marked and top > 1:
            self._mixed(use, marked if len(marked) < len(bare) else amounts.keys() - marked, amounts)
        elif marked or not bare:
            pass
        elif top > 100:
            out_of = 10 ** math.ceil(math.log10(top))
            larger = f"{role}/{out_of}", f"it is out of {out_of:,}"
            self._ask(use, f"goes up to {top:g}, which is no percentage", larger, ignoring_first=True)
        elif self._is_percent(use):
            if top <= 1 and use.role != "accuracy":
                if min(bare) < 1:
                    self._ask(use, "could be in percent, or a share of 1", fraction, percent)
                return 0.01
        elif top > 1 and min(bare) < 1:
            self._mixed(use, [name for name, one in amounts.items() if 0 < one.value < 1], amounts)
        elif use.role == "accuracy" and 1 < top <= _LARGEST_DIE:
            message = "is too low for percentages. A bonus or a target for a die is no percentage"
            die = f"{role}/{_LARGEST_DIE}", f"{top:g} is {top:g} in {_LARGEST_DIE}"
            self._ask(use, message, percent, die, ignoring_first=True)
        elif use.role != "accuracy" and min(bare) == top == 1:
            self._ask(use, "holds 1, which could be 1% or 100%", percent, fraction)
        elif use.role == "crit" and len(bare) == len(amounts) and min(bare) >= 1 and top <= 4:
            self._ask(use, "could be a chance in percent, or a multiplier", percent, ignoring_first=True)
        return 0.01 if top > 1 and not marked else 1

    def _mixed(self, use: Use, odd: Sequence[str] | set[str], amounts: dict[str, Amount]) -> None:
        noun = "chance" if use.role in CHANCES else "share"
        hint = f"Write every {noun} in this column alike, from 0 to 100%: as 0.85, as 85%, or as 85."
        for name in (name for name, one in amounts.items() if name in odd and one.value):
            message = f"cannot tell what {noun} {name}'s {self.table.headings[use.column]} is"
            self.table.mistake(name, use.column, message, hint)

    def _armour(self, use: Use, amounts: dict[str, Amount]) -> None:
        values, role = [one.value for one in amounts.values()], use.role
        if not use.style:
            is_share = self._is_percent(use) or any(one.percent for one in amounts.values())
            use.style = "share" if is_share or 0 < max(values, default=0) * (use.scale or 1) < 1 else "flat"
            is_magic = role == "resistance" and "magic" in self.columns
            roles = ["magic"] if is_magic else {*self.columns.hit_roles} - {"magic", "min_damage"}
            hits = sorted(filter(None, (self.columns.value(name, *roles) for name in self.fighters)))
            stopped = sum(bisect.bisect_right(hits, value * (use.scale or 1)) for value in values)
            if use.style == "flat" and max(values, default=0) == 1 and any(value % 1 for value in values):
                meanings = [
                    (f"{role}_share/1", "1 stops all of a hit"),
                    (f"{role}_flat", "1 is taken off a hit"),
                ]
                self._ask(use, "could be a share or an amount", *meanings)
            elif use.style == "flat" and len(hits) > 2 and 3 * stopped > len(hits) * len(self.fighters):
                meanings = [
                    (f"{role}_rating", "a hit does 100 / (100 + armour) of its damage"),
                    *[(f"{role}_share/100", "it stops that percentage of a hit")] * (max(values) < 100),
                    (f"{role}_flat", "it is taken off each hit, down to 1"),
                ]
                self._ask(use, "would stop most of many hits if it were taken off them", *meanings)
        if use.style == "share":
            self._share(use, amounts)

    def _other(self, use: Use, amounts: Sequence[Amount]) -> None:
        role, values = use.role, [one.value for one in amounts]
        usual, top = statistics.median(values), max(values)
        unit = unit_of(heading := self.table.headings[use.column]) or unit_of(amounts[0].unit)
        is_marked = any(one.percent for one in amounts)
        is_timed = "range" in self.columns or "regeneration" in self.columns
        as_it_is = f"{role}/1", "take the numbers as they are"
        if role in ("rate", "cooldown", "crit_multiplier") and any(one.unit == "+" for one in amounts):
            self._ask(use, "holds bonuses, and the fight needs a total", as_it_is, ignoring_first=True)
            return
        if role == "initiative" and not use.is_told and self._could_be_a_rate(use, values):
            meanings = [("rate", "strikes a second"), ("cooldown", "seconds between strikes")]
            meanings.append(("initiative", "the higher strikes first"))
            self._ask(use, "could be the speed of attacks", *meanings)
        elif role == "cooldown" and unit == "ms":
            use.scale = 0.001
        elif role in ("rate", "speed", "regeneration") and unit == "per minute":
            use.scale = 1 / 60
        elif role == "rate" and unit in ("ms", "s") and "per" not in heading.lower().replace("/", "per"):
            self.columns.change_role(use, "cooldown", 0.001 if unit == "ms" else 1)
        elif role == "cooldown" and is_timed and (unit == "ticks" or (not unit and usual > _MOST_IN_SECONDS)):
            meanings = [("cooldown/1000", "milliseconds"), ("cooldown/60", "frames, at 60 a second")]
            as_written = "cooldown/1", "the unit in which speed is measured"
            self._ask(use, "has no clear unit of time", *meanings[:: 1 if usual > 200 else -1], as_written)
        elif role == "rate" and not is_marked and unit != "%" and usual > _MOST_IN_SECONDS:
            meanings = [("rate/60", "strikes a minute"), ("rate/100", "100 is one strike a second")]
            meanings += [("cooldown/1000", "milliseconds between strikes"), ("rate/1", "strikes a second")]
            self._ask(use, "could be a rate, or the time between strikes", *meanings)
        elif role in ("rate", "splash", "crit_multiplier") and not is_marked and unit == "%":
            use.scale = 0.01
        elif role == "splash" and top > _MOST_SPLASH:
            width = 10 ** math.ceil(math.log10(top / _MOST_SPLASH))
            radius = f"splash/{width}", f"each {width} strike one more member"
            self._ask(use, "is too large to be a number of further targets", radius, as_it_is)
        elif role == "crit_multiplier" and usual >= 100:
            use.scale = 0.01
        elif role not in ("rate", "splash", "crit_multiplier") and (is_marked or unit == "%"):
            self._ask(use, "is in percent, and the fight needs an amount", as_it_is, ignoring_first=True)
        plain = (one.value * (use.scale or 1) for one in amounts if one.value and one.unit != "x")
        if role == "crit_multiplier" and not all(1 <= one <= _MOST_CRIT_MULTIPLIER for one in plain):
            message = "does not look like a multiplier such as 1.5 or 200%"
            self._ask(use, message, (f"{role}/{1 / (use.scale or 1):g}", "it is one"), ignoring_first=True)

    def _could_be_a_rate(self, use: Use, values: Sequence[float]) -> bool:
        """A plain "Speed" with fractions, where nothing else says how often a class strikes."""
        is_plain = self.table.headings[use.column].lower() in ("speed", "spd")
        return (
            is_plain and any(value % 1 for value in values) and not self.columns.of("rate", "cooldown", "dps")
        )

    def _closing_speed(self) -> None:
        """Range, speed and time must be in units that fit each other."""
        columns = self.columns
        if "speed" not in columns or (use := columns["speed"]).scale or not self.fighters:
            return
        ranges = [columns.value(name, "range") for name in self.fighters]
        speed = statistics.median(columns.value(name, "speed") for name in self.fighters)
        reload = statistics.median(
            columns.value(name, "cooldown") or 1 / (columns.value(name, "rate") or 1)
            for name in self.fighters
        )
        strikes = (max(ranges) - min(ranges)) / speed / reload if speed else 0
        if strikes and not 1 / _MOST_FREE_STRIKES < strikes < _MOST_FREE_STRIKES:
            power = round(math.log10(strikes / 3))
            scale = f"*{10**power}" if power > 0 else f"/{10**-power}"
            message = f"and {columns.heading('range')} seem to be in different units: "
            message += f"the longest range would be worth {strikes:.2g} strikes"
            meanings = (
                (f"speed{scale}", f"make that {strikes / 10**power:.2g} strikes"),
                ("speed/1", "that is right"),
            )
            self._ask(use, message, *meanings)

    def _prices(self) -> None:
        prices = {name: self.columns.value(name, "cost") for name in self.fighters}
        least = max(prices.values(), default=0) / _MOST_PRICE_RATIO
        for name in (name for name, price in prices.items() if 0 < price < least):
            message = f"{name} costs under a millionth of the dearest class"
            self.table.mistake(name, self.columns["cost"].column, message, "Judge them apart, with --where.")
