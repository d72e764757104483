"""Runs of a search, and the distinct boards that come of them."""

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
from ludolab.generation.boards.annealing import Annealing, retouch, usual_effort
from ludolab.generation.boards.fitness import Heuristic, Judge, Tally, layout_of
from ludolab.generation.boards.genetic import Genetic
from ludolab.generation.boards.grid import MIRRORS
from ludolab.generation.boards.measures.tiles import Forecast, Others
from ludolab.generation.boards.moves import new_mover
from ludolab.generation.boards.spec import Board, Criterion, Spec
from ludolab.measures.estimates import Estimate
from ludolab.search.loop import Search

DISTINCT_SHARE = 1 / 3  # of the free tiles must differ between two boards, however one is mirrored
_RETOUCHES_A_RUN = 4  # in effort
# Missing an aim by 0.01 costs as much as 0.007 of fitness, and by 0.03 as much as 0.07.
_AIM_WEIGHT, _AIM_WIDTH = 3, 0.2
# The fitness that a retouch must gain for each tile that it alters. Every alteration also has effects that no
# forecast foresees, so a board that is altered freely lands no nearer to its aim than the last.
_ALTERATION = 0.005


@dataclass(frozen=True)
class Curve:
    """A run's course, in stretches of equal length."""

    evaluations: list[int]  # by the end of each stretch
    best: list[float]  # fitness so far
    mean: list[float]  # fitness within the stretch
    met: list[float]  # the share of the stretch's boards that met the constraints


@dataclass(frozen=True)
class Found:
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
    """Retouch a board so as to shift a figure that is linear in its counts."""

    board: Board
    slopes: list[float]
    shift: float


@dataclass(frozen=True)
class Order:
    """What one run is asked for."""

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
    """Makes runs on a search loop, and keeps count of what they cost."""

    def __init__(self, job: Job, search: Search, seed: int) -> None:
        self.job, self.search, self.seed = job, search, seed
        self.evaluations = self.failures = self._ordered = 0
        self.first_failure = ""

    def order(self, unlike: Sequence[Board] = (), aim: Aim | None = None) -> Order:
        self._ordered += 1
        return Order(child_seed(self.seed, "run", self._ordered), unlike, aim)

    def make(self, orders: Sequence[Order]) -> list[Found]:
        found = []
        for outcome in self.search.evaluate("Placing pieces", functools.partial(_run, self.job), orders):
            if outcome.failure:
                raise LudolabError(f"the search for a board failed: {outcome.failure}")
            run = outcome.value
            self.evaluations += run["curve"]["evaluations"][-1]
            self.failures += run["failures"]
            self.first_failure = self.first_failure or run["first_failure"]
            board = Board(self.job.spec, np.array(run["counts"]))
            found.append(Found(board, run["fitness"], run["scores"], Curve(**run["curve"])))
        return found

    def best(self, count: int) -> list[Found]:
        """The fittest distinct boards or, if none meets the constraints, the nearest miss."""
        kept: list[Found] = []
        for size in self.search.batches("Placing pieces", count):
            ranked = sorted([*kept, *self.make([self.order() for _ in range(size)])], key=_unfitness)
            kept = distinct(ranked, count) or ranked[:1]
        while kept[0].is_legal and len(kept) < count:  # runs that failed, or ended alike, are made again
            more = distinct([*kept, *self.make([self.order([one.board for one in kept])])], count)
            if len(more) == len(kept):
                break
            kept = more
        return sorted(kept, key=_unfitness)


def _unfitness(found: Found) -> float:
    return -found.fitness


def distinct(ranked: Iterable[Found], count: int) -> list[Found]:
    """The first legal boards that are each unlike those before."""
    kept: list[Found] = []
    for found in ranked:
        if len(kept) < count and found.is_legal:
            spec = found.board.spec
            if Judge(spec, _unlike([one.board for one in kept])).scores(found.board)[0] >= 1:
                kept.append(found)
    return kept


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


def _run(job: Job, order: Order, progress: Progress) -> dict[str, Any]:
    spec = job.spec
    own: list[Criterion | Heuristic] = [*spec.criteria, *job.heuristics]
    criteria = [*own, *_unlike(order.unlike)]
    if aim := order.aim:
        whole, tiles = sum(one.weight or 0 for one in own) or 1, len(spec.grid.tiles)
        altered = _differing([layout_of(aim.board)], tiles, -_ALTERATION * tiles * whole)
        criteria += [_on_target(aim, _AIM_WEIGHT * whole), altered]
        judge = Judge(spec, criteria, usual_effort(spec) // _RETOUCHES_A_RUN)
        retouch(judge, new_mover(spec, order.seed, mirrored=False), aim.board, progress)
    else:
        judge = Judge(spec, criteria, job.method.evaluations)
        job.method.run(judge, new_mover(spec, order.seed), progress)
    board = judge.best_board()
    fitness, scores = Judge(spec, own).scores(board)
    return {
        "counts": board.counts,
        "fitness": fitness,
        "scores": scores,
        "curve": asdict(_curve(judge.tally)),
        "failures": judge.failures,
        "first_failure": judge.first_failure,
    }


def _curve(tally: Tally) -> Curve:
    points = [point for point in tally.curve if point.evaluations]
    return Curve(
        np.cumsum([point.evaluations for point in points]).tolist(),
        [point.best for point in points],
        [point.fitness / point.evaluations for point in points],
        [point.met / point.evaluations for point in points],
    )
