"""A player's legal moves as a tree of things to click: the actor, then each target, then the verb.

The verb is asked for last, and only if there are several, so that a unit shows all its targets at once.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from ludolab.sgdl.state import Cell, Piece, SgdlState, Target


class _Click(NamedTuple):
    label: str
    cell: int | None = None  # on the board, as row * columns + column
    detail: str = ""  # the attributes of what is there


class _Path(NamedTuple):
    clicks: list[_Click]  # those still to come, before the verb
    verb: str
    has_targets: bool
    action: int


def move_tree(state: SgdlState) -> list[dict[str, Any]]:
    """Each choice is a click's fields, and either the `action` that it plays or the `next` choices."""
    return _tree([_path(state, action) for action in state.legal_actions()])


def _path(state: SgdlState, action: int) -> _Path:
    move = state.move(action)
    clicks = [_click(state, move.actor, "")] if move.actor else []
    for index, target in enumerate(move.targets):
        whose = ""
        if isinstance(target, Piece) and not target.zone:
            whose = {state.mover: "own", None: "neutral"}.get(target.owner, "enemy")
            if whose == "enemy" and state.game.players > 2:
                whose = f"player {(target.owner or 0) + 1}'s"
        clicks.append(_click(state, target, f"{'and' if index else move.verb} {whose}"))
    return _Path(clicks, move.verb, bool(move.targets), action)


def _click(state: SgdlState, part: Target, prefix: str) -> _Click:
    name = str(part) if isinstance(part, int | str) else part.name
    if isinstance(cell := part.cell if isinstance(part, Piece) else part, Cell):
        attributes = (part.attributes if isinstance(part, Piece) else {}) | cell.attributes
        detail = ", ".join(
            f"{key} {value:g}" for key, value in attributes.items() if isinstance(value, int | float)
        )
        return _Click(name, cell.y * state.game.model.columns + cell.x, detail)
    return _Click(" ".join([*prefix.split(), name]))


def _tree(paths: list[_Path]) -> list[dict[str, Any]]:
    groups: dict[int | str, list[_Path]] = defaultdict(list)
    for path in paths:
        if path.clicks:  # a cell and the piece on it are one thing to click
            label, cell, _ = path.clicks[0]
            groups[label if cell is None else cell].append(path)
    found: list[dict[str, Any]] = []
    for group in groups.values():
        first, rest = group[0], [path._replace(clicks=path.clicks[1:]) for path in group]
        is_decided = len(group) == 1 and len(first.clicks) == 1 and first.has_targets
        outcome = {"action": first.action} if is_decided else {"next": _tree(rest)}
        click = first.clicks[0]
        if is_decided and click.cell is not None:  # nothing else on the board says what the click will do
            click = click._replace(detail=f"{first.verb}\n{click.detail}".strip())
        found.append(click._asdict() | outcome)
    return found + [
        _Click(path.verb)._asdict() | {"action": path.action} for path in paths if not path.clicks
    ]
