"""One game, judged."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any

import polars as pl

from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.source import Source
from ludolab.evaluation.faults import FaultCount, fault_finding, fault_json
from ludolab.evaluation.multiplayer import Contest
from ludolab.evaluation.multiplayer_findings import adjectives, contest_findings
from ludolab.evaluation.playtest import Evidence, Jury
from ludolab.evaluation.profile_findings import play_findings, skill_finding
from ludolab.evaluation.run_options import Conditions, packed, unpacked
from ludolab.evaluation.skill import Bouts, Profile
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding, Readings
from ludolab.measures.profile import AgentProfile
from ludolab.sheets import notes

MOST_DETAILED = 20  # of many games, those whose details and replays are kept: the first of the ranking
_TONES = ("bad", "warning", "good", "note")  # in the order in which findings are shown


@dataclass(frozen=True)
class Verdict:
    """Figures and findings, as plain data. Only `game`, `profile` and `contest` need the evidence.

    A game in which faults are common has no figures, and no evidence to show: the fault is its verdict.
    """

    source: Source
    players: int
    budget: int
    headline: Finding
    findings: tuple[Finding, ...]
    flaws: tuple[str, ...]  # such as "idling wins": what makes it no game at all
    agents: dict[str, AgentProfile]
    readings: dict[str, Readings]
    contest_json: dict[str, Any]
    faults_json: dict[str, Any]
    episodes: pl.DataFrame = field(compare=False)
    evidence: Evidence = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def game(self) -> Game:
        return self.evidence.game

    @property
    def has_figures(self) -> bool:
        return bool(self.agents)

    @property
    def profile(self) -> Profile:
        return self.evidence.profile

    @property
    def contest(self) -> Contest | None:
        """Where there are several players."""
        return self.evidence.contest if self.has_figures else None

    @property
    def measures(self) -> dict[str, Estimate]:
        """Each measure of the game as a whole, by its main agent."""
        return {name: next(iter(readings.values())) for name, readings in self.readings.items()}

    @property
    def skill(self) -> Estimate | None:
        return self.measures.get("skill")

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
            "measures": {name: _readings_json(readings) for name, readings in self.readings.items()},
            "faults": self.faults_json,
            **self.contest_json,
        }

    def record(self) -> dict[str, Any]:
        """What `recall` needs, as JSON data."""
        return {
            "players": self.players,
            "budget": self.budget,
            "findings": list(map(astuple, (self.headline, *self.findings))),
            "flaws": self.flaws,
            "agents": {name: _flattened(vars(profile)) for name, profile in self.agents.items()},
            "readings": {name: _flattened(readings) for name, readings in self.readings.items()},
            "contest": self.contest_json,
            "faults": self.faults_json,
            "episodes": packed(self.episodes),
            "played": self.evidence.conditions.played,
        }


def judge(game: Game | Source, jury: Jury, conditions: Conditions) -> Verdict:
    evidence = Evidence(game, jury, replace(conditions, faults=FaultCount()))
    try:
        return _measured(evidence)
    except FaultError as error:
        [fault], game = error.diagnostics, evidence.game
        finding = fault_finding(fault, "That is too often for the game to be measured.")
        flaw = _flaw(finding)
        return Verdict(
            source=game.source,
            players=game.players,
            budget=jury.budget or conditions.budget,
            headline=Finding("bad", f"{game.name} cannot be judged: {flaw}."),
            findings=(finding,),
            flaws=(flaw,),
            agents={},
            readings={},
            contest_json={},
            faults_json={"episodes": None, "share": None, **fault_json(fault)},
            episodes=pl.DataFrame(schema={"game": pl.String}),
            evidence=evidence,
        )


def _flaw(finding: Finding) -> str:
    return finding.headline.lower().rstrip(".")


def _measured(evidence: Evidence) -> Verdict:
    profile, contest, faults = evidence.profile, evidence.contest, evidence.conditions.faults
    traces = [traced for one in contest.judges for traced in one.traces] if contest else []
    episodes = evidence.episodes()
    findings = [*faults.findings(), *play_findings(profile, traces)]
    flaws = tuple(_flaw(one) for one in findings if one.tone == "bad")
    if contest and (profile.is_ever_won or not flaws):  # else all that it says follows from the flaw
        findings += contest_findings(contest)
    findings += _notes(evidence)
    best, skill = profile.best_searcher, profile.skill
    readings: dict[str, Readings] = {"skill": {best: skill}} if best and skill else {}
    return Verdict(
        source=profile.game.source,
        players=profile.game.players,
        budget=evidence.budget,
        headline=_headline(profile, contest, flaws),
        findings=tuple(sorted(findings, key=lambda one: _TONES.index(one.tone))),
        flaws=flaws,
        agents=profile.agents,
        readings=readings | (contest.measures if contest else {}),
        contest_json=_contest_json(profile, contest) if contest else {},
        faults_json=faults.to_json(),
        episodes=episodes,
        evidence=evidence,
    )


def recall(record: Mapping[str, Any], source: Source, jury: Jury, conditions: Conditions) -> Verdict:
    """A verdict from its record. Its evidence, if asked for, comes from the recorded play."""
    headline, *findings = (Finding(*parts) for parts in record["findings"])
    return Verdict(
        source=source,
        players=record["players"],
        budget=record["budget"],
        headline=headline,
        findings=tuple(findings),
        flaws=tuple(record["flaws"]),
        agents={name: AgentProfile(**_estimates(figures)) for name, figures in record["agents"].items()},
        readings={name: _estimates(figures) for name, figures in record["readings"].items()},
        contest_json=record["contest"],
        faults_json=record["faults"],
        episodes=unpacked(record["episodes"]),
        evidence=Evidence(source, jury, replace(conditions, played=record["played"])),
    )


def ranked(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """From the game that rewards skill most to the one that rewards it least; then by fewest flaws."""
    return sorted(verdicts, key=lambda one: (-one.skill.value if one.skill else math.inf, len(one.flaws)))


def _headline(profile: Profile, contest: Contest | None, flaws: Sequence[str]) -> Finding:
    skill = skill_finding(profile)
    tone, said = skill.tone, skill.headline
    if flaws:
        tone, said = "bad", f"{said}{':' if skill.tone == 'bad' else ', but'} {flaws[0]}"
    elif contest:
        balance_tone, words = adjectives(contest)
        tone, said = min(tone, balance_tone, key=_TONES.index), f"{words} and {said}"
    return Finding(tone, f"{profile.game.name} {said}.", skill.detail)


def _notes(evidence: Evidence) -> Iterator[Finding]:
    """How the game was read and played, where that is not as a reader would assume."""
    game = evidence.profile.game
    if evidence.budget < DEFAULT_BUDGET and not evidence.jury.budget:
        detail = "This game is costly to play. --budget gives them more."
        yield Finding("note", f"Searchers took only {evidence.budget:,} steps a move.", detail)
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


def _contest_json(profile: Profile, contest: Contest) -> dict[str, Any]:
    return {
        "opponent": profile.opponent,
        "samples": {one.agent.name: asdict(one.sample) for one in contest.judges},
        "seat_shares": list(map(_readings_json, contest.seat_shares)),
        "perfect_play": contest.solution and asdict(contest.solution),
        "ladder": _bouts_json(contest.ladder),
        "head_to_head": _bouts_json(contest.head_to_head),
        "materials": list(map(list, profile.game.materials)),
        "matchups": [list(map(_figure_json, row)) for row in contest.matchups or ()],
        "usage": {one.agent.name: [use.to_json() for use in one.usage] for one in contest.judges},
    }


def _figure_json(figure: Estimate) -> dict[str, Any]:
    return figure.to_json() | ({} if figure.is_known else {"value": None})


def _readings_json(readings: Readings) -> dict[str, Any]:
    by_agent = {name: _figure_json(reading) for name, reading in readings.items()}
    main = next(iter(by_agent))
    return {**by_agent[main], "agent": main, "by_agent": by_agent}


def _bouts_json(bouts: Bouts | None) -> list[dict[str, Any]]:
    shares = bouts.shares if bouts else {}
    return [{"agent": one, "against": other, **share.to_json()} for (one, other), share in shares.items()]
