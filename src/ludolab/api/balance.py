"""`balance`: what is the smallest change that fixes it?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.agents.importing import import_callable
from ludolab.api.arguments import checked_budget, checked_episodes, checked_seed
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.patching import game_files, rule_diff, rule_text
from ludolab.api.results import Report, findings_text, paragraph, text_table
from ludolab.api.saving import Files, OutputFolder
from ludolab.api.simulation import as_agents
from ludolab.arena.episodes import require_between
from ludolab.arena.workers import Workers
from ludolab.balancing import findings as words
from ludolab.balancing.configuration import DEFAULT, plan, target_name
from ludolab.balancing.evaluator import Fitness, Gauge
from ludolab.balancing.goal import Figures
from ludolab.balancing.parameters import knobs_of, with_prices
from ludolab.balancing.search import Fix, Repair, Repairer
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Value
from ludolab.evaluation.run_options import Conditions
from ludolab.measures.findings import Finding
from ludolab.report.balance import alternative_table, balance_page, change_table, lever_table, target_table
from ludolab.report.sheets import sheet_findings
from ludolab.search.loop import Search
from ludolab.sheets import notes

MOST_CHANGES = 500
_LEVERS_SHOWN = 5


@dataclass(frozen=True)
class Balance(Report):
    repair: Repair
    gauge: Gauge
    evaluations: int
    patched: Files  # the changed rule file, then any sheets and levels, by name

    @property
    def changes(self) -> dict[str, Value]:
        """The new value of each constant, as in `{"Archer.health": 7}`."""
        return dict(self.repair.best.changes)

    @property
    def met(self) -> bool:
        """Whether the confirmed figures meet every target."""
        return not self.repair.goal.missed(self.repair.best.figures)

    @property
    def game(self) -> Game:
        """The game with the changes made."""
        return self.gauge.variant(self.changes)

    @property
    def text(self) -> str:
        """Its rules as one text, with any sheet's tables written in."""
        return rule_text(self.game)

    @property
    def diff(self) -> str:
        return rule_diff(self.gauge.game, self.game)

    @property
    def verdict(self) -> Finding:
        return words.verdict(self.gauge.game, self.repair)

    def to_json(self) -> dict[str, Any]:
        repair, gauge = self.repair, self.gauge
        return {
            **super().to_json(),
            "game": gauge.game.name,
            "verdict": str(self.verdict),
            **self._fix_json(repair.best),
            "was": {one.name: one.value for one in gauge.game.parameters if one.name in self.changes},
            "before": figures_json(repair.before.figures),
            "targets": [
                {"figure": one.figure, "title": one.title, "low": _finite(one.low), "high": _finite(one.high)}
                for one in repair.goal.targets
            ],
            "alternatives": [self._fix_json(fix) for fix in repair.alternatives],
            "levers": [
                {
                    "name": one.name,
                    "value": one.value,
                    "figure": one.target.figure,
                    "shift": one.shift.to_json(),
                }
                for one in repair.levers
            ],
            "spared": [name for name, _ in repair.spared],
            "derived": words.derived_changes(gauge, self.changes),
            "exact": not gauge.plays and not gauge.playouts,
            "agents": [player.name for player in gauge.agents] if gauge.plays else [],
            "evaluations": self.evaluations,
            "notes": notes(gauge.game.source),
        }

    def summary(self) -> str:
        repair, game = self.repair, self.gauge.game
        parts = [
            findings_text(sheet_findings(game)),
            paragraph(self.verdict),
            text_table(*change_table(game, repair)) if len(self.changes) > words.MOST_LISTED else "",
            findings_text(words.findings(self.gauge, repair)),
            text_table(*target_table(self.gauge, repair)),
        ]
        if rows := alternative_table(game, repair).rows:
            told = (
                Finding("good" if met == "yes" else "bad", f"{count}: {what}.", f"Farthest: {figure}.")
                for count, met, figure, what in rows
            )
            parts.append(
                f"The best balance for each number of changes (+ meets the goal):\n{findings_text(told)}"
            )
        if repair.levers:
            parts.append(text_table(*lever_table(game, repair, _LEVERS_SHOWN)))
        parts.append(paragraph(words.method(self.gauge, self.evaluations)))
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        method = words.method(self.gauge, self.evaluations)
        return balance_page(self.gauge, self.repair, method, self.diff)

    def files_for(self, folder: OutputFolder) -> Files:
        """The changed game's files come first. They go into `balanced`, unless others are there."""
        return {**folder.in_subfolder("balanced", self.patched), **self.files()}

    def _fix_json(self, fix: Fix) -> dict[str, Any]:
        return {"met": not self.repair.goal.missed(fix.figures), **fix_json(fix)}


def fix_json(fix: Fix) -> dict[str, Any]:
    second = fix.second_opinion and figures_json(fix.second_opinion)
    return {"changes": dict(fix.changes), "figures": figures_json(fix.figures), "second_opinion": second}


def figures_json(figures: Figures) -> dict[str, Any]:
    return {name: estimate.to_json() for name, estimate in figures.items()}


def named_functions(names: Sequence[str]) -> dict[str, Fitness]:
    """The figures that are a user's own, written `module:name`."""
    return {
        name: import_callable(name, Path.cwd())
        for name in names
        if ":" in name and not name.startswith(("rate.", "worth."))
    }


def open_search(
    gauge: Gauge, asked: Mapping[str, Any], folder: PathLike | None, conditions: Conditions, **budget: Any
) -> Search:
    source = gauge.game.source
    identity = {
        **asked,
        "game": [source.rules.content, [level.content for level in source.levels], source.settings],
        "measuring": [
            gauge.figures,
            gauge.agents,
            gauge.samples,
            gauge.budget,
            gauge.max_ticks,
            gauge.positions,
        ],
        "functions": gauge.functions,
        "seed": conditions.seed,
    }
    if gauge.playouts or gauge.derived.sheets:  # other searches keep the identity that they were stored with
        identity["sheets"] = [gauge.playout_episodes, gauge.derived.digests]
    return Search(identity, folder, workers=conditions.workers, progress=conditions.progress, **budget)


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
    seed, budget = checked_seed(seed), checked_budget(budget)
    knobs = knobs_of(game, vary, lock)
    conditions = Conditions(seed, budget, max_ticks, Workers(workers, cluster), progress or Progress())
    planned = plan(
        game,
        texts or [DEFAULT],
        functions,
        tolerance=tolerance,
        exact=exact,
        agents=as_agents(agents),
        episodes=None if episodes is None else checked_episodes(episodes),
        conditions=conditions,
    )
    gauge, patient = planned.gauge, evaluations is not None or seconds is not None
    knobs = with_prices(knobs, gauge.shop.prices if gauge.shop else ())
    asked = {"job": "balance", "targets": planned.goal.targets, "knobs": knobs, "max_changes": max_changes}
    most = evaluations if patient else planned.evaluations
    with open_search(gauge, asked, folder, conditions, evaluations=most, seconds=seconds) as search:
        repair = Repairer(search, gauge, planned.goal, seed).repair(
            knobs, max_changes, most or planned.evaluations, patient
        )
    return Balance(repair, gauge, search.evaluated, game_files(gauge.variant(repair.best.changes)))
