"""What evolution looks for: a fitness, and descriptors that keep its games varied."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import SupportsFloat

from ludolab.agents.importing import import_callable
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.generation.candidates import Candidate, TrialResult
from ludolab.generation.games.search_space import SearchSpace

Criterion = str | Callable[..., float]  # a figure's name, `module:name`, or a function
MOST_DESCRIPTORS = 6


@dataclass(frozen=True)
class UserFunction:
    """A user's function of a game, or of a game and its figures."""

    function: Callable[..., float]
    takes_figures: bool

    @classmethod
    def of(cls, given: Criterion) -> "UserFunction":
        function = import_callable(given, Path.cwd()) if isinstance(given, str) else given
        for arguments in ((None, None), (None,)):
            try:
                inspect.signature(function).bind(*arguments)
            except (TypeError, ValueError):
                continue
            return cls(function, len(arguments) == 2)
        raise UsageError(
            f"{given!r} must be a function of (game), or of (game, figures), that gives a number"
        )

    def __call__(self, game: Game, figures: Mapping[str, float]) -> float:
        value = self.function(game, dict(figures)) if self.takes_figures else self.function(game)
        if not isinstance(value, SupportsFloat) or not math.isfinite(value):
            name = getattr(self.function, "__name__", "the function")
            raise ValueError(f"{name} must return a finite number, not {value!r}")
        return float(value)


@dataclass(frozen=True)
class Objective:
    space: SearchSpace
    fitness: str | UserFunction | None  # None: the genre's own, which also rejects games that are no contest
    descriptors: tuple[str | UserFunction, ...]

    @classmethod
    def of(
        cls, space: SearchSpace, fitness: Criterion | None, descriptors: Sequence[Criterion]
    ) -> "Objective":
        def read(given: Criterion) -> str | UserFunction:
            if not isinstance(given, str) or ":" in given:
                return UserFunction.of(given)
            if given not in space.figures:
                hint = suggest(given, space.figures)
                raise UsageError(
                    f"there is no figure '{given}'. {hint} Give a function of your own as module:name."
                )
            return given

        if len(descriptors) > MOST_DESCRIPTORS:
            raise UsageError(
                f"an archive takes at most {MOST_DESCRIPTORS} descriptors, not {len(descriptors)}"
            )
        axes = tuple(map(read, descriptors or space.descriptors))
        return cls(space, None if fitness is None else read(fitness), axes)

    @property
    def criteria(self) -> list[Criterion | None]:
        """The fitness, then the descriptors."""
        return [
            one.function if isinstance(one, UserFunction) else one
            for one in (self.fitness, *self.descriptors)
        ]

    def evaluate(self, candidate: Candidate, progress: Progress, thorough: bool = False) -> TrialResult:
        game = self.space.screen(candidate.source, candidate.seed, progress)
        result = self.space.playtest(
            game, candidate.seed, progress, thorough=thorough, reject_trivial=not self.fitness
        )
        figures = {name: figure.value for name, figure in result.figures.items()}
        place = [
            figures[axis] / self.space.figures[axis] if isinstance(axis, str) else axis(game, figures)
            for axis in self.descriptors
        ]
        if self.fitness:
            fitness = figures[self.fitness] if isinstance(self.fitness, str) else self.fitness(game, figures)
            result = replace(result, fitness=fitness)
        return replace(result, place=place, script=result.script if thorough else None)
