"""From a `board` line to its cells: a rectangle, a rhombus, a hexagon, or a graph of named places."""

import itertools
import math
import re
from dataclasses import replace

from ludolab.core.diagnostics import Reporter
from ludolab.sgdl import tree
from ludolab.sgdl.semantics.board import LONGEST_SIDE, Drawing, Grid
from ludolab.sgdl.semantics.match_setup import whole

LARGEST_GRAPH = 32  # in columns and in rows
MOST_LINES_THROUGH_A_PLACE = 16


def grid(board: tree.Board | None, drawing: Drawing | None, drawn: bool, reporter: Reporter) -> Grid | None:
    """A map gives the size if there is one. `drawn` says whether there should have been."""
    if board is None:
        return None
    if board.tiling in ("square", "hex"):
        return _rectangle(board, drawing, drawn, reporter)
    if drawn:
        hint = "Create its pieces 'at game start'. To draw any other shape, use 'board hex' and '_'."
        reporter.error(board.span, f"a {board.tiling} takes no map", hint)
    if board.tiling == "graph":
        return _graph(board, reporter)
    if not board.columns or bool(board.rows) != (board.tiling == "rhombus"):
        hint = "Write 'board rhombus 11 by 11', or 'board hexagon 5' for five cells on each side."
        reporter.error(board.span, f"this is not the size of a {board.tiling}", hint)
        return Grid(True, 1, 1)
    sides = [
        whole(side, 1, LONGEST_SIDE // 2, "a side", reporter) for side in (board.columns, board.rows) if side
    ]
    return _rhombus(*sides) if board.rows else _hexagon(*sides)


def _rectangle(board: tree.Board, drawing: Drawing | None, drawn: bool, reporter: Reporter) -> Grid:
    hexagonal = board.tiling == "hex"
    if drawing:
        return drawing.grid(hexagonal)
    if board.columns and board.rows:
        columns, rows = (
            whole(side, 1, LONGEST_SIDE, "a side", reporter) for side in (board.columns, board.rows)
        )
        return Grid(hexagonal, columns, rows)
    if board.columns or not drawn:
        reporter.error(
            board.span, "this board has no size", f"Draw a map, or write: board {board.tiling} 8 by 8"
        )
    return Grid(hexagonal, 1, 1)


def _rhombus(columns: int, rows: int) -> Grid:
    box = Grid(True, columns + (rows - 1) // 2, rows, slanted=True)
    return replace(box, holes=frozenset(one for one in range(box.size) if not 0 <= box.column(one) < columns))


def _hexagon(side: int) -> Grid:
    box = Grid(True, 2 * side - 1, 2 * side - 1)
    middle_x, middle_y = box.coordinates(box.size // 2)
    offsets = ((x - middle_x, y - middle_y) for x, y in map(box.coordinates, range(box.size)))
    outside = (cell for cell, (x, y) in enumerate(offsets) if max(abs(x), abs(y), abs(x + y)) >= side)
    return replace(box, holes=frozenset(outside))


def _graph(board: tree.Board, reporter: Reporter) -> Grid:
    """Its places lie on a square grid, which serves only to draw them and to put them in order."""
    spots = _spots([stop for link in board.links for stop in link.stops], reporter)
    groups: list[list[list[str]]] = []
    joined: set[frozenset[str]] = set()
    for link in board.links:
        names = [stop.name for stop in link.stops]
        pairs = {frozenset(pair) for pair in itertools.pairwise(names)}
        if len(set(names)) < len(names) or pairs & joined:
            hint = "Close a ring with a second line, and join two places only once."
            reporter.error(link.span, "this line repeats a place or a link", hint)
        elif pairs:
            free = (group for group in groups if not any(set(line) & set(names) for line in group))
            if (group := next(free, None)) is None:
                groups.append(group := [])
            group.append(names)
        joined |= pairs
    if not 0 < len(groups) <= 2 * MOST_LINES_THROUGH_A_PLACE or board.columns:
        hint = f"Indent lines under it, such as: Rome - Paris. Up to {MOST_LINES_THROUGH_A_PLACE} may meet."
        reporter.error(board.span, "this graph has no links, too many, or a size", hint)
        return Grid(False, 1, 1)
    columns, rows = (max(spot[axis] for spot in spots.values()) for axis in (0, 1))
    cells = {name: (row - 1) * columns + column - 1 for name, (column, row) in spots.items()}
    names_by_cell = {cell: name for name, cell in cells.items()}
    return Grid(
        False,
        columns,
        rows,
        holes=frozenset(range(columns * rows)).difference(names_by_cell),
        names=tuple(names_by_cell.get(cell, "") for cell in range(columns * rows)),
        links=tuple(tuple(tuple(map(cells.__getitem__, line)) for line in group) for group in groups),
    )


def _spots(stops: list[tree.Stop], reporter: Reporter) -> dict[str, tuple[int, int]]:
    """Each place's column and row: as written after 'at', as a name such as c3 says, or the next free one."""
    spots: dict[str, tuple[int, int]] = {}
    for stop in sorted(stops, key=lambda stop: stop.column is None):
        if stop.column and stop.row:
            given = stop.column, stop.row
        elif stop.name not in spots and (match := re.fullmatch(r"([a-z])([0-9]{1,2})", stop.name)):
            given = (
                tree.Literal(ord(match[1]) - 96, span=stop.span),
                tree.Literal(int(match[2]), span=stop.span),
            )
        else:
            continue
        column, row = (whole(number, 1, LARGEST_GRAPH, "a place's position", reporter) for number in given)
        if (
            spots.setdefault(stop.name, (column, row)) != (column, row)
            or list(spots.values()).count((column, row)) > 1
        ):
            reporter.error(stop.span, "a place has one position, which no other place has")
    names = list(dict.fromkeys(stop.name for stop in stops))
    width = min(math.isqrt(len(names)) + 1, LARGEST_GRAPH)
    free = ((column, row) for row in range(1, len(names) + 2) for column in range(1, width + 1))
    taken = set(spots.values())
    for name in (name for name in names if name not in spots):
        spots[name] = next(spot for spot in free if spot not in taken)
    if len(names) > LARGEST_GRAPH**2:
        reporter.error(stops[-1].span, f"a graph has at most {LARGEST_GRAPH**2:,} places")
    return spots
