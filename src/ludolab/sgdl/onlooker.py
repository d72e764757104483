"""What a player learns of the others' actions and scores by watching them."""

from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Part, contains, find
from ludolab.sgdl.state import SgdlState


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


class WatchedAction:
    """The mover's action as another seat sees it. Make it before the step, and ask for its name after."""

    def __init__(self, state: SgdlState, action: int, viewer: int) -> None:
        verb, parties = state.decoded(action, state.header.mover)
        self._viewer, self._start = viewer, state.action_name(action)
        self._targets: list[str] = []
        self._covered: dict[int, int] = {}  # by target: a card that is in a zone which not everyone sees
        self.is_unseen = bool(verb and (verb.secret or state.game.program.sight))  # everyone sees a pass
        if self.is_unseen:
            self._start = "acts unseen"
        if verb is None or self.is_unseen:
            return
        reader, move = state.reader(viewer), state.move(action)
        names = [state.target_name(target, state.mover) for target in move.targets]
        for index, (target, piece) in enumerate(zip(verb.targets, parties[1:], strict=False)):
            zone = reader.zone_of(piece) if target.sort == "piece" else None
            if zone and not zone.is_open:  # even a known card cannot be followed as it leaves a hand
                names[index] = reader.card(piece).name if zone.ordered else "a card"
                self._covered[index] = piece
        if self._covered:
            self._start, self._targets = f"{move.actor.name if move.actor else ''} {move.verb}", names

    def name(self, after: SgdlState) -> str:
        """A card that the action has turned face up is called by its class."""
        reader, names = after.reader(self._viewer), list(self._targets)
        for index, piece in self._covered.items():
            zone = reader.zone_of(piece)
            if reader.knows(piece) and (not zone or zone.is_open):
                names[index] = after.game.kinds[reader.read(reader.layout.kind, piece)].name
        return f"{self._start} {', '.join(names)}".strip()
