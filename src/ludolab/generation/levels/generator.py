"""What the search for levels needs of a language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from random import Random

from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.source import Source
from ludolab.evaluation.conditions import Conditions
from ludolab.generation.candidates import TrialResult
from ludolab.generation.levels.grid import Codes

QUICK_SHARE = 5  # the first attempt at a level has one part in so many of the budget
NOT_WON = "not won"


class LevelGenerator(ABC):
    """Makes the levels of one game, as text. It pickles, so that a cluster can try them."""

    guarantee: str  # for the headline: what holds of every level that is returned
    sought: str  # for the error when nothing is found: what was looked for
    advice: str  # and what the user can try next
    source: Source  # the game
    examples: tuple[str, ...]  # the levels that it came with
    players: int
    judge: Agent  # whose play measures fairness by default
    episodes: int  # how many of the judge's confirm it
    methods: Mapping[str, float]  # the ways in which `make` can work, and how much each is preferred

    @abstractmethod
    def make(self, method: str, rng: Random) -> str: ...

    @abstractmethod
    def alter(self, level: str, rng: Random) -> str: ...

    @abstractmethod
    def codes(self, level: str) -> Codes:
        """The level in the form in which it is compared with others."""

    @abstractmethod
    def build(self, source: Source) -> Game:
        """The game on a new level, if the checker passes it. Raises `Rejected`."""

    @abstractmethod
    def prove(self, game: Game, conditions: Conditions, full_budget: bool) -> tuple[TrialResult, bool]:
        """An episode that shows that the level works, and whether it is a challenge. Raises `Rejected`."""
