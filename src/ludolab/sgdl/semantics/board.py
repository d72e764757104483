"""Boards: their geometry, and maps drawn as text.

Cells are numbered row by row from the top left. The number after the last stands for "no cell".
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ludolab.core.diagnostics import Reporter, Span
from ludolab.sgdl import tree

LONGEST_SIDE = 100
OPEN, HOLE = ".", "_"
Offset = tuple[int, int]  # columns to the right and rows down; on a hex board, axial

SQUARE_SIDES = ((0, -1), (-1, 0), (1, 0), (0, 1))
DIAGONALS = ((-1, -1), (1, -1), (-1, 1), (1, 1))
HEX_SIDES = ((0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1))


@dataclass(frozen=True)
class Grid:
    hexagonal: bool
    columns: int
    rows: int
    holes: frozenset[int] = frozenset()
    slanted: bool = False  # a rhombus: its columns lean to the right
    # Of a graph. Its lines are sorted into groups that share no cell. The nth group has the offsets (±n, 0).
    names: tuple[str, ...] = ()  # by cell
    links: tuple[tuple[tuple[int, ...], ...], ...] = ()

    @property
    def size(self) -> int:
        return self.columns * self.rows

    @property
    def sides(self) -> tuple[Offset, ...]:
        if self.links:
            return tuple((sign * axis, 0) for axis in range(1, len(self.links) + 1) for sign in (1, -1))
        return HEX_SIDES if self.hexagonal else SQUARE_SIDES

    @property
    def directions(self) -> tuple[Offset, ...]:
        """Those of all straight lines."""
        return self.sides if self.hexagonal or self.links else SQUARE_SIDES + DIAGONALS

    @property
    def longest_line(self) -> int:
        """In steps."""
        lengths = [len(line) for group in self.links for line in group] or [self.columns, self.rows]
        return max(max(lengths) - 1, 1)

    @property
    def axes(self) -> list[Offset]:
        """One direction of each straight line through a cell."""
        return [offset for offset in self.directions if offset > (0, 0)]

    def coordinates(self, cell: int) -> Offset:
        """Coordinates in which a step in one direction is always the same offset."""
        row, column = divmod(cell, self.columns)
        return column - self.hexagonal * (row // 2), row

    def neighbours(self, offsets: Sequence[Offset]) -> list[int]:
        """For each cell and then for no cell, the cell at each offset."""
        if self.links and (0, 0) not in offsets:
            steps = [self._steps(axis) for axis, _ in offsets]
            return [step.get(cell, self.size) for cell in range(self.size + 1) for step in steps]
        cells = {self.coordinates(cell): cell for cell in range(self.size) if cell not in self.holes}
        places = map(self.coordinates, range(self.size))
        found = [cells.get((x + right, y + down), self.size) for x, y in places for right, down in offsets]
        return found + [self.size] * len(offsets)

    def _steps(self, axis: int) -> dict[int, int]:
        lines = (line if axis > 0 else line[::-1] for line in self.links[abs(axis) - 1])
        return dict(step for line in lines for step in itertools.pairwise(line))

    def distances(self, far: int) -> list[int]:
        """In a graph, the steps from each cell, and then from no cell, to each of the same."""
        near, width, table = self.neighbours(self.sides), len(self.sides), []
        for origin in range(self.size + 1):
            found, queue = (
                [far] * (self.size + 1),
                [origin] * (origin < self.size and origin not in self.holes),
            )
            found[origin] = 0
            for cell in queue:
                for other in near[cell * width : (cell + 1) * width]:
                    if other < self.size and found[other] == far:
                        found[other] = found[cell] + 1
                        queue.append(other)
            table += found
        return table

    def column(self, cell: int) -> int:
        """Counting from 0."""
        return self.coordinates(cell)[0] if self.slanted else cell % self.columns

    def name(self, cell: int) -> str:
        """As in a spreadsheet, with a1 at the top left, unless the cells have names of their own."""
        if self.names:
            return self.names[cell]
        row, column = cell // self.columns, self.column(cell) % self.columns
        letters = chr(96 + column // 26) * (column >= 26) + chr(97 + column % 26)
        return f"{letters}{row + 1}"


@dataclass(frozen=True)
class Drawing:
    """A map: a symbol for each cell, and a digit for each cell in every layer."""

    rows: tuple[str, ...]
    layers: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def grid(self, hexagonal: bool) -> Grid:
        holes = frozenset(cell for cell, symbol in enumerate("".join(self.rows)) if symbol == HOLE)
        return Grid(hexagonal, len(self.rows[0]), len(self.rows), holes)

    def text(self, hexagonal: bool = False) -> str:
        """As a level file."""

        def draw(rows: Iterable[str]) -> str:
            return "".join(f"{' ' * (hexagonal * y % 2)}{' '.join(row)}\n" for y, row in enumerate(rows))

        return draw(self.rows) + "".join(f"\n{name}:\n{draw(rows)}" for name, rows in self.layers.items())


def lines_of(text: str) -> list[tree.MapLine]:
    """The lines of a level file."""
    numbered = enumerate(text.split("\n"), 1)
    return [tree.MapLine(line, span=Span(number, 1, len(line))) for number, line in numbered if line.strip()]


def read_map(
    lines: Sequence[tree.MapLine],
    symbols: Sequence[str],
    attributes: Sequence[str],
    reporter: Reporter,
    where: Span,
) -> Drawing | None:
    """The drawing, or None after reporting why there is none. Layers may be named after `attributes`."""
    before = len(reporter.diagnostics)
    sections: dict[str, list[tree.MapLine]] = {"": []}
    section = sections[""]
    for line in lines:
        if heading := re.fullmatch(r"\s*(\w+):\s*", line.text):
            if heading[1] not in attributes or heading[1] in sections:
                hint = f"A map has one layer at most for each of: {', '.join(attributes) or 'nothing'}."
                reporter.error(line.span, f"'{heading[1]}' cannot be a layer here", hint)
            section = sections[heading[1]] = []
        else:
            section.append(line)
    drawn = {name: tuple("".join(line.text.split()) for line in rows) for name, rows in sections.items()}
    rows = drawn.pop("")
    if not rows or max(len(rows), len(rows[0])) > LONGEST_SIDE:
        reporter.error(where, f"a map has from 1 to {LONGEST_SIDE} rows and columns")
        return None
    for name, section in sections.items():
        if len(section) != len(rows):
            reporter.error(where, f"the layer '{name}' has {len(section)} rows, and the map {len(rows)}")
            continue
        for line in section:
            _check_row(line, len(rows[0]), [OPEN, HOLE, *("0123456789" if name else symbols)], reporter)
    return Drawing(rows, drawn) if len(reporter.diagnostics) == before else None


def _check_row(line: tree.MapLine, width: int, symbols: Sequence[str], reporter: Reporter) -> None:
    row = "".join(line.text.split())
    if len(row) != width:
        hint = f"Fill it up with '{OPEN}' for an open cell or '{HOLE}' for no cell."
        reporter.error(line.span, f"this row has {len(row)} cells, and the first has {width}", hint)
        return
    for symbol in dict.fromkeys(row):
        if symbol not in symbols:
            span = Span(line.span.line, line.span.column + line.text.index(symbol))
            hint = f"Use one of {' '.join(dict.fromkeys(symbols))}, or add it to the legend."
            reporter.error(span, f"the symbol {symbol!r} means nothing here", hint)
