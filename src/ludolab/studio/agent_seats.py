"""The agents of one game in play. Each gets ready when it first has to move."""

from ludolab.agents import NAMES, agent
from ludolab.agents.expert.agent import LEVELS, Expert
from ludolab.arena.seated_agent import SeatedAgent
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, State
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.core.progress import Progress
from ludolab.solvers.limits import NotEnumerable
from ludolab.solvers.optimal import Solved


def agent_names(game: Game) -> tuple[str, ...]:
    """Never `module:name`: the page must not be able to run code."""
    return NAMES if game.type.is_real_time else (*LEVELS, *NAMES, Solved.name)


class AgentSeats:
    def __init__(self, game: Game, names: list[str], seed: int, progress: Progress) -> None:
        self._game, self._names, self._seed, self._progress = game, names, seed, progress
        self._seated: dict[int, SeatedAgent] = {}
        self.expert: Expert | None = None

    def reset(self) -> None:
        self._seated = {}

    def needs_expert(self, seat: int) -> bool:
        return self._names[seat] in LEVELS and not self.expert

    def action(self, state: State, seat: int) -> int:
        if not (seated := self._seated.get(seat)):
            player = self._agent(self._names[seat])
            self._progress.begin(f"{player.name} is thinking")
            seated = self._seated[seat] = SeatedAgent(
                player, self._game, seat, budget=DEFAULT_BUDGET, seed=self._seed, progress=self._progress
            )
        return seated.action(state)

    def _agent(self, name: str) -> Agent:
        if name in LEVELS:
            if not self.expert:
                raise UsageError(f"{name} cannot move until the expert is trained.")
            return self.expert.at(name)
        if name != Solved.name:
            return agent(name)
        try:
            (solved := Solved()).strategy(self._game, self._progress)
        except NotEnumerable as refusal:
            raise UsageError(f"{refusal}, so it cannot be solved. Choose another agent.") from None
        return solved
