"""Each step of a game in words, for one seat or for someone who sees everything."""

from collections.abc import Iterator

from ludolab.arena.replay import action_names, moments
from ludolab.arena.tracing import Recording
from ludolab.core.game import State
from ludolab.sgdl.onlooker import WatchedAction
from ludolab.sgdl.state import SgdlState


class Commentary:
    """Call `before` and `after` around each step."""

    def __init__(self, viewer: int | None) -> None:
        self._viewer = viewer
        self._actions: list[tuple[int | None, str | WatchedAction]] = []  # several in a simultaneous move
        self._others_to_choose = False

    def before(self, state: State, move: int) -> None:
        if not self._others_to_choose:
            self._actions = []
        self._others_to_choose = bool(state.header.also_moving)
        if isinstance(state, SgdlState) and self._viewer is not None and self._viewer != state.mover:
            self._actions.append((state.mover, WatchedAction(state, move, self._viewer)))
        else:
            self._actions.append((state.mover, " / ".join(action_names(state, move))))

    def after(self, state: State) -> str:
        lines = []
        for seat, action in self._actions:
            if isinstance(action, WatchedAction):
                assert isinstance(state, SgdlState)
                action = "has chosen" if self._others_to_choose else action.name(state)
            lines.append(action if seat is None else f"Player {seat + 1}: {action}")
        return " · ".join(lines)


def commented(recording: Recording, viewer: int | None, log: int = 0) -> Iterator[tuple[State, str]]:
    """The states that `moments` yields, each with the words for the step that led to it."""
    commentary, moves = Commentary(viewer), recording.actions.tolist()
    for step, (state, _) in enumerate(moments(recording, log)):
        yield state, commentary.after(state)
        if step < len(moves):
            commentary.before(state, moves[step])
