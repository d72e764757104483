"""Runs the board search several times, and keeps the best boards that differ from each other."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.diagnostics import LudolabError
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.generation.boards.annealing import Annealing, default_evaluations, refine
from ludolab.generation.boards.fitness import Evaluator, EvaluatorState, Heuristic, layout_of
from ludolab.generation.boards.genetic import Genetic
from ludolab.generation.boards.grid import MIRRORS
from ludolab.generation.boards.measures.tiles import Forecast, Others
from ludolab.generation.boards.moves import new_mutator
from ludolab.generation.boards.spec import Board, Criterion, Spec
from ludolab.measures.estimates import Estimate
from ludolab.search.diversity import pick_diverse
from ludolab.search.loop import Search

DISTINCT_SHARE = 1 / 3  # of the free tiles must differ between two boards, however one is mirrored
_REFINEMENTS_PER_RUN = 4  # a refinement gets only this fraction of a run's evaluations
# Missing an aim by 0.01 costs as much as 0.007 of fitness, and by 0.03 as much as 0.07.
_AIM_WEIGHT, _AIM_WIDTH = 3, 0.2
# The fitness that a refinement must gain for each tile that it changes. Every change also has effects that
# the model misses, so a board that is changed freely gets no nearer to its aim.
_ALTERATION = 0.005


@dataclass(frozen=True)
class Curve:
    """The fitness of a run over time, in intervals of equal length."""

    evaluations: list[int]  # by the end of each interval
    best: list[float]  # fitness so far
    mean: list[float]  # fitness within the interval
    met: list[float]  # the share of the interval's boards that met the constraints


@dataclass(frozen=True)
class ScoredBoard:
    """The best board of one run."""

    board: Board
    fitness: float
    scores: dict[str, float]  # on each constraint and heuristic
    curve: Curve = field(repr=False)
    first_seat: Estimate | None = None  # its share of wins, where the board was judged by play

    @property
    def is_legal(self) -> bool:
        return self.fitness >= 1


@dataclass(frozen=True)
class Aim:
    """A request to adjust a board so that a linear function of its counts changes by `shift`."""

    board: Board
    slopes: list[float]
    shift: float


@dataclass(frozen=True)
class RunRequest:
    """The inputs of one run."""

    seed: int
    unlike: Sequence[Board] = ()
    aim: Aim | None = None


@dataclass(frozen=True)
class Job:
    """What all the runs share."""

    spec: Spec
    heuristics: tuple[Heuristic, ...]
    method: Annealing | Genetic


class Runs:
    """Makes runs on the search loop, and counts their evaluations and failures."""

    def __init__(self, job: Job, search: Search, seed: int) -> None:
        self.job, self.search, self.seed = job, search, seed
        self.evaluations = self.failures = self._requested = 0
        self.first_failure = ""

    def request(self, unlike: Sequence[Board] = (), aim: Aim | None = None) -> RunRequest:
        self._requested += 1
        return RunRequest(child_seed(self.seed, "run", self._requested), unlike, aim)

    def make(self, requests: Sequence[RunRequest]) -> list[ScoredBoard]:
        found = []
        for outcome in self.search.evaluate("Placing pieces", functools.partial(_run, self.job), requests):
            if outcome.failure:
                raise LudolabError(f"the search for a board failed: {outcome.failure}")
            run = outcome.value
            self.evaluations += run["curve"]["evaluations"][-1]
            self.failures += run["failures"]
            self.first_failure = self.first_failure or run["first_failure"]
            board = Board(self.job.spec, np.array(run["counts"]))
            found.append(ScoredBoard(board, run["fitness"], run["scores"], Curve(**run["curve"])))
        return found

    def best(self, count: int) -> list[ScoredBoard]:
        """The fittest distinct boards or, if none meets the constraints, the nearest miss."""
        kept: list[ScoredBoard] = []
        for size in self.search.batches("Placing pieces", count):
            ranked = sorted([*kept, *self.make([self.request() for _ in range(size)])], key=_fittest_first)
            kept = distinct(ranked, count) or ranked[:1]
        while kept[0].is_legal and len(kept) < count:  # runs that failed, or ended alike, are made again
            more = distinct([*kept, *self.make([self.request([one.board for one in kept])])], count)
            if len(more) == len(kept):
                break
            kept = more
        return sorted(kept, key=_fittest_first)


def _fittest_first(found: ScoredBoard) -> float:
    return -found.fitness


def distinct(ranked: Iterable[ScoredBoard], count: int) -> list[ScoredBoard]:
    """The first legal boards that differ enough from each other."""

    def differs(found: ScoredBoard, kept: list[ScoredBoard]) -> bool:
        return Evaluator(found.board.spec, _unlike([one.board for one in kept])).scores(found.board)[0] >= 1

    return pick_diverse((found for found in ranked if found.is_legal), count, differs)


def _unlike(boards: Sequence[Board]) -> list[Criterion]:
    """The constraint of differing from these boards and their mirror images, if there are any."""
    if not boards:
        return []
    grid, layers = boards[0].spec.grid, boards[0].spec.layers
    views = [list(range(len(grid.tiles))), *filter(None, map(grid.partners, MIRRORS))]
    free = {tile for layer in layers for tile in layer.free_tiles(grid)}
    images = [layout_of(board)[view] for board in boards for view in views]
    return [_differing(images, math.ceil(DISTINCT_SHARE * len(free)))]


def _differing(layouts: Sequence[NDArray[np.uint8]], needed: int, weight: float | None = None) -> Criterion:
    rule, images = Others(needed, len(layouts)), np.stack(layouts, axis=1)
    rule.differing[: rule.count] = images.any(axis=2).sum(axis=0).tolist()
    return Criterion("unlike", "unlike", rule, images, weight)


def _on_target(aim: Aim, weight: float) -> Criterion:
    wanted = math.fsum(aim.board.counts.ravel() * aim.slopes) + aim.shift
    rule = Forecast(aim.board.counts.shape[1], wanted, _AIM_WIDTH)
    return Criterion("aim", "on-target", rule, np.array(aim.slopes), weight)


def _run(job: Job, request: RunRequest, progress: Progress) -> dict[str, Any]:
    spec = job.spec
    own: list[Criterion | Heuristic] = [*spec.criteria, *job.heuristics]
    criteria = [*own, *_unlike(request.unlike)]
    if aim := request.aim:
        whole, tiles = sum(one.weight or 0 for one in own) or 1, len(spec.grid.tiles)
        altered = _differing([layout_of(aim.board)], tiles, -_ALTERATION * tiles * whole)
        criteria += [_on_target(aim, _AIM_WEIGHT * whole), altered]
        evaluator = Evaluator(spec, criteria, default_evaluations(spec) // _REFINEMENTS_PER_RUN)
        refine(evaluator, new_mutator(spec, request.seed, mirrored=False), aim.board, progress)
    else:
        evaluator = Evaluator(spec, criteria, job.method.evaluations)
        job.method.run(evaluator, new_mutator(spec, request.seed), progress)
    board = evaluator.best_board()
    fitness, scores = Evaluator(spec, own).scores(board)
    return {
        "counts": board.counts,
        "fitness": fitness,
        "scores": scores,
        "curve": asdict(_curve(evaluator.state)),
        "failures": evaluator.failures,
        "first_failure": evaluator.first_failure,
    }


def _curve(state: EvaluatorState) -> Curve:
    points = [point for point in state.curve if point.evaluations]
    return Curve(
        np.cumsum([point.evaluations for point in points]).tolist(),
        [point.best for point in points],
        [point.fitness / point.evaluations for point in points],
        [point.met / point.evaluations for point in points],
    )
