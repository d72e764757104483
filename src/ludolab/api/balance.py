"""`balance`: what is the smallest change that fixes it?"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, overload

from ludolab.agents import AgentSpec
from ludolab.agents.importing import import_callable
from ludolab.api.arguments import checked_episodes, run_options
from ludolab.api.external import as_simulator, process_workers, refuse_unused
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.patching import game_files, rule_diff, rule_text, values_diff, values_text
from ludolab.api.results import Report
from ludolab.api.saving import Files, OutputFolder
from ludolab.api.simulation import as_agents
from ludolab.arena.episodes import require_between
from ludolab.balancing import findings as wording
from ludolab.balancing.base_evaluator import BaseEvaluator
from ludolab.balancing.configuration import DEFAULT, configure, default_evaluations, target_name
from ludolab.balancing.evaluator import Evaluator, Fitness
from ludolab.balancing.expert_evaluator import ExpertEvaluator
from ludolab.balancing.expert_search import ExpertSearch
from ludolab.balancing.frugal_search import FrugalSearch
from ludolab.balancing.goal import Estimates, Goal
from ludolab.balancing.parameters import Tunable, tunable_parameters, with_prices
from ludolab.balancing.patch_notes import reasons, why_not_chosen
from ludolab.balancing.search import BalanceResult, BalanceSearch, Fix
from ludolab.balancing.simulator_evaluator import SimulatorEvaluator, configure_simulator, with_owners
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Value
from ludolab.external.simulator import Simulator
from ludolab.measures.findings import Finding
from ludolab.report.balance import balance_page, balance_text
from ludolab.search.loop import Search
from ludolab.sheets import notes

MOST_CHANGES = 500
_SIMULATOR_EVALUATIONS = 100, 4  # by default: this many, and this many more for each parameter


@dataclass(frozen=True)
class BalanceReport(Report):
    """What the results for a game and for a simulator have in common."""

    result: BalanceResult
    evaluator: BaseEvaluator
    evaluations: int
    patched: Files  # by name: the changed rule file and any sheets and levels, or a simulator's values

    @property
    def changes(self) -> dict[str, Value]:
        """The new value of each constant, as in `{"Archer.health": 7}`."""
        return dict(self.result.best.changes)

    @property
    def met(self) -> bool:
        """Whether the confirmed metrics meet every target."""
        return not self.result.goal.missed(self.result.best.estimates)

    @property
    @abstractmethod
    def diff(self) -> str: ...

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
            "reasons": {name: reason.text for name, reason in reasons(result).items()},
            "by_skill": {level: estimates_json(found) for level, found in result.best.by_skill.items()},
            "before": estimates_json(result.before.estimates),
            "targets": [
                {"figure": one.metric, "title": one.title, "low": _finite(one.low), "high": _finite(one.high)}
                for one in result.goal.targets
            ],
            "alternatives": [
                self._fix_json(fix) | {"why_not": why_not_chosen(result, fix)} for fix in result.alternatives
            ],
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
            "failures": list(result.failures),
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


@dataclass(frozen=True)
class Balance(BalanceReport):
    evaluator: Evaluator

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

    def to_json(self) -> dict[str, Any]:
        evaluator = self.evaluator
        return {
            **super().to_json(),
            "exact": not evaluator.plays and not evaluator.playouts,
            "agents": [player.name for player in evaluator.agents] if evaluator.plays else [],
            "evaluations": self.evaluations,
            "notes": notes(evaluator.game.source),
        }


@dataclass(frozen=True)
class SimulatorBalance(BalanceReport):
    evaluator: SimulatorEvaluator

    @property
    def game(self) -> Simulator:
        """The simulator with the changes made."""
        return self.evaluator.game.with_values(self.changes)

    @property
    def calls(self) -> int:
        """How many matches were simulated."""
        return self.evaluator.sampler.calls

    @property
    def diff(self) -> str:
        return values_diff(self.evaluator.game.values, self.game.values)

    def to_json(self) -> dict[str, Any]:
        own = {
            "exact": False,
            "values": self.game.values,
            "evaluations": self.evaluations,
            "calls": self.calls,
        }
        return super().to_json() | own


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
        **(
            {"training": evaluator.training, "effort": evaluator.effort}
            if isinstance(evaluator, ExpertEvaluator)
            else {}
        ),
        "seed": seed,
        "sheets": [evaluator.playout_episodes, evaluator.derived.digests],
    }


def _finite(bound: float) -> float | None:
    return bound if math.isfinite(bound) else None


@overload
def balance(game: Simulator, targets: str | Sequence[str] = (), **options: Any) -> SimulatorBalance: ...
@overload
def balance(game: GameLike, targets: str | Sequence[str] = (), **options: Any) -> Balance: ...
def balance(  # type: ignore[misc]
    game: GameLike | Simulator,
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
    effort: str = "default",
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Balance | SimulatorBalance:
    """Find few and small changes to a game's constants that meet a goal, and confirm them.

    Args:
        game: a game, or a `Simulator` or its `module:name`.
        targets: such as `"seat_advantage<0.05"` or `"length=20..30"`. By default no pick, seat or purchase
            may be clearly better than another; `"default"` asks for that beside other targets.
        goal: a function of a game, or its `module:name`, that says how far off the game is. 0 or less is met.
        tolerance: how far from even the default goal's shares may lie.
        max_changes: by default six, or more if over six targets are missed.
        vary, lock: patterns of constants that alone may change, and that may not.
        exact: solve or refuse; or never try to. By default it solves what it can, unless given agents.
        agents: one to search with, and one to check the answer. By default, experts that adapt.
        episodes: for each candidate. Close ones, and the answer, get several times as many.
        evaluations, seconds: the budget. By default a number of evaluations that suits the game.
        folder: where the search is stored as it goes. The same call resumes it.
    """
    texts = [targets] if isinstance(targets, str) else list(targets)
    if max_changes is not None:
        require_between("max_changes", max_changes, 1, MOST_CHANGES)
    if tolerance is not None and not 0 < tolerance < 0.5:
        raise UsageError(f"the tolerance is a share of wins, such as 0.03, not {tolerance}")
    options = run_options(seed, workers, cluster, progress, budget, max_ticks, effort)
    episodes, spend_all = checked_episodes(episodes), evaluations is not None or seconds is not None

    def search(
        kind: type[BalanceSearch],
        evaluator: BaseEvaluator,
        chosen: Goal,
        params: Sequence[Tunable],
        usual: int,
        identity: dict[str, Any],
    ) -> tuple[BalanceResult, Search]:
        asked = {"job": "balance", "targets": chosen.targets, "params": params, "max_changes": max_changes}
        usual = options.effort.candidates(usual)
        most = evaluations if spend_all else usual
        with Search(asked | identity, folder, most, seconds, options.workers, options.progress) as run:
            return kind(run, evaluator, chosen, options.seed).run(
                params, max_changes, most or usual, spend_all
            ), run

    if simulator := as_simulator(game):
        refuse_unused(simulator, goal=goal is not None, exact=bool(exact), agents=bool(agents))
        options = replace(options, workers=process_workers(options))
        params = with_owners(tunable_parameters(simulator, vary, lock), simulator.side_names)
        chosen, own = configure_simulator(simulator, texts or [DEFAULT], tolerance, episodes, options.effort)
        usual = _SIMULATOR_EVALUATIONS[0] + _SIMULATOR_EVALUATIONS[1] * len(params)
        identity = {"simulator": simulator, "rounds": own.rounds, "seed": options.seed}
        result, run = search(FrugalSearch, own, chosen, params, usual, identity)
        values = simulator.with_values(result.best.changes).values
        return SimulatorBalance(result, own, run.asked, {"values.json": values_text(values)})

    assert not isinstance(game, Simulator)
    game = as_game(game)
    functions = named_functions([target_name(text) for text in texts])
    if goal is not None:
        functions["goal"] = import_callable(goal, Path.cwd()) if isinstance(goal, str) else goal
        texts.append("goal<=0")
    params = tunable_parameters(game, vary, lock)
    chosen, evaluator = configure(
        game,
        texts or [DEFAULT],
        functions,
        tolerance=tolerance,
        exact=exact,
        agents=as_agents(agents),
        episodes=episodes,
        options=options,
    )
    params = with_prices(params, evaluator.experiment.prices if evaluator.experiment else ())
    identity = search_identity(evaluator, options.seed)
    kind = ExpertSearch if isinstance(evaluator, ExpertEvaluator) else BalanceSearch
    result, run = search(kind, evaluator, chosen, params, default_evaluations(evaluator), identity)
    return Balance(result, evaluator, run.evaluated, game_files(evaluator.variant(result.best.changes)))
