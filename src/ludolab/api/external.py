"""`metagame` and `compare` for a user's own simulator, and `metagame` for a log of real matches."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ludolab.agents.importing import import_named
from ludolab.api.loading import MODULE_AND_NAME, PathLike
from ludolab.api.patching import values_diff
from ludolab.api.results import Report
from ludolab.arena.processes import ProcessWorkers
from ludolab.core.diagnostics import UsageError
from ludolab.evaluation.run_options import RunOptions
from ludolab.external import findings as wording
from ludolab.external.comparison import Change, changes, shared_sides
from ludolab.external.match_log import MatchLog, read_matches
from ludolab.external.metagame import SideAnalysis, analyse_log, analyse_sample
from ludolab.external.playing import Sample, Sampler, checked_rounds
from ludolab.external.simulator import Simulator
from ludolab.measures.estimates import ERROR_RATE, Estimate
from ludolab.measures.findings import Finding
from ludolab.report import external as report
from ludolab.search.loop import Search
from ludolab.sheets.log_columns import is_match_log
from ludolab.solvers.arrays import Reals
from ludolab.solvers.matrix_games import class_rates

External = Simulator | MatchLog

_MATCHES_A_SIDE = 2400  # by default. Its share of wins is then known within 2 points.
_FEWEST_ROUNDS = 20


@dataclass(frozen=True)
class SideMetagame(Report):
    """Arrays follow `sides`. Their intervals are in `analysis.standings`."""

    analysis: SideAnalysis
    exact = False

    @property
    def verdict(self) -> Finding:
        return wording.verdict(self.analysis)

    @property
    def sides(self) -> list[str]:
        return list(self.analysis.standings.names)

    @property
    def materials(self) -> tuple[tuple[str, ...], ...]:
        """The sides, in the form in which the metagame of a game gives them."""
        return tuple((name,) for name in self.sides)

    @property
    def minimax(self) -> Reals:
        """The row's share of wins against the column. It is a half if they never met."""
        return np.array([_values(row) for row in self.analysis.standings.matrix])

    @property
    def nash(self) -> Reals:
        return np.array(_values(self.analysis.standings.nash))

    @property
    def dominant(self) -> tuple[str, ...] | None:
        best = self.analysis.standings.dominant
        return None if best is None else self.materials[best]

    @property
    def win_rates(self) -> dict[str, Estimate]:
        """Each side's share of wins against the others."""
        return dict(zip(self.sides, self.analysis.standings.win_rates, strict=True))

    @property
    def class_rates(self) -> dict[str, float]:
        """The mean of each row of `minimax`, as in the metagame of a game."""
        return class_rates(self.materials, self.minimax)

    @property
    def tiers(self) -> dict[str, str]:
        return dict(zip(self.sides, self.analysis.standings.tiers, strict=True))

    @property
    def popularity(self) -> Reals | None:
        """In a log, each side's share of all picks."""
        return np.array(_values(self.analysis.logged.popularity)) if self.analysis.logged else None

    @property
    def first_player(self) -> Estimate | None:
        return self.analysis.first_player

    def to_json(self) -> dict[str, Any]:
        analysis, ranked, logged = self.analysis, self.analysis.standings, self.analysis.logged
        estimates = {
            "minimax": ranked.matrix,
            "nash": ranked.nash,
            "loss_against_nash": ranked.losses,
            "win_rates": self.win_rates,
            "unadjusted_win_rates": logged and dict(zip(self.sides, logged.plain_rates, strict=True)),
            "popularity": logged and logged.popularity,
            "first_player": analysis.first_player,
            "drawn": analysis.drawn if analysis.drawn.is_known else None,
        }
        return {
            **super().to_json(),
            "game": analysis.name,
            "exact": False,
            "method": wording.method(analysis),
            "verdict": asdict(self.verdict),
            "findings": list(map(asdict, wording.findings(analysis))),
            "conclusions": {
                "balance": wording.balance(ranked),
                "favoured_seat": wording.favoured_seat(analysis),
                "too_strong": [self.sides[side] for side in ranked.in_tier("S")],
                "too_weak": [self.sides[side] for side in ranked.in_tier("D")],
            },
            "materials": list(map(list, self.materials)),
            **_plain(estimates, intervals=False),
            "dominant": self.dominant and list(self.dominant),
            "class_rates": self.class_rates,
            "tiers": self.tiers,
            "matches": analysis.matches,
            "matches_by_pair": ranked.matches.tolist(),
            "bad_rows": logged.log.bad_rows if logged else 0,
            "diagnostics": [one.to_json() for one in logged.log.diagnostics] if logged else [],
            "estimate": _plain(estimates, intervals=True),
        }

    def shareable_json(self) -> dict[str, Any]:
        data = self.to_json()
        return data | {"diagnostics": [one | {"file": Path(one["file"]).name} for one in data["diagnostics"]]}

    def inputs(self) -> list[str]:
        return [self.analysis.logged.log.file] if self.analysis.logged else []

    def summary(self) -> str:
        return report.sides_text(self.analysis)

    def html(self) -> str:
        return report.sides_page(self.analysis)


