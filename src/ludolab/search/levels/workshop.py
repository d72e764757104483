"""What the search for levels needs of a language."""

from collections.abc import Mapping
from random import Random
from typing import Protocol

from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.search.candidates import Verdict
from ludolab.search.levels.grid import Codes, Shape


class Workshop(Protocol):
    """Makes the levels of one game, as text. It pickles, so that a cluster can try them."""

    @property
    def source(self) -> Source:
        """The game."""

    @property
    def examples(self) -> tuple[str, ...]:
        """The levels that it came with."""

    @property
    def players(self) -> int: ...

    @property
    def judges(self) -> tuple[Agent, ...]:
        """Whose play measures fairness by default."""

    @property
    def episodes(self) -> int:
        """How many of their episodes confirm it."""

    @property
    def methods(self) -> Mapping[str, float]:
        """The ways in which `make` can work, and how much each is preferred."""

    def make(self, method: str, rng: Random) -> str: ...

    def alter(self, level: str, rng: Random) -> str: ...

    def codes(self, level: str) -> Codes:
        """The level in the form in which it is compared with others."""

    def build(self, source: Source) -> Game:
        """The game on a new level, if the checker passes it. Raises `Rejected`."""

    def prove(self, game: Game, seed: int, progress: Progress, patient: bool) -> Verdict:
        """An episode that wins the level, and as the fitness whether it is a challenge. Raises `Rejected`."""


def workshop_of(
    source: Source, shape: Shape | None, budget: int, max_ticks: int | None, rng: Random
) -> Workshop:
    """The workshop for levels of so many rows and columns. Each language is imported only when needed."""
    if source.language == "sgdl":
        from ludolab.search.levels.maps import Maps

        return Maps(source, shape, max_ticks)
    from ludolab.search.levels.arcade import ArcadeLevels

    return ArcadeLevels(source, shape, budget, max_ticks, rng)
