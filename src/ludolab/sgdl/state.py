"""A position in an SGDL game, as Python reads it."""

import ctypes
import itertools

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.faults import fault_text
from ludolab.core.game import State
from ludolab.sgdl.objects import Attributes, FaceDown, View, Zone
from ludolab.sgdl.objects import Cell as Cell
from ludolab.sgdl.objects import Move as Move
from ludolab.sgdl.objects import Piece as Piece
from ludolab.sgdl.reader import CompiledGame, Reader
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.actions import MOST_TARGETS
from ludolab.sgdl.semantics.program import Verb

Target = Piece | FaceDown | Cell | int | str


class SgdlState(State):
    """Only `view`, `move` and `action_name` keep to what a seat sees. The other methods show everything."""

    game: CompiledGame

    def reader(self, viewer: int | None = None) -> Reader:
        """For code that must follow a piece, by its record, from one state to the next."""
        return Reader(self.game, self.address, self._memory.bytes.data, viewer)

    @property
    def turn(self) -> int:
        """Counts from 1, and goes up each time that the turn passes."""
        return self.reader().read(self.game.engine.layout.turn)

    def attributes(self, seat: int | None = None) -> Attributes:
        """A player's attributes, or the game's own."""
        return self.reader().attributes("game" if seat is None else "player", seat or 0)

    def cells(self) -> list[Cell]:
        reader = self.reader()
        return list(map(reader.cell, reader.cell_numbers()))

    def pieces(self) -> list[Piece]:
        """Those in play: by cell or, with no board, by owner and class."""
        return self.reader().pieces()

    def zones(self) -> list[Zone]:
        """As they are declared, and then by holder. A shuffled pile that nobody sees is in no order yet."""
        return list(self.reader().zones())

    def view(self, seat: int | None = None) -> View:
        """What a seat sees, and nothing else. With no seat, everything."""
        reader = self.reader(seat if seat is None else self._checked_seat(seat))
        players = tuple(reader.attributes("player", one) for one in range(self.game.players))
        cells = tuple(map(reader.cell, reader.cell_numbers()))
        objects = tuple(reader.pieces()), cells, tuple(reader.zones())
        return View(
            seat, reader.attributes("game", 0), players, *objects, reader.fog(), tuple(self._captions(reader))
        )

    def decoded(self, action: int, seat: int) -> tuple[Verb | None, list[int]]:
        """An action's verb, or None for a pass. Then its actor and targets, as the engine numbers them."""
        game, parties = self.game, (ctypes.c_int64 * (1 + MOST_TARGETS))()
        found = game.engine.describe(game.model.game, self.address, action, ctypes.addressof(parties), seat)
        return game.program.verbs[found] if found >= 0 else None, list(parties)

    def move(self, action: int, seat: int | None = None) -> Move:
        """What a seat's legal action does, as that seat sees it. By default it is the mover's."""
        seat = self.header.mover if seat is None else self._checked_seat(seat)
        game, reader, (verb, parties) = self.game, self.reader(seat), self.decoded(action, seat)
        if verb is None:
            if action == game.engine.numbering.give_up:
                return Move("give up")
            if game.program.asks and reader.read(game.engine.layout.waiting):
                return Move("choose none")
            return Move("end turn" if game.program.turn_goes_on else "pass")
        actor = reader.piece(parties[0]) if verb.actor == "piece" else None
        targets = tuple(self._target(reader, one, parties[at]) for at, one in enumerate(verb.targets, 1))
        return Move(verb.name, reader.cell(parties[0]) if verb.actor == "cell" else actor, targets)

    def _target(self, reader: Reader, target: op.Select, value: int) -> Target:
        match target.sort:
            case "piece":
                return reader.card(value)
            case "cell":
                return reader.cell(value)
            case "class":
                return self.game.kinds[value].name
            case "player":
                return f"player {value + 1}"
        return dict(target.domain.words).get(value, value) if isinstance(target.domain, op.Numbers) else value

    def action_name(self, action: int, seat: int | None = None) -> str:
        move = self.move(action, seat)
        targets = [self.target_name(target, self.mover if seat is None else seat) for target in move.targets]
        if len(set(targets)) == 1 and isinstance(move.targets[0], Piece) and not move.targets[0].zone:
            del targets[1:]
        words = [move.actor.kind] if isinstance(move.actor, Cell) else []
        words += [move.actor.name if move.actor else "", move.verb, ", ".join(targets)]
        return " ".join(filter(None, words))

    def action_id(self, action: int | str, seat: int | None = None) -> int:
        if not isinstance(action, str) or seat in (None, self.mover):
            return super().action_id(action, seat)
        by_name = {self.action_name(choice, seat): choice for choice in self.legal_actions(seat)}
        if action not in by_name:
            raise UsageError(f"{action!r} is not a legal action here. {suggest(action, by_name)}")
        return by_name[action]

    def target_name(self, target: Target, seat: int | None) -> str:
        if isinstance(target, int | str):
            return str(target)
        if not isinstance(target, Piece) or target.cell or target.zone:
            return target.name
        if target.owner is None or target.owner == seat:
            return f"{'neutral' if target.owner is None else 'own'} {target.name}"
        whose = "enemy" if self.game.players == 2 else f"player {target.owner + 1}'s"
        return f"{whose} {target.name}"

    def captions(self) -> list[str]:
        """What changes: the attributes of the game, of each player and of each piece, and the zones."""
        return self._captions(self.reader())

    def _captions(self, reader: Reader) -> list[str]:
        lines = [self._fault_caption(), self._caption("Game", "game", reader.attributes("game", 0))]
        for seat in range(self.game.players):
            lines.append(self._caption(f"Player {seat + 1}", "player", reader.attributes("player", seat)))
        for piece in sorted(reader.pieces(), key=lambda piece: (piece.owner is None, piece.owner)):
            title = f"{'Neutral' if piece.owner is None else f'Player {piece.owner + 1}'} {piece.name}"
            lines.append(self._caption(title, "piece", piece.attributes) or ("" if piece.cell else title))
        return list(filter(None, [*lines, *map(_zone_caption, reader.zones())]))

    def _caption(self, title: str, holder: str, attributes: Attributes) -> str:
        program = self.game.program
        changing = (*program.stored, *program.modified)
        sorts = {attribute.name: attribute.sort for attribute in changing if attribute.holder == holder}
        details = [
            name if value is True else f"{name} {_value_text(value, sorts[name])}"
            for name, value in attributes.items()
            if name in sorts and value is not False and value is not None
        ]
        return f"{title}: {', '.join(details)}" if details else ""

    def _fault_caption(self) -> str:
        fault = self.fault
        return f"Stopped: {fault_text(fault)}" if fault else ""


def _value_text(value: float | str, sort: str) -> str:
    if isinstance(value, str):
        return value
    return f"player {value + 1}" if sort == "player" else str(round(value, 3))


def _zone_caption(zone: Zone) -> str:
    faces = (card.kind if isinstance(card, Piece) else "face down" for card in zone.cards)
    runs = [(face, len(list(run))) for face, run in itertools.groupby(faces)]
    listed = ", ".join(f"{count} × {face}" if count > 1 else face for face, count in runs)
    return f"{zone.title[0].upper()}{zone.title[1:]}: {listed}" if listed else ""
