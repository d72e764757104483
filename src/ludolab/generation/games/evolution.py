"""Evolves games with MAP-Elites, and then confirms the best ones on fresh seeds."""

import functools
import itertools
from dataclasses import dataclass, replace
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
from ludolab.generation.games.archive import Archive, ArchiveStats, by_goal
from ludolab.generation.games.objective import Objective
from ludolab.generation.games.parents import family, measure_parents, rough_fitness, surely_better
from ludolab.generation.games.sampling import CandidateFactory
from ludolab.generation.games.search_space import SearchSpace
from ludolab.search.diversity import pick_diverse
from ludolab.search.loop import Search

_SEARCH_SHARE = 0.92  # the share of a time budget that is not kept for confirming
_INITIAL_ELITES = 12  # until the archive is this full, many candidates are new games, not children
_NEW_GAME_CHANCE, _CROSSOVER_CHANCE, _FURTHER_CHANGE_CHANCE = 0.1, 0.2, 0.35
_NEAR = 0.9  # as a share of the parent's fitness
_SPARE_FINALISTS, _CONFIRMING_ROUNDS = 3, 3
# Each pair is the most Jaccard similarity allowed, and how far down the ranking to look, as a multiple of
# the count. They are tried in turn until there are enough games.
_SIMILARITY_LIMITS = ((0.4, 1.6), (0.6, 1.6), (0.6, 1000), (0.8, 1000), (0.99, 1000))


@dataclass(frozen=True)
class Evolved:
    games: list[Evaluated]  # with their confirmed results, the fittest first
    parents: dict[str, TrialResult]  # of all that were confirmed, whether or not they proved better
    history: list[ArchiveStats]


def evolve(objective: Objective, count: int, seed: int, search: Search) -> Evolved:
    """Up to `count` diverse games. By the default fitness, a child must be better than its origin."""
    space, rng = objective.space, Random(child_seed(seed, "evolve"))
    archive, factory, history = (
        Archive(len(objective.descriptors), lambda one: space.goal(one.source)),
        CandidateFactory(space, seed),
        [],
    )
    for size in search.batches("Evolving", lambda: search.widened(space.batch), _SEARCH_SHARE):
        batch = [child for _ in range(size) for child in _offspring(archive, factory, rng)]
        needed = max(count - len(archive.elites), 0)
        archive.add(run_trials(search, "Evolving", objective.evaluate, batch, needed))
        ranked = [float(fitness) for fitness, _ in archive.elites]
        marks = (ranked[0], ranked[len(ranked) // 2]) if ranked else (None, None)
        history.append(ArchiveStats(search.asked, len(ranked), *marks))
    elites = [candidate for _, candidate in archive.elites]
    if space.origins and not objective.fitness:  # confirming is costly, so children far behind are spared it
        rough = rough_fitness(objective, seed, search)
        near = [one for fitness, one in archive.elites if fitness >= _NEAR * rough.get(family(one.name), 0)]
        elites = near or elites[:1]
    ranking = _confirmed(objective, elites, count, seed, search)
    parents = measure_parents(objective, [candidate for candidate, _ in ranking] or elites[:1], seed, search)
    if parents and not objective.fitness:
        floors = {name: parent.fitness or 0 for name, parent in parents.items()}
        ahead = [pair for pair in ranking if (pair[1].fitness or 0) > floors.get(family(pair[0].name), 0)]
        ranking = surely_better(
            objective, _best(space, ahead, count + _SPARE_FINALISTS), parents, seed, search
        )
    return Evolved(_best(space, ranking, count), parents, history)


def _confirmed(
    objective: Objective, ranked: list[Candidate], count: int, seed: int, search: Search
) -> list[Evaluated]:
    """Polish diverse elites, and rank them again on fresh seeds. If too few pass, go on with the next."""
    space, confirm = objective.space, functools.partial(objective.evaluate, thorough=True)
    ranking: list[Evaluated] = []
    seen: set[str] = set()
    for _ in range(_CONFIRMING_ROUNDS):
        elites = _diverse_games(space, ranked, 2 * count + _SPARE_FINALISTS)
        ranked, needed = [one for one in ranked if one not in elites], max(count - len(ranking), 0)
        polished = run_trials(search, "Polishing", functools.partial(_polish, space), elites, 2 * needed)
        made = (_finalist(space, elite, one.successor, seed) for elite, one in polished if one.successor)
        finalists = {one.name: one for one in made if one.name not in seen and space.mechanics(one.source)}
        seen.update(finalists)
        ranking += passed(run_trials(search, "Confirming", confirm, list(finalists.values()), needed))
        ranking.sort(key=lambda pair: -(pair[1].fitness or 0))
        # A kind of goal whose finalists all failed gets another turn, even if there are games enough.
        if len(_best(space, ranking, count)) == count:
            goals = {space.goal(game.source) for game, _ in ranking}
            ranked = [one for one in ranked if space.goal(one.source) not in goals and len(goals) < count]
        if not ranked:
            break
    return ranking


def _best(space: SearchSpace, ranking: list[Evaluated], count: int) -> list[Evaluated]:
    chosen = {game.name for game in _diverse_games(space, [one for one, _ in ranking], count)}
    return [pair for pair in ranking if pair[0].name in chosen]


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
    return factory.create(
        child, family(parents[0].name), " ".join(operators), tuple(one.name for one in parents)
    )


def _polish(space: SearchSpace, candidate: Candidate, progress: Progress) -> TrialResult:
    origin = next((one for one in space.origins if one.name == family(candidate.name)), None)
    return TrialResult(successor=space.polish(candidate.source, origin, candidate.seed + 1, progress))


def _finalist(space: SearchSpace, elite: Candidate, polished: Source, seed: int) -> Candidate:
    name = f"{family(elite.name) if space.origins else space.title(polished)}-{fingerprint(polished)}"
    fresh = short_seed(seed, "confirm", name)
    return replace(
        elite, source=space.named(polished, name), operator="polish", parents=(elite.name,), seed=fresh
    )


def _diverse_games(space: SearchSpace, ranked: list[Candidate], count: int) -> list[Candidate]:
    """The best games that share few mechanics. Games that equal an origin are left out.

    The kinds of goal take turns, so that the best game of each kind comes before any second best.
    """
    ranked = [
        game
        for turn in itertools.zip_longest(*by_goal(ranked, lambda one: space.goal(one.source)))
        for game in turn
        if game
    ]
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
