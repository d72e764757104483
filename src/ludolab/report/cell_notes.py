"""What a page writes on a strategy game's board: coordinates, health, and what is on each cell."""

import string
from collections.abc import Iterable
from typing import NamedTuple

from ludolab.report.changes import Change
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.objects import Cell, Piece, View, Zone
from ludolab.sgdl.wording import wording_of


class Note(NamedTuple):
    text: str  # for someone who points at the cell
    health: str = ""
    share: float = 0  # of the health that its class starts with


class LastMove(NamedTuple):
    arrows: list[tuple[int, int]]  # from cell to cell
    harmed: list[int]
    changed: list[int]


class CellNotes:
    """Cells are numbered row by row."""

    def __init__(self, game: SgdlGame) -> None:
        assert game.program.grid
        self._game, self._grid, self._wording = game, game.program.grid, wording_of(game)
        self._kinds = {kind.name: index for index, kind in enumerate(game.kinds)}
        # Health is whichever number can change, and decides whether a piece is removed.
        numbers = (one for one in self._wording.changing("piece") if one.sort in ("number", "fraction"))
        self._health = next((one for one in numbers if one in game.program.removals.reads), None)
        self._last: dict[int, tuple[object, Note]] = {}

    def coordinates(self) -> list[tuple[int, str, str]]:
        """The first cell of each column with its letters, and of each row with its number."""
        labels: dict[tuple[str, str], int] = {}
        for cell in () if self._grid.links else sorted({*range(self._grid.size)} - self._grid.holes):
            name = self._grid.name(cell)
            labels.setdefault((name.rstrip(string.digits), "column"), cell)
            labels.setdefault((name.lstrip(string.ascii_letters), "row"), cell)
        return [(cell, text, axis) for (text, axis), cell in labels.items() if text]

    def of(self, view: View) -> dict[int, Note]:
        pieces = {piece.cell.name: piece for piece in view.pieces if piece.cell}
        stacks: dict[str, list[Zone]] = {}
        for zone in view.zones:
            if zone.cell and zone.cards:
                stacks.setdefault(zone.cell.name, []).append(zone)
        for cell in view.cells:
            there = cell, pieces.get(cell.name), stacks.get(cell.name, []), cell.name in view.fog
            if self._last.get(number := self._number(cell), (None,))[0] != there:
                self._last[number] = there, self._note(*there)
        return {number: note for number, (_, note) in self._last.items()}

    def last_move(self, found: Iterable[Change]) -> LastMove:
        marks = LastMove([], [], [])
        for change in found:
            if change.cell and change.origin:
                marks.arrows.append((self._number(change.origin), self._number(change.cell)))
            elif change.cell:
                (marks.harmed if change.piece and change.loss else marks.changed).append(
                    self._number(change.cell)
                )
        return marks

    def _number(self, cell: Cell) -> int:
        return cell.y * self._grid.columns + cell.x

    def _note(self, cell: Cell, piece: Piece | None, stacks: list[Zone], is_in_fog: bool) -> Note:
        lines = [f"{cell.name}{' (in fog)' * is_in_fog}"]
        lines += [self._line(thing) for thing in (piece, cell) if thing and thing.kind]
        for zone in stacks:
            top = zone.cards[-1]
            lines.append(f"{zone.name}: {len(zone.cards)}")
            lines += [f"On top: {self._line(top)}"] if isinstance(top, Piece) else []
        health = piece.attributes.get(self._health.name) if piece and self._health else None
        if not (piece and self._health and isinstance(health, int | float)):
            return Note("\n".join(lines))
        full = self._game.starting(self._health, self._kinds[piece.kind])
        return Note("\n".join(lines), f"{round(health, 1):g}", round(health / max(full, health, 1e-9), 2))

    def _line(self, thing: Piece | Cell) -> str:
        shown = self._wording.visible("piece" if isinstance(thing, Piece) else "cell")
        facts = ", ".join(self._wording.facts(thing.attributes, shown, zeros=False))
        owner = "" if thing.owner is None else f"Player {thing.owner + 1}'s "
        return f"{owner}{thing.kind}" + f": {facts}" * bool(facts)
