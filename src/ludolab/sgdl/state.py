"""A position in an SGDL game, as Python reads it."""

import ctypes
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.core.faults import fault_text
from ludolab.core.game import Game, State
from ludolab.sgdl.compiler.engine import Engine
from ludolab.sgdl.compiler.layout import Field
from ludolab.sgdl.semantics.actions import MOST_TARGETS
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute
from ludolab.sgdl.tree import Number


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell and its terrain. `x` and `y` count from 0, as those of `things` do."""

    name: str  # such as "c3"
    x: int
    y: int
    kind: str | None
    owner: int | None
    attributes: dict[str, Number]


@dataclass(frozen=True, slots=True)
class Piece:
    name: str  # no other piece of its owner has it
    kind: str
    owner: int | None
    cell: Cell | None
    attributes: dict[str, Number]


@dataclass(frozen=True, slots=True)
class Move:
    """An action in its parts. A class or a player is a target by name. The player is the actor `None`."""

    verb: str
    actor: Piece | Cell | None = None
    targets: tuple[Piece | Cell | int | str, ...] = ()


class CompiledGame(Game):
    """The parts of a game that are needed to read its states."""

    program: Program
    engine: Engine
    _data: NDArray[np.int64]  # the constants, and then the map

    def starting(self, attribute: Attribute, kind: int) -> Number:
        """An attribute's value for a new object of a class."""
        slots = self._data.view(np.float64) if attribute.sort == "fraction" else self._data
        value: Number = slots[attribute.slot + kind].item()
        return bool(value) if attribute.sort == "flag" else value


class SgdlState(State):
    game: CompiledGame

    def _read(self, field: Field, index: int = 0) -> int:
        return int(field.read(self._memory.bytes.data, index))

    @property
    def turn(self) -> int:
        """Counts from 1, and goes up each time that the turn passes."""
        return self._read(self.game.engine.layout.turn)

    def attributes(self, seat: int | None = None) -> dict[str, Number]:
        """A player's attributes, or the game's own."""
        return self._attributes("game" if seat is None else "player", seat or 0)

    def _attributes(self, holder: str, index: int, kind: int | None = None) -> dict[str, Number]:
        stored, memory = self.game.engine.layout.stored, self._memory.bytes.data
        return {
            a.name: stored[a].read(memory, index) if a in stored else self.game.starting(a, kind or 0)
            for a in self.game.program.attributes
            if a.holder == holder and (kind is None or kind in a.classes)
        }

    def _seat(self, owner: int) -> int | None:
        return owner if owner < self.game.players else None

    def _cell(self, index: int) -> Cell:
        program, layout = self.game.program, self.game.engine.layout
        assert program.grid
        name, (y, x) = program.grid.name(index), divmod(index, program.grid.columns)
        if not program.terrain:
            return Cell(name, x, y, None, None, {})
        kind, owner = self._read(layout.terrain, index), self._seat(self._read(layout.cell_owner, index))
        return Cell(name, x, y, self.game.kinds[kind].name, owner, self._attributes("cell", index, kind))

    def _piece(self, index: int) -> Piece:
        program, layout = self.game.program, self.game.engine.layout
        kind, owner, place = (self._read(field, index) for field in (layout.kind, layout.owner, layout.place))
        cell, name = self._cell(place) if program.grid else None, self.game.kinds[kind].name
        copy = 0 if cell else self._read(layout.copy, index)
        which = f" {cell.name}" if cell else f" #{copy + 1}" * bool(copy)
        return Piece(name + which, name, self._seat(owner), cell, self._attributes("piece", index, kind))

    def cells(self) -> list[Cell]:
        grid = self.game.program.grid
        return [self._cell(index) for index in range(grid.size) if index not in grid.holes] if grid else []

    def pieces(self) -> list[Piece]:
        """By cell or, with no board, by owner and class."""
        layout = self.game.engine.layout
        indices = (self._read(layout.occupant, place) for place in range(self.game.program.places))
        return [self._piece(index) for index in indices if index]

    def move(self, action: int) -> Move:
        """What a legal action does."""
        game, parties = self.game, (ctypes.c_int64 * (1 + MOST_TARGETS))()
        found = game.engine.describe(game.model.game, self.address, action, ctypes.addressof(parties))
        if found < 0:
            if action == game.engine.numbering.give_up:
                return Move("give up")
            return Move("end turn" if game.program.turn_goes_on else "pass")
        verb = game.program.verbs[found]
        actor = self._piece(parties[0]) if verb.actor == "piece" else None
        targets = tuple(self._target(target.sort, parties[at]) for at, target in enumerate(verb.targets, 1))
        return Move(verb.name, self._cell(parties[0]) if verb.actor == "cell" else actor, targets)

    def _target(self, sort: str, value: int) -> Piece | Cell | int | str:
        match sort:
            case "piece":
                return self._piece(value)
            case "cell":
                return self._cell(value)
            case "class":
                return self.game.kinds[value].name
            case "player":
                return f"player {value + 1}"
        return value

    def action_name(self, action: int) -> str:
        move = self.move(action)
        targets = [self._target_name(target) for target in move.targets]
        if len(set(targets)) == 1 and isinstance(move.targets[0], Piece):
            del targets[1:]
        words = [move.actor.kind] if isinstance(move.actor, Cell) else []
        words += [move.actor.name if move.actor else "", move.verb, ", ".join(targets)]
        return " ".join(filter(None, words))

    def _target_name(self, target: Piece | Cell | int | str) -> str:
        if not isinstance(target, Piece) or target.cell:
            return target.name if isinstance(target, Piece | Cell) else str(target)
        if target.owner is None or target.owner == self.mover:
            return f"{'neutral' if target.owner is None else 'own'} {target.name}"
        whose = "enemy" if self.game.players == 2 else f"player {target.owner + 1}'s"
        return f"{whose} {target.name}"

    def captions(self) -> list[str]:
        """What changes: the attributes of the game, of each player and of each piece."""
        lines = [self._fault_caption(), self._caption("Game", "game", self.attributes())]
        for seat in range(self.game.players):
            lines.append(self._caption(f"Player {seat + 1}", "player", self.attributes(seat)))
        for piece in sorted(self.pieces(), key=lambda piece: (piece.owner is None, piece.owner)):
            title = f"{'Neutral' if piece.owner is None else f'Player {piece.owner + 1}'} {piece.name}"
            lines.append(self._caption(title, "piece", piece.attributes) or ("" if piece.cell else title))
        return list(filter(None, lines))

    def _caption(self, title: str, holder: str, attributes: dict[str, Number]) -> str:
        changing = {
            attribute.name for attribute in self.game.engine.layout.stored if attribute.holder == holder
        }
        shown = {name: value for name, value in attributes.items() if name in changing and value is not False}
        details = [name if value is True else f"{name} {round(value, 3)}" for name, value in shown.items()]
        return f"{title}: {', '.join(details)}" if details else ""

    def _fault_caption(self) -> str:
        fault = self.fault
        return f"Stopped: {fault_text(fault)}" if fault else ""
