"""Turns the user's request into a goal, an evaluator and a budget that suit the game."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace

from ludolab.agents import agent
from ludolab.agents.catalogue import Learned
from ludolab.balancing.default_goal import SAMPLED_TOLERANCE, STALEMATES, UNDECIDED, default_targets
from ludolab.balancing.evaluator import SOLVABLE, Evaluator, Fitness, agents_named_in
from ludolab.balancing.expert_evaluator import ExpertEvaluator
from ludolab.balancing.goal import NEARLY_MET, Goal, Target
from ludolab.balancing.unit_costs import UnitCostExperiment
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.barring import options_of
from ludolab.evaluation.judges import Panel
from ludolab.evaluation.metrics import family_of, measured_classes, metrics_of
from ludolab.evaluation.multiplayer import quick_agent
from ludolab.evaluation.playouts import MOST_SOLVED_MATERIALS, MOST_SOLVED_POSITIONS, Playouts
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize, SampleSizer
from ludolab.measures.outcomes import has_rivals, mixed_battles
from ludolab.sheets.formulas import DerivedStats
from ludolab.solvers.limits import NotEnumerable
from ludolab.solvers.matchups import enumerate_matchups
from ludolab.solvers.mixed_play import list_trees
from ludolab.solvers.tree import needs_mixed_strategies
from ludolab.solvers.variants import Stalemate

DEFAULT = "default"  # the target that stands for the default goal
EXACT_POSITIONS = 10_000_000
_POSITIONS_A_HISTORY = 5  # with hidden information, solving takes about as long as for so many
_SOLVING_WORK = 400_000_000  # positions, over a whole search
_LIGHT_BUDGET = 200  # steps a move: a search plays too many games for the usual 2,000
_SECOND_AGENT_STEPS = 1_250_000  # the most that one sample of the second agent may take
_FEWEST_EPISODES = 30
_EPISODES_A_CLASS, _EPISODES_A_UNIT = 250, 8  # the most for each class, and the least for each unit
_EVALUATIONS_A_CLASS = 16  # at least: enough to probe three of its stats
_PLAYOUT_STEPS = 1_500_000  # for one candidate
_FEWEST_PLAYOUTS, _MOST_PLAYOUTS = 2, 4000  # of each matchup
_ERRORS_A_TOLERANCE = 3  # standard errors of one sample of experts
_CARD_EPISODES = 2  # times as many, since barring a card takes a part of the work
_EXPERT_EVALUATIONS = 180, 72  # for a game that is learned quickly, and for any other
_FEW_EPISODES = 150  # a game whose sample is smaller than this counts as slow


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
) -> tuple[Goal, Evaluator]:
    wants_expert = [one.name for one in agents] == ["expert"] and isinstance(agents[0], Learned)
    if wants_expert:
        agents, exact = (), exact or False
    families = {family_of(target_name(text)) for text in targets}
    may_solve = exact is None and not agents and not families.isdisjoint((DEFAULT, *SOLVABLE))
    # Where the players have nothing to choose, playing is quick, and only small games are worth solving.
    may_play_out = may_solve or (exact is False and not agents)
    may_play_out = may_play_out and not mixed_battles(game.materials, game.players)
    playouts = Playouts.of(game, options.max_ticks, options.progress) if may_play_out else None
    may_solve = may_solve and not (playouts and len(game.materials) > MOST_SOLVED_MATERIALS)
    most = MOST_SOLVED_POSITIONS // 4 if playouts else EXACT_POSITIONS
    positions = _positions(game, most, bool(exact), options) if exact or may_solve else 0
    experiment = UnitCostExperiment.of(game) if families & {DEFAULT, "worth"} else None
    units = experiment.units if experiment else ()
    known = known_targets(game, list(map(target_name, targets)), functions)

    def configured(positions: int) -> tuple[Goal, Evaluator]:
        solved = bool(positions)
        defaults = {target.metric: target for target in default_targets(game, units, None, solved)}
        even = default_targets(game, units, tolerance, solved) if DEFAULT in targets else ()
        chosen = {target.metric: target for target in (*even, *own_targets(targets, known | defaults))}
        if not chosen and not (DEFAULT in targets and _cards(game)):
            hint = "Name a target, such as 'length=20..30'."
            raise UsageError(f"{game.name} has no pick or seat to even out. {hint}")
        sizer = SampleSizer.of(game, options, episodes)
        players = choose_agents(game, agents, sizer)
        samples = _search_samples(game, len(units), sizer, players)
        limits = options.budget, options.max_ticks
        evaluator = Evaluator(game, list(chosen), players, samples, *limits, positions, experiment, functions)
        if playouts and not solved:
            each = episodes or playouts.affordable(_PLAYOUT_STEPS, _FEWEST_PLAYOUTS, _MOST_PLAYOUTS)
            evaluator = replace(evaluator, playouts=playouts, playout_episodes=each)
        cards = _cards(game) if DEFAULT in targets and not (units or solved or playouts) else []
        may_learn = not (agents or game.type.is_real_time) and sizer.branching > 1
        if may_learn and (cards or any(map(evaluator.depends_on_player, chosen))):
            evaluator = _with_experts(evaluator, list(chosen.values()), cards, sizer, options)
        if isinstance(evaluator, ExpertEvaluator):
            chosen = {name: replace(target, reach=NEARLY_MET) for name, target in chosen.items()}
        if has_rivals(game) and chosen.keys().isdisjoint(("draw_rate", "timeout_rate", "undecided")):
            guards = {
                UNDECIDED: evaluator.plays or bool(cards),
                STALEMATES: any(map(evaluator.is_solved, chosen)),
            }
            chosen |= {guard.metric: guard for guard, applies in guards.items() if applies}
        evaluator = replace(evaluator, metrics=list(chosen), derived=DerivedStats.of(game.source))
        evaluator.solve_start(options.workers.count, options.progress)
        return Goal(list(chosen.values())), evaluator

    try:
        return configured(positions)
    except Stalemate:
        if exact:
            raise
        return configured(0)


def _cards(game: Game) -> list[str]:
    """The classes that players play or buy, and that have a constant with a range."""
    if game.type.is_real_time or game.model.payoff:  # with payoffs, shares of wins do not tell a card's worth
        return []
    owners = {one.name.partition(".")[0] for one in game.parameters if one.choices}
    return [one.name for one in options_of(game) if one.sort == "class" and one.name in owners]


def _with_experts(
    evaluator: Evaluator,
    targets: Sequence[Target],
    cards: Sequence[str],
    sizer: SampleSizer,
    options: RunOptions,
) -> Evaluator:
    """Experts train for longer if they are still learning, or if a simpler agent beats them."""
    game, unsized = evaluator.game, replace(sizer, episodes=None)
    for work in options.effort.training:
        panel = Panel.of_experts(game, work, unsized, options).challenged(game, unsized, options)
        if not (panel.is_outplayed or panel.is_still_learning(game, unsized, options)):
            break
    shares = [one.tolerance for one in targets if one.is_wins] or [SAMPLED_TOLERANCE]
    fielded = max(map(len, game.materials), default=0) * game.players
    needed = (0.5 * _ERRORS_A_TOLERANCE / min(shares)) ** 2 * max(
        len(measured_classes(game)) / (fielded or 1), 1
    )
    episodes = sizer.episodes or options.effort.candidates(round(needed * (_CARD_EPISODES if cards else 1)))
    plain = {one.name: getattr(evaluator, one.name) for one in fields(evaluator)}
    plain |= {"agents": [agent("expert")], "samples": [SampleSize(episodes, forecasts=4, rollouts=100)]}
    plain |= {
        "sizer": sizer,
        "training": work,
        "seed": options.seed,
        "effort": options.effort,
        "cards": cards,
    }
    return ExpertEvaluator(**plain, outplayed_by=panel.judges[0].name if panel.is_outplayed else None)


def known_targets(game: Game, asked: Sequence[str], functions: Iterable[str]) -> dict[str, Target]:
    """Each metric and each of the user's functions, as a target that has no bounds yet."""
    known = {
        name: Target(
            name, one.title, tolerance=0.05 if name == "skill" else 0.02 * ("%" in one.spec), spec=one.spec
        )
        for name, one in metrics_of(game, agents_named_in(asked)).items()
    }
    return known | {name: Target(name, name, tolerance=0, spec=".3g") for name in functions}


