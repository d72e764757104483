"""Evolution of whole games: mutation and crossover around an archive, then a check on fresh seeds."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random

from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.candidates import Candidate, Judged, Verdict, fingerprint, judged, short_seed
from ludolab.generation.games.archive import Archive
from ludolab.generation.games.genre import Genre, named
from ludolab.generation.games.goal import Goal
from ludolab.generation.games.sampling import Nursery
from ludolab.search.loop import Search

_BATCH = 64
_SEARCH_SHARE = 0.92  # of a budget in seconds; the rest is for confirming
_FOUNDERS = 12  # while the archive holds fewer, most newcomers have no parent in it
_NEWCOMER_CHANCE, _CROSSOVER_CHANCE, _FURTHER_CHANGE_CHANCE = 0.1, 0.2, 0.35
_SPARE_FINALISTS = 3
# The likeness allowed, and how far down the ranking to look for it, as a multiple of the count.
# Each is tried in turn, until there are enough games.
_COMPROMISES = ((0.4, 1.6), (0.6, 1.6), (0.6, 1000), (0.8, 1000), (0.99, 1000))


@dataclass(frozen=True)
class Milestone:
    """The archive after so many candidates."""

    candidates: int
    elites: int
    best: float | None
    median: float | None


def evolve(goal: Goal, count: int, seed: int, search: Search) -> tuple[list[Judged], list[Milestone]]:
    """Up to `count` unlike games, the fittest first, with their confirmed verdicts; and how it went."""
    genre, rng = goal.genre, Random(child_seed(seed, "evolve"))
    archive, nursery, history = Archive(len(goal.descriptors)), Nursery(genre, seed), []
    for size in search.batches("Evolving", lambda: search.widened(_BATCH), _SEARCH_SHARE):
        batch = [child for _ in range(size) for child in _offspring(archive, nursery, rng)]
        archive.add(judged(search, "Evolving", goal.judge, batch, needed=max(count - len(archive.elites), 0)))
        ranked = [float(fitness) for fitness, _ in archive.elites]
        marks = (ranked[0], ranked[len(ranked) // 2]) if ranked else (None, None)
        history.append(Milestone(search.asked, len(ranked), *marks))
    return _winners(goal, [candidate for _, candidate in archive.elites], count, seed, search), history


def _winners(goal: Goal, ranked: list[Candidate], count: int, seed: int, search: Search) -> list[Judged]:
    """The best elites that are unlike each other, polished, and ranked anew on fresh seeds."""
    genre = goal.genre
    elites = _unlike(genre, ranked, 3 * count + _SPARE_FINALISTS)
    polished = judged(search, "Polishing", functools.partial(_polish, genre), elites, 2 * count)
    finalists = [_finalist(genre, elite, one.successor, seed) for elite, one in polished if one.successor]
    finalists = _unlike(genre, finalists, 2 * count + _SPARE_FINALISTS)
    verdicts = judged(search, "Confirming", functools.partial(goal.judge, thorough=True), finalists, count)
    confirmed = [(one, verdict) for one, verdict in verdicts if not verdict.rejected]
    ranking = sorted(confirmed, key=lambda pair: -(pair[1].fitness or 0))
    winners = {winner.name for winner in _unlike(genre, [one for one, _ in ranking], count)}
    return [pair for pair in ranking if pair[0].name in winners]


def _offspring(archive: Archive, nursery: Nursery, rng: Random) -> list[Candidate]:
    genre = nursery.genre
    if rng.random() < max(1 - len(archive.elites) / _FOUNDERS, _NEWCOMER_CHANCE):
        if not genre.origins:
            return nursery.admit(genre.founder(None, rng), "game", "random", ())
        origin = rng.choice(genre.origins)
        return nursery.admit(genre.founder(origin, rng), origin.name, "mutate", (origin.name,))
    parents = [archive.pick(rng)]
    if rng.random() < _CROSSOVER_CHANCE:
        parents.append(archive.pick(rng))
        child, operators = genre.cross(parents[0].source, parents[1].source, rng), ["crossover"]
    else:
        child, operators = parents[0].source, []
    while not operators or rng.random() < _FURTHER_CHANGE_CHANCE:
        child, operator = genre.vary(child, rng)
        operators.append(operator)
    return nursery.admit(child, _family(parents[0]), " ".join(operators), tuple(one.name for one in parents))


def _family(candidate: Candidate) -> str:
    return candidate.name.rpartition("-")[0]


def _polish(genre: Genre, candidate: Candidate, progress: Progress) -> Verdict:
    return Verdict(successor=genre.polish(candidate.source, candidate.seed + 1, progress))


def _finalist(genre: Genre, elite: Candidate, polished: Source, seed: int) -> Candidate:
    name = f"{_family(elite) if genre.origins else genre.title(polished)}-{fingerprint(polished)}"
    fresh = short_seed(seed, "confirm", name)
    return replace(elite, source=named(polished, name), operator="polish", parents=(elite.name,), seed=fresh)


def _unlike(genre: Genre, ranked: Iterable[Candidate], count: int) -> list[Candidate]:
    """The first so many that share few mechanics with those before them, and are not just an origin."""
    pool = [(candidate, genre.mechanics(candidate.source)) for candidate in ranked]
    chosen: list[tuple[Candidate, set[str]]] = []
    for limit, reach in _COMPROMISES:
        for candidate, own in pool[: round(reach * count)]:
            if len(chosen) < count and own and all(_likeness(own, other) <= limit for _, other in chosen):
                chosen.append((candidate, own))
    return [candidate for candidate, _ in chosen]


def _likeness(one: set[str], other: set[str]) -> float:
    """Jaccard's index."""
    return len(one & other) / len(one | other)
