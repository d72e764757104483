"""`evaluate`: is this game any good, and why?"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_budget, checked_episodes, checked_seed
from ludolab.api.loading import (
    GameLike,
    Level,
    PathLike,
    bundled_games,
    listed_games,
    named_apart,
    read_source,
)
from ludolab.api.results import Report, findings_text, paragraph, text_table
from ludolab.api.simulation import distinct_agents
from ludolab.arena.building import build
from ludolab.arena.episodes import MAX_TICKS, require_between
from ludolab.arena.replay import replays
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import Diagnostic, InputError, UsageError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.sharing import files_of, shareable_data, shareable_diagnostic
from ludolab.core.source import Source, Value
from ludolab.evaluation.game_evaluation import MOST_DETAILED, Verdict, judge, ranked
from ludolab.evaluation.metrics import MEASURES
from ludolab.evaluation.playtest import Jury
from ludolab.evaluation.requirements import Checked, Requirement
from ludolab.evaluation.run_options import Conditions
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.measures.profile import PROFILE_COLUMNS, AgentProfile, pooled_profiles
from ludolab.report.sheets import split_findings
from ludolab.report.tables import TableFormat, table_file

_NAMESAKE = re.compile(r" \(\d+\)$")  # see `named_apart`
_MOST_TOLD = 10  # games in a summary, beyond which each gets only its row of the ranking


@dataclass(frozen=True)
class Evaluation(Report):
    """A verdict on each game. With one game, `agents`, `measures`, `findings` and `flaws` are its."""

    games: tuple[Verdict, ...]
    seed: int
    budget: int
    requirements: tuple[Checked, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()  # of the games that could not be judged
    table_format: TableFormat = "csv"

    @lazy
    def agents(self) -> dict[str, AgentProfile]:
        """Each agent's profile. Over several games, its mean, with an interval over games."""
        profiles = [verdict.agents for verdict in self.games]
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
    def episodes(self) -> pl.DataFrame:
        return pl.concat([verdict.episodes for verdict in self.games], how="diagonal")

    @property
    def table(self) -> pl.DataFrame:
        """A row for each game: its flaws, each measure with its interval, and each agent's win rate."""
        return pl.DataFrame(list(map(_game_row, self.games)), infer_schema_length=None)

    @property
    def passed(self) -> bool:
        """Whether every game was judged, and met every requirement."""
        return not self.diagnostics and all(checked.met for checked in self.requirements)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "seed": self.seed,
            "budget": self.budget,
            "games": [one.to_json() | {"file": _file_as_given(one.source)} for one in self.games],
            "ranking": [verdict.name for verdict in ranked(self.games)],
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
        files = [file for verdict in self.games for file in files_of(verdict.source)]
        return list(dict.fromkeys([*files, *(one.file for one in self.diagnostics)]))

    def summary(self) -> str:
        told = self.games if len(self.games) <= _MOST_TOLD else ()
        parts = [part for verdict in told for part in _verdict_text(verdict)]
        if len(self.games) > 1:
            rows = [(one.name, one.skill or "-", "; ".join(one.flaws)) for one in ranked(self.games)]
            parts += [
                f"Over all {len(rows)} games:",
                _profile_text(self.agents),
                text_table(("ranking", "skill", "flaws"), rows),
            ]
        namesakes = {one.name: _file_as_given(one.source) for one in self.games if _NAMESAKE.search(one.name)}
        if len(set(namesakes.values())) > 1:
            parts.append("\n".join(f"{name} is {file}" for name, file in namesakes.items()))
        parts.append(f"Brackets hold 95% intervals. Seed {self.seed}, {self.budget:,} steps a move.")
        if checked := [one for one in self.requirements if told or not one.met]:
            parts.append("\n".join(map(str, checked)))
        if self.diagnostics:
            parts.append("\n".join(["These could not be judged:", *map(str, self.diagnostics)]))
        return "\n\n".join(parts)

    def html(self) -> str:
        from ludolab.report.evaluation import evaluation_page

        subtitle = f"Seed {self.seed} · {self.budget:,} steps a move"
        return evaluation_page(self.games, self.agents, self._shareable_diagnostics(), subtitle)

    def files(self) -> dict[str, str | bytes]:
        files = {
            **super().files(),
            f"episodes.{self.table_format}": table_file(self.episodes, self.table_format),
        }
        if len(self.games) > 1:
            files[f"games.{self.table_format}"] = table_file(self.table, self.table_format)
        leading = set(map(id, ranked(self.games)[:MOST_DETAILED]))
        for number, verdict in enumerate(self.games, 1):
            if id(verdict) in leading and verdict.has_figures:
                name = "best" if len(self.games) == 1 else f"{number}-{verdict.name}"
                files[f"{name}.replay.json"] = next(replays(verdict.game, verdict.profile.best)).text()
        return files

    def _shareable_diagnostics(self) -> list[Diagnostic]:
        return list(map(shareable_diagnostic, self.diagnostics))

    def _only(self) -> Verdict:
        if len(self.games) > 1:
            raise UsageError("this evaluation has several games: ask one of `.games`")
        return self.games[0]


