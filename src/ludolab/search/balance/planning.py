"""From what a user asks to a goal, a gauge and a budget that suit the game."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ludolab.agents import agent
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.conditions import Conditions
from ludolab.evaluation.contest import quick_agent
from ludolab.evaluation.samples import Sample, Sampler
from ludolab.exact.limits import NotEnumerable
from ludolab.exact.matchups import enumerate_matchups
from ludolab.search.balance.figures import SOLVABLE, even_targets, family_of, known_figures
from ludolab.search.balance.gauge import Fitness, Gauge
from ludolab.search.balance.goal import Goal, Target
from ludolab.search.balance.shopping import Shop

DEFAULT = "default"  # among targets, it stands for the goal that holds when there are none
EXACT_POSITIONS = 10_000_000
_SOLVING_WORK = 400_000_000  # positions, over a whole search
_LIGHT_BUDGET = 200  # steps a move: a search plays too many games for the usual 2,000
_OPINION_STEPS = 1_250_000  # of one sample of a second agent
_FEWEST_EPISODES = 30
_FEW_EPISODES = 150  # a game that is afforded fewer than this is slow to play


@dataclass(frozen=True)
class Plan:
    goal: Goal
    gauge: Gauge
    evaluations: int  # unless the user gives a budget


def plan(
    game: Game,
    targets: Sequence[str],
    functions: Mapping[str, Fitness],
    *,
    tolerance: float | None,
    exact: bool | None,
    agents: Sequence[Agent],
    episodes: int | None,
    conditions: Conditions,
) -> Plan:
    names = [target_name(text) for text in targets]
    solvable = any(name == DEFAULT or family_of(name) in SOLVABLE for name in names)
    positions = (
        _positions(game, bool(exact), conditions)
        if exact or (exact is None and solvable and not agents)
        else 0
    )
    shop = Shop.of(game) if any(name == DEFAULT or family_of(name) == "worth" for name in names) else None
    known = known_figures(
        game, shop, bool(positions), [family_of(name) for name in names if _is_agent(family_of(name))]
    )
    known |= {name: Target(name, name, tolerance=0, spec=".3g") for name in functions}
    chosen = (
        {t.figure: t for t in even_targets(game, shop, tolerance, bool(positions))}
        if DEFAULT in names
        else {}
    )
    own = [Target.parse(text, known) for text in targets if text != DEFAULT]
    for target in own:  # it replaces a default target, and narrows an earlier one of the user's
        same = [other for other in own if other.figure == target.figure]
        chosen[target.figure] = replace(target, low=max(t.low for t in same), high=min(t.high for t in same))
    if any(target.low > target.high for target in chosen.values()):
        raise UsageError("two targets contradict each other")
    if not chosen:
        raise UsageError(
            f"{game.name} has no pick or seat to even out. Name a target, such as 'length=20..30'."
        )

    sampler = Sampler.of(game, conditions, episodes)
    players = choose_agents(game, agents, sampler)
    samples = [_search_sample(sampler, player, first=not index) for index, player in enumerate(players)]
    gauge = Gauge(
        game,
        list(chosen),
        players,
        samples,
        conditions.budget,
        conditions.max_ticks,
        bool(positions),
        shop,
        functions,
    )
    if gauge.plays:
        evaluations = 72 if samples[0].episodes < _FEW_EPISODES else 150
    else:
        evaluations = min(max(_SOLVING_WORK // positions, 160), 800) if positions else 300
    return Plan(Goal(list(chosen.values())), gauge, evaluations)


def target_name(text: str) -> str:
    return re.split(r"[<>]|=(?=[^=]*\.\.)", text)[0].strip()


def choose_agents(game: Game, asked: Sequence[Agent], sampler: Sampler) -> list[Agent]:
    """The one that the search plays with, and another that checks its answer."""
    if len(asked) > 2:
        raise UsageError("give one agent to search with, and at most one more to check the answer")
    light, alone = agent(f"mcts@{_LIGHT_BUDGET}"), game.players == 1
    affordable = sampler.steps * _LIGHT_BUDGET * _FEWEST_EPISODES <= _OPINION_STEPS
    usual = [light, agent(f"ga@{_LIGHT_BUDGET}")] if alone else [quick_agent(game), *[light] * affordable]
    every = {one.name: one for one in (*asked, *usual, agent("one-step-score"), agent("one-step-heuristic"))}
    return list(every.values())[:2]


def _search_sample(sampler: Sampler, player: Agent, first: bool) -> Sample:
    """What one candidate gets. A budget of steps, never the clock, decides."""
    episodes = sampler.episodes or max(sampler.sample(player).episodes // 2, _FEWEST_EPISODES)
    if not first and not sampler.episodes:
        episodes = max(episodes // 4, _FEWEST_EPISODES)
    return Sample(episodes, min(episodes, sampler.episodes or 50), forecasts=min(episodes, 4), rollouts=100)


def _is_agent(name: str) -> bool:
    try:
        return ":" not in name and bool(agent(name))
    except UsageError:
        return False


def _positions(game: Game, insist: bool, conditions: Conditions) -> int:
    """How many the game has, or 0 if it is not for the exact solver."""
    try:
        matchups = enumerate_matchups(
            game, max_states=EXACT_POSITIONS, workers=conditions.workers.count, progress=conditions.progress
        )
    except NotEnumerable:
        if insist:
            raise
        return 0
    return sum(graph.positions for graph in matchups.graphs.values())
