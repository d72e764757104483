"""The stages of a verdict, from a first glance to a full evaluation."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from ludolab.agents import agent
from ludolab.api.compare import compare
from ludolab.api.evaluation import Evaluation, evaluate
from ludolab.arena.building import build
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import InputError, UsageError
from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.profile_findings import skill_finding
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.skill import Profile
from ludolab.measures.findings import Finding
from ludolab.studio.finding_examples import FindingExamples
from ludolab.studio.finding_links import FindingLinks
from ludolab.studio.jobs import JobResult

_FIRST_EPISODES, _FIRST_BUDGET = 4, 50
_ROUGH_EPISODES, _ROUGH_BUDGET = 10, 100


def verdicts(
    source: Source, earlier: Source | None, seed: int, in_full: bool, progress: Progress
) -> Iterator[JobResult]:
    """A glance at skill alone, then a rough evaluation, then the one that `ludolab evaluate` makes.

    Each verdict is sent before its report is drawn. Given an earlier version, it then says what has moved.
    """
    game = build(source)
    agents = [agent("do-nothing"), agent("random"), agent("planner" if game.type.is_real_time else "mcts")]
    yield JobResult({"verdict": asdict(_glance(game, agents, seed, progress)), "stage": "First glance"})
    rough = evaluate(
        game,
        agents,
        effort="quick",
        episodes=_ROUGH_EPISODES,
        budget=_ROUGH_BUDGET if game.type.is_real_time else None,  # by default it is less in a long game
        seed=seed,
        progress=progress,
    )
    yield (result := _result(rough, "Rough verdict"))
    yield (result := replace(result, page=rough.html()))
    if earlier:
        yield replace(result, facts=result.facts | {"moved": asdict(_moved(earlier, game, seed, progress))})
    if in_full:
        full = evaluate(game, seed=seed, progress=progress)
        yield replace(_result(full, "Full verdict"), page=full.html())


def _glance(game: Game, agents: list[Agent], seed: int, progress: Progress) -> Finding:
    """So few episodes may show skill, but they cannot show that there is none."""
    options = RunOptions(seed, _FIRST_BUDGET, None, Workers(), progress)
    too_early = Finding("note", f"It is too early to say whether {game.name} rewards skill.")
    try:
        skill = skill_finding(Profile.play(game, agents, _FIRST_EPISODES, options))
    except FaultError:  # the next stage reports it, with its line
        return too_early
    if skill.tone in ("bad", "warning"):
        return too_early
    return Finding(skill.tone, f"{game.name} {skill.headline}.", skill.detail)


def _result(evaluation: Evaluation, stage: str) -> JobResult:
    [judged] = evaluation.games
    links, examples = FindingLinks(judged.game), FindingExamples(judged)
    result = JobResult({"verdict": asdict(judged.headline), "stage": stage, "findings": []})
    for finding in judged.findings:
        if places := links.of(finding):
            linked = asdict(finding) | {"links": [one._asdict() for one in places]}
            if example := examples.of(finding):
                linked["example"] = {"number": len(result.examples), "label": example.label}
                result.examples.append(example)
            result.facts["findings"].append(linked)
    return result


def _moved(earlier: Source, game: Game, seed: int, progress: Progress) -> Finding:
    """Both versions are played on the same seeds, as `ludolab compare` plays them."""
    try:
        moved = compare(
            build(earlier), game, effort="quick", budget=_ROUGH_BUDGET, seed=seed, progress=progress
        )
    except (InputError, UsageError) as error:
        return Finding("note", "The two versions cannot be compared.", str(error).partition("\n")[0])
    return moved.headline if moved.changed else Finding("note", moved.headline.headline)
