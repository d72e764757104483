"""`balance`: what is the smallest change that fixes it?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.agents.importing import import_callable
from ludolab.api.arguments import checked_episodes, run_options
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.patching import game_files, rule_diff, rule_text
from ludolab.api.results import Report
from ludolab.api.saving import Files, OutputFolder
from ludolab.api.simulation import as_agents
from ludolab.arena.episodes import require_between
from ludolab.balancing import findings as wording
from ludolab.balancing.configuration import DEFAULT, configure, default_evaluations, target_name
from ludolab.balancing.evaluator import Evaluator, Fitness
from ludolab.balancing.goal import Estimates
from ludolab.balancing.parameters import tunable_parameters, with_prices
from ludolab.balancing.search import BalanceResult, BalanceSearch, Fix
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Value
from ludolab.measures.findings import Finding
from ludolab.report.balance import balance_page, balance_text
from ludolab.search.loop import Search
from ludolab.sheets import notes

MOST_CHANGES = 500


@dataclass(frozen=True)
class Balance(Report):
    result: BalanceResult
    evaluator: Evaluator
    evaluations: int
    patched: Files  # the changed rule file, then any sheets and levels, by name

    @property
    def changes(self) -> dict[str, Value]:
        """The new value of each constant, as in `{"Archer.health": 7}`."""
        return dict(self.result.best.changes)

    @property
    def met(self) -> bool:
        """Whether the confirmed metrics meet every target."""
        return not self.result.goal.missed(self.result.best.estimates)

    @property
    def game(self) -> Game:
        """The game with the changes made."""
        return self.evaluator.variant(self.changes)

    @property
    def text(self) -> str:
        """Its rules as one text, with any sheet's tables written in."""
        return rule_text(self.game)

    @property
    def diff(self) -> str:
        return rule_diff(self.evaluator.game, self.game)

    @property
    def verdict(self) -> Finding:
        return wording.verdict(self.evaluator.game, self.result)

    def to_json(self) -> dict[str, Any]:
        result, evaluator = self.result, self.evaluator
        return {
            **super().to_json(),
            "game": evaluator.game.name,
            "verdict": str(self.verdict),
            **self._fix_json(result.best),
            "was": {one.name: one.value for one in evaluator.game.parameters if one.name in self.changes},
            "before": estimates_json(result.before.estimates),
            "targets": [
                {"figure": one.metric, "title": one.title, "low": _finite(one.low), "high": _finite(one.high)}
                for one in result.goal.targets
            ],
            "alternatives": [self._fix_json(fix) for fix in result.alternatives],
            "levers": [
                {
                    "name": one.name,
                    "value": one.value,
                    "figure": one.target.metric,
                    "shift": one.shift.to_json(),
                }
                for one in result.sensitivities
            ],
            "spared": [name for name, _ in result.needed_units],
            "derived": wording.derived_changes(evaluator, self.changes),
            "exact": not evaluator.plays and not evaluator.playouts,
            "agents": [player.name for player in evaluator.agents] if evaluator.plays else [],
            "evaluations": self.evaluations,
            "notes": notes(evaluator.game.source),
        }

    def summary(self) -> str:
        return balance_text(self.evaluator, self.result, self.evaluations)

    def html(self) -> str:
        return balance_page(self.evaluator, self.result, self.evaluations, self.diff)

    def files_for(self, folder: OutputFolder) -> Files:
        """The changed game's files come first. They go into `balanced`, unless others are there."""
        return {**folder.in_subfolder("balanced", self.patched), **self.files()}

    def _fix_json(self, fix: Fix) -> dict[str, Any]:
        return {"met": not self.result.goal.missed(fix.estimates), **fix_json(fix)}


def fix_json(fix: Fix) -> dict[str, Any]:
    second = fix.second_opinion and estimates_json(fix.second_opinion)
    return {"changes": dict(fix.changes), "figures": estimates_json(fix.estimates), "second_opinion": second}


