"""Asks an agent for one move at a time, in a game that the caller steps, such as one against a person."""

from ludolab.arena.episodes import AgentError
from ludolab.core.game import Game, State
from ludolab.core.model import Header, Model, observe
from ludolab.core.native import entry
from ludolab.core.player import GAVE_UP, Agent, Mind, choose
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed


class SeatedAgent:
    """An agent in one seat, for one episode. Cancelling `progress` cuts its thinking short."""

    def __init__(
        self, agent: Agent, game: Game, seat: int, *, budget: int, seed: int, progress: Progress
    ) -> None:
        self._name, self._progress = agent.name, progress
        self._player, self._seen = agent.player(game, budget), game.new_state()
        mind = self._player.mind
        mind.seat, mind.moves, mind.stop = seat, 0, progress.stop.address
        mind.stream.state = child_seed(seed, "agent", seat)

    def action(self, state: State) -> int:
        action = _ask(state.game.model, self._player.mind, state.header, self._seen.header)
        self._progress.check()
        if action == GAVE_UP:
            raise AgentError(f"agent {self._name} failed: {self._player.failure}") from self._player.failure
        return action


@entry
def _ask(model: Model, mind: Mind, state: Header, seen: Header) -> int:
    observe(model, state, mind.seat, mind.stream, seen)
    return choose(mind, model, seen)
