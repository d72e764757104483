"""The evaluation of one game: its metrics and findings, and how they are stored."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any, cast

import polars as pl

from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.evaluation.conclusions import (
    Conclusions,
    balance_sentence,
    balance_words,
    conclusions_of,
    judgement_findings,
)
from ludolab.evaluation.depth import TRIVIAL
from ludolab.evaluation.effort import QUICK
from ludolab.evaluation.faults import FaultCount, fault_finding, fault_json
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.luck import luck_finding
from ludolab.evaluation.metrics import OVERALL_METRICS, metrics_of
from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.evaluation.multiplayer_findings import multiplayer_findings, tension_words
from ludolab.evaluation.playtest import EvaluationSettings, Playtest
from ludolab.evaluation.profile_findings import profile_findings, skill_finding
from ludolab.evaluation.run_options import RunOptions, packed, unpacked
from ludolab.evaluation.skill import MatchResults, Profile
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import ByAgent, Finding
from ludolab.measures.outcomes import has_rivals
from ludolab.measures.profile import PROFILE_COLUMNS, AgentProfile
from ludolab.sheets import notes

MOST_DETAILED = 20  # with many games, details and replays are kept for this many of the best
_TONES = ("bad", "warning", "good", "note")  # in the order in which findings are shown
_REMEDIES = {  # for the flaws of design
    "it ends at once": "Check that no end rule holds in the starting position.",
    "idling wins": "Make waiting costly, or make winning need an action.",
    "nobody ever wins": "Check that the goal can be reached, or make it easier.",
    TRIVIAL: "Add a cost or a risk that makes the habit fail, so that the best move depends on the position.",
}


@dataclass(frozen=True)
class GameEvaluation:
    """Metrics and findings, as plain data. Only the properties with details need the playtest.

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
    conclusions: Conclusions = field(default_factory=Conclusions)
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
        """None for a game without rivals."""
        return self.playtest.multiplayer if self.was_measured else None

    @property
    def judgement(self) -> Judgement | None:
        return self.playtest.judgement if self.was_measured else None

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
        if name in OVERALL_METRICS or name in self.estimates or self.players == 1 or not self.multiplayer:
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
            "conclusions": self.conclusions.to_json(),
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
            "conclusions": self.conclusions.to_json(),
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
            source=playtest.source,
            players=game.players,
            budget=settings.budget or options.budget,
            headline=Finding("bad", f"{game.name} cannot be judged: {flaw}."),
            findings=(finding,),
            flaws=(flaw,),
            conclusions=Conclusions("undecided" if has_rivals(game) else None, advice=[fault.hint]),
            details={"faults": {"episodes": None, "share": None, **fault_json(fault)}},
            playtest=playtest,
        )


def _flaw(finding: Finding) -> str:
    return finding.headline.lower().rstrip(".")


def _measured(playtest: Playtest) -> GameEvaluation:
    judgement, profile, multiplayer = playtest.judgement, playtest.profile, playtest.multiplayer
    depth, faults, effort = playtest.depth, playtest.options.faults, playtest.options.effort
    traces = [traced for one in multiplayer.self_plays for traced in one.traces] if multiplayer else []
    episodes, counts = playtest.episodes(), playtest.player_counts
    offered = [one.option.name for one in judgement.worth] if judgement else []
    findings = [*faults.findings(), *profile_findings(profile, traces, offered)]
    is_flawed = any(one.tone == "bad" for one in findings)
    is_playable = profile.is_ever_won or not is_flawed
    findings += [depth.finding] if depth and not is_flawed else []
    flaws = tuple(_flaw(one) for one in findings if one.tone == "bad")
    conclusions = Conclusions("undecided" if multiplayer else None)
    if judgement and is_playable:  # otherwise these only repeat the flaw
        findings += [
            *judgement_findings(judgement, effort),
            *(multiplayer_findings(multiplayer) if multiplayer else ()),
            *_fitting_findings(playtest),
        ]
        conclusions = conclusions_of(judgement, effort)
    findings += _notes(playtest)
    remedies = [_REMEDIES[flaw] for flaw in flaws if flaw in _REMEDIES]
    return GameEvaluation(
        source=playtest.source,
        players=profile.game.players,
        budget=playtest.budget,
        headline=_headline(playtest, flaws, is_playable),
        findings=tuple(sorted(findings, key=lambda one: _TONES.index(one.tone))),
        flaws=flaws,
        conclusions=replace(conclusions, advice=[*remedies, *conclusions.advice]),
        agents=profile.agents,
        estimates=dict(_overall_estimates(playtest)) | (multiplayer.measures if multiplayer else {}),
        details={
            "faults": faults.to_json(),
            "depth": depth and depth.to_json(),
            **(_judgement_json(judgement) if judgement else {}),
            "seeing_all": playtest.peeking and playtest.peeking.to_json(),
            "by_players": [one.to_json() for one in counts.measured] if counts else [],
            **(_multiplayer_json(profile, multiplayer) if multiplayer else {}),
        },
        episodes=episodes,
        playtest=playtest,
    )


def _fitting_findings(playtest: Playtest) -> Iterator[Finding]:
    """Those that only some kinds of game have."""
    yield from playtest.player_counts.findings() if playtest.player_counts else ()
    yield from filter(None, [luck_finding(playtest.luck)] if playtest.luck else ())
    yield from [playtest.peeking.finding] if playtest.peeking else ()


