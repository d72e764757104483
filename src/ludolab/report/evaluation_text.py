"""The summary of `evaluate`, for a terminal."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ludolab.core.diagnostics import Diagnostic
from ludolab.evaluation.game_evaluation import GameEvaluation, ranked
from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.requirements import RequirementResult
from ludolab.measures.findings import Finding
from ludolab.measures.profile import PROFILE_COLUMNS, AgentProfile
from ludolab.report.judgement import counts_table, matchups_table, skill_table, worth_table
from ludolab.report.sheets import split_findings
from ludolab.report.text import findings_text, paragraph, paragraphs, text_table

_NUMBERED = re.compile(r" \(\d+\)$")  # games that share a name get a number after it
_MOST_ROWS = 30  # the page has them all
_MOST_IN_FULL = 10  # games; with more, each gets only its row of the ranking


def evaluation_text(
    games: Sequence[GameEvaluation],
    pooled: Mapping[str, AgentProfile],
    files: Mapping[str, str],
    method: str,
    requirements: Sequence[RequirementResult],
    diagnostics: Sequence[Diagnostic],
) -> str:
    in_full = games if len(games) <= _MOST_IN_FULL else ()
    parts = [part for evaluation in in_full for part in _game_text(evaluation)]
    if len(games) > 1:
        rows = [(one.name, one.skill or "-", "; ".join(one.flaws)) for one in ranked(games)]
        ranking = text_table(("ranking", "skill", "flaws"), rows)
        parts += [f"Over all {len(rows)} games:", _profile_text(pooled), ranking]
    numbered = {name: file for name, file in files.items() if _NUMBERED.search(name)}
    if len(set(numbered.values())) > 1:
        parts.append("\n".join(f"{name} is {file}" for name, file in numbered.items()))
    parts += [method, "\n".join(str(one) for one in requirements if in_full or not one.met)]
    if diagnostics:
        parts.append("\n".join(["These could not be judged:", *map(str, diagnostics)]))
    return paragraphs(*parts)


def _game_text(evaluation: GameEvaluation) -> Iterator[str]:
    sheet_notes, findings = split_findings(evaluation.findings, evaluation.source)
    yield from (findings_text(sheet_notes), paragraph(evaluation.headline), findings_text(findings))
    if advice := evaluation.conclusions.advice:
        yield "What to try:\n" + findings_text(Finding("note", one) for one in advice)
    if judgement := evaluation.judgement:
        counts, results = evaluation.playtest.player_counts, evaluation.multiplayer
        by_count = counts_table(counts) if counts else None
        matchups = matchups_table(results) if results else None
        for table in filter(None, (skill_table(judgement), by_count, matchups, worth_table(judgement))):
            yield table._replace(rows=table.rows[:_MOST_ROWS]).text()
    if results := evaluation.multiplayer:
        self_plays = [f"{one.agent.name} ({len(one.episodes)})" for one in results.self_plays]
        rows = [
            [name, *(format(one, METRICS[name].spec) for one in estimates.values())]
            for name, estimates in results.measures.items()
        ]
        yield text_table(["self-play (episodes)", *self_plays], rows)
    if evaluation.was_measured:
        corner = f"against {evaluation.profile.opponent}" if results else "agent"
        yield _profile_text(evaluation.agents, corner)


def _profile_text(profiles: Mapping[str, AgentProfile], corner: str = "agent") -> str:
    shown = dict(list(PROFILE_COLUMNS.items())[:4])
    rows = [
        [agent, *(format(getattr(profile, name), spec) for name, (_, spec) in shown.items())]
        for agent, profile in profiles.items()
    ]
    return text_table([corner, *(title.lower() for title, _ in shown.values())], rows)
