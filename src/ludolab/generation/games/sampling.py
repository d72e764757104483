"""So many playable mutants, or random games, with no search for good ones."""

import functools
from dataclasses import dataclass, field
from random import Random

from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.candidates import Candidate, Judged, Verdict, fingerprint, judged, short_seed
from ludolab.generation.games.genre import Genre, named
from ludolab.search.loop import Search

_BATCH = 32


@dataclass
class Nursery:
    """Names new games after their family and their text, and turns away any that it has seen."""

    genre: Genre
    seed: int
    seen: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.seen.update(map(fingerprint, self.genre.origins))

    def admit(self, source: Source, family: str, operator: str, parents: tuple[str, ...]) -> list[Candidate]:
        mark = fingerprint(source)
        if mark in self.seen:
            return []
        self.seen.add(mark)
        return [Candidate(named(source, f"{family}-{mark}"), operator, parents, short_seed(self.seed, mark))]


def sample(genre: Genre, count: int, seed: int, search: Search) -> list[Judged]:
    """The first `count` distinct games that pass screening, unless the search's budget ends before."""
    rng, nursery, origins = Random(child_seed(seed, "sample")), Nursery(genre, seed), genre.origins
    kept: list[Judged] = []
    for size in search.batches("Making games", lambda: search.widened(_BATCH)):
        search.show("Making games", len(kept), count)
        batch = []
        for _ in range(size):
            if origins:
                origin = rng.choice(origins)
                batch += nursery.admit(genre.sample(origin, rng), origin.name, "mutate", (origin.name,))
            else:
                game = genre.sample(None, rng)
                batch += nursery.admit(game, genre.title(game), "random", ())
        verdicts = judged(
            search, "Screening", functools.partial(_screen, genre), batch, needed=0 if kept else 1
        )
        kept += [(candidate, verdict) for candidate, verdict in verdicts if not verdict.rejected]
        if len(kept) >= count:
            break
    return kept[:count]


def _screen(genre: Genre, candidate: Candidate, progress: Progress) -> Verdict:
    genre.screen(candidate.source, candidate.seed, progress)
    return Verdict()
