"""`evaluate`: is this game any good, and why?"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_episodes, run_options
from ludolab.api.loading import (
    GameLike,
    Level,
    PathLike,
    bundled_games,
    listed_games,
    named_apart,
    read_source,
)
from ludolab.api.results import Report
from ludolab.api.simulation import distinct_agents
from ludolab.arena.building import build
from ludolab.arena.replay import replays
from ludolab.core.diagnostics import Diagnostic, InputError, UsageError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.path_privacy import files_of, shareable_data, shareable_diagnostic
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Source, Value
from ludolab.evaluation.conclusions import Conclusions
from ludolab.evaluation.cooperation import as_judged
from ludolab.evaluation.game_evaluation import MOST_DETAILED, GameEvaluation, evaluate_game, ranked
from ludolab.evaluation.playtest import EvaluationSettings
from ludolab.evaluation.requirements import Requirement, RequirementResult
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.measures.profile import AgentProfile, pooled_profiles
from ludolab.report.evaluation_text import evaluation_text
from ludolab.report.tables import TableFormat, table_file


@dataclass(frozen=True)
class Evaluation(Report):
    """An evaluation of each game. `conclusions`, `measures`, `findings` and `flaws` are for a single game."""

    games: tuple[GameEvaluation, ...]
    seed: int
    budget: int
    requirements: tuple[RequirementResult, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()  # of the games that could not be evaluated
    table_format: TableFormat = "csv"
    effort: str = "default"

    @lazy
    def agents(self) -> dict[str, AgentProfile]:
        """Each agent's profile. Over several games, its mean, with an interval over games."""
        profiles = [evaluation.agents for evaluation in self.games]
        return profiles[0] if len(profiles) == 1 else pooled_profiles(profiles)

    @property
    def measures(self) -> dict[str, Estimate]:
        return self._only().measures

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._only().findings

    @property
    def flaws(self) -> tuple[str, ...]:
        return self._only().flaws

    @property
    def conclusions(self) -> Conclusions:
        return self._only().conclusions

    @property
    def episodes(self) -> pl.DataFrame:
        return pl.concat([evaluation.episodes for evaluation in self.games], how="diagonal")

    @property
    def table(self) -> pl.DataFrame:
        """A row for each game: its flaws, each measure with its interval, and each agent's win rate."""
        return pl.DataFrame(list(map(_game_row, self.games)), infer_schema_length=None)

    @property
    def passed(self) -> bool:
        """Whether every game was evaluated, and met every requirement."""
        return not self.diagnostics and all(checked.met for checked in self.requirements)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "seed": self.seed,
            "effort": self.effort,
            "budget": self.budget,
            "games": [one.to_json() | {"file": _file_as_given(one.source)} for one in self.games],
            "ranking": [evaluation.name for evaluation in ranked(self.games)],
            "agents": {name: profile.to_json() for name, profile in self.agents.items()},
            "requirements": [checked.to_json() for checked in self.requirements],
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
        }

    def shareable_json(self) -> dict[str, Any]:
        data = self.to_json()
        games = shareable_data(data["games"])
        return data | {
            "games": games,
            "diagnostics": [one.to_json() for one in self._shareable_diagnostics()],
        }

    def inputs(self) -> list[str]:
        files = [file for evaluation in self.games for file in files_of(evaluation.source)]
        return list(dict.fromkeys([*files, *(one.file for one in self.diagnostics)]))

    def summary(self) -> str:
        files = {one.name: _file_as_given(one.source) for one in self.games}
        steps = f"{self.budget:,} steps a move"
        method = f"Brackets hold 95% intervals. Seed {self.seed}, {self.effort} effort, {steps}."
        return evaluation_text(self.games, self.agents, files, method, self.requirements, self.diagnostics)

    def html(self) -> str:
        from ludolab.report.evaluation import evaluation_page

        subtitle = f"Seed {self.seed} · {self.effort} effort · {self.budget:,} steps a move"
        return evaluation_page(self.games, self.agents, self._shareable_diagnostics(), subtitle)

    def files(self) -> dict[str, str | bytes]:
        files = {
            **super().files(),
            f"episodes.{self.table_format}": table_file(self.episodes, self.table_format),
        }
        if len(self.games) > 1:
            files[f"games.{self.table_format}"] = table_file(self.table, self.table_format)
        leading = set(map(id, ranked(self.games)[:MOST_DETAILED]))
        for number, evaluation in enumerate(self.games, 1):
            if id(evaluation) in leading and evaluation.was_measured:
                name = "best" if len(self.games) == 1 else f"{number}-{evaluation.name}"
                files[f"{name}.replay.json"] = next(replays(evaluation.game, evaluation.profile.best)).text()
        return files

    def _shareable_diagnostics(self) -> list[Diagnostic]:
        return list(map(shareable_diagnostic, self.diagnostics))

    def _only(self) -> GameEvaluation:
        if len(self.games) > 1:
            raise UsageError("this evaluation has several games: ask one of `.games`")
        return self.games[0]


