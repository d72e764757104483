"""The interface through which the level search makes and tests the levels of one language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from random import Random

from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import TrialResult
from ludolab.generation.levels.grid import Codes

QUICK_SHARE = 5  # the first attempt at a level gets only this fraction of the budget
NOT_WON = "not won"


class LevelGenerator(ABC):
    """Makes the levels of one game, as text. It can be pickled, so that a cluster can test them."""

    guarantee: str  # for the headline: what holds of every level that is returned
    sought: str  # for the error when nothing is found: what was looked for
    advice: str  # and what the user can try next
    source: Source  # the game
    examples: tuple[str, ...]  # the levels that it came with
    players: int
    is_puzzle = False  # then `prove` gives a shortened solution, by which a level can be graded
    default_agent: Agent  # the agent that measures fairness by default
    methods: Mapping[str, float]  # the methods that `make` takes, and their weights

    @abstractmethod
    def make(self, method: str, rng: Random) -> str: ...

    @abstractmethod
    def alter(self, level: str, rng: Random) -> str: ...

    @abstractmethod
    def codes(self, level: str) -> Codes:
        """The level in the form in which it is compared with others."""

    @abstractmethod
    def build(self, source: Source) -> Game:
        """Build the game on a new level. Raises `Rejected` if the checker finds a problem."""

    @abstractmethod
    def prove(self, game: Game, options: RunOptions, full_budget: bool) -> tuple[TrialResult, bool]:
        """Find an episode that shows that the level works, and say if it is a challenge. May raise
        `Rejected`.
        """

    def improve(self, game: Game, proof: TrialResult, progress: Progress) -> TrialResult:
        """A better proof, at a cost that is worth it only for a level that is being confirmed."""
        return proof
