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
from ludolab.sgdl.semantics.terms import Attribute, find

_MOST_SPREAD = 20  # faces in a row that players choose from
_MOST_HEAPED = 4  # and in any other
_MOST_EXCLUDED = 4


class Face(NamedTuple):
    """A card, or several alike. One that is face down has no name."""

    name: str
    stats: tuple[str, ...] = ()
    colour: str = ""
    copies: int = 1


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


def details(values: Attributes, shown: Iterable[Attribute], *, zeros: bool = True) -> list[tuple[str, str]]:
    """Names and values in words. A flag that is set has no value, and a hidden value is a question mark."""
    found = []
    for attribute in (one for one in shown if one.name in values):
        name, value = attribute.name.replace("_", " "), values[attribute.name]
        if value is None:
            found += [(name, "?")] * attribute.is_secret
        elif isinstance(value, bool):
            found += [(name, "")] * value
        elif isinstance(value, str):
            found.append((name, value))
        elif attribute.sort == "player":
            found.append((name, f"player {value + 1}"))
        elif value or (zeros and "[" not in name):  # one for each player would be mostly zeros
            found.append((name, str(round(value, 3))))
    return found


def changing_attributes(game: SgdlGame, holder: str) -> list[Attribute]:
    changing = {*game.program.stored, *game.program.modified}
    return [one for one in game.program.attributes if one in changing and one.holder == holder]


class Panels:
    """Makes the panels of a strategy game from a view alone, so they cannot show more than it does."""

    def __init__(self, game: SgdlGame) -> None:
        self._game, program, ontology = game, game.program, game.analysis.ontology
        self._changing = {holder: changing_attributes(game, holder) for holder in ("game", "player", "piece")}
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
        rows: dict[int | None, list[Row]] = defaultdict(list)
        of_pieces = []
        for owner in (*range(self._game.players), None):
            pieces = [piece for piece in view.pieces if piece.owner == owner]
            if pieces and not self._game.tiling:
                rows[owner].append(self._row("in play", pieces, _MOST_SPREAD))
            for piece in pieces if self._game.tiling else ():
                if facts := self._facts(piece.attributes, "piece"):
                    whose = "Neutral" if owner is None else f"Player {owner + 1}"
                    of_pieces.append(Panel(f"{whose} {piece.name}", facts))
        for zone in view.zones:
            # The board shows the top of a cell's stack, and that is enough if all its pieces are alike.
            if not zone.cell or len({self._look(card) for card in zone.cards}) > 1:
                rows[zone.seat].append(self._zone_row(zone, is_revealed=view.seat is None))
        panels = [Panel("Game", self._facts(view.attributes, "game"), tuple(rows[None]))]
        for seat, attributes in enumerate(view.players):
            facts = self._facts(attributes, "player")
            title = self._player_title(seat, view.seat) + ", out" * (seat in out)
            panels.append(Panel(title, facts, tuple(rows[seat]), seat_colour(seat), seat in movers))
        return [panel for panel in panels if panel.facts or panel.rows] + of_pieces

    def _player_title(self, seat: int, viewer: int | None) -> str:
        team = 0 if self._game.program.is_cooperative else self._game.type.teams[seat]
        return f"Player {seat + 1}" + f", team {team}" * bool(team) + " (you)" * (seat == viewer)

    def _facts(self, values: Attributes, holder: str) -> str:
        return ", ".join(" ".join(pair).strip() for pair in details(values, self._changing[holder]))

    def _zone_row(self, zone: Zone, *, is_revealed: bool) -> Row:
        cards, title = list(zone.cards), (zone.title if zone.cell else zone.name).replace("_", " ")
        title += f" ({len(cards)})"
        if is_revealed and zone.name in self._unordered and len(cards) > 1:  # its order is not yet drawn
            cards.sort(key=lambda card: self._face(card).name)
            title += ", in any order"
        return self._row(title, cards, _MOST_SPREAD if zone.name in self._spread else _MOST_HEAPED)

    def _row(self, title: str, cards: Iterable[Piece | FaceDown], most: int) -> Row:
        runs = itertools.groupby(map(self._face, cards))
        faces = [face._replace(copies=len(list(run))) for face, run in runs]
        rest = (
            f"{face.copies} × " * (face.copies > 1) + (face.name or "face down") for face in faces[:-most]
        )
        return Row(title, tuple(faces[-most:]), ", ".join(rest))

    def _look(self, card: Piece | FaceDown) -> tuple[Face, int | None]:
        return self._face(card), card.owner if isinstance(card, Piece) else None

    def _face(self, card: Piece | FaceDown) -> Face:
        if isinstance(card, FaceDown):
            return Face("", self._ruled_out(card))
        stats = details(card.attributes, self._stats, zeros=False)
        lines = tuple(" ".join(pair).strip() for pair in stats)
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
