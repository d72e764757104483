"""From what a user asks to a goal, a evaluator and a budget that suit the game."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ludolab.agents import agent
from ludolab.balancing.default_goal import (
    SOLVABLE,
    STALEMATES,
    UNDECIDED,
    classes_of,
    default_targets,
    family_of,
    known_figures,
)
from ludolab.balancing.evaluator import Evaluator, Fitness
from ludolab.balancing.goal import Goal, Target
from ludolab.balancing.unit_costs import UnitCostExperiment
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.multiplayer import quick_agent
from ludolab.evaluation.playouts import MOST_SOLVED_MATERIALS, MOST_SOLVED_POSITIONS, Playouts
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize, SampleSizer
from ludolab.measures.outcomes import mixed_battles
from ludolab.sheets.formulas import DerivedStats
from ludolab.solvers.limits import NotEnumerable
from ludolab.solvers.matchups import enumerate_matchups
from ludolab.solvers.variants import Stalemate

DEFAULT = "default"  # among targets, it stands for the goal that holds when there are none
EXACT_POSITIONS = 10_000_000
_SOLVING_WORK = 400_000_000  # positions, over a whole search
_LIGHT_BUDGET = 200  # steps a move: a search plays too many games for the usual 2,000
_OPINION_STEPS = 1_250_000  # of one sample of a second agent
_FEWEST_EPISODES = 30
_EPISODES_A_CLASS, _EPISODES_A_GOOD = 250, 8  # the most that are of use, and the least
_EVALUATIONS_A_CLASS = 16  # at least: enough to probe three of its stats
_PLAYOUT_STEPS = 1_500_000  # for one candidate
_FEWEST_PLAYOUTS, _MOST_PLAYOUTS = 2, 4000  # of each matchup
_FEW_EPISODES = 150  # a game that is afforded fewer than this is slow to play


@dataclass(frozen=True)
class Configuration:
    goal: Goal
    evaluator: Evaluator
    evaluations: int  # unless the user gives a budget


def configure(
    game: Game,
    targets: Sequence[str],
    functions: Mapping[str, Fitness],
    *,
    tolerance: float | None,
    exact: bool | None,
    agents: Sequence[Agent],
    episodes: int | None,
    options: RunOptions,
) -> Configuration:
    families = {family_of(target_name(text)) for text in targets}
    may_solve = exact is None and not agents and not families.isdisjoint((DEFAULT, *SOLVABLE))
    # Where the players have nothing to choose, playing is quick, and only small games are worth solving.
    may_play_out = may_solve or (exact is False and not agents)
    may_play_out = may_play_out and not mixed_battles(game.materials, game.players)
    playouts = Playouts.of(game, options.max_ticks, options.progress) if may_play_out else None
    may_solve = may_solve and not (playouts and len(game.materials) > MOST_SOLVED_MATERIALS)
    most = MOST_SOLVED_POSITIONS // 4 if playouts else EXACT_POSITIONS
    positions = _positions(game, most, bool(exact), options) if exact or may_solve else 0
    fitted = functools.partial(
        _configure, game, targets, functions, tolerance, agents, episodes, options, playouts
    )
    try:
        setup = fitted(positions)
        setup.evaluator.solve_start(options.workers.count, options.progress)
    except Stalemate:
        if exact:
            raise
        return fitted(0)
    return setup


def _configure(
    game: Game,
    targets: Sequence[str],
    functions: Mapping[str, Fitness],
    tolerance: float | None,
    agents: Sequence[Agent],
    episodes: int | None,
    options: RunOptions,
    playouts: Playouts | None,
    positions: int,
) -> Configuration:
    families = {family_of(target_name(text)) for text in targets}
    solved, experiment = (
        bool(positions),
        UnitCostExperiment.of(game) if families & {DEFAULT, "worth"} else None,
    )
    known = known_figures(game, experiment, solved, list(filter(_is_agent, families)))
    known |= {name: Target(name, name, tolerance=0, spec=".3g") for name in functions}
    even = default_targets(game, experiment, tolerance, solved) if DEFAULT in targets else ()
    chosen = {target.metric: target for target in (*even, *_own_targets(targets, known))}
    if not chosen:
        raise UsageError(
            f"{game.name} has no pick or seat to even out. Name a target, such as 'length=20..30'."
        )

    sizer = SampleSizer.of(game, options, episodes)
    players = choose_agents(game, agents, sizer)
    samples = _search_samples(game, experiment, sizer, players)
    limits = options.budget, options.max_ticks
    evaluator = Evaluator(game, list(chosen), players, samples, *limits, positions, experiment, functions)
    evaluator = replace(evaluator, derived=DerivedStats.of(game.source))
    if playouts and not solved:
        each = episodes or playouts.affordable(_PLAYOUT_STEPS, _FEWEST_PLAYOUTS, _MOST_PLAYOUTS)
        evaluator = replace(evaluator, playouts=playouts, playout_episodes=each)
    if game.players > 1 and chosen.keys().isdisjoint(("draw_rate", "timeout_rate")):
        guards = {UNDECIDED: evaluator.plays, STALEMATES: any(map(evaluator.is_solved, chosen))}
        chosen |= {guard.metric: guard for guard, applies in guards.items() if applies}
        evaluator = replace(evaluator, metrics=list(chosen))
    evaluations = max(_evaluations(evaluator), _EVALUATIONS_A_CLASS * len(classes_of(game)))
    return Configuration(Goal(list(chosen.values())), evaluator, evaluations)


def _evaluations(evaluator: Evaluator) -> int:
    if evaluator.plays:
        return 72 if evaluator.samples[0].episodes < _FEW_EPISODES else 150
    return min(max(_SOLVING_WORK // evaluator.positions, 160), 800) if evaluator.positions else 300


def target_name(text: str) -> str:
    return re.split(r"[<>]|=(?=[^=]*\.\.)", text)[0].strip()


def choose_agents(game: Game, asked: Sequence[Agent], sizer: SampleSizer) -> list[Agent]:
    """The one that the search plays with, and another that checks its answer."""
    if len(asked) > 2:
        raise UsageError("give one agent to search with, and at most one more to check the answer")
    light, alone = agent(f"mcts@{_LIGHT_BUDGET}"), game.players == 1
    affordable = sizer.steps * _LIGHT_BUDGET * _FEWEST_EPISODES <= _OPINION_STEPS
    usual = [light, agent(f"ga@{_LIGHT_BUDGET}")] if alone else [quick_agent(game), *[light] * affordable]
    every = {one.name: one for one in (*asked, *usual, agent("one-step-score"), agent("one-step-heuristic"))}
    return list(every.values())[:2]


def _own_targets(texts: Sequence[str], known: Mapping[str, Target]) -> list[Target]:
    """Several on one metric make one band."""
    found: dict[str, Target] = {}
    for target in (Target.parse(text, known) for text in texts if text != DEFAULT):
        earlier = found.get(target.metric, target)
        low, high = max(earlier.low, target.low), min(earlier.high, target.high)
        if low >= high:
            raise UsageError(f"the targets on {target.metric} contradict each other")
        tolerance = min(earlier.tolerance, target.tolerance, (high - low) / 2)
        found[target.metric] = replace(target, low=low, high=high, tolerance=tolerance)
    return list(found.values())


def _search_samples(
    game: Game, experiment: UnitCostExperiment | None, sizer: SampleSizer, players: Sequence[Agent]
) -> list[SampleSize]:
    """What one candidate gets from each agent. A budget of steps, never the clock, decides."""
    enough = _EPISODES_A_CLASS * max(len(classes_of(game)), 4)
    first, second = (min(sizer.sample(player).episodes // 2, enough) for player in players)
    first = sizer.episodes or max(
        first, _FEWEST_EPISODES, _EPISODES_A_GOOD * len(experiment.units) if experiment else 0
    )
    second = min(max(second // 4, _FEWEST_EPISODES), first)
    return [
        SampleSize(size, min(size, sizer.episodes or 50), min(size, 4), rollouts=100)
        for size in (first, second)
    ]


def _is_agent(name: str) -> bool:
    try:
        return ":" not in name and bool(agent(name))
    except UsageError:
        return False


def _positions(game: Game, most: int, insist: bool, options: RunOptions) -> int:
    """How many the game has, or 0 if it is not for the exact solver."""
    try:
        matchups = enumerate_matchups(
            game, max_states=most, workers=options.workers.count, progress=options.progress
        )
    except NotEnumerable:
        if insist:
            raise
        return 0
    return sum(graph.positions for graph in matchups.graphs.values())