def evaluate(
    games: GameLike | Text | Iterable[GameLike | Text],
    agents: AgentSpec | Sequence[AgentSpec] | None = None,
    *,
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
    """Play one game or several with agents of unlike strength, and judge each.

    Of several games, those that cannot be judged are reported in the result's `diagnostics`.

    Args:
        games: games, paths, folders of rule files, bundled names or texts.
        agents: by default Nielsen et al.'s seven and `planner`, or a set that suits strategy games.
        episodes: the size of every sample. By default ten an agent, or more where they are cheap.
        budget: forward-model steps a move. By default 2,000, or fewer where that would take too long.
        require: conditions such as `"flaws<1"` or `"skill>0.25"`; the result's `passed` says if all hold.
        folder: where to store the verdicts on several games as they come, so that the same call resumes.
        level, set, lenient, dialect: as for `load`, which reads any game that is not loaded yet.

    The other arguments are those of `simulate`.

    Raises:
        InputError: if no game could be judged.
    """
    given = listed_games(games)
    if (level is not None or set or lenient or dialect) and any(isinstance(game, Game) for game in given):
        raise UsageError("level, set, lenient and dialect cannot change a loaded game: give them to `load`")
    read = functools.partial(read_source, level=level, set=set, lenient=lenient, dialect=dialect)
    jury = Jury(
        None if agents is None else distinct_agents(agents),
        None if episodes is None else checked_episodes(episodes),
        None if budget is None else checked_budget(budget),
    )
    seed = checked_seed(seed)
    max_ticks = None if max_ticks is None else require_between("max_ticks", max_ticks, 1, MAX_TICKS)
    conditions = Conditions(
        seed, DEFAULT_BUDGET, max_ticks, Workers(workers, cluster), progress or Progress()
    )
    requirements = [Requirement.parse(text) for text in ([require] if isinstance(require, str) else require)]

    only = None
    if len(given) == 1:
        only = given[0] if isinstance(given[0], Game) else build(read(given[0]))
    for requirement in requirements:
        requirement.check_figure(only is None or only.players > 1, jury.names(only))
    if only is None:
        verdicts, diagnostics = _judge_several(given, read, jury, conditions, folder)
    else:
        verdicts, diagnostics = [judge(only, jury, conditions)], []
    checked = tuple(requirement.check(verdict) for verdict in verdicts for requirement in requirements)
    most = max(verdict.budget for verdict in verdicts)
    return Evaluation(tuple(verdicts), seed, most, checked, tuple(diagnostics))


def _judge_several(
    games: Sequence[GameLike | Text],
    read: Callable[[PathLike | Text], Source],
    jury: Jury,
    conditions: Conditions,
    folder: PathLike | None,
) -> tuple[list[Verdict], list[Diagnostic]]:
    from ludolab.evaluation.batch import judge_all

    sources: list[Source] = []
    diagnostics: list[Diagnostic] = []
    for game in games:
        try:
            sources.append(game.source if isinstance(game, Game) else read(game))
        except InputError as error:
            diagnostics += error.diagnostics
    outcomes = judge_all(named_apart(sources), jury, conditions, folder)
    verdicts = [outcome for outcome in outcomes if isinstance(outcome, Verdict)]
    for source, outcome in zip(sources, outcomes, strict=True):
        if isinstance(outcome, InputError):
            diagnostics += outcome.diagnostics
        elif isinstance(outcome, UsageError):
            if not verdicts:
                raise outcome
            diagnostics.append(Diagnostic("error", str(outcome), source.rules.file))
    diagnostics.sort(key=lambda one: one.file)
    if not verdicts:
        raise InputError(diagnostics)
    return verdicts, diagnostics


def _file_as_given(source: Source) -> str:
    """The user never named the folder of a bundled game."""
    path = Path(source.rules.file)
    return path.name if bundled_games().get(path.stem) == path else source.rules.file


def _game_row(verdict: Verdict) -> dict[str, Any]:
    row: dict[str, Any] = {"game": verdict.name, "flaws": "; ".join(verdict.flaws)}
    for name, figure in verdict.measures.items():
        ends = figure.to_json() if figure.is_known else {}
        row |= {name: ends.get("value"), f"{name}_low": ends.get("low"), f"{name}_high": ends.get("high")}
    return row | {f"{name}.win_rate": one.win_rate.value for name, one in verdict.agents.items()}


def _verdict_text(verdict: Verdict) -> Iterator[str]:
    reading, findings = split_findings(verdict.findings, verdict.source)
    if reading:
        yield findings_text(reading)
    yield paragraph(verdict.headline)
    if findings:
        yield findings_text(findings)
    if contest := verdict.contest:
        judges = [f"{one.agent.name} ({len(one.episodes)})" for one in contest.judges]
        rows = [
            [name, *(format(one, MEASURES[name].spec) for one in readings.values())]
            for name, readings in contest.measures.items()
        ]
        yield text_table(["self-play (episodes)", *judges], rows)
        for title, bouts in (("ladder", contest.ladder), ("agent against agent", contest.head_to_head)):
            if bouts:
                shares = [(" v ".join(pair), f"{share:.0%}") for pair, share in bouts.shares.items()]
                yield text_table((title, "share of wins"), shares)
    if verdict.has_figures:
        yield _profile_text(verdict.agents, f"against {verdict.profile.opponent}" if contest else "agent")


def _profile_text(profiles: Mapping[str, AgentProfile], corner: str = "agent") -> str:
    shown = dict(list(PROFILE_COLUMNS.items())[:4])
    rows = [
        [agent, *(format(getattr(profile, name), spec) for name, (_, spec) in shown.items())]
        for agent, profile in profiles.items()
    ]
    return text_table([corner, *(title.lower() for title, _ in shown.values())], rows)
