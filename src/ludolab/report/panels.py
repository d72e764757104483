"""What is shown beside the board: a panel for the game and for each player, with their cards."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ludolab.core.game import State
from ludolab.report.appearance import card_colours, seat_colour
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.objects import Attributes, FaceDown, Piece, View, Zone
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import find
from ludolab.sgdl.wording import wording_of

_MOST_SPREAD = 20  # faces in a row that players choose from
_MOST_HEAPED = 4  # and in any other
_MOST_EXCLUDED = 4


class Face(NamedTuple):
    """A card, or several alike. One that is face down has no name."""

    name: str
    stats: tuple[str, ...] = ()
    colour: str = ""
    copies: int = 1
    key: str = ""  # see `card_key`


class Row(NamedTuple):
    title: str
    faces: tuple[Face, ...]
    rest: str = ""  # the cards for which there is no room


class Panel(NamedTuple):
    title: str
    facts: str
    rows: tuple[Row, ...] = ()
    colour: str = ""  # a player's
    to_move: bool = False


def caption_panels(state: State) -> list[Panel]:
    """Each caption as a title, which may be empty, and the rest."""
    parts = (caption.partition(": ") for caption in state.captions())
    return [Panel(title, rest) if rest else Panel("", title) for title, _, rest in parts]


def card_key(card: Piece) -> str:
    """Tells a card from all others that a seat sees, so that a page can find its face."""
    return f"{card.zone or card.owner}/{card.name}"


class Panels:
    """Makes the panels of a strategy game from a view alone, so they cannot show more than it does."""

    def __init__(self, game: SgdlGame) -> None:
        self._game, program, ontology = game, game.program, game.analysis.ontology
        self._wording = wording_of(game)
        self._changing = {holder: self._wording.changing(holder) for holder in ("game", "player", "piece")}
        # A face has the stats that matter in play, but not those that `each of` has put in its name.
        in_name = [
            one
            for one in program.attributes
            if any(one.slot + kind in ontology.fixed for kind in one.classes)
        ]
        self._stats = self._changing["piece"] + [
            one
            for one in program.attributes
            if one.holder == "piece" and one in program.in_play.reads
            if one not in self._changing["piece"] + in_name
        ]
        varied = {kind for one in in_name for kind in one.classes}
        self._words: dict[str, list[str]] = {}  # in which a player thinks of each class: "Hearts", "Queen"
        families = {}
        for kind in ontology.concrete(program.pieces):
            is_varied = kind.index in varied and " " in kind.name
            words = self._words[kind.name] = kind.name.split() if is_varied else [kind.name]
            families[game.kinds[kind.index]] = words[0] if is_varied else (kind.parent or kind).name
        self._colours = card_colours(families)
        targets = (target for verb in program.verbs for target in verb.targets)
        chosen_from = {position for one in find(op.Contents, *targets) for position in one.zone.classes}
        self._spread = {
            zone.name
            for zone in program.zones
            if zone.position in chosen_from or zone.audience not in ("everyone", "nobody")
        }
        self._unordered = {zone.name for zone in program.zones if zone.shuffles_lazily}

    def of(self, view: View, movers: Sequence[int], out: Sequence[int]) -> list[Panel]:
        """Those of the game and the players."""
        rows: dict[int | None, list[Row]] = defaultdict(list)
        for owner in (*range(self._game.players), None):
            pieces = [piece for piece in view.pieces if piece.owner == owner]
            if pieces and not self._game.tiling:
                rows[owner].append(self._row("in play", pieces, _MOST_SPREAD))
        for zone in view.zones:
            # The board shows the top of a cell's stack, and that is enough if all its pieces are alike.
            if not zone.cell or len({self._look(card) for card in zone.cards}) > 1:
                rows[zone.seat].append(self._zone_row(zone, is_revealed=view.seat is None))
        panels = [Panel("Game", self._facts(view.attributes, "game"), tuple(rows[None]))]
        for seat, attributes in enumerate(view.players):
            facts = self._facts(attributes, "player")
            title = self._player_title(seat, view.seat) + ", out" * (seat in out)
            panels.append(Panel(title, facts, tuple(rows[seat]), seat_colour(seat), seat in movers))
        return [panel for panel in panels if panel.facts or panel.rows]

    def of_pieces(self, view: View) -> list[Panel]:
        """For a picture, in which the pieces on the board cannot be pointed at."""
        panels = []
        for piece in sorted(view.pieces, key=lambda one: (one.owner is None, one.owner)):
            if piece.cell and (facts := self._facts(piece.attributes, "piece")):
                whose = "Neutral" if piece.owner is None else f"Player {piece.owner + 1}"
                panels.append(Panel(f"{whose} {piece.name}", facts))
        return panels

    def _player_title(self, seat: int, viewer: int | None) -> str:
        team = 0 if self._game.program.is_cooperative else self._game.type.teams[seat]
        return f"Player {seat + 1}" + f", team {team}" * bool(team) + " (you)" * (seat == viewer)

    def _facts(self, values: Attributes, holder: str) -> str:
        return ", ".join(self._wording.facts(values, self._changing[holder]))

    def _zone_row(self, zone: Zone, *, is_revealed: bool) -> Row:
        cards, title = list(zone.cards), (zone.title if zone.cell else zone.name).replace("_", " ")
        title += f" ({len(cards)})"
        if is_revealed and zone.name in self._unordered and len(cards) > 1:  # its order is not yet drawn
            cards.sort(key=lambda card: self._face(card).name)
            title += ", in any order"
        return self._row(title, cards, _MOST_SPREAD if zone.name in self._spread else _MOST_HEAPED)

    def _row(self, title: str, cards: Iterable[Piece | FaceDown], most: int) -> Row:
        runs = [list(run) for _, run in itertools.groupby(cards, self._face)]
        faces = [self._keyed_face(run[0])._replace(copies=len(run)) for run in runs]
        rest = (
            f"{face.copies} × " * (face.copies > 1) + (face.name or "face down") for face in faces[:-most]
        )
        return Row(title, tuple(faces[-most:]), ", ".join(rest))

    def _look(self, card: Piece | FaceDown) -> tuple[Face, int | None]:
        return self._face(card), card.owner if isinstance(card, Piece) else None

    def _keyed_face(self, card: Piece | FaceDown) -> Face:
        return self._face(card)._replace(key=card_key(card) if isinstance(card, Piece) else "")

    def _face(self, card: Piece | FaceDown) -> Face:
        if isinstance(card, FaceDown):
            return Face("", self._ruled_out(card))
        lines = tuple(self._wording.facts(card.attributes, self._stats, zeros=False))
        return Face(card.kind, lines, self._colours.get(card.kind, ""))

    def _ruled_out(self, card: FaceDown) -> tuple[str, ...]:
        """The words of class names that the card is known not to have, such as a suit."""
        if not card.excluded:
            return ()
        excluded = set(card.excluded)
        possible = {word for name, words in self._words.items() if name not in excluded for word in words}
        named = dict.fromkeys(word for name in card.excluded for word in self._words.get(name, ()))
        lines = [f"not {word}" for word in named if word not in possible]
        return (*lines[: _MOST_EXCLUDED - 1], "…") if len(lines) > _MOST_EXCLUDED else tuple(lines)
