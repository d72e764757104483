"""A player's legal moves as a tree of things to click: the actor, then each target, then the verb.

The verb is asked for last, and only if there are several, so that a unit shows all its targets at once. An
enemy on the board is asked for before the other targets, so that an attack never looks like a move.
"""

from collections import defaultdict
from typing import Any, Literal, NamedTuple, cast

from ludolab.core.model import are_allies
from ludolab.report.panels import card_key
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.onlooker import full_name, seen
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Attribute, Part
from ludolab.sgdl.state import Cell, Piece, SgdlState, Target
from ludolab.sgdl.wording import wording_of

Role = Literal["attack", "act", "move", "actor"]
_ROLES: tuple[Role, ...] = "attack", "act", "move", "actor"  # a click with several has the first


class _Click(NamedTuple):
    label: str
    cell: int | None = None  # on the board, as row * columns + column
    face: str | None = None  # the key of a card on the table
    role: Role = "actor"
    asks: str = ""  # the verb or, for a later target, a request for it by its name


class _Path(NamedTuple):
    clicks: list[_Click]  # those still to come, before the verb
    verb: str
    action: int
    needs_target: bool  # or else a click on the actor may play it


def move_tree(state: SgdlState) -> list[dict[str, Any]]:
    """Each choice is a click's fields, and either the `action` that it plays or the `next` choices."""
    return _tree(list(map(_Paths(state).of, state.legal_actions())))


class _Paths:
    def __init__(self, state: SgdlState) -> None:
        self._state, self._seat, self._wording = (
            state,
            state.header.mover,
            wording_of(cast(SgdlGame, state.game)),
        )
        pieces = seen(state, self._seat if state.game.type.hidden_information else None).view.pieces
        self._enemy_cells = {one.cell.name for one in pieces if one.cell and self._is_enemy(one)}

    def of(self, action: int) -> _Path:
        move, (verb, _) = self._state.move(action), self._state.decoded(action, self._seat)
        clicks = []
        if verb:
            named = list(zip(move.targets, self._wording.target_names(verb), strict=True))
            named.sort(key=lambda pair: not (isinstance(pair[0], Piece) and self._is_attacked(pair[0])))
            for index, (target, name) in enumerate(named):
                click = self._click(target)._replace(asks=f"choose {name}".strip() if index else move.verb)
                role = "attack" if self._is_attacked(target) else "move" if index else _role(verb)
                if click.cell is None and click.face is None:
                    is_number = isinstance(target, int) and len(named) > 1
                    words = move.verb * (not index), name * bool(index or is_number), click.label
                    click = click._replace(label=" ".join(filter(None, words)))
                clicks.append(click._replace(role=role))
        actor = [self._click(move.actor)] if move.actor else []
        return _Path(actor + clicks, move.verb, action, bool(clicks) or isinstance(move.actor, Piece))

    def _is_enemy(self, piece: Piece) -> bool:
        return piece.owner is not None and not are_allies(self._state.game.model, self._seat, piece.owner)

    def _is_attacked(self, target: Target) -> bool:
        if isinstance(target, Piece):
            return not target.zone and self._is_enemy(target)
        return isinstance(target, Cell) and target.name in self._enemy_cells

    def _click(self, part: Target) -> _Click:
        name = str(part) if isinstance(part, int | str) else part.name
        if isinstance(cell := part.cell if isinstance(part, Piece) else part, Cell):
            return _Click(name, cell.y * self._state.game.model.columns + cell.x)
        if isinstance(part, Piece):
            return _Click(name if part.zone else full_name(part), face=card_key(part))
        return _Click(name)


def _role(verb: Verb) -> Role:
    """A piece does more than move if it stays where it is, or changes a value of a cell or a player."""
    writes = verb.body.writes
    does_more = any(isinstance(one, Attribute) and one.holder in ("cell", "player") for one in writes)
    return "act" if verb.actor == "piece" and (does_more or Part.PLACES not in writes) else "move"


def _tree(paths: list[_Path]) -> list[dict[str, Any]]:
    groups: dict[int | str, list[_Path]] = defaultdict(list)
    for path in paths:
        if path.clicks:  # a cell and the piece on it are one thing to click
            click = path.clicks[0]
            groups[click.face or click.label if click.cell is None else click.cell].append(path)
    verbs = [_Click(path.verb)._asdict() | {"action": path.action} for path in paths if not path.clicks]
    return [*map(_node, groups.values()), *verbs]


def _node(group: list[_Path]) -> dict[str, Any]:
    first = min(group, key=lambda path: _ROLES.index(path.clicks[0].role))
    click, *later = first.clicks
    if click.face and click.asks and len({path.clicks[0].asks for path in group}) == 1:
        click = click._replace(label=f"{click.asks} {click.label}")
    if len(group) > 1 or (click.role == "actor" and first.needs_target):
        return click._asdict() | {"next": _tree([path._replace(clicks=path.clicks[1:]) for path in group])}
    if click.cell is None:  # its other targets are forced
        click = click._replace(label=", ".join(one.label for one in (click, *later)))
    return click._replace(asks=click.asks or first.verb)._asdict() | {"action": first.action}
