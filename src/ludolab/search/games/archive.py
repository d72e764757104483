"""The best game of each sort: a MAP-Elites archive, kept by pyribs."""

from random import Random

import numpy as np

from ludolab.core.diagnostics import UsageError
from ludolab.search.candidates import Candidate, Judged

_CELLS = 200  # about, however many descriptors there are
_MOST_BINS = 20
_TOURNAMENT = 2


class Archive:
    def __init__(self, descriptors: int) -> None:
        try:
            from ribs.archives import GridArchive
        except ImportError as error:
            raise UsageError("evolving games needs pyribs: pip install 'ludolab[evolve]'") from error
        bins = min(round(_CELLS ** (1 / descriptors)), _MOST_BINS)
        self._grid = GridArchive(
            solution_dim=(), solution_dtype=object, dims=[bins] * descriptors, ranges=[(0, 1)] * descriptors
        )
        self.elites: list[tuple[float, Candidate]] = []  # with their fitness, the best first

    def add(self, batch: list[Judged]) -> None:
        if passed := [(candidate, verdict) for candidate, verdict in batch if not verdict.rejected]:
            self._grid.add(
                np.array([candidate for candidate, _ in passed], object),
                np.array([verdict.fitness for _, verdict in passed]),
                np.clip([verdict.place for _, verdict in passed], 0, 1),
            )
            found = self._grid.data(["objective", "solution"], return_type="tuple")
            self.elites = sorted(zip(*found, strict=True), key=lambda elite: -elite[0])

    def pick(self, rng: Random) -> Candidate:
        """A parent: the fitter of two elites, since most sorts of game hold nothing good yet."""
        return self.elites[min(rng.randrange(len(self.elites)) for _ in range(_TOURNAMENT))][1]
