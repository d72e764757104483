"""A MAP-Elites archive: the fittest game for each combination of descriptors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from ludolab.generation.candidates import Candidate, Evaluated, passed

_CELLS = 200  # roughly, for any number of descriptors
_MOST_BINS = 20
_ROUNDING = 1e-6  # a descriptor on the edge between two bins belongs to the upper
_TOURNAMENT = 2


@dataclass(frozen=True)
class ArchiveStats:
    """The state of the archive after some number of candidates."""

    candidates: int
    elites: int
    best: float | None
    median: float | None


def by_goal(games: Sequence[Candidate], goal: Callable[[Candidate], str]) -> list[list[Candidate]]:
    groups: dict[str, list[Candidate]] = {}
    for game in games:
        groups.setdefault(goal(game), []).append(game)
    return list(groups.values())


class Archive:
    def __init__(self, descriptors: int, goal: Callable[[Candidate], str]) -> None:
        self._goal = goal
        self._by_goal: list[list[Candidate]] = []
        self._bins = min(round(_CELLS ** (1 / descriptors)), _MOST_BINS)
        self._best: dict[tuple[int, ...], tuple[float, Candidate]] = {}  # by cell
        self.elites: list[tuple[float, Candidate]] = []  # with their fitness, the best first

    def add(self, batch: list[Evaluated]) -> None:
        for game, result in sorted(passed(batch), key=lambda pair: self._cell(pair[1].place)):
            cell, fitness = self._cell(result.place), result.fitness
            if fitness is not None and (cell not in self._best or fitness > self._best[cell][0]):
                self._best[cell] = fitness, game
        self.elites = sorted(self._best.values(), key=lambda elite: -elite[0])
        self._by_goal = by_goal([game for _, game in self.elites], self._goal)

    def pick(self, rng: Random) -> Candidate:
        """Choose a parent by tournament, because most cells hold no good game yet.

        Each kind of goal is bred equally often, or else the one that is easiest to make would take over.
        """
        games = rng.choice(self._by_goal)
        return games[min(rng.randrange(len(games)) for _ in range(_TOURNAMENT))]

    def _cell(self, place: Sequence[float]) -> tuple[int, ...]:
        """A descriptor outside the range from 0 to 1 is clipped."""
        return tuple(int(min(max(share * self._bins + _ROUNDING, 0), self._bins - 1)) for share in place)
