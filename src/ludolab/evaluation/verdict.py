"""One game, judged."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import polars as pl

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.evaluation.conditions import Conditions
from ludolab.evaluation.contest import Contest
from ludolab.evaluation.contest_findings import adjectives, contest_findings
from ludolab.evaluation.effort import affordable
from ludolab.evaluation.play_findings import play_findings, skill_finding
from ludolab.evaluation.samples import LEAST_EPISODES, Sampler, is_quick
from ludolab.evaluation.skill import Bouts, Profile
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding, Readings
from ludolab.measures.profile import AgentProfile
from ludolab.sgdl.sheets import notes

ARCADE_AGENTS = (*PAPER_AGENTS, "planner")
STRATEGY_AGENTS = ("do-nothing", "random", "aggressive", "alpha-beta", "mcts", "planner")
MOST_DETAILED = 20  # of many games, those whose details and replays are kept: the first of the ranking
_TONES = ("bad", "warning", "good", "note")  # in the order in which findings are shown


@dataclass(frozen=True)
class Verdict:
    game: Game
    budget: int
    headline: Finding
    findings: tuple[Finding, ...]
    flaws: tuple[str, ...]  # such as "idling wins": what makes it no game at all
    profile: Profile
    contest: Contest | None  # where there are several players

    @property
    def agents(self) -> dict[str, AgentProfile]:
        return self.profile.agents

    @property
    def skill(self) -> Estimate | None:
        return self.profile.skill

    @property
    def measures(self) -> dict[str, Estimate]:
        """Each measure of the game as a whole, by its main agent."""
        return {name: next(iter(readings.values())) for name, readings in self._readings().items()}

    @property
    def episodes(self) -> pl.DataFrame:
        """Every episode behind this verdict."""
        tables = [("profile", self.profile.trials), *(self.contest.tables() if self.contest else ())]
        labelled = [
            table.select(pl.lit(self.game.name).alias("game"), pl.lit(purpose).alias("purpose"), pl.all())
            for purpose, table in tables
        ]
        return pl.concat(labelled, how="diagonal").drop("series", "actions")

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "name": self.game.name,
            "file": self.game.source.rules.file,
            "language": self.game.source.language,
            "players": self.game.players,
            "budget": self.budget,
            "verdict": asdict(self.headline),
            "flaws": list(self.flaws),
            "findings": [asdict(finding) for finding in self.findings],
            "agents": {name: profile.to_json() for name, profile in self.agents.items()},
            "measures": {name: _readings_json(readings) for name, readings in self._readings().items()},
        }
        if contest := self.contest:
            document |= {
                "opponent": self.profile.opponent,
                "samples": {judge.agent.name: asdict(judge.sample) for judge in contest.judges},
                "seat_shares": list(map(_readings_json, contest.seat_shares)),
                "ladder": _bouts_json(contest.ladder),
                "head_to_head": _bouts_json(contest.head_to_head),
                "materials": list(map(list, self.game.materials)),
                "matchups": [list(map(_figure_json, row)) for row in contest.matchups or ()],
                "usage": {one.agent.name: [use.to_json() for use in one.usage] for one in contest.judges},
            }
        return document

    def _readings(self) -> dict[str, Readings]:
        best = self.profile.best_searcher
        skill: dict[str, Readings] = {"skill": {best: self.skill}} if best and self.skill else {}
        return skill | (self.contest.measures if self.contest else {})


def _figure_json(figure: Estimate) -> dict[str, Any]:
    return figure.to_json() | ({} if figure.is_known else {"value": None})


def _readings_json(readings: Readings) -> dict[str, Any]:
    by_agent = {name: _figure_json(reading) for name, reading in readings.items()}
    main = next(iter(by_agent))
    return {**by_agent[main], "agent": main, "by_agent": by_agent}


def _bouts_json(bouts: Bouts | None) -> list[dict[str, Any]]:
    shares = bouts.shares if bouts else {}
    return [{"agent": one, "against": other, **share.to_json()} for (one, other), share in shares.items()]


def ranked(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """From the game that rewards skill most to the one that rewards it least."""
    return sorted(verdicts, key=lambda verdict: -verdict.skill.value if verdict.skill else math.inf)


def default_agents(game: Game) -> list[Agent]:
    return [agent(name) for name in (STRATEGY_AGENTS if game.model.idle == NO_ACTION else ARCADE_AGENTS)]


def judge(
    game: Game,
    agents: Sequence[Agent] | None,
    episodes: int | None,
    budget: int | None,
    conditions: Conditions,
) -> Verdict:
    """Judge a game with these agents, this many episodes and this budget, or with defaults that suit it."""
    players = agents or default_agents(game)
    searching = not all(map(is_quick, players))
    game, allowed = affordable(game, conditions) if searching else (game, DEFAULT_BUDGET)
    conditions = replace(conditions, budget=budget or allowed)
    if game.players == 1:
        each_level_alike = -(-LEAST_EPISODES // len(game.levels)) * len(game.levels)
        profile, contest = Profile.play(game, players, episodes or each_level_alike, conditions), None
    else:
        sampler = Sampler.of(game, conditions, episodes)
        sampler = sampler.weighed(game, conditions) if searching else sampler
        profile = Profile.play(game, players, sampler.searching(), conditions)
        contest = Contest.play(profile, agents, sampler, conditions)

    traces = [traced for one in contest.judges for traced in one.traces] if contest else []
    findings = list(play_findings(profile, traces))
    flaws = tuple(one.headline.lower().rstrip(".") for one in findings if one.tone == "bad")
    if contest and (profile.is_ever_won or not flaws):  # else all that it says follows from the flaw
        findings += contest_findings(contest)
    if allowed < DEFAULT_BUDGET and not budget:
        detail = "This game is costly to play. --budget gives them more."
        findings.append(Finding("note", f"Searchers took only {allowed:,} steps a move.", detail))
    findings += [Finding("note", note) for note in notes(game.source)]
    findings.sort(key=lambda one: _TONES.index(one.tone))
    headline = _headline(profile, contest, flaws)
    return Verdict(game, conditions.budget, headline, tuple(findings), flaws, profile, contest)


def _headline(profile: Profile, contest: Contest | None, flaws: Sequence[str]) -> Finding:
    skill = skill_finding(profile)
    tone, said = skill.tone, skill.headline
    if flaws:
        tone, said = "bad", f"{said}{':' if skill.tone == 'bad' else ', but'} {flaws[0]}"
    elif contest:
        balance_tone, words = adjectives(contest)
        tone, said = min(tone, balance_tone, key=_TONES.index), f"{words} and {said}"
    return Finding(tone, f"{profile.game.name} {said}.", skill.detail)
