"""What the searches for games need of a language."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Protocol

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.search.candidates import Verdict

ROUGH_SHARE = 16  # while games evolve, a searcher has one part in so many of its budget


class Genre(Protocol):
    """Makes and judges the games of one language. It pickles, so that a cluster can judge."""

    @property
    def origins(self) -> tuple[Source, ...]:
        """The games to start from. With none, it starts from random games."""

    @property
    def figures(self) -> Mapping[str, float]:
        """What `playtest` measures, and the value at which each fills a descriptor's scale."""

    @property
    def descriptors(self) -> tuple[str, ...]:
        """The figures that spread the archive by default."""

    def sample(self, origin: Source | None, rng: Random) -> Source:
        """A mutant of a game, or else a random game."""

    def found(self, origin: Source | None, rng: Random) -> Source:
        """A member of evolution's first generation."""

    def vary(self, parent: Source, rng: Random) -> tuple[Source, str]:
        """A child, and the name of the operator that made it."""

    def cross(self, parent: Source, donor: Source, rng: Random) -> Source: ...

    def screen(self, source: Source, seed: int, progress: Progress) -> Game:
        """The game, if it passes the checker and can be played. Raises `Rejected`."""

    def playtest(self, game: Game, seed: int, progress: Progress, *, thorough: bool, picky: bool) -> Verdict:
        """Its figures and default fitness. If `picky`, raises `Rejected` for a game that is no contest."""

    def polish(self, source: Source, seed: int, progress: Progress) -> Source:
        """The game without what never matters in play, ready for a person to read."""

    def mechanics(self, source: Source) -> set[str]:
        """What the game is made of, whatever things are called: games that share most of it are alike."""

    def title(self, source: Source) -> str:
        """A few words to name a game that has no origin."""


def genre_of(
    origins: Sequence[Source], agents: tuple[Agent, ...], budget: int, max_ticks: int | None
) -> Genre:
    """The genre of some games, or the arcade for none. Each language is imported only when needed."""
    if len({origin.language for origin in origins}) > 1:
        raise UsageError("the games to start from must all be VGDL, or all SGDL")
    if len({origin.name for origin in origins}) < len(origins):
        raise UsageError("the games to start from must have different names")
    if origins and origins[0].language == "sgdl":
        from ludolab.search.games.strategy.genre import Strategy

        return Strategy.of(origins, agents, budget, max_ticks)
    from ludolab.search.games.arcade.genre import Arcade

    return Arcade.of(origins, agents, budget, max_ticks)


def changed_lines(source: Source, origins: Sequence[Source]) -> set[str]:
    """The lines in which a game differs from its nearest origin. Its levels together count as one."""

    def lines(game: Source) -> set[str]:
        levels = "".join(level.content for level in game.levels)
        return {levels, *(" ".join(line.split()) for line in game.rules.content.split("\n"))}

    return min((lines(source) ^ lines(origin) for origin in origins), key=len)


def named(source: Source, name: str) -> Source:
    """The same game under another name, with its files called as `ludolab` expects."""
    rules = Text(f"{name}.{'sgdl' if source.language == 'sgdl' else 'txt'}", source.rules.content)
    levels = (Text(f"{name}_lvl{number}.txt", level.content) for number, level in enumerate(source.levels))
    return replace(source, name=name, rules=rules, levels=tuple(levels))
