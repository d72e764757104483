"""A board's fitness, and the tally of a run.

Until the constraints are met, fitness is their mean score. From then on it is 1 plus the weighted mean of the
heuristics, so it lies between 0 and 2.
"""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import address_of, call_real, copy_bytes
from ludolab.core.records import F64, I64, Address, Record
from ludolab.search.boards import measures
from ludolab.search.boards.measures import MAX_KINDS, Layout
from ludolab.search.boards.spec import Board, Criterion, Spec

CURVE_POINTS = 200
MAX_TERMS = 64
_FAILED = -1.0  # the score of a heuristic that raised an exception
_Callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)


@dataclass(frozen=True)
class Heuristic:
    """A user's own wish: a function from a board to a score between 0 and 1."""

    name: str
    function: Callable[[Board], float]
    weight: float


class Term(Record):
    measure: Address
    rule: Address
    weight: F64  # of a heuristic; they sum to 1
    enough: F64  # the score that meets a constraint
    score: F64


class Point(Record):
    """One stretch of a run."""

    evaluations: I64
    met: I64  # how many of them met the constraints
    fitness: F64  # their sum
    best: F64  # since the run began


class Tally(Record):
    constraints: I64  # these come first among the terms
    count: I64
    terms: Annotated[list[Term], MAX_TERMS]
    size: I64  # of a board, in bytes
    # Of the latest board:
    compliance: F64  # the constraints' mean score
    merit: F64  # the heuristics' weighted mean
    # Of the run:
    evaluations: I64
    budget: I64
    best: F64
    best_board: Address
    curve: Annotated[list[Point], CURVE_POINTS]


@entry
def evaluate(tally: Tally, board: Layout, thorough: int) -> float:
    """A board's fitness. Unless `thorough`, the heuristics are skipped where a constraint is broken."""
    compliance = merit = 0.0
    for index in range(tally.constraints):
        term = tally.terms[index]
        term.score = call_real(term.measure, (term.rule, board))
        compliance += min(1.0, term.score / term.enough)
    compliance = compliance / tally.constraints if tally.constraints else 1.0
    for index in range(tally.constraints, tally.count if thorough or compliance == 1.0 else 0):
        term = tally.terms[index]
        term.score = call_real(term.measure, (term.rule, board))
        merit += term.score * term.weight
        if term.score == _FAILED:
            compliance = merit = 0.0
            break
    tally.compliance, tally.merit = compliance, merit
    fitness = 1.0 + min(merit, 1.0) if compliance == 1.0 else compliance
    _count(tally, board, fitness)
    return fitness


@kernel
def _count(tally: Tally, board: Layout, fitness: float) -> None:
    if fitness > tally.best:
        tally.best = fitness
        copy_bytes(tally.best_board, address_of(board), tally.size)
    point = tally.curve[min(tally.evaluations * CURVE_POINTS // tally.budget, CURVE_POINTS - 1)]
    point.evaluations += 1
    point.met += fitness >= 1.0
    point.fitness += fitness
    point.best = tally.best
    tally.evaluations += 1


def layouts(spec: Spec, count: int) -> NDArray[np.uint8]:
    """Empty boards, each laid out as a `Layout`."""
    return np.zeros((count, len(spec.grid.tiles), MAX_KINDS), np.uint8)


def layout_of(board: Board) -> NDArray[np.uint8]:
    layout: NDArray[np.uint8] = layouts(board.spec, 1)[0]
    layout[:, : board.counts.shape[1]] = board.counts
    return layout


class Judge:
    """A `Tally`, and all that must stay alive for it. One thread uses it, for one run."""

    def __init__(self, spec: Spec, criteria: Sequence[Criterion | Heuristic], budget: int = 1) -> None:
        self.spec = spec
        self.failures, self.first_failure = 0, ""
        required = [one for one in criteria if one.weight is None]
        self._criteria = [*required, *(one for one in criteria if one.weight)]
        self._callbacks: list[object] = []
        self._best = layouts(spec, 1)
        self.tally = Tally(len(required), len(self._criteria), size=self._best.nbytes, budget=budget)
        self.tally.best, self.tally.best_board = -1.0, self._best.ctypes.data
        total = sum(one.weight or 0 for one in criteria)
        for term, one in zip(self.tally.terms, self._criteria, strict=False):
            term.weight = one.weight / total if one.weight else 0
            if isinstance(one, Heuristic):
                term.measure = self._callback(one)
            else:
                term.measure, term.rule = getattr(measures, one.measure).address, one.rule.address
                term.enough = one.enough

    def best_board(self) -> Board:
        return self._board(self.tally.best_board)

    def scores(self, board: Board) -> tuple[float, dict[str, float]]:
        """A board's fitness, and its score on each constraint and heuristic."""
        layout = layout_of(board)
        fitness = evaluate(self.tally, Layout.from_address(layout.ctypes.data), 1)
        terms = zip(self._criteria, self.tally.terms, strict=False)
        return fitness, {one.name: max(0.0, term.score) for one, term in terms}

    def _board(self, address: int) -> Board:
        piles = np.ndarray(self._best[0].shape, np.uint8, ctypes.string_at(address, self._best.nbytes))
        return Board.from_layout(self.spec, piles)

    def _callback(self, heuristic: Heuristic) -> int:
        """The address at which native code calls a Python function as it would any measure."""

        def score(_: int, address: int) -> float:
            try:
                value = float(heuristic.function(self._board(address)))
                if not 0.0 <= value <= 1.0:
                    raise ValueError(f"it gave {value}, and a score lies between 0 and 1")
            except (Exception, SystemExit) as error:
                self.failures += 1
                self.first_failure = (
                    self.first_failure or f"{heuristic.name}: {type(error).__name__}: {error}"
                )
                return _FAILED
            return value

        self._callbacks.append(callback := _Callback(score))
        return ctypes.cast(callback, ctypes.c_void_p).value or 0
