"""The frames of a game in play, as one seat sees them."""

import copy
from typing import Any, NamedTuple

from ludolab.core.game import State
from ludolab.report.commentary import Commentary
from ludolab.report.replay_player import FrameEncoder, Sent
from ludolab.report.scene import View
from ludolab.sgdl.action_alone import engine_without_turn_rules
from ludolab.sgdl.state import SgdlState


class _Moment(NamedTuple):
    frame: dict[str, Any]
    sent: Sent
    commentary: Commentary


class SeatFrames:
    """It plays the moves on a state of its own, so that it can catch up when its seat takes the screen."""

    def __init__(self, start: State, view: View) -> None:
        self._encoder, self._state = FrameEncoder(start.game, view), start.copy()
        self._commentary = Commentary(self._encoder.scene.viewer)
        if isinstance(start, SgdlState):
            engine_without_turn_rules(start.game)  # or the first move would wait for the compiler
        self._moments: list[_Moment] = []
        self._keep(self._encoder.frame(self._state))

    @property
    def tick(self) -> int:
        return self._state.tick

    @property
    def header(self) -> dict[str, Any]:
        return self._encoder.header()

    @property
    def frames(self) -> list[dict[str, Any]]:
        return [moment.frame for moment in self._moments]

    def play(self, move: int) -> dict[str, Any]:
        state = self._state
        self._commentary.before(state, move)
        state.header.log = self._encoder.log.address
        state.game.native.step(state.address, move)
        frame = self._encoder.frame(state, self._commentary.after(state))
        if not state.game.type.is_real_time:  # an arcade game is long, and is never undone
            self._keep(frame)
        return frame

    def go_back(self, earlier: State) -> None:
        if earlier.tick < self.tick:
            del self._moments[earlier.tick + 1 :]
            _, self._encoder.sent, commentary = self._moments[-1]
            self._state, self._commentary = earlier.copy(), copy.copy(commentary)

    def _keep(self, frame: dict[str, Any]) -> None:
        self._moments.append(_Moment(frame, self._encoder.sent, copy.copy(self._commentary)))
