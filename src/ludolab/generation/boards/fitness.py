"""Evaluates boards incrementally, and records the best board and the fitness curve of a run.

Until the constraints are met, fitness is their mean score. From then on it is 1 plus the weighted mean of the
heuristics, so it lies between 0 and 2.
"""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import call_real, view
from ludolab.core.records import F64, I32, I64, Address, Bool, Record, dtype_of
from ludolab.generation.boards.measures import NATIVE, SURROGATES
from ludolab.generation.boards.measures.tiles import ROUNDING
from ludolab.generation.boards.native import MAX_KINDS, MAX_TILES, Change, Changes, Layout, copy_pile, differ
from ludolab.generation.boards.spec import Board, Criterion, Spec

CURVE_POINTS = 200
MAX_TERMS = 64
_FAILED = -1.0  # the score of a heuristic that raised an exception
_SPARE_CHANGES = 9  # a move and the undoing of the last, and room for their count
_Callback = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_int64] * 3)


@dataclass(frozen=True)
class Heuristic:
    """A user's function from a board to a score between 0 and 1."""

    name: str
    function: Callable[[Board], float]
    weight: float


class Term(Record):
    measure: Address
    surrogate: Address  # if the measure has one
    rule: Address  # a user's heuristic has none
    table: Address
    weight: F64  # of a heuristic; they sum to 1
    enough: F64  # the score that meets a constraint
    score: F64


class Point(Record):
    """The statistics of one interval of a run."""

    evaluations: I64
    met: I64  # how many of them met the constraints
    fitness: F64  # their sum
    best: F64  # since the run began


class DirtyTile(Record):
    """Row i says whether tile i has changed since the best board, and names the ith tile that has."""

    changed: Bool
    tile: I32


class DirtyTiles(Record):
    rows: Annotated[list[DirtyTile], MAX_TILES]


class EvaluatorState(Record):
    constraints: I64  # these come first among the terms
    count: I64
    terms: Annotated[list[Term], MAX_TERMS]
    skip_when_illegal: Bool  # whether to skip users' heuristics on a board that breaks a constraint
    tiles: I64
    board: Address  # with the changes recorded so far
    changes: Address  # those that the measures have not seen yet
    failed: Bool  # whether a user's heuristic raised an exception on the latest board
    # Of the run:
    evaluations: I64
    budget: I64
    best: F64
    best_board: Address
    dirty: Address
    dirty_count: I64
    curve: Annotated[list[Point], CURVE_POINTS]


@kernel
def record_change(state: EvaluatorState, board: Layout, tile: int) -> None:
    """Tell the evaluator that a tile may have changed."""
    known, pile = view(state.board, Layout).piles[tile], board.piles[tile]
    if not differ(known, pile):
        return
    changes, dirty = view(state.changes, Changes), view(state.dirty, DirtyTiles)
    change = changes.items[changes.count]
    changes.count += 1
    change.tile = tile
    copy_pile(change.before, known)
    copy_pile(change.after, pile)
    copy_pile(known, pile)
    if not dirty.rows[tile].changed:
        dirty.rows[tile].changed = True
        dirty.rows[state.dirty_count].tile = tile
        state.dirty_count += 1


@entry
def evaluate_whole(state: EvaluatorState, board: Layout) -> float:
    """The fitness of any board. It is quickest for one that is much like the last."""
    for tile in range(state.tiles):
        record_change(state, board, tile)
    return evaluate(state)


@kernel
def evaluate(state: EvaluatorState) -> float:
    """The fitness of the board with all the changes recorded so far."""
    state.failed = broken = False
    for index in range(state.count):
        term = state.terms[index]
        if broken and state.skip_when_illegal and not term.rule:
            continue
        term.score = call_real(term.measure, (term.rule, term.table, state.changes))
        state.failed |= term.score == _FAILED
        broken |= index < state.constraints and not _is_met(term)
    view(state.changes, Changes).count = 0
    compliance, merit = mean_scores(state, False)
    fitness = 1.0 + min(merit, 1.0) if compliance == 1.0 else compliance
    if fitness > state.best:
        _keep(state, fitness)
    _count(state, fitness)
    return fitness


@kernel
def _is_met(term: Term) -> bool:
    return term.score >= term.enough - ROUNDING