def _overall_estimates(playtest: Playtest) -> Iterator[tuple[str, ByAgent]]:
    profile, judgement = playtest.profile, playtest.judgement
    if profile.best_searcher and profile.skill:
        yield "skill", {profile.best_searcher: profile.skill}
    if depth := playtest.depth:
        yield "depth", {depth.links[-1][0]: depth.steps}
    if playtest.luck:
        yield "luck", playtest.luck
    if has_rivals(profile.game):
        return
    if judgement:
        yield "win_rate", {name: one.answers[0].share for name, one in reversed(judgement.by_skill.items())}
    else:
        best = profile.best_searcher or list(profile.agents)[-1]
        yield "win_rate", {best: (profile.retest or profile).agents[best].win_rate}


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
        conclusions=Conclusions(**record["conclusions"]),
        agents={name: AgentProfile(**_estimates(estimates)) for name, estimates in record["agents"].items()},
        estimates={name: _estimates(estimates) for name, estimates in record["estimates"].items()},
        details=record["details"],
        episodes=unpacked(record["episodes"]),
        playtest=Playtest(source, settings, replace(options, played=record["played"])),
    )


def ranked(evaluations: Iterable[GameEvaluation]) -> list[GameEvaluation]:
    """Sort by how much each game rewards skill, the best first, and then by fewest flaws.

    Games that are trivial, or have another flaw of design, come after all others that were measured.
    """
    return sorted(
        evaluations,
        key=lambda one: (
            not one.was_measured,
            not _REMEDIES.keys().isdisjoint(one.flaws),
            -one.skill.value if one.skill else math.inf,
            len(one.flaws),
        ),
    )


def _headline(playtest: Playtest, flaws: Sequence[str], is_playable: bool) -> Finding:
    """It is put together from the same tests as the findings, so it cannot contradict them."""
    game, skill, judgement = playtest.game, skill_finding(playtest.profile), playtest.judgement
    tone, clauses, details = skill.tone, [skill.headline], [skill.detail]
    if judgement and is_playable:
        balance_tone, words = balance_words(judgement)
        if counts := playtest.player_counts:
            words += f" with {game.players} player{'s' * (game.players > 1)}"
            balance_tone = "warning" if balance_tone == "good" and any(counts.findings()) else balance_tone
        tension = tension_words(playtest.multiplayer) if playtest.multiplayer else None
        tone, clauses = min(tone, balance_tone, key=_TONES.index), [words, *filter(None, [tension]), *clauses]
        details.insert(0, balance_sentence(judgement))
    said = " and ".join(filter(None, (", ".join(clauses[:-1]), clauses[-1])))
    if flaws and flaws[0] == TRIVIAL and playtest.depth:
        said = f"{clauses[0]}, and has" if judgement and game.players > 1 else "has"
        tone, said, details = "bad", f"{said} a flaw: {TRIVIAL}", [playtest.depth.finding.detail]
    elif flaws:
        tone, said = "bad", f"{skill.headline}{':' if skill.tone == 'bad' else ', but'} {flaws[0]}"
        details = [skill.detail]
    if playtest.options.effort == QUICK:
        details.append("This is a rough answer, from little effort.")
    return Finding(tone, f"{game.name} {said}.", " ".join(details))


def _notes(playtest: Playtest) -> Iterator[Finding]:
    """Notes on anything unusual in how the game was read or played."""
    game = playtest.profile.game
    if playtest.budget < playtest.options.effort.budget and not playtest.settings.budget:
        detail = "This game is costly to play. --budget gives them more."
        yield Finding("note", f"Search agents took only {playtest.budget:,} steps a move.", detail)
    if (dialect := getattr(game, "dialect", "gvgai")) != "gvgai":
        yield Finding("note", f"It was read as the {dialect} dialect of VGDL.")
    if game.source.rules != playtest.source.rules:
        detail = f"Its end rules hold for all at once. To say so, write `players {game.players}, together`."
        yield Finding("note", "It was judged as a co-operative game.", detail)
    if game.model.payoff:
        detail = "Balance here is about who wins, and not by how much."
        if playtest.judgement and playtest.judgement.solved and playtest.judgement.solved.has_stakes:
            detail = "Shares under perfect play are of the winnings, and others are of the wins."
        yield Finding("note", "This game has payoffs.", f"{detail} Worth and depth were not measured.")
    if game.warnings:
        yield Finding(
            "note", f"Its files have {len(game.warnings)} warning(s).", "`ludolab check` shows them."
        )
    yield from (Finding("note", note) for note in notes(game.source))


def _flattened(estimates: Mapping[str, Estimate]) -> dict[str, Sequence[float]]:
    return {name: (one.value, one.low, one.high, one.samples) for name, one in estimates.items()}


def _estimates(flattened: Mapping[str, Sequence[Any]]) -> dict[str, Estimate]:
    return {name: Estimate(*parts) for name, parts in flattened.items()}


def _judgement_json(judgement: Judgement) -> dict[str, Any]:
    solved = judgement.solved
    return {
        "judges": [one.name for one in judgement.panel.judges],
        "sides": judgement.sides.to_json(),
        "by_skill": {name: sides.to_json() for name, sides in judgement.by_skill.items()},
        "worth": [one.to_json() for one in judgement.worth],
        "perfect_play": solved and solved.to_json(),
    }


def _multiplayer_json(profile: Profile, multiplayer: MultiplayerResults) -> dict[str, Any]:
    return {
        "opponent": profile.opponent,
        "samples": {one.agent.name: asdict(one.sample) for one in multiplayer.self_plays},
        "seat_shares": list(map(_by_agent_json, multiplayer.seat_shares)),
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
