"""Plays a simulator's matches in blocks, which a search spreads over its workers and stores.

Matches are numbered. A *round* has one match for each ordered pair of sides, so each side of a pair is
side_a equally often. A match's seed depends only on the run's seed, the two sides and the round.
"""

import functools
import numbers
import threading
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from ludolab.arena.provenance import is_library
from ludolab.core.diagnostics import UsageError
from ludolab.core.progress import Progress
from ludolab.core.source import Value
from ludolab.core.streams import child_seed
from ludolab.external.simulator import Simulator, SimulatorError
from ludolab.measures.estimates import Estimate, proportion
from ludolab.search.loop import Search
from ludolab.solvers.arrays import Reals

MOST_CALLS = 20_000_000  # for one sample
_BLOCK, _MOST_BLOCKS = 25, 2000  # matches in a block, unless a sample would then have more blocks than this
_SEEDS = 2**31  # every library's generator takes a seed below this

# A function that calls `random.seed` would give other results if two threads of a worker ran it at once.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Request:
    changes: Mapping[str, Value]
    seed: int
    rounds: int


@dataclass(frozen=True)
class Block:
    changes: Mapping[str, Value]
    seed: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Sample:
    """The results of whole rounds."""

    shares: Reals  # [round, side_a, side_b]: side_a's share, or NaN on the diagonal

    def of_pair(self, side: int, other: int) -> Reals:
        """The side's share in each of its matches against the other."""
        return np.concatenate([self.shares[:, side, other], 1 - self.shares[:, other, side]])

    def of_side(self, side: int) -> Reals:
        others = (other for other in range(self.shares.shape[1]) if other != side)
        return np.concatenate([self.of_pair(side, other) for other in others])

    @property
    def of_side_a(self) -> Reals:
        return np.asarray(self.shares[~np.isnan(self.shares)])

    @property
    def matrix(self) -> Reals:
        """The row's share against the column."""
        as_side_a = np.nan_to_num(self.shares.mean(axis=0), nan=0.5)
        return np.asarray((as_side_a + 1 - as_side_a.T) / 2)

    @property
    def drawn(self) -> Estimate:
        """It is not known if the function returns other shares than 1, 0.5 and 0."""
        shares = self.of_side_a
        return proportion(shares == 0.5) if np.isin(shares, (0, 0.5, 1)).all() else Estimate(0, 0, 1, 0)


class Sampler:
    """Plays a simulator for a search. Asked for more rounds with the same seed, it plays only the rest."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.calls = 0  # including those whose results were stored by an earlier run
        self._played: dict[tuple[str, int], list[float]] = {}

    def samples(
        self, search: Search, stage: str, requests: Sequence[Request]
    ) -> list[Sample | SimulatorError]:
        """A sample for each request, or the first error that it met."""
        count = len(self.simulator.sides)
        keys = [(repr(sorted(request.changes.items())), request.seed) for request in requests]
        blocks: list[tuple[tuple[str, int], Block]] = []
        for key, request in dict(zip(keys, requests, strict=True)).items():
            first, end = len(self._played.setdefault(key, [])), request.rounds * count * (count - 1)
            size = max(_BLOCK, (end - first) // _MOST_BLOCKS)
            blocks += [
                (key, Block(request.changes, request.seed, start, min(start + size, end)))
                for start in range(first, end, size)
            ]
        play = functools.partial(_play_block, self.simulator)
        errors: dict[tuple[str, int], SimulatorError] = {}
        outcomes = search.evaluate(stage, play, [block for _, block in blocks])
        for (key, block), outcome in zip(blocks, outcomes, strict=True):
            self.calls += len(outcome.value or ())
            if outcome.failure:
                _, number, reason = outcome.failure.split(": ", 2)
                values = {**self.simulator.values, **block.changes}
                inputs = values, *_match(self.simulator, block.seed, int(number))
                errors.setdefault(key, SimulatorError(inputs, reason))
            elif key not in errors:
                self._played[key] += outcome.value
        return [
            errors.get(key) or self._sample(self._played[key], request.rounds)
            for key, request in zip(keys, requests, strict=True)
        ]

    def sample(self, search: Search, stage: str, seed: int, rounds: int) -> Sample:
        """A sample of the simulator as it is. A function that always fails does so in the first round."""
        for part in (1, rounds):
            [found] = self.samples(search, stage, [Request({}, seed, part)])
            if isinstance(found, SimulatorError):
                raise found
        assert isinstance(found, Sample)
        return found

    def _sample(self, results: list[float], rounds: int) -> Sample:
        count = len(self.simulator.sides)
        shares = np.full((rounds, count, count), np.nan)
        shares[:, ~np.eye(count, dtype=bool)] = np.reshape(
            results[: rounds * count * (count - 1)], (rounds, -1)
        )
        return Sample(shares)


def checked_rounds(rounds: int, sides: int) -> int:
    if (calls := rounds * sides * (sides - 1)) > MOST_CALLS:
        hint = "Ask for fewer episodes, or a wider tolerance."
        raise UsageError(f"one sample would take {calls:,} matches, and the limit is {MOST_CALLS:,}. {hint}")
    return rounds


def _match(simulator: Simulator, seed: int, number: int) -> tuple[Any, Any, int]:
    """The two sides and the seed of a match."""
    sides = simulator.sides
    rest, other = divmod(number, len(sides) - 1)
    round_, side = divmod(rest, len(sides))
    side_a, side_b = sides[side], sides[other + (other >= side)]
    return side_a, side_b, child_seed(seed, side_a, side_b, round_) % _SEEDS


def _play_block(simulator: Simulator, block: Block, progress: Progress) -> list[float]:
    """A search stores only the text of an exception, so that begins with the number of the match."""
    values, shares = {**simulator.values, **block.changes}, list[float]()
    for number in range(block.start, block.stop):
        progress.check()
        try:
            with _one_at_a_time:
                share = simulator.play(dict(values), *_match(simulator, block.seed, number))
        except (Exception, SystemExit) as error:
            raise RuntimeError(f"{number}: raised {_described(error)}") from None
        if not (isinstance(share, numbers.Real | np.bool_) and 0 <= float(share) <= 1):
            raise RuntimeError(f"{number}: returned {share!r:.100} instead of side_a's share (1, 0.5 or 0)")
        shares.append(float(share))
    return shares


def _described(error: BaseException) -> str:
    """The exception, and the innermost line of the user's own code that it passed through."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        module, file = frame.f_globals.get("__name__") or "", frame.f_globals.get("__file__")
        if not is_library(module, file):  # code that was sent to another process has lost its own file name
            place = f" at line {line} of {PurePath(file).name if file else module}"
    return f"{type(error).__name__}{place}: {str(error)[:300]}".removesuffix(": ")