@kernel
def mean_scores(state: EvaluatorState, use_surrogates: bool) -> tuple[float, float]:
    """The latest board's mean score on the constraints, and its weighted mean on the heuristics."""
    if state.failed:
        return 0.0, 0.0
    compliance = merit = 0.0
    for index in range(state.count):
        term = state.terms[index]
        surrogate = use_surrogates and term.surrogate != 0
        score = call_real(term.surrogate, (term.rule,)) if surrogate else term.score
        if index >= state.constraints:
            merit += score * term.weight
        elif _is_met(term):
            compliance += 1.0
        else:
            compliance += score if surrogate else score / term.enough
    return compliance / state.constraints if state.constraints else 1.0, merit


@kernel
def _keep(state: EvaluatorState, fitness: float) -> None:
    """Make this board the best, by copying only the tiles that have changed since the last best."""
    board, best = view(state.board, Layout), view(state.best_board, Layout)
    dirty = view(state.dirty, DirtyTiles)
    for index in range(state.dirty_count):
        tile = dirty.rows[index].tile
        copy_pile(best.piles[tile], board.piles[tile])
        dirty.rows[tile].changed = False
    state.best, state.dirty_count = fitness, 0


@kernel
def _count(state: EvaluatorState, fitness: float) -> None:
    point = state.curve[min(state.evaluations * CURVE_POINTS // state.budget, CURVE_POINTS - 1)]
    point.evaluations += 1
    point.met += fitness >= 1.0
    point.fitness += fitness
    point.best = state.best
    state.evaluations += 1


def layouts(spec: Spec, count: int) -> NDArray[np.uint8]:
    """Empty boards, each laid out as a `Layout`."""
    return np.zeros((count, len(spec.grid.tiles), MAX_KINDS), np.uint8)


def layout_of(board: Board) -> NDArray[np.uint8]:
    layout: NDArray[np.uint8] = layouts(board.spec, 1)[0]
    layout[:, : board.counts.shape[1]] = board.counts
    return layout


class Evaluator:
    """Owns an `EvaluatorState` and the memory that it points to. One thread uses it, for one run."""

    def __init__(self, spec: Spec, criteria: Sequence[Criterion | Heuristic], budget: int = 1) -> None:
        self.spec = spec
        self.failures, self.first_failure = 0, ""
        required = [one for one in criteria if one.weight is None]
        self._criteria = [*required, *(one for one in criteria if one.weight)]
        self._kept: list[object] = []
        self._board, self._best = layouts(spec, 2)
        tiles = len(spec.grid.tiles)
        self.state = EvaluatorState(len(required), len(self._criteria), tiles=tiles, budget=budget, best=-1.0)
        self.state.board, self.state.best_board = self._board.ctypes.data, self._best.ctypes.data
        self.state.changes = self._own(np.zeros(tiles + _SPARE_CHANGES, dtype_of(Change)))
        self.state.dirty = self._own(np.zeros(tiles, dtype_of(DirtyTile)))
        total = sum(max(0, one.weight or 0) for one in criteria)
        for term, one in zip(self.state.terms, self._criteria, strict=False):
            term.weight = one.weight / total if one.weight else 0
            if isinstance(one, Heuristic):
                term.measure = self._callback(one)
            else:
                term.measure, term.enough = NATIVE[one.measure].address, one.enough
                term.surrogate = SURROGATES[one.measure].address if one.measure in SURROGATES else 0
                term.rule = self._own(np.frombuffer(bytes(one.rule), np.uint8).copy())
                term.table = 0 if one.table is None else self._own(one.table.copy())

    def best_board(self) -> Board:
        return Board.from_layout(self.spec, self._best)

    def scores(self, board: Board) -> tuple[float, dict[str, float]]:
        """A board's fitness, and its score on each constraint and heuristic."""
        layout = layout_of(board)
        fitness = evaluate_whole(self.state, Layout.from_address(layout.ctypes.data))
        terms = zip(self._criteria, self.state.terms, strict=False)
        return fitness, {one.name: max(0.0, term.score) for one, term in terms}

    def _own(self, memory: NDArray[Any]) -> int:
        self._kept.append(memory)
        return memory.ctypes.data

    def _callback(self, heuristic: Heuristic) -> int:
        """Wrap a Python function so that native code can call it like any measure, and return its address."""

        def score(*_: int) -> float:
            try:
                value = float(heuristic.function(Board.from_layout(self.spec, self._board)))
                if not 0.0 <= value <= 1.0:
                    raise ValueError(f"it gave {value}, and a score lies between 0 and 1")
            except (Exception, SystemExit) as error:
                self.failures += 1
                self.first_failure = (
                    self.first_failure or f"{heuristic.name}: {type(error).__name__}: {error}"
                )
                return _FAILED
            return value

        self._kept.append(callback := _Callback(score))
        return ctypes.cast(callback, ctypes.c_void_p).value or 0
