"""`--effort`: the one dial for time against certainty."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ludolab.agents.catalogue import Learned
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.core.progress import Progress

if TYPE_CHECKING:
    from ludolab.agents.expert.agent import Expert


@dataclass(frozen=True)
class Effort:
    """Work is in microseconds of one core. It is counted and never timed, so the seed fixes every result."""

    name: str
    scale: float  # of every sample whose size is not given
    breadth: float  # likewise of the number of candidates in a search
    training: tuple[float, ...]  # the work for each judge; a later amount is used only if it is needed
    budget: int  # steps a move in an evaluation, unless ten episodes would then take over `search_work`
    search_work: float

    def scaled(self, amount: int, least: int = 1) -> int:
        return max(round(amount * self.scale), least)

    def candidates(self, usual: int) -> int:
        return max(round(usual * self.breadth), 1)

    def apply_to(self, player: Agent) -> Agent:
        """A level of the expert that is named, such as `novice`, trains with this effort."""
        return Trainee(player.family, player.budget, 0, self.name) if type(player) is Learned else player


QUICK = Effort("quick", 0.05, 0.25, (0.7e6,), 100, 0.1e6)
DEFAULT = Effort("default", 1, 1, (3e6, 22e6), DEFAULT_BUDGET, 5e6)
THOROUGH = Effort("thorough", 10, 4, (22e6, 220e6), DEFAULT_BUDGET, 50e6)
EFFORTS = {one.name: one for one in (QUICK, DEFAULT, THOROUGH)}


def effort_named(name: str) -> Effort:
    if not isinstance(name, str) or name not in EFFORTS:
        raise UsageError(f"there is no effort {name!r}. {suggest(str(name), EFFORTS)}")
    return EFFORTS[name]


@dataclass(frozen=True, slots=True)
class Trainee(Learned):
    """A level of an expert with its own seed and amount of training. It trains when it first plays."""

    seed: int = 0
    work: str | float = "default"
    origin: tuple[Game, "Trainee"] | None = None  # an expert at another version of the game, to start from

    def prepared(self, game: Game, budget: int, progress: Progress) -> Agent:
        return self._trained(game, progress).at(self.family, self.budget)

    def _trained(self, game: Game, progress: Progress) -> "Expert":
        from ludolab.agents.expert.cache import trained

        start = self.origin[1]._trained(self.origin[0], progress) if self.origin else None
        return trained(game, self.seed, self.work, start, 1, progress)
