"""Tables that say how much damage one class or type does to another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ludolab.sheets.headings import identifier, words_of
from ludolab.sheets.numbers import BLANKS, Amount
from ludolab.sheets.questions import Answer
from ludolab.sheets.rows import read_rows
from ludolab.sheets.tables import Table

MOST_TYPES = 60
MOST_MULTIPLIER = 5  # a chart with larger numbers holds extra damage, or percentages
ATTACKING = {"damage", "dmg", "attack", "atk", "attacker", "attacking", "weapon"}
DEFENDING = {"armour", "armor", "defence", "defense", "def", "defender", "defending", "target"}


@dataclass
class Chart:
    table: Table
    stats: Table
    striker: int  # the column of `stats` in which a striker's name or type stands,
    target: int  # and a target's
    is_transposed: bool = False  # strikers are along the top
    effect: str = ""  # "multiplier", "bonus", or "damage" where no column gives any
    scale: float = 1

    @classmethod
    def match(cls, table: Table, stats: Table) -> Self | None:
        """A table is a chart if each of its edges holds the names of the classes, or one column's words."""
        rows = _columns_with(stats, map(table.name_of, table.lines))
        columns = _columns_with(stats, (table.headings[column] for column in table.numeric))
        if not rows or not columns:
            return None

        def fit(striker: int, target: int) -> int:
            attacks, defends = ({*words_of(stats.headings[column])} for column in (striker, target))
            return bool(attacks & ATTACKING) + bool(defends & DEFENDING)

        pairs = [(row, column, False) for row in rows for column in columns]
        pairs += [(column, row, True) for row in rows for column in columns]
        striker, target, is_transposed = max(pairs, key=lambda pair: fit(*pair[:2]))
        corner = words_of(table.text(table.head.get(table.key)))[:1]
        is_transposed = is_transposed or (rows == columns and bool({*corner} & DEFENDING))
        return cls(read_rows(table, choosing=False), stats, striker, target, is_transposed)

    @property
    def name(self) -> str:
        """As the rules call it."""
        return chart_name(self.table)

    @property
    def is_by_class(self) -> bool:
        """Whether it can be a plain SGDL `table`."""
        return self.striker == self.target == self.stats.key and not self.is_transposed

    @property
    def sides(self) -> list[dict[str, str]]:
        """Each class's name or type as a striker, and then as a target."""
        return [self.stats.kinds(self.striker), self.stats.kinds(self.target)]

    def cells(self) -> dict[tuple[str, str], Amount | None]:
        """By the striker's kind and the target's."""
        table = self.table
        cells = {
            (row.lower(), table.headings[column].lower()): amount
            for column in sorted(table.numeric)
            for row, amount in table.amounts(column).items()
        }
        return {pair[::-1]: amount for pair, amount in cells.items()} if self.is_transposed else cells

    def likely_effect(self) -> str:
        """Whether the numbers multiply a hit or add to it. If they could do either, that is asked."""
        table, amounts = self.table, [amount for amount in self.cells().values() if amount]
        values = [amount.value for amount in amounts] or [1]
        is_whole = all(isinstance(value, int) for value in values)
        if any(amount.percent or amount.unit == "x" for amount in amounts):
            return "multiplier"
        if "bonus" in words_of(table.label) and is_whole:
            return "bonus"
        effect = "bonus" if max(values) > MOST_MULTIPLIER else "multiplier"
        meanings, added = {}, {"bonus": "they are added to the damage"}
        if 100 in values:
            meanings = {"multiplier/100": "they are percentages of it"} | added
        elif effect == "multiplier" and is_whole and 2 * values.count(0) > len(values):
            meanings = added | {"multiplier": "they multiply it"}
        if answers := [Answer(label, ("column", f"{table.label}={one}")) for one, label in meanings.items()]:
            table.ask_about(table.key, f"what do the numbers of '{table.label}' do to the damage?", *answers)
        return effect

    def check_is_complete(self) -> None:
        """A gap in a chart of multipliers must not be taken for 0 or for 1."""
        table, stats = self.table, self.stats
        side, top = (self.target, self.striker) if self.is_transposed else (self.striker, self.target)
        for column, labels in ((side, table.rows), (top, map(table.headings.get, table.numeric))):
            known = {"", *BLANKS, *(str(label).lower() for label in labels)}
            for name in (name for name, kind in stats.kinds(column).items() if kind not in known):
                word = stats.text(stats.rows[name][column])
                stats.mistake(name, column, f"{word} is not in the chart '{table.label}'", "Add it there.")
        down, across = ({*stats.kinds(column).values()} for column in (side, top))
        for column in sorted(one for one in table.numeric if table.headings[one].lower() in across):
            for row, amount in table.amounts(column).items():
                if row.lower() in down and (not amount or amount.value < 0):
                    at, message = table.address(row, column), f"{row} has no multiplier here"
                    table.questions.append(table.book.question(at, message, "Write 1 for no effect, or 0."))


def chart_name(table: Table) -> str:
    name = identifier(table.label)
    return name if name[:1].isalpha() else f"chart_{name}"


def _columns_with(stats: Table, labels: Iterable[str]) -> list[int]:
    """The columns of text of which most words are among the labels, or which hold most of the labels."""
    edge = {label.lower() for label in labels}
    return [one for one, words in stats.words.items() if 2 * len(words & edge) > min(len(words), len(edge))]
