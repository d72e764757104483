"""What the search for levels needs of a language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from random import Random

from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.source import Source
from ludolab.evaluation.conditions import Conditions
from ludolab.generation.candidates import Verdict
from ludolab.generation.levels.grid import Codes, Shape

QUICK_SHARE = 5  # the first attempt at a level has one part in so many of the budget
NOT_WON = "not won"


class Workshop(ABC):
    """Makes the levels of one game, as text. It pickles, so that a cluster can try them."""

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
    def prove(self, game: Game, conditions: Conditions, patient: bool) -> tuple[Verdict, bool]:
        """An episode that shows that the level works, and whether it is a challenge. Raises `Rejected`."""


def workshop_of(source: Source, shape: Shape | None, rng: Random) -> Workshop:
    """The workshop for levels of so many rows and columns. Each language is imported only when needed."""
    if source.language == "sgdl":
        from ludolab.generation.levels.maps import Maps

        return Maps(source, shape)
    from ludolab.generation.levels.arcade import ArcadeLevels

    return ArcadeLevels(source, shape, rng)
