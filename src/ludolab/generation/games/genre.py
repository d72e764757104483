"""What the searches for games need of a language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import ClassVar

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.conditions import Conditions
from ludolab.generation.candidates import Verdict

_ROUGH_SHARE = 16  # while games evolve, a searcher has one part in so many of its budget


@dataclass(frozen=True)
class Genre(ABC):
    """Makes and judges the games of one language. It pickles, so that a cluster can judge."""

    origins: tuple[Source, ...]  # the games to start from; with none, it starts from random games
    searchers: tuple[Agent, ...]
    budget: int
    max_ticks: int | None
    excused: frozenset[str]  # the warnings and faults that an origin has itself
    figures: Mapping[str, float]  # what `playtest` measures, and the value at which each fills a descriptor

    descriptors: ClassVar[tuple[str, ...]]  # the figures that spread the archive by default

    @abstractmethod
    def sample(self, origin: Source | None, rng: Random) -> Source:
        """A mutant of a game, or else a random game."""

    def founder(self, origin: Source | None, rng: Random) -> Source:
        """A member of evolution's first generation."""
        return self.sample(origin, rng)

    @abstractmethod
    def vary(self, parent: Source, rng: Random) -> tuple[Source, str]:
        """A child, and the name of the operator that made it."""

    @abstractmethod
    def cross(self, parent: Source, donor: Source, rng: Random) -> Source: ...

    @abstractmethod
    def screen(self, source: Source, seed: int, progress: Progress) -> Game:
        """The game, if it passes the checker and can be played. Raises `Rejected`."""

    @abstractmethod
    def playtest(self, game: Game, seed: int, progress: Progress, *, thorough: bool, picky: bool) -> Verdict:
        """Its figures and default fitness. If `picky`, raises `Rejected` for a game that is no contest."""

    @abstractmethod
    def polish(self, source: Source, seed: int, progress: Progress) -> Source:
        """The game without what never matters in play, ready for a person to read."""

    def mechanics(self, source: Source) -> set[str]:
        """What sets a game apart: the lines in which it differs from its nearest origin."""
        lines = _lines(source)
        return min((lines ^ theirs for theirs in self._origins_lines), key=len)

    def title(self, source: Source) -> str:
        """A few words to name a game that has no origin."""
        return source.name

    def conditions(self, seed: int, progress: Progress, thorough: bool = False) -> Conditions:
        budget = self.budget if thorough else max(self.budget // _ROUGH_SHARE, 1)
        return Conditions(seed, budget, self.max_ticks, progress=progress)

    @lazy
    def _origins_lines(self) -> list[set[str]]:
        return [_lines(origin) for origin in self.origins]


def genre_of(
    origins: Sequence[Source], agents: tuple[Agent, ...], budget: int, max_ticks: int | None
) -> Genre:
    """The genre of some games, or the arcade for none. Each language is imported only when needed."""
    if len({origin.language for origin in origins}) > 1:
        raise UsageError("the games to start from must all be VGDL, or all SGDL")
    if len({origin.name for origin in origins}) < len(origins):
        raise UsageError("the games to start from must have different names")
    if origins and origins[0].language == "sgdl":
        from ludolab.generation.games.strategy.genre import Strategy

        return Strategy.of(origins, agents, budget, max_ticks)
    from ludolab.generation.games.arcade.genre import Arcade

    return Arcade.of(origins, agents, budget, max_ticks)


def _lines(game: Source) -> set[str]:
    """Its levels together count as one."""
    levels = "".join(level.content for level in game.levels)
    return {levels, *(" ".join(line.split()) for line in game.rules.content.split("\n"))}


def named(source: Source, name: str) -> Source:
    """The same game under another name, with its files called as `ludolab` expects."""
    rules = Text(f"{name}.{'sgdl' if source.language == 'sgdl' else 'txt'}", source.rules.content)
    levels = (Text(f"{name}_lvl{number}.txt", level.content) for number, level in enumerate(source.levels))
    return replace(source, name=name, rules=rules, levels=tuple(levels))
