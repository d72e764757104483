"""The evaluation of one game: its metrics and findings, and how they are stored."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any, cast

import polars as pl

from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.source import Source
from ludolab.evaluation.faults import FaultCount, fault_finding, fault_json
from ludolab.evaluation.metrics import metrics_of
from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.evaluation.multiplayer_findings import describe, multiplayer_findings
from ludolab.evaluation.playtest import EvaluationSettings, Playtest
from ludolab.evaluation.profile_findings import profile_findings, skill_finding
from ludolab.evaluation.run_options import RunOptions, packed, unpacked
from ludolab.evaluation.skill import MatchResults, Profile
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import ByAgent, Finding
from ludolab.measures.profile import PROFILE_COLUMNS, AgentProfile
from ludolab.sheets import notes

MOST_DETAILED = 20  # with many games, details and replays are kept for this many of the best
_TONES = ("bad", "warning", "good", "note")  # in the order in which findings are shown


@dataclass(frozen=True)
class GameEvaluation:
    """Metrics and findings, as plain data. Only `game`, `profile` and `multiplayer` need the playtest.

    A game in which faults are common is not measured, and the fault is its only finding.
    """

    source: Source
    players: int
    budget: int
    headline: Finding
    findings: tuple[Finding, ...]
    flaws: tuple[str, ...]  # problems that make the game unplayable, such as "idling wins"
    playtest: Playtest = field(compare=False, repr=False)
    details: dict[str, Any]  # the rest of `to_json`
    agents: dict[str, AgentProfile] = field(default_factory=dict)
    estimates: dict[str, ByAgent] = field(default_factory=dict)
    episodes: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema={"game": str}), compare=False)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def game(self) -> Game:
        return self.playtest.game

    @property
    def was_measured(self) -> bool:
        return bool(self.agents)

    @property
    def profile(self) -> Profile:
        return self.playtest.profile

    @property
    def multiplayer(self) -> MultiplayerResults | None:
        """None for a game with one player."""
        return self.playtest.multiplayer if self.was_measured else None

    @property
    def measures(self) -> dict[str, Estimate]:
        """Each metric of the whole game, as the main agent measures it."""
        return {name: next(iter(estimates.values())) for name, estimates in self.estimates.items()}

    @property
    def skill(self) -> Estimate | None:
        return self.measures.get("skill")

    def estimate(self, name: str) -> Estimate | None:
        """A column of an agent's profile, such as `mcts.win_rate`, or any metric of the main self-play."""
        player, _, column = name.rpartition(".")
        if player in self.agents and column in PROFILE_COLUMNS:
            return cast(Estimate, getattr(self.agents[player], column))
        if name == "skill" or name in self.estimates or self.players == 1 or not self.multiplayer:
            return self.measures.get(name)
        metric = metrics_of(self.game).get(name)
        return metric.estimate(self.multiplayer.main) if metric else None

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "file": self.source.rules.file,
            "language": self.source.language,
            "players": self.players,
            "budget": self.budget,
            "verdict": asdict(self.headline),
            "flaws": list(self.flaws),
            "findings": [asdict(finding) for finding in self.findings],
            "agents": {name: profile.to_json() for name, profile in self.agents.items()},
            "measures": {name: _by_agent_json(estimates) for name, estimates in self.estimates.items()},
            **self.details,
        }

    def record(self) -> dict[str, Any]:
        """What `from_record` needs, as JSON data."""
        return {
            "players": self.players,
            "budget": self.budget,
            "findings": list(map(astuple, (self.headline, *self.findings))),
            "flaws": self.flaws,
            "agents": {name: _flattened(vars(profile)) for name, profile in self.agents.items()},
            "estimates": {name: _flattened(estimates) for name, estimates in self.estimates.items()},
            "details": self.details,
            "episodes": packed(self.episodes),
            "played": self.playtest.options.played,
        }


def evaluate_game(game: Game | Source, settings: EvaluationSettings, options: RunOptions) -> GameEvaluation:
    playtest = Playtest(game, settings, replace(options, faults=FaultCount()))
    try:
        return _measured(playtest)
    except FaultError as error:
        [fault], game = error.diagnostics, playtest.game
        finding = fault_finding(fault, "That is too often for the game to be measured.")
        flaw = _flaw(finding)
        return GameEvaluation(
            source=game.source,
            players=game.players,
            budget=settings.budget or options.budget,
            headline=Finding("bad", f"{game.name} cannot be judged: {flaw}."),
            findings=(finding,),
            flaws=(flaw,),
            details={"faults": {"episodes": None, "share": None, **fault_json(fault)}},
            playtest=playtest,
        )


def _flaw(finding: Finding) -> str:
    return finding.headline.lower().rstrip(".")


