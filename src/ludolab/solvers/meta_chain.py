"""Chained Strategy Generation (Kavanagh and Miller, 2019): where countering the meta leads players."""

import functools
import hashlib
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np

from ludolab.core.progress import Progress, in_threads
from ludolab.solvers.arrays import Ints, Reals
from ludolab.solvers.matchups import Matchups, Patch, material_count, seatings
from ludolab.solvers.solve import FREE, NAIVE, solve
from ludolab.solvers.strategy import Strategy
from ludolab.solvers.subgraph import TIE

MOST_ITERATIONS = 200
Outcome = Literal["dominant", "cycle", "unsettled"]


@dataclass(frozen=True, eq=False)
class Chain:
    """Iteration 0 answers the naive player, and each later one the meta before it."""

    metas: tuple[int, ...]  # the best material of each iteration
    values: Reals  # [iteration, material]: what its best response achieves
    naive_matrix: Reals  # [material, the naive player's material]
    repeats: int | None  # the earlier iteration that the last one equals, in its meta and every table
    strategy: Strategy  # every material's final table
    error: float  # no value is further than this from the truth

    @property
    def cycle(self) -> tuple[int, ...]:
        """The metas that recur for ever."""
        return () if self.repeats is None else self.metas[self.repeats : -1]

    @property
    def outcome(self) -> Outcome:
        return "unsettled" if not self.cycle else "dominant" if len(self.cycle) == 1 else "cycle"


def run_chain(matchups: Matchups, *, workers: int | None = None, progress: Progress | None = None) -> Chain:
    """Each material keeps one table. It starts as the best response to the naive player, and every iteration
    overwrites just the positions that can occur against the meta."""
    progress, table = progress or Progress(), matchups.blank_table()
    materials, errors = range(material_count(matchups.game)), [0.0]

    def respond(label: str, pairs: list[tuple[int, int]], opponent: Ints | int) -> Reals:
        progress.begin(label, len(pairs))
        answers = in_threads(
            functools.partial(_meet, matchups, FREE, opponent, progress), pairs, workers, progress
        )
        for answer in answers:
            errors.append(answer.error)
            for entries, moves in answer.patches:
                table[entries] = moves
        return np.array([answer.share for answer in answers])

    everyone = list(product(materials, materials))
    naive_matrix = respond("Countering the naive player", everyone, NAIVE).reshape(len(materials), -1)
    values, metas = [naive_matrix.mean(axis=1)], []
    seen: dict[tuple[int, bytes], int] = {}
    while True:
        metas.append(int(np.argmax(values[-1] >= values[-1].max() - TIE)))
        repeats = seen.get(standing := (metas[-1], hashlib.sha256(table.data).digest()))
        if repeats is not None or len(seen) == MOST_ITERATIONS:
            break
        seen[standing] = len(seen)
        values.append(respond(f"Countering meta {len(seen)}", [(own, metas[-1]) for own in materials], table))
    strategy = Strategy("chain", matchups.index, table)
    return Chain(tuple(metas), np.array(values), naive_matrix, repeats, strategy, max(errors))


def cross_table(
    matchups: Matchups, strategy: Strategy, *, workers: int | None = None, progress: Progress | None = None
) -> Reals:
    """The row's share of wins against the column, when both follow a strategy's tables."""
    progress, count = progress or Progress(), material_count(matchups.game)
    pairs, matrix = list(combinations(range(count), 2)), np.full((count, count), 0.5)
    progress.begin("Playing the final strategies", len(pairs))
    meet = functools.partial(_meet, matchups, strategy.table, strategy.table, progress)
    for (row, column), met in zip(pairs, in_threads(meet, pairs, workers, progress), strict=True):
        matrix[row, column], matrix[column, row] = met.share, 1 - met.share
    return matrix


class _Meeting(NamedTuple):
    share: float  # of wins, for the first material
    error: float
    patches: list[Patch]  # its best moves, if it was FREE


def _meet(
    matchups: Matchups, own: Ints | int, other: Ints | int, progress: Progress, materials: tuple[int, int]
) -> _Meeting:
    values, errors, patches = [], [], []
    for seating in seatings(matchups.game, *materials):
        matchup, seat = seating
        # A table that skipped what the naive player never does would be undefined against other players.
        free, everywhere = isinstance(own, int), isinstance(other, int)
        plan = matchups.plan(seating, own, other)
        solution = solve(
            matchups.graphs[matchup], plan, choose=free, everywhere=everywhere, progress=progress
        )
        values.append(1 - solution.value if seat else solution.value)
        errors.append(solution.error)
        if free:
            patches.append(matchups.patch(seating, solution))
    progress.advance()
    return _Meeting(sum(values) / len(values), max(errors), patches)
