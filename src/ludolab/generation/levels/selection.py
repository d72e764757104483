"""The levels found so far, and the choice of a diverse set among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ludolab.generation.candidates import Candidate, TrialResult
from ludolab.generation.levels.grid import Codes, distances
from ludolab.search.diversity import pick_diverse

MIN_NOVELTY = 0.3  # the distance that a level should keep from the other new levels and the game's own


@dataclass(eq=False)
class Level:
    """A level that has been won."""

    candidate: Candidate
    result: TrialResult  # after confirming, it holds the confirmed figures
    codes: Codes
    is_confirmed: bool = False
    novelty: float = 1.0  # the least distance found so far to a chosen level, or to one of the game's own

    @property
    def miss(self) -> float:
        """How far the level is from its target."""
        return -(self.result.fitness or 0.0)


def novelty(codes: Codes, others: Codes | Sequence[Codes]) -> float:
    """The distance from the nearest of some other levels."""
    return float(distances(codes, np.asarray(others)).min()) if len(others) else 1.0


class LevelSelection:
    """Up to `count` chosen levels, and the spare ones to choose from."""

    def __init__(self, count: int, examples: Sequence[Codes]) -> None:
        self.missing = count
        self.chosen: list[Level] = []
        self.spare: list[Level] = []
        self.taken: Codes = np.array(examples)  # [level, cell]: the game's own, then the chosen

    def best(self, count: int) -> list[Level]:
        return sorted(self.chosen + self.spare, key=lambda level: level.miss)[:count]

    def shortlist(self, offered: Iterable[Level], distance: float) -> list[Level]:
        """The first levels that would fill the count, each further than `distance` from all the others."""

        def differs(level: Level, picked: list[Level]) -> bool:
            level.novelty = novelty(level.codes, self.taken)
            return min(level.novelty, novelty(level.codes, [one.codes for one in picked])) > distance

        return pick_diverse((level for level in offered if level.novelty > distance), self.missing, differs)

    def choose(self, levels: list[Level]) -> None:
        self.chosen += levels
        self.spare = [level for level in self.spare if level not in levels]
        self.taken = np.array([*self.taken, *(level.codes for level in levels)])
        self.missing -= len(levels)

    def finish(self) -> list[Level]:
        """Return the chosen levels, each with its distance from the nearest other level."""
        for row, level in enumerate(self.chosen, len(self.taken) - len(self.chosen)):
            level.novelty = float(np.delete(distances(level.codes, self.taken), row).min(initial=1))
        return self.chosen