def _measured(playtest: Playtest) -> GameEvaluation:
    profile, multiplayer, faults = playtest.profile, playtest.multiplayer, playtest.options.faults
    traces = [traced for one in multiplayer.self_plays for traced in one.traces] if multiplayer else []
    episodes = playtest.episodes()
    findings = [*faults.findings(), *profile_findings(profile, traces)]
    flaws = tuple(_flaw(one) for one in findings if one.tone == "bad")
    if multiplayer and (profile.is_ever_won or not flaws):  # otherwise these only repeat the flaw
        findings += multiplayer_findings(multiplayer)
    findings += _notes(playtest)
    best, skill = profile.best_searcher, profile.skill
    estimates: dict[str, ByAgent] = {"skill": {best: skill}} if best and skill else {}
    return GameEvaluation(
        source=profile.game.source,
        players=profile.game.players,
        budget=playtest.budget,
        headline=_headline(profile, multiplayer, flaws),
        findings=tuple(sorted(findings, key=lambda one: _TONES.index(one.tone))),
        flaws=flaws,
        agents=profile.agents,
        estimates=estimates | (multiplayer.measures if multiplayer else {}),
        details={
            "faults": faults.to_json(),
            **(_multiplayer_json(profile, multiplayer) if multiplayer else {}),
        },
        episodes=episodes,
        playtest=playtest,
    )


def from_record(
    record: Mapping[str, Any], source: Source, settings: EvaluationSettings, options: RunOptions
) -> GameEvaluation:
    """Restore an evaluation. If its playtest is needed, that is rebuilt from the recorded episodes."""
    headline, *findings = (Finding(*parts) for parts in record["findings"])
    return GameEvaluation(
        source=source,
        players=record["players"],
        budget=record["budget"],
        headline=headline,
        findings=tuple(findings),
        flaws=tuple(record["flaws"]),
        agents={name: AgentProfile(**_estimates(estimates)) for name, estimates in record["agents"].items()},
        estimates={name: _estimates(estimates) for name, estimates in record["estimates"].items()},
        details=record["details"],
        episodes=unpacked(record["episodes"]),
        playtest=Playtest(source, settings, replace(options, played=record["played"])),
    )


def ranked(evaluations: Iterable[GameEvaluation]) -> list[GameEvaluation]:
    """Sort by how much each game rewards skill, the best first, and then by fewest flaws."""
    return sorted(evaluations, key=lambda one: (-one.skill.value if one.skill else math.inf, len(one.flaws)))


def _headline(profile: Profile, multiplayer: MultiplayerResults | None, flaws: Sequence[str]) -> Finding:
    skill = skill_finding(profile)
    tone, said = skill.tone, skill.headline
    if flaws:
        tone, said = "bad", f"{said}{':' if skill.tone == 'bad' else ', but'} {flaws[0]}"
    elif multiplayer:
        balance_tone, words = describe(multiplayer)
        tone, said = min(tone, balance_tone, key=_TONES.index), f"{words} and {said}"
    return Finding(tone, f"{profile.game.name} {said}.", skill.detail)


def _notes(playtest: Playtest) -> Iterator[Finding]:
    """Notes on anything unusual in how the game was read or played."""
    game = playtest.profile.game
    if playtest.budget < DEFAULT_BUDGET and not playtest.settings.budget:
        detail = "This game is costly to play. --budget gives them more."
        yield Finding("note", f"Search agents took only {playtest.budget:,} steps a move.", detail)
    if (dialect := getattr(game, "dialect", "gvgai")) != "gvgai":
        yield Finding("note", f"It was read as the {dialect} dialect of VGDL.")
    if game.warnings:
        yield Finding(
            "note", f"Its files have {len(game.warnings)} warning(s).", "`ludolab check` shows them."
        )
    yield from (Finding("note", note) for note in notes(game.source))


def _flattened(estimates: Mapping[str, Estimate]) -> dict[str, Sequence[float]]:
    return {name: (one.value, one.low, one.high, one.samples) for name, one in estimates.items()}


def _estimates(flattened: Mapping[str, Sequence[Any]]) -> dict[str, Estimate]:
    return {name: Estimate(*parts) for name, parts in flattened.items()}


def _multiplayer_json(profile: Profile, multiplayer: MultiplayerResults) -> dict[str, Any]:
    return {
        "opponent": profile.opponent,
        "samples": {one.agent.name: asdict(one.sample) for one in multiplayer.self_plays},
        "seat_shares": list(map(_by_agent_json, multiplayer.seat_shares)),
        "perfect_play": multiplayer.perfect_play and asdict(multiplayer.perfect_play),
        "ladder": _matches_json(multiplayer.ladder),
        "head_to_head": _matches_json(multiplayer.head_to_head),
        "materials": list(map(list, profile.game.materials)),
        "matchups": [list(map(_estimate_json, row)) for row in multiplayer.matchups or ()],
        "usage": {one.agent.name: [use.to_json() for use in one.usage] for one in multiplayer.self_plays},
    }


def _estimate_json(estimate: Estimate) -> dict[str, Any]:
    return estimate.to_json() | ({} if estimate.is_known else {"value": None})


def _by_agent_json(estimates: ByAgent) -> dict[str, Any]:
    by_agent = {name: _estimate_json(estimate) for name, estimate in estimates.items()}
    main = next(iter(by_agent))
    return {**by_agent[main], "agent": main, "by_agent": by_agent}


def _matches_json(matches: MatchResults) -> list[dict[str, Any]]:
    return [{"agent": a, "against": b, **share.to_json()} for (a, b), share in matches.shares.items()]