def default_evaluations(evaluator: Evaluator) -> int:
    """The budget of a search, unless the user gives one."""
    if isinstance(evaluator, ExpertEvaluator):
        usual = _EXPERT_EVALUATIONS[evaluator.training > evaluator.effort.training[0]]
    elif evaluator.plays:
        usual = 72 if evaluator.samples[0].episodes < _FEW_EPISODES else 150
    else:
        usual = min(max(_SOLVING_WORK // evaluator.positions, 160), 800) if evaluator.positions else 300
    return max(usual, _EVALUATIONS_A_CLASS * len(measured_classes(evaluator.game)))


def target_name(text: str) -> str:
    return re.split(r"[<>]|=(?=[^=]*\.\.)", text)[0].strip()


def choose_agents(game: Game, asked: Sequence[Agent], sizer: SampleSizer) -> list[Agent]:
    """The agent that plays during the search, and another that checks the answer."""
    if len(asked) > 2:
        raise UsageError("give one agent to search with, and at most one more to check the answer")
    light, alone = agent(f"mcts@{_LIGHT_BUDGET}"), game.players == 1
    affordable = sizer.steps * _LIGHT_BUDGET * _FEWEST_EPISODES <= _SECOND_AGENT_STEPS
    usual = [light, agent(f"ga@{_LIGHT_BUDGET}")] if alone else [quick_agent(game), *[light] * affordable]
    every = {one.name: one for one in (*asked, *usual, agent("one-step-score"), agent("one-step-heuristic"))}
    return list(every.values())[:2]


def own_targets(texts: Sequence[str], known: Mapping[str, Target]) -> list[Target]:
    """Parse the user's targets. Several bounds on one metric are joined into one range."""
    found: dict[str, Target] = {}
    for target in (Target.parse(text, known) for text in texts if text != DEFAULT):
        earlier = found.get(target.metric, target)
        low, high = max(earlier.low, target.low), min(earlier.high, target.high)
        if low >= high:
            raise UsageError(f"the targets on {target.metric} contradict each other")
        tolerance = min(earlier.tolerance, target.tolerance, (high - low) / 2)
        found[target.metric] = replace(target, low=low, high=high, tolerance=tolerance)
    return list(found.values())


def _search_samples(game: Game, units: int, sizer: SampleSizer, players: Sequence[Agent]) -> list[SampleSize]:
    """Each agent's sample size for one candidate. It depends on counts of steps, and never on the clock."""
    enough = _EPISODES_A_CLASS * max(len(measured_classes(game)), 4)
    first, second = (min(sizer.sample(player).episodes // 2, enough) for player in players)
    first = sizer.episodes or max(first, _FEWEST_EPISODES, _EPISODES_A_UNIT * units)
    second = min(max(second // 4, _FEWEST_EPISODES), first)
    return [
        SampleSize(size, min(size, sizer.episodes or 50), min(size, 4), rollouts=100)
        for size in (first, second)
    ]


def _positions(game: Game, most: int, insist: bool, options: RunOptions) -> int:
    """The number of positions, or 0 if the exact solver cannot take the game."""
    try:
        if needs_mixed_strategies(game):
            trees = list_trees(game, most // _POSITIONS_A_HISTORY, options.workers.count, options.progress)
            return _POSITIONS_A_HISTORY * sum(tree.histories for tree in trees)
        matchups = enumerate_matchups(
            game, max_states=most, workers=options.workers.count, progress=options.progress
        )
    except NotEnumerable:
        if insist:
            raise
        return 0
    return sum(graph.positions for graph in matchups.graphs.values())
