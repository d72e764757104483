"""The stages of a verdict, from a first glance to a full evaluation."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from ludolab.agents import agent
from ludolab.api.arguments import run_options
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
from ludolab.evaluation.conclusions import balance_words
from ludolab.evaluation.effort import QUICK
from ludolab.evaluation.game_evaluation import evaluate_game
from ludolab.evaluation.playtest import EvaluationSettings, Playtest
from ludolab.evaluation.profile_findings import skill_finding
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.skill import Profile
from ludolab.measures.findings import Finding, Tone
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
    searcher = "planner" if game.type.is_real_time else "mcts"
    agents = agent("do-nothing"), agent("random"), agent(searcher)
    # A quick evaluation takes fewer steps a move in a long game, which is too few for an arcade game.
    settings = EvaluationSettings(agents, _ROUGH_EPISODES, _ROUGH_BUDGET if game.type.is_real_time else None)
    options = run_options(seed, None, None, progress, _ROUGH_BUDGET, effort=QUICK.name)
    options = replace(options, played={})  # so that the evaluation plays no episode again
    with contextlib.suppress(FaultError):  # the evaluation reports it, with its line
        yield JobResult({"verdict": asdict(_glance(game, agents, seed, progress)), "stage": "First glance"})
        if early := _balance_and_skill(Playtest(game, settings, options)):
            yield JobResult({"verdict": asdict(early), "stage": "Rough verdict"})
    judged = evaluate_game(game, settings, options)
    rough = Evaluation((judged,), seed, judged.budget, effort=QUICK.name)
    yield (result := _result(rough, "Rough verdict"))
    yield (result := replace(result, page=rough.html()))
    if earlier:
        yield replace(result, facts=result.facts | {"moved": asdict(_moved(earlier, game, seed, progress))})
    if in_full:
        full = evaluate(game, seed=seed, progress=progress)
        yield replace(_result(full, "Full verdict"), page=full.html())


def _glance(game: Game, agents: Sequence[Agent], seed: int, progress: Progress) -> Finding:
    """So few episodes may show skill, but they cannot show that there is none."""
    options = RunOptions(seed, _FIRST_BUDGET, None, Workers(), progress)
    skill = skill_finding(Profile.play(game, agents, _FIRST_EPISODES, options))
    if skill.tone in ("bad", "warning"):
        return Finding("note", f"It is too early to say whether {game.name} rewards skill.")
    return Finding(skill.tone, f"{game.name} {skill.headline}.", skill.detail)


def _balance_and_skill(playtest: Playtest) -> Finding | None:
    """The part of a verdict that is known before tension is measured, which takes longest in a long game."""
    if not (playtest.judgement and playtest.profile.is_ever_won):
        return None
    (tone, balance), skill = balance_words(playtest.judgement), skill_finding(playtest.profile)
    worst: Tone = "bad" if "bad" in (tone, skill.tone) else "note"  # flaws may yet be found
    return Finding(worst, f"{playtest.game.name} {balance} and {skill.headline}.")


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
    found = moved.headline  # the studio does not show the table to which it may point
    detail = found.detail.replace("The table has the rest.", "Other measures moved too.")
    return replace(found, detail=detail if moved.changed else "")