def estimates_json(estimates: Estimates) -> dict[str, Any]:
    return {name: estimate.to_json() for name, estimate in estimates.items()}


def named_functions(names: Sequence[str]) -> dict[str, Fitness]:
    """The metrics that are a user's own, written `module:name`."""
    return {
        name: import_callable(name, Path.cwd())
        for name in names
        if ":" in name and not name.startswith(("rate.", "worth."))
    }


def search_identity(evaluator: Evaluator, seed: int) -> dict[str, Any]:
    """What a stored search depends on, besides what it looks for."""
    source, limits = evaluator.game.source, (evaluator.budget, evaluator.max_ticks, evaluator.positions)
    return {
        "game": [source.rules.content, [level.content for level in source.levels], source.settings],
        "measuring": [evaluator.metrics, evaluator.agents, evaluator.samples, *limits],
        "functions": evaluator.functions,
        "seed": seed,
        "sheets": [evaluator.playout_episodes, evaluator.derived.digests],
    }


def _finite(bound: float) -> float | None:
    return bound if math.isfinite(bound) else None


def balance(
    game: GameLike,
    targets: str | Sequence[str] = (),
    *,
    goal: Fitness | str | None = None,
    tolerance: float | None = None,
    max_changes: int | None = None,
    vary: Sequence[str] = (),
    lock: Sequence[str] = (),
    exact: bool | None = None,
    agents: AgentSpec | Sequence[AgentSpec] = (),
    episodes: int | None = None,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Balance:
    """Find few and small changes to a game's constants that meet a goal, and confirm them.

    Args:
        targets: such as `"seat_advantage<0.05"` or `"length=20..30"`. By default no pick, seat or purchase
            may be clearly better than another; `"default"` asks for that beside other targets.
        goal: a function of a game, or its `module:name`, that says how far off the game is. 0 or less is met.
        tolerance: how far from even the default goal's shares may lie.
        max_changes: by default six, or more if over six targets are missed.
        vary, lock: patterns of constants that alone may change, and that may not.
        exact: solve or refuse; or never try to. By default it solves what it can, unless given agents.
        agents: one to search with, and one to check the answer.
        episodes: for each candidate. Close ones, and the answer, get several times as many.
        evaluations, seconds: the budget. By default a number of evaluations that suits the game.
        folder: where the search is stored as it goes. The same call resumes it.
    """
    game, texts = as_game(game), [targets] if isinstance(targets, str) else list(targets)
    if max_changes is not None:
        require_between("max_changes", max_changes, 1, MOST_CHANGES)
    if tolerance is not None and not 0 < tolerance < 0.5:
        raise UsageError(f"the tolerance is a share of wins, such as 0.03, not {tolerance}")
    functions = named_functions([target_name(text) for text in texts])
    if goal is not None:
        functions["goal"] = import_callable(goal, Path.cwd()) if isinstance(goal, str) else goal
        texts.append("goal<=0")
    params = tunable_parameters(game, vary, lock)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks)
    chosen, evaluator = configure(
        game,
        texts or [DEFAULT],
        functions,
        tolerance=tolerance,
        exact=exact,
        agents=as_agents(agents),
        episodes=checked_episodes(episodes),
        options=options,
    )
    usual, spend_all = default_evaluations(evaluator), evaluations is not None or seconds is not None
    params = with_prices(params, evaluator.experiment.prices if evaluator.experiment else ())
    asked = {"job": "balance", "targets": chosen.targets, "params": params, "max_changes": max_changes}
    most = evaluations if spend_all else usual
    identity = asked | search_identity(evaluator, options.seed)
    with Search(identity, folder, most, seconds, options.workers, options.progress) as search:
        result = BalanceSearch(search, evaluator, chosen, options.seed).run(
            params, max_changes, most or usual, spend_all
        )
    return Balance(result, evaluator, search.evaluated, game_files(evaluator.variant(result.best.changes)))