@dataclass(frozen=True)
class SimulatorComparison(Report):
    old: Simulator
    new: Simulator
    differences: tuple[Change, ...]

    @property
    def changed(self) -> list[Change]:
        """The differences that are more than noise."""
        return [difference for difference in self.differences if difference.significant]

    @property
    def headline(self) -> Finding:
        return report.changes_headline(self.differences)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "old": self.old.name,
            "new": self.new.name,
            "error_rate": ERROR_RATE,
            "changed": bool(self.changed),
            "differences": [difference.to_json() for difference in self.differences],
        }

    def summary(self) -> str:
        return report.changes_text(self.differences)

    def html(self) -> str:
        title = " and ".join(dict.fromkeys((self.old.name, self.new.name)))
        return report.changes_page(title, self.differences, values_diff(self.old.values, self.new.values))


def as_external(given: Any) -> External | None:
    """A simulator or its `module:name`, or a log or its path or frame. None for anything else."""
    if isinstance(given, External):
        return given
    if isinstance(given, str) and MODULE_AND_NAME.fullmatch(given) and not os.path.exists(given):  # noqa: PTH110
        found = import_named(given, Path.cwd(), lambda one: isinstance(one, Simulator) or callable(one))
        if not isinstance(found, Simulator):
            hint = "Name a variable that holds ludolab.Simulator(play, sides=[...], parameters={...})."
            raise UsageError(f"{given} is not a simulator. {hint}")
        return found
    is_log = is_match_log(given) if isinstance(given, str | os.PathLike) else hasattr(type(given), "columns")
    return read_matches(given) if is_log else None


def as_simulator(given: Any) -> Simulator | None:
    """For the commands that must play. A log's path is refused later, when it is loaded as a game."""
    if isinstance(given, MatchLog):
        raise UsageError("a log of matches cannot be played again. `metagame` analyses it.")
    is_log = isinstance(given, str | os.PathLike) and is_match_log(given)
    found = None if is_log else as_external(given)
    return as_simulator(found) if isinstance(found, MatchLog) else found


def refuse_unused(subject: External, **given: bool) -> None:
    """Refuse the options that are given but would have no effect."""
    if unused := [name for name, is_given in given.items() if is_given]:
        kind = "a simulator" if isinstance(subject, Simulator) else "a log of matches"
        raise UsageError(f"the option '{unused[0]}' does not apply to {kind}")


def external_metagame(
    subject: External, episodes: int | None, options: RunOptions, folder: PathLike | None
) -> SideMetagame:
    if isinstance(subject, MatchLog):
        refuse_unused(subject, episodes=episodes is not None)
        return SideMetagame(analyse_log(subject, options.seed, options.progress))
    sample = _sample(subject, _rounds(len(subject.sides), episodes, options), options.seed, options, folder)
    return SideMetagame(analyse_sample(subject, sample, options.seed, options.progress))


def compare_simulators(
    old: Simulator | None,
    new: Simulator | None,
    episodes: int | None,
    options: RunOptions,
    new_seed: int,
    folder: PathLike | None,
) -> SimulatorComparison:
    if not old or not new:
        raise UsageError("a simulator can be compared only with another simulator")
    rounds = _rounds(len(shared_sides(old, new)), episodes, options)
    before = _sample(old, rounds, options.seed, options, folder)
    after = _sample(new, rounds, new_seed, options, folder)
    return SimulatorComparison(old, new, tuple(changes(old, new, before, after)))


def process_workers(options: RunOptions) -> ProcessWorkers:
    return ProcessWorkers(options.workers.count, options.workers.cluster)


def _rounds(sides: int, episodes: int | None, options: RunOptions) -> int:
    usual = options.effort.scaled(max(math.ceil(_MATCHES_A_SIDE / (2 * (sides - 1))), _FEWEST_ROUNDS))
    return checked_rounds(math.ceil(episodes / 2) if episodes else usual, sides)


def _sample(
    simulator: Simulator, rounds: int, seed: int, options: RunOptions, folder: PathLike | None
) -> Sample:
    identity = {"job": "matches", "simulator": simulator, "seed": seed}
    with Search(identity, folder, workers=process_workers(options), progress=options.progress) as search:
        return Sampler(simulator).sample(search, f"Playing {simulator.name}", seed, rounds)


def _values(estimates: Sequence[Estimate]) -> list[float]:
    return [estimate.value for estimate in estimates]


def _plain(estimates: Any, *, intervals: bool) -> Any:
    """Nested estimates as JSON."""
    if isinstance(estimates, Mapping):
        return {name: _plain(inner, intervals=intervals) for name, inner in estimates.items()}
    if isinstance(estimates, Sequence):
        return [_plain(inner, intervals=intervals) for inner in estimates]
    return estimates and (estimates.to_json() if intervals else estimates.value)
