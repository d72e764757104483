"""Chooses which levels to try next. Drawing a level costs far less than playing it."""

from collections import Counter
from dataclasses import replace
from random import Random

from ludolab.core.files import Text
from ludolab.core.streams import child_seed
from ludolab.generation.candidates import Candidate, fingerprint, short_seed
from ludolab.generation.levels.generator import LevelGenerator
from ludolab.generation.levels.grid import Codes
from ludolab.generation.levels.selection import MIN_NOVELTY, Level, LevelSelection, novelty

_DRAWS = 4  # attempts to draw a level that differs enough from the others
_PARENTS, _NEAREST = 8, 3


class Proposer:
    """Prefers the methods that have come near the target. Given a target, it also mutates near misses."""

    def __init__(
        self, generator: LevelGenerator, selection: LevelSelection, tolerance: float | None, seed: int
    ) -> None:
        self._generator, self._selection, self._seed = generator, selection, seed
        self._rng = Random(child_seed(seed, "levels"))
        self._tolerance = tolerance
        self._seen: set[str] = set()
        self._tried, self._kept = Counter[str](), Counter[str]()  # by method

    def propose(self, size: int, only_novel: bool) -> list[Candidate]:
        """Draw up to `size` new levels. Each is drawn again a few times if it is too like the others."""
        batch, batch_codes = list[Candidate](), list[Codes]()
        for _ in range(size):
            for _ in range(_DRAWS):
                candidate = self._draw()
                codes = self._generator.codes(level_text(candidate))
                is_novel = (
                    min(novelty(codes, self._selection.taken), novelty(codes, batch_codes)) > MIN_NOVELTY
                )
                if is_novel:
                    break
            if candidate.name not in self._seen and (is_novel or not only_novel):
                self._seen.add(candidate.name)
                batch.append(candidate)
                batch_codes.append(codes)
        return batch

    def learn(self, levels: list[Level]) -> None:
        """Reward the methods whose levels are near the target, or among the nearest so far."""
        near = 0.0
        if self._tolerance is not None:
            near = max(2 * self._tolerance, *(level.miss for level in self._selection.best(_NEAREST)), 0)
        self._kept.update(level.candidate.operator for level in levels if level.miss <= near)

    def _draw(self) -> Candidate:
        generator, rng, method = self._generator, self._rng, self._method()
        self._tried[method] += 1
        if method == "alter":
            parents = self._selection.best(_PARENTS)
            parent = parents[min(rng.randrange(len(parents)) for _ in range(2))].candidate
            text, names = generator.alter(level_text(parent), rng), [parent.name]
        else:
            text, names = generator.make(method, rng), []
        source = replace(generator.source, levels=(Text("level.txt", text),))
        mark = fingerprint(source)
        named = replace(source, name=f"level-{mark}")
        return Candidate(named, method, tuple(names), short_seed(self._seed, mark))

    def _method(self) -> str:
        weights = dict(self._generator.methods)
        if self._selection.chosen or self._selection.spare:
            weights["alter"] = 0.05 if self._tolerance is None else 1
        successes = {method: (self._kept[method] + 0.5) / (self._tried[method] + 1) for method in weights}
        return self._rng.choices(list(weights), [weights[one] * successes[one] ** 2 for one in weights])[0]


def level_text(candidate: Candidate) -> str:
    return candidate.source.levels[0].content
