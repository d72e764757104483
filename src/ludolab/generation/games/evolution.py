"""Evolves games with MAP-Elites, and then confirms the best ones on fresh seeds."""

import functools
from dataclasses import replace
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
from ludolab.generation.games.archive import Archive, ArchiveStats
from ludolab.generation.games.objective import Objective
from ludolab.generation.games.sampling import CandidateFactory
from ludolab.generation.games.search_space import SearchSpace
from ludolab.search.diversity import pick_diverse
from ludolab.search.loop import Search

_BATCH = 64
_SEARCH_SHARE = 0.92  # the share of a time budget that is not kept for confirming
_INITIAL_ELITES = 12  # until the archive is this full, many candidates are new games, not children
_NEW_GAME_CHANCE, _CROSSOVER_CHANCE, _FURTHER_CHANGE_CHANCE = 0.1, 0.2, 0.35
_SPARE_FINALISTS = 3
# Each pair is the most Jaccard similarity allowed, and how far down the ranking to look, as a multiple of
# the count. They are tried in turn until there are enough games.
_SIMILARITY_LIMITS = ((0.4, 1.6), (0.6, 1.6), (0.6, 1000), (0.8, 1000), (0.99, 1000))


def evolve(
    objective: Objective, count: int, seed: int, search: Search
) -> tuple[list[Evaluated], list[ArchiveStats]]:
    """Up to `count` diverse games with their confirmed results, fittest first, and the archive's history."""
    space, rng = objective.space, Random(child_seed(seed, "evolve"))
    archive, factory, history = Archive(len(objective.descriptors)), CandidateFactory(space, seed), []
    for size in search.batches("Evolving", lambda: search.widened(_BATCH), _SEARCH_SHARE):
        batch = [child for _ in range(size) for child in _offspring(archive, factory, rng)]
        needed = max(count - len(archive.elites), 0)
        archive.add(run_trials(search, "Evolving", objective.evaluate, batch, needed))
        ranked = [float(fitness) for fitness, _ in archive.elites]
        marks = (ranked[0], ranked[len(ranked) // 2]) if ranked else (None, None)
        history.append(ArchiveStats(search.asked, len(ranked), *marks))
    return _winners(objective, [candidate for _, candidate in archive.elites], count, seed, search), history


def _winners(
    objective: Objective, ranked: list[Candidate], count: int, seed: int, search: Search
) -> list[Evaluated]:
    """Pick diverse elites, polish them, and rank them again on fresh seeds."""
    space = objective.space
    elites = _diverse_games(space, ranked, 3 * count + _SPARE_FINALISTS)
    polished = run_trials(search, "Polishing", functools.partial(_polish, space), elites, 2 * count)
    finalists = [_finalist(space, elite, one.successor, seed) for elite, one in polished if one.successor]
    finalists = _diverse_games(space, finalists, 2 * count + _SPARE_FINALISTS)
    results = run_trials(
        search, "Confirming", functools.partial(objective.evaluate, thorough=True), finalists, count
    )
    ranking = sorted(passed(results), key=lambda pair: -(pair[1].fitness or 0))
    winners = {winner.name for winner in _diverse_games(space, [one for one, _ in ranking], count)}
    return [pair for pair in ranking if pair[0].name in winners]


def _offspring(archive: Archive, factory: CandidateFactory, rng: Random) -> list[Candidate]:
    space = factory.space
    if rng.random() < max(1 - len(archive.elites) / _INITIAL_ELITES, _NEW_GAME_CHANCE):
        return factory.draw(space.initial_game, rng, lambda _: "game")
    parents = [archive.pick(rng)]
    if rng.random() < _CROSSOVER_CHANCE:
        parents.append(archive.pick(rng))
        child, operators = space.cross(parents[0].source, parents[1].source, rng), ["crossover"]
    else:
        child, operators = parents[0].source, []
    while not operators or rng.random() < _FURTHER_CHANGE_CHANCE:
        child, operator = space.vary(child, rng)
        operators.append(operator)
    return factory.create(child, _family(parents[0]), " ".join(operators), tuple(one.name for one in parents))


def _family(candidate: Candidate) -> str:
    return candidate.name.rpartition("-")[0]


def _polish(space: SearchSpace, candidate: Candidate, progress: Progress) -> TrialResult:
    return TrialResult(successor=space.polish(candidate.source, candidate.seed + 1, progress))


def _finalist(space: SearchSpace, elite: Candidate, polished: Source, seed: int) -> Candidate:
    name = f"{_family(elite) if space.origins else space.title(polished)}-{fingerprint(polished)}"
    fresh = short_seed(seed, "confirm", name)
    return replace(
        elite, source=space.named(polished, name), operator="polish", parents=(elite.name,), seed=fresh
    )


def _diverse_games(space: SearchSpace, ranked: list[Candidate], count: int) -> list[Candidate]:
    """The best games that share few mechanics. Games that equal an origin are left out."""
    mechanics = {game.name: space.mechanics(game.source) for game in ranked}

    def differs(limit: float, game: Candidate, others: list[Candidate]) -> bool:
        own, theirs = mechanics[game.name], (mechanics[other.name] for other in others)
        return bool(own) and all(len(own & one) / len(own | one) <= limit for one in theirs)

    chosen: list[Candidate] = []
    for limit, reach in _SIMILARITY_LIMITS:
        chosen = pick_diverse(
            ranked[: round(reach * count)], count, functools.partial(differs, limit), chosen
        )
    return chosen
