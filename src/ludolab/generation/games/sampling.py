"""Draws playable mutants or random games, without searching for good ones."""

import functools
from collections.abc import Callable
from random import Random

from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.candidates import (
    Candidate,
    Evaluated,
    TrialResult,
    fingerprint,
    passed,
    run_trials,
    short_seed,
)
from ludolab.generation.games.search_space import SearchSpace
from ludolab.search.loop import Search

_BATCH = 32


class CandidateFactory:
    """Names each new game after its family and its text. A game seen before gives an empty list."""

    def __init__(self, space: SearchSpace, seed: int) -> None:
        self.space, self._seed = space, seed
        self._seen = set(map(fingerprint, space.origins))

    def create(self, source: Source, family: str, operator: str, parents: tuple[str, ...]) -> list[Candidate]:
        digits = fingerprint(source)
        if digits in self._seen:
            return []
        self._seen.add(digits)
        named = self.space.named(source, f"{family}-{digits}")
        return [Candidate(named, operator, parents, short_seed(self._seed, digits))]

    def draw(
        self, make: Callable[[Source | None, Random], Source], rng: Random, title: Callable[[Source], str]
    ) -> list[Candidate]:
        """A mutant of a random origin or, if there are no origins, a random game that `title` names."""
        if self.space.origins:
            origin = rng.choice(self.space.origins)
            return self.create(make(origin, rng), origin.name, "mutate", (origin.name,))
        game = make(None, rng)
        return self.create(game, title(game), "random", ())


def sample(space: SearchSpace, count: int, seed: int, search: Search) -> list[Evaluated]:
    """The first `count` distinct games that pass screening, or fewer if the budget ends."""
    rng, factory = Random(child_seed(seed, "sample")), CandidateFactory(space, seed)
    kept: list[Evaluated] = []
    for size in search.batches("Making games", lambda: search.widened(_BATCH)):
        search.show("Making games", len(kept), count)
        batch = [game for _ in range(size) for game in factory.draw(space.sample, rng, space.title)]
        kept += passed(
            run_trials(search, "Screening", functools.partial(_screen, space), batch, int(not kept))
        )
        if len(kept) >= count:
            break
    return kept[:count]


def _screen(space: SearchSpace, candidate: Candidate, progress: Progress) -> TrialResult:
    space.screen(candidate.source, candidate.seed, progress)
    return TrialResult()
