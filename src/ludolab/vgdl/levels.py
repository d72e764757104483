"""Level text to a grid of characters."""

from collections.abc import Iterator
from typing import NamedTuple

from ludolab.core.files import Text
from ludolab.vgdl import dialects
from ludolab.vgdl.description import word
from ludolab.vgdl.findings import Findings
from ludolab.vgdl.ruleset import RuleSet

MAX_SIDE = 1000  # cells
_SCREEN = 800  # pixels into which GVGAI fits a level


class Level(NamedTuple):
    rows: tuple[str, ...]  # equally long; a character that the rule set does not map is an empty cell
    block: int  # pixels a cell
    lines: tuple[int, ...]  # where each row stands in its file

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def placements(self, rules: RuleSet) -> Iterator[tuple[int, int, int]]:
        """The type id, column and row of each sprite, in order of creation."""
        symbols = rules.symbols
        for y, row in enumerate(self.rows):
            for x, character in enumerate(row):
                for type_id in symbols.get(character, ()):
                    yield type_id, x, y


def read_level(text: Text, rules: RuleSet, findings: Findings) -> Level | None:
    """As in GVGAI, the first row sets the width, and an empty line after it is a row."""
    python = dialects.named(rules.dialect).python
    numbered = list(enumerate(text.content.removesuffix("\n").split("\n"), 1))
    first = next((index for index, (_, row) in enumerate(numbered) if row), None)
    if first is None or not text.content.strip():
        findings.refuse(
            word("", 1, 1), "this level is empty", "Draw it with the characters of the LevelMapping."
        )
        return None
    numbered = [(line, row) for line, row in numbered[first:] if row or not python]
    width = max(len(row) for _, row in numbered) if python else len(numbered[0][1])
    if max(width, len(numbered)) > MAX_SIDE:
        findings.refuse(word("", first + 1, 1), f"a level may be at most {MAX_SIDE} cells wide and high")
        return None
    for line, row in numbered:
        if cut := row[width:].rstrip():
            message = f"this row is longer than the first, which has {width} cells, so its end is cut off"
            findings.warn(word(cut, line, width + 1), message, "Make all rows equally long.")
    return Level(
        tuple(row[:width].ljust(width) for _, row in numbered),
        rules.square_size or max(2, _SCREEN // max(width, len(numbered))),
        tuple(line for line, _ in numbered),
    )
