"""What a player learns of the position, and of the others' actions and scores, by watching."""

import functools
from typing import cast

from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.objects import Cell, Piece, View
from ludolab.sgdl.reader import Reader
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Part, contains, find
from ludolab.sgdl.state import SgdlState, Target
from ludolab.sgdl.wording import wording_of


def score_is_public(program: Program) -> bool:
    """Whether it is certain that every player can work out every score during play."""
    terms = [program.score, *([program.team] if program.team and contains(op.Team, program.score) else [])]
    reads = {one for term in terms for one in term.reads}
    attributes = [one for one in reads if isinstance(one, Attribute)]
    may_name_a_card = program.hides_cards and any(one.sort == "piece" for one in attributes)
    return not (
        may_name_a_card
        or any(one.is_secret for one in attributes)
        or any(not one.zone.is_open for one in find(op.ZoneOf, *terms))
        or (program.sight and Part.PLACES in reads)
    )


class _Covering(Reader):
    def __init__(self, reader: Reader, unknown: frozenset[int]) -> None:
        super().__init__(reader.game, reader.address, reader.memory, reader.viewer)
        self._unknown, self._cells = unknown, dict[int, Cell]()

    def cell(self, index: int) -> Cell:
        if index not in self._cells:  # the piece on it asks for it too
            self._cells[index] = super().cell(index)
        return self._cells[index]

    def knows(self, piece: int) -> bool:
        return piece not in self._unknown and super().knows(piece)


def unseen_pieces(state: SgdlState, viewer: int | None) -> frozenset[int]:
    """The records of the cards and pieces that a seat does not know."""
    reader = state.reader(viewer)
    cards = filter(reader.zone_of, range(1, reader.read(reader.layout.top)))
    return frozenset(piece for piece in (*reader.in_play(), *cards) if not reader.knows(piece))


class Seen:
    """A seat's view of a position, in which a piece in play can be followed to the next position."""

    def __init__(self, state: SgdlState, viewer: int | None, unknown: frozenset[int] = frozenset()) -> None:
        """`unknown` has the records of pieces to treat as unseen, even if the seat sees them."""
        reader, seats = _Covering(state.reader(viewer), unknown), range(state.game.players)
        self.game, self.results = cast(SgdlGame, state.game), state.results
        self.in_play = frozenset(records := reader.in_play())  # even in fog, all know which pieces exist
        self.pieces = {record: reader.piece(record) for record in records if reader.knows(record)}
        self.awaits_choice = bool(state.game.program.asks and reader.read(reader.layout.waiting))
        self.view = View(
            viewer,
            reader.attributes("game", 0),
            tuple(reader.attributes("player", seat) for seat in seats),
            tuple(self.pieces.values()),
            tuple(map(reader.cell, reader.cell_numbers())),
            tuple(reader.zones()),
            reader.fog(),
            captions=(),
        )


def seen(state: SgdlState, viewer: int | None) -> Seen:
    """The board, the panels and the log all ask about the same position, so it is read once."""
    return _seen(cast(SgdlGame, state.game), state.copy().snapshot(), viewer)  # a copy has no log


@functools.lru_cache(maxsize=4)
def _seen(game: SgdlGame, snapshot: bytes, viewer: int | None) -> Seen:
    (state := game.new_state()).restore(snapshot)
    return Seen(state, viewer)


def full_name(piece: Piece) -> str:
    """With its owner's seat. An action's name says "own" or "enemy", which only its mover can follow."""
    return piece.name if piece.owner is None else f"player {piece.owner + 1}'s {piece.name}"


class WatchedAction:
    """The mover's action as a seat sees it. Make it before the step, and ask for its name after."""

    def __init__(self, state: SgdlState, action: int, viewer: int | None) -> None:
        self.seat, self._viewer = state.header.mover, viewer
        verb, parties = state.decoded(action, self.seat)
        is_own, move = viewer in (None, self.seat), state.move(action)
        self.is_unseen = bool(verb and not is_own and (verb.secret or state.game.program.sight))
        self.verb = None if self.is_unseen else verb  # also None for a pass, which everyone sees
        self.actor = 0  # a piece's record, as are the targets
        self.targets: list[int] = []
        self._names: list[str] = []
        self._covered: dict[int, int] = {}  # by target: a card that is in a zone which not everyone sees
        self._start = "acts unseen" if self.is_unseen else f"{_actor_name(move.actor)} {move.verb}".strip()
        if not self.verb:
            return
        self.actor = parties[0] if self.verb.actor == "piece" else 0
        self._roles = wording_of(cast(SgdlGame, state.game)).target_names(self.verb)
        self._names, reader = list(map(_target_name, move.targets)), state.reader(viewer)
        for index, (target, piece) in enumerate(zip(self.verb.targets, parties[1:], strict=False)):
            if target.sort != "piece":
                continue
            if not (zone := reader.zone_of(piece)):
                self.targets.append(piece)
            elif not (zone.is_open or is_own):  # even a known card cannot be followed as it leaves a hand
                self._names[index] = reader.card(piece).name if zone.ordered else "a card"
                self._covered[index] = piece

    def name(self, after: SgdlState) -> str:
        """A card that the action has turned face up is called by its class."""
        reader, names = after.reader(self._viewer), list(self._names)
        for index, piece in self._covered.items():
            zone = reader.zone_of(piece)
            if reader.knows(piece) and (not zone or zone.is_open):
                names[index] = after.game.kinds[reader.read(reader.layout.kind, piece)].name
        if len(names) < 2:
            return " ".join([self._start, *names])
        parts = (f"{role}: " * bool(role) + name for role, name in zip(self._roles, names, strict=True))
        return f"{self._start} ({', '.join(parts)})"


def _actor_name(actor: Piece | Cell | None) -> str:
    return f"{actor.kind} {actor.name}" if isinstance(actor, Cell) else actor.name if actor else ""


def _target_name(target: Target) -> str:
    if isinstance(target, int | str):
        return str(target)
    return full_name(target) if isinstance(target, Piece) and not target.zone else target.name
