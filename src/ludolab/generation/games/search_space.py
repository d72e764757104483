"""The interface through which sampling and evolution make and evaluate the games of one language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random
from types import MappingProxyType

from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import Rejected, TrialResult
from ludolab.generation.screening import build_checked

_BUDGET_DIVISOR = 16  # during evolution, a search agent gets only this fraction of its budget


class SearchSpace(ABC):
    """A search space can be pickled, so that a cluster can evaluate its games."""

    suffix: str  # of a rule file
    default_evaluations: int  # for evolution: about a minute on two cores
    batch = 64  # the candidates of one generation
    descriptors: tuple[str, ...]  # the figures that index the archive by default
    figures: Mapping[str, float]  # what `playtest` measures, and the value that counts as a descriptor of 1
    # The figures that must not fall (1) or rise (-1) from a parent to its child.
    guarded: Mapping[str, int] = MappingProxyType({})
    allowed_faults: set[str]  # warnings and faults that an origin already has
    spare: int | None = None  # the most sprites that a game may add to its level, if there is a limit

    def __init__(
        self, origins: Iterable[Source], searchers: Sequence[Agent], budget: int, max_ticks: int | None
    ) -> None:
        self.origins = tuple(origins)  # the games to start from
        self.searchers, self.budget, self.max_ticks = searchers, budget, max_ticks
        self._origins_lines = [_lines(origin) for origin in self.origins]

    @abstractmethod
    def sample(self, origin: Source | None, rng: Random) -> Source:
        """A mutant of the origin, or a random game if there is none."""

    def initial_game(self, origin: Source | None, rng: Random) -> Source:
        """A game for evolution's first generation."""
        return self.sample(origin, rng)

    @abstractmethod
    def vary(self, parent: Source, rng: Random, /) -> tuple[Source, str]:
        """A child, and the name of the operator that made it."""

    @abstractmethod
    def cross(self, parent: Source, donor: Source, rng: Random, /) -> Source: ...

    @abstractmethod
    def faults(self, game: Game, options: RunOptions) -> list[str]:
        """The reasons why a few cheap episodes show the game to be unplayable."""

    @abstractmethod
    def playtest(
        self, game: Game, seed: int, progress: Progress, *, thorough: bool, reject_trivial: bool
    ) -> TrialResult:
        """Measure the game's figures and its default fitness. May raise `Rejected`."""

    @abstractmethod
    def polish(self, source: Source, origin: Source | None, seed: int, progress: Progress) -> Source:
        """Remove the rules that never matter in play, so that the game is easier to read."""

    def screen(self, source: Source, seed: int, progress: Progress) -> Game:
        """Build the game. Raises `Rejected` if it fails the checker or cannot be played."""
        game = build_checked(source, self.allowed_faults, self.spare)
        for fault in self.faults(game, self.options(seed, progress)):
            if fault not in self.allowed_faults:
                raise Rejected(fault)
        return game

    def mechanics(self, source: Source) -> set[str]:
        """The features by which games are compared: the lines that differ from the nearest origin."""
        lines = _lines(source)
        return min((lines ^ theirs for theirs in self._origins_lines), key=len)

    def require_default_fitness(self) -> None:
        """Raises `UsageError` if the default fitness means nothing for these games."""
        return

    def goal(self, source: Source) -> str:
        """The kind of goal that a game sets, if the space tells kinds apart."""
        return ""

    def title(self, source: Source) -> str:
        """A name for a game that has no origin."""
        return source.name

    def named(self, source: Source, name: str) -> Source:
        """Rename a game and its files."""
        rules = Text(f"{name}.{self.suffix}", source.rules.content)
        levels = (Text(f"{name}_lvl{n}.txt", level.content) for n, level in enumerate(source.levels))
        return replace(source, name=name, rules=rules, levels=tuple(levels))

    def options(self, seed: int, progress: Progress, thorough: bool = False) -> RunOptions:
        budget = self.budget if thorough else max(self.budget // _BUDGET_DIVISOR, 1)
        return RunOptions(seed, budget, self.max_ticks, progress=progress, attempts=1)


def _lines(game: Source) -> set[str]:
    """The lines of the rules, and all the levels as one more line."""
    levels = "".join(level.content for level in game.levels)
    return {levels, *(" ".join(line.split()) for line in game.rules.content.split("\n"))}
