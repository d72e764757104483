"""Each step of a game in words, for one seat or for someone who sees everything."""

from collections.abc import Iterator
from typing import NamedTuple

from ludolab.arena.replay import action_names, moments
from ludolab.arena.tracing import Recording
from ludolab.core.game import State
from ludolab.report.action_results import results_of
from ludolab.report.changes import Change, changes, sentences
from ludolab.sgdl.action_alone import step_alone
from ludolab.sgdl.onlooker import Seen, WatchedAction, seen
from ludolab.sgdl.state import SgdlState

TURN_PASSES = "As the turn passes:"
_MOST_SENTENCES = 20


class Comment(NamedTuple):
    move: str = ""
    seat: int | None = None  # who moved, if only one did
    direct: tuple[Change, ...] = ()
    later: tuple[Change, ...] = ()  # as the turn passed

    @property
    def results(self) -> list[str]:
        lines, later = sentences(self.direct), sentences(self.later)
        lines += [TURN_PASSES] * bool(lines and later) + later
        if len(lines) > _MOST_SENTENCES:
            lines[_MOST_SENTENCES - 1 :] = [f"And {len(lines) - _MOST_SENTENCES + 1} more changes"]
        return lines


class Commentary:
    """Call `before` and `after` around each step. A shallow copy goes on from the same point."""

    def __init__(self, viewer: int | None) -> None:
        self._viewer, self._move, self._others_to_choose = viewer, "", False
        self._actions: tuple[WatchedAction, ...] = ()  # several in a simultaneous move
        self._seen: tuple[Seen, Seen] | None = None  # before the step, and before the turn passes

    def before(self, state: State, move: int) -> None:
        if not isinstance(state, SgdlState):
            self._move = " / ".join(action_names(state, move))
            return
        earlier = self._actions if self._others_to_choose else ()
        self._actions = (*earlier, WatchedAction(state, move, self._viewer))
        self._others_to_choose, before = bool(state.header.also_moving), seen(state, self._viewer)
        step_alone(alone := state.copy(), move)
        self._seen = before, seen(alone, self._viewer)

    def after(self, state: State) -> Comment:
        earlier, self._seen = self._seen, None
        if not earlier or not isinstance(state, SgdlState):
            return Comment(self._move)
        told = self._actions[-1:] if self._others_to_choose else self._actions
        move = " · ".join(f"Player {one.seat + 1}: {self._name(one, state)}" for one in told)
        seat = told[0].seat if len(told) == 1 else None
        if self._others_to_choose:
            return Comment(move, seat)
        (before, alone), after = earlier, seen(state, self._viewer)
        if alone.results not in (before.results, after.results):  # the turn's rules decided otherwise
            alone = after
        return Comment(move, seat, tuple(results_of(told, before, alone)), tuple(changes(alone, after)))

    def _name(self, action: WatchedAction, state: SgdlState) -> str:
        is_secret = self._others_to_choose and self._viewer not in (None, action.seat)
        return "has chosen" if is_secret else action.name(state)


def commented(recording: Recording, viewer: int | None, log: int = 0) -> Iterator[tuple[State, Comment]]:
    """The states that `moments` yields, each with the words for the step that led to it."""
    commentary, moves = Commentary(viewer), recording.actions.tolist()
    for step, (state, _) in enumerate(moments(recording, log)):
        yield state, commentary.after(state)
        if step < len(moves):
            commentary.before(state, moves[step])
