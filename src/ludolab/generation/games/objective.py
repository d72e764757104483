"""What evolution optimises: a fitness, and the descriptors that keep its games diverse."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, SupportsFloat

from ludolab.agents.importing import import_callable
from ludolab.arena.building import build
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.evaluation.metrics import SOLO_METRICS, metrics_of
from ludolab.evaluation.multiplayer import quick_agent
from ludolab.evaluation.sample_sizes import SampleSize
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.generation.candidates import Candidate, TrialResult
from ludolab.generation.games.search_space import SearchSpace

Criterion = str | Callable[..., float]  # a figure's name, `module:name`, or a function
MOST_DESCRIPTORS = 6
# For a metric of the registry that the search space's own playtest does not measure.
_ROUGH_SAMPLE, _THOROUGH_SAMPLE = SampleSize(20, 10, 4, 30), SampleSize(100, 50, 10, 100)


@dataclass(frozen=True)
class Objective:
    space: SearchSpace
    fitness: Criterion | None  # None means the default fitness, which also rejects trivial games
    descriptors: tuple[Criterion, ...]

    @classmethod
    def of(cls, space: SearchSpace, fitness: Criterion | None, descriptors: Sequence[Criterion]) -> Self:
        """Check the user's criteria, and import those that are given as `module:name`."""
        if len(descriptors) > MOST_DESCRIPTORS:
            raise UsageError(
                f"an archive takes at most {MOST_DESCRIPTORS} descriptors, not {len(descriptors)}"
            )
        if fitness is None:
            space.require_default_fitness()
        axes = tuple(_resolved(one, space) for one in descriptors or space.descriptors)
        return cls(space, None if fitness is None else _resolved(fitness, space), axes)

    def evaluate(
        self, candidate: Candidate, progress: Progress, thorough: bool = False, screened: bool = True
    ) -> TrialResult:
        """Unless it is `screened`, a game is measured whatever its faults."""
        space, seed = self.space, candidate.seed
        game = space.screen(candidate.source, seed, progress) if screened else build(candidate.source)
        result = space.playtest(
            game, seed, progress, thorough=thorough, reject_trivial=screened and not self.fitness
        )
        asked = [one for one in (self.fitness, *self.descriptors) if isinstance(one, str)]
        if missing := [name for name in asked if name not in result.figures]:
            player = quick_agent(game) if game.players > 1 else space.searchers[0]
            sample = _THOROUGH_SAMPLE if thorough else _ROUGH_SAMPLE
            played, metrics = (
                SelfPlay(game, player, sample, space.options(seed, progress, thorough)),
                metrics_of(game),
            )
            more = {name: metrics[name].estimate(played) for name in missing}
            result = replace(result, figures={**result.figures, **more})
        figures = {name: figure.value for name, figure in result.figures.items()}
        place = [
            figures[axis] / space.figures.get(axis, 1)
            if isinstance(axis, str)
            else _call(axis, game, figures)
            for axis in self.descriptors
        ]
        if own := self.fitness:
            result = replace(
                result, fitness=figures[own] if isinstance(own, str) else _call(own, game, figures)
            )
        return replace(result, place=place, script=result.script if thorough else None)


def _resolved(given: Criterion, space: SearchSpace) -> Criterion:
    if isinstance(given, str) and ":" not in given:
        known = [*space.figures, *(metrics_of(build(space.origins[0])) if space.origins else SOLO_METRICS)]
        if given not in known:
            hint = f"{suggest(given, known)} Give a function of your own as module:name."
            raise UsageError(f"there is no metric '{given}'. {hint}")
        return given
    function = import_callable(given, Path.cwd()) if isinstance(given, str) else given
    if not (_takes(function, 2) or _takes(function, 1)):
        raise UsageError(
            f"{given!r} must be a function of (game), or of (game, figures), that gives a number"
        )
    return function


def _takes(function: Callable[..., float], arguments: int) -> bool:
    try:
        return bool(inspect.signature(function).bind(*range(arguments)))
    except (TypeError, ValueError):
        return False


def _call(function: Callable[..., float], game: Game, figures: Mapping[str, float]) -> float:
    value = function(game, dict(figures)) if _takes(function, 2) else function(game)
    if not isinstance(value, SupportsFloat) or not math.isfinite(value):
        name = getattr(function, "__name__", "the function")
        raise ValueError(f"{name} must return a finite number, not {value!r}")
    return float(value)
