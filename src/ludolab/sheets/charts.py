"""Tables that say how much damage one class or type does to another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ludolab.sheets.headings import identifier, words_of
from ludolab.sheets.numbers import Amount
from ludolab.sheets.rows import read_rows
from ludolab.sheets.tables import Table

MOST_TYPES = 60
_ATTACKING = {"damage", "dmg", "attack", "atk", "attacker", "attacking", "weapon"}
_DEFENDING = {"armour", "armor", "defence", "defense", "def", "defender", "defending", "target"}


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
            return bool(attacks & _ATTACKING) + bool(defends & _DEFENDING)

        pairs = [(row, column, False) for row in rows for column in columns]
        pairs += [(column, row, True) for row in rows for column in columns]
        striker, target, is_transposed = max(pairs, key=lambda pair: fit(*pair[:2]))
        corner = words_of(table.text(table.head.get(table.key)))[:1]
        is_transposed = is_transposed or (rows == columns and bool({*corner} & _DEFENDING))
        return cls(read_rows(table, choosing=False), stats, striker, target, is_transposed)

    @property
    def name(self) -> str:
        """As the rules call it."""
        return chart_name(self.table)

    @property
    def is_by_class(self) -> bool:
        """Whether it can be a plain SGDL `table`."""
        return self.striker == self.target == self.stats.key and not self.is_transposed

    def kinds(self, column: int) -> dict[str, str]:
        """Each class's name or type, in lower case."""
        return {name: self.stats.text(row.get(column)).lower() for name, row in self.stats.rows.items()}

    def cells(self) -> dict[tuple[str, str], Amount | None]:
        """By the striker's kind and the target's."""
        table = self.table
        cells = {
            (row.lower(), table.headings[column].lower()): amount
            for column in sorted(table.numeric)
            for row, amount in table.amounts(column).items()
        }
        return {pair[::-1]: amount for pair, amount in cells.items()} if self.is_transposed else cells

    def check_is_complete(self) -> None:
        """A gap in a chart of multipliers must not be taken for 0 or for 1."""
        table, stats = self.table, self.stats
        edges = [
            {name.lower() for name in table.rows},
            {table.headings[one].lower() for one in table.numeric},
        ]
        kinds = [self.kinds(self.striker), self.kinds(self.target)]
        if self.is_transposed:
            kinds.reverse()
        columns = (self.striker, self.target)[:: -1 if self.is_transposed else 1]
        for column, own, edge in zip(columns, kinds, edges, strict=True):
            for name in (name for name, kind in own.items() if kind not in edge and stats.has(name, column)):
                word = stats.text(stats.rows[name][column])
                stats.mistake(name, column, f"{word} is not in the chart '{table.label}'", "Add it there.")
        strikers, targets = ({*own.values()} for own in kinds)
        for column in sorted(one for one in table.numeric if table.headings[one].lower() in targets):
            for row, amount in table.amounts(column).items():
                if row.lower() in strikers and (not amount or amount.value < 0):
                    at, message = table.address(row, column), f"{row} has no multiplier here"
                    table.questions.append(table.book.question(at, message, "Write 1 for no effect, or 0."))


def chart_name(table: Table) -> str:
    name = identifier(table.label)
    return name if name[:1].isalpha() else f"chart_{name}"


def _columns_with(stats: Table, labels: Iterable[str]) -> list[int]:
    """The columns of text of which most words are among the labels, or which hold most of the labels."""
    edge = {label.lower() for label in labels}
    return [one for one, words in stats.words.items() if 2 * len(words & edge) > min(len(words), len(edge))]