def evaluate(
    games: GameLike | Text | Iterable[GameLike | Text],
    agents: AgentSpec | Sequence[AgentSpec] | None = None,
    *,
    effort: str = "default",
    solve: bool = True,
    episodes: int | None = None,
    budget: int | None = None,
    max_ticks: int | None = None,
    require: str | Sequence[str] = (),
    seed: int = 0,
    workers: int | None = None,
    cluster: Any = None,
    folder: PathLike | None = None,
    progress: Progress | None = None,
    level: Level = None,
    set: Mapping[str, Value] | None = None,
    lenient: bool = False,
    dialect: str | None = None,
) -> Evaluation:
    """Play one game or several with agents of different strength, and evaluate each.

    With several games, those that cannot be evaluated are listed in the result's `diagnostics`.

    Args:
        games: games, paths, folders of rule files, bundled names or texts.
        agents: by default Nielsen et al.'s seven and `planner`, or a set that suits strategy games.
        effort: "quick", "default" or "thorough": how long experts train, and how much may be played.
        solve: if False, even a small game is judged by play alone.
        episodes: the size of every sample. By default, as many as decide each question.
        budget: forward-model steps a move. By default 2,000, or fewer where that would take too long.
        require: conditions such as `"flaws<1"` or `"skill>0.25"`; the result's `passed` says if all hold.
        folder: where to store the results of several games as they come, so that the same call resumes.
        level, set, lenient, dialect: as for `load`, which reads any game that is not loaded yet.

    The other arguments are those of `simulate`.

    Raises:
        InputError: if no game could be evaluated.
    """
    given = listed_games(games)
    if (level is not None or set or lenient or dialect) and any(isinstance(game, Game) for game in given):
        raise UsageError("level, set, lenient and dialect cannot change a loaded game: give them to `load`")
    read = functools.partial(read_source, level=level, set=set, lenient=lenient, dialect=dialect)
    options = run_options(
        seed, workers, cluster, progress, DEFAULT_BUDGET if budget is None else budget, max_ticks, effort
    )
    players = None if agents is None else distinct_agents(agents)
    settings = EvaluationSettings(players, checked_episodes(episodes), budget and options.budget, solve)
    texts = [require] if isinstance(require, str) else require
    requirements = [one for text in texts for one in Requirement.parse(text)]

    only = None
    if len(given) == 1:
        only = given[0] if isinstance(given[0], Game) else build(read(given[0]))
    for requirement in requirements:
        requirement.check_name(only and as_judged(only), settings.names(only))
    if only is None:
        evaluations, diagnostics = _evaluate_several(given, read, settings, options, folder)
    else:
        evaluations, diagnostics = [evaluate_game(only, settings, options)], []
    checked = tuple(
        requirement.check(evaluation) for evaluation in evaluations for requirement in requirements
    )
    most = max(evaluation.budget for evaluation in evaluations)
    return Evaluation(tuple(evaluations), options.seed, most, checked, tuple(diagnostics), effort=effort)


def _evaluate_several(
    games: Sequence[GameLike | Text],
    read: Callable[[PathLike | Text], Source],
    settings: EvaluationSettings,
    options: RunOptions,
    folder: PathLike | None,
) -> tuple[list[GameEvaluation], list[Diagnostic]]:
    from ludolab.evaluation.batch import evaluate_all

    sources: list[Source] = []
    diagnostics: list[Diagnostic] = []
    for game in games:
        try:
            sources.append(game.source if isinstance(game, Game) else read(game))
        except InputError as error:
            diagnostics += error.diagnostics
    outcomes = evaluate_all(named_apart(sources), settings, options, folder)
    evaluations = [outcome for outcome in outcomes if isinstance(outcome, GameEvaluation)]
    for source, outcome in zip(sources, outcomes, strict=True):
        if isinstance(outcome, InputError):
            diagnostics += outcome.diagnostics
        elif isinstance(outcome, UsageError):
            if not evaluations:
                raise outcome
            diagnostics.append(Diagnostic("error", str(outcome), source.rules.file))
    diagnostics.sort(key=lambda one: one.file)
    if not evaluations:
        raise InputError(diagnostics)
    return evaluations, diagnostics


def _file_as_given(source: Source) -> str:
    """The user never named the folder of a bundled game."""
    path = Path(source.rules.file)
    return path.name if bundled_games().get(path.stem) == path else source.rules.file


def _game_row(evaluation: GameEvaluation) -> dict[str, Any]:
    row: dict[str, Any] = {"game": evaluation.name, "flaws": "; ".join(evaluation.flaws)}
    row |= {"conclusion": balance} if (balance := evaluation.conclusions.balance) else {}
    for name, estimate in evaluation.measures.items():
        ends = estimate.to_json() if estimate.is_known else {}
        row |= {name: ends.get("value"), f"{name}_low": ends.get("low"), f"{name}_high": ends.get("high")}
    return row | {f"{name}.win_rate": one.win_rate.value for name, one in evaluation.agents.items()}
