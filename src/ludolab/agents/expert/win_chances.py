"""How likely a seat is to win, as the expert judges it from what that seat may see.

In each sample the hidden facts are drawn anew, and the expert plays on for all seats. The sample is the
result if the game ends, and otherwise the network's value. A draw counts as half a win.
"""

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.expert.agent import FAST, Expert
from ludolab.agents.expert.evaluation import evaluate
from ludolab.agents.expert.playing import Memory
from ludolab.core.game import Game, State
from ludolab.core.model import NO_ACTION, Header, Model, observe, outcome, step
from ludolab.core.native import entry
from ludolab.core.player import Mind, choose
from ludolab.core.pointers import view
from ludolab.core.progress import Progress
from ludolab.core.records import I64, Address, Record
from ludolab.core.streams import Stream, child_seed

_HORIZON = 6  # moves: enough to see a threat that the network misses
_LONG_HORIZON = 400  # where the network values payoffs, and not wins
_PAST_THE_OPENING = 1000  # moves, so that the expert does not add noise to vary its openings


class _Sample(Record):
    seat: I64
    action: I64
    horizon: I64
    stream: Stream
    future: Address
    seen: Address


class WinChances:
    """One thread may use it at a time."""

    def __init__(self, expert: Expert, game: Game, progress: Progress) -> None:
        self._game, self._progress = game, progress
        self._player, self._states = expert.at(FAST).player(game, 1), (game.new_state(), game.new_state())
        self._player.mind.stop = progress.stop.address
        self.horizon = _LONG_HORIZON if game.model.payoff else _HORIZON

    def samples(self, state: State, seat: int, count: int, action: int = NO_ACTION) -> NDArray[np.float64]:
        """Each from 0 to 1, after the mover's action if one is given. All actions meet the same guesses."""
        future, seen = (one.address for one in self._states)
        sample, mind = _Sample(seat, action, self.horizon, future=future, seen=seen), self._player.mind
        found = np.empty(count)
        for index in range(count):
            sample.stream.state, mind.stream.state = child_seed(index, "guess"), child_seed(index, "play")
            found[index] = _play_on(self._game.model, mind, state.header, sample)
        self._progress.check()
        return found


@entry
def _play_on(model: Model, mind: Mind, state: Header, sample: _Sample) -> float:
    future, seen = view(sample.future, Header), view(sample.seen, Header)
    observe(model, state, sample.seat, sample.stream, future)
    if sample.action != NO_ACTION:
        step(model, future, sample.action)
    memory, last_tick = view(mind.memory, Memory), future.tick + sample.horizon
    while not future.ending and future.tick < last_tick:
        mind.seat, mind.moves, memory.tree.size = future.mover, _PAST_THE_OPENING, 0
        observe(model, future, future.mover, mind.stream, seen)
        step(model, future, choose(mind, model, seen))
    if future.ending:
        return 0.5 + 0.5 * outcome(future, sample.seat)
    evaluator = memory.lookahead.evaluator
    evaluate(evaluator, model, future, evaluator.spare_inputs, memory.now)
    return 0.5 + 0.5 * memory.now.of[sample.seat]
