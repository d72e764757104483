"""Measures the games that evolution started from, and keeps the children that are surely better."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ludolab.generation.candidates import Candidate, Evaluated, TrialResult, passed, run_trials, short_seed
from ludolab.generation.games.objective import Objective
from ludolab.measures.estimates import Estimate, mean
from ludolab.search.loop import Search

_REPEATS = 5  # of the full trial, for the interval of a gain
_SLACK = 0.01  # by which the mean of a guarded figure may get worse


def family(name: str) -> str:
    """The name of the origin that a candidate descends from."""
    return name.rpartition("-")[0]


def rough_fitness(objective: Objective, seed: int, search: Search) -> dict[str, float]:
    """Of each origin, by the trial that its children get while they evolve."""
    origins = [Candidate(one, "parent", (), short_seed(seed, "rough")) for one in objective.space.origins]
    trials = _measured(objective, "Parents", origins, search, thorough=False)
    return {origin.name: result.fitness or 0.0 for origin, result in trials}


def measure_parents(
    objective: Objective, children: Sequence[Candidate], seed: int, search: Search
) -> dict[str, TrialResult]:
    """The figures of these children's origins. One that cannot be measured is left out."""
    names = {family(child.name) for child in children}
    parents = [
        Candidate(origin, "parent", (), short_seed(seed, "parent", origin.name))
        for origin in objective.space.origins
        if origin.name in names
    ]
    return {one.name: result for one, result in _measured(objective, "Parents", parents, search)}


def surely_better(
    objective: Objective,
    children: list[Evaluated],
    parents: Mapping[str, TrialResult],
    seed: int,
    search: Search,
) -> list[Evaluated]:
    """The children whose gain in fitness is above 0 at its lower end, each with that gain as a figure.

    The children were chosen for their first results, so both they and their parents are measured again.
    """
    names = {family(child.name) for child, _ in children} & parents.keys()
    games = [Candidate(one, "parent", (), 0) for one in objective.space.origins if one.name in names]
    games += [child for child, _ in children if family(child.name) in names]
    trials = [
        replace(one, seed=short_seed(seed, "compare", str(n))) for one in games for n in range(_REPEATS)
    ]
    results: dict[str, dict[int, dict[str, float]]] = defaultdict(dict)
    for game, result in _measured(objective, "Comparing", trials, search):
        values = {name: figure.value for name, figure in result.figures.items()}
        results[game.name][game.seed] = values | {"fitness": result.fitness or 0.0}

    def gain(child: Candidate, figure: str) -> Estimate:
        own, theirs = results[child.name], results[family(child.name)]
        return mean([own[one][figure] - theirs[one][figure] for one in own if one in theirs])

    def is_better(child: Candidate) -> bool:
        guarded = objective.space.guarded.items()
        return gain(child, "fitness").low > 0 and all(
            sign * gain(child, figure).value > -_SLACK for figure, sign in guarded
        )

    return [
        (child, replace(result, gain=gain(child, "fitness")) if family(child.name) in names else result)
        for child, result in children
        if family(child.name) not in names or is_better(child)
    ]


def _measured(
    objective: Objective, stage: str, games: Sequence[Candidate], search: Search, thorough: bool = True
) -> list[Evaluated]:
    measure = functools.partial(objective.evaluate, thorough=thorough, screened=False)
    return passed(run_trials(search, stage, measure, games, len(games))) if games else []
