"""The jobs that the page can start. Each calls a public function, and yields what to show of its result."""

import functools
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from ludolab.agents import agent
from ludolab.api.balance import balance
from ludolab.api.evaluation import Evaluation, evaluate
from ludolab.api.games import generate_games
from ludolab.api.levels import generate_levels
from ludolab.api.loading import bundled_games, read_source
from ludolab.api.metagame import metagame
from ludolab.arena.building import build
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import UsageError
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.profile_findings import skill_finding
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.skill import Profile
from ludolab.generation.results import Method
from ludolab.measures.findings import Finding
from ludolab.studio.digests import game_digest, rules_digest
from ludolab.studio.drafts import Draft, diff
from ludolab.studio.jobs import JobResult, Task
from ludolab.studio.sheets import changed_sheets, own_text

_SAMPLES = ("ice-rink", "tic-tac-toe")
_FIRST_EPISODES, _FIRST_BUDGET = 4, 50
_ROUGH_EPISODES, _ROUGH_BUDGET = 10, 100


@dataclass(frozen=True)
class JobRequest:
    task: Literal["verdict", "evaluate", "metagame", "balance", "generate"]  # "verdict" is a quick "evaluate"
    draft: Draft
    seed: int = 0
    method: Method | Literal["levels"] = "mutate"
    count: int = 5
    targets: str = ""  # separated by commas
    lock: str = ""  # separated by commas


def task_for(request: JobRequest, source: Source) -> Task:
    if ":" in request.targets:
        raise UsageError("the studio runs no code of yours. Give such a target to `ludolab balance`.")
    others = {"metagame": _metagame, "balance": _balance, "generate": _generate}
    return functools.partial(others.get(request.task, _evaluate), request, source)


def digest_for(request: JobRequest, source: Source) -> str | None:
    """A digest of whatever the job's result depends on."""
    if request.task == "generate" and request.method == "random":
        return None
    makes_levels = request.task == "generate" and request.method == "levels"
    return rules_digest(source) if makes_levels else game_digest(source)


def warm_up(progress: Progress) -> Iterator[JobResult]:
    """Evaluate a small game in each language, to load the engines, agents and charts for the first job."""
    for name in _SAMPLES:
        source = read_source(bundled_games()[name])
        yield from _evaluate(JobRequest("verdict", Draft.copy_of(source)), source, progress)


def _evaluate(request: JobRequest, source: Source, progress: Progress) -> Iterator[JobResult]:
    """A glance at skill alone, then a rough evaluation, then the one that `ludolab evaluate` makes."""
    game = build(source)
    searcher = "planner" if game.type.is_real_time else "mcts"
    agents = [agent("do-nothing"), agent("random"), agent(searcher)]
    options = RunOptions(request.seed, _FIRST_BUDGET, None, Workers(), progress)
    skill = skill_finding(Profile.play(game, agents, _FIRST_EPISODES, options))
    first = Finding(skill.tone, f"{game.name} {skill.headline}.", skill.detail)
    yield JobResult({"verdict": asdict(first), "stage": "First glance"})

    rough = evaluate(
        game,
        agents,
        effort="quick",
        episodes=_ROUGH_EPISODES,
        budget=_ROUGH_BUDGET,
        seed=request.seed,
        progress=progress,
    )
    yield _evaluation_result(rough, "Rough verdict")
    if request.task == "evaluate":
        yield _evaluation_result(evaluate(game, seed=request.seed, progress=progress), "Full verdict")


def _evaluation_result(evaluation: Evaluation, stage: str) -> JobResult:
    return JobResult({"verdict": asdict(evaluation.games[0].headline), "stage": stage}, evaluation.html())


def _metagame(request: JobRequest, source: Source, progress: Progress) -> Iterator[JobResult]:
    yield JobResult(page=metagame(build(source), seed=request.seed, progress=progress).html())


def _balance(request: JobRequest, source: Source, progress: Progress) -> Iterator[JobResult]:
    if source.settings:
        raise UsageError("this game was opened with --set. Open it without, to balance it here.")
    targets, lock = (
        [part.strip() for part in text.split(",") if part.strip()] for text in (request.targets, request.lock)
    )
    fix = balance(build(source), targets, lock=lock, seed=request.seed, progress=progress)
    facts = {"text": own_text(source, fix.text), "diff": diff(source.rules.content, fix.text), "met": fix.met}
    yield JobResult(facts, fix.html(), changed_sheets(fix.game))


def _generate(request: JobRequest, source: Source, progress: Progress) -> Iterator[JobResult]:
    if request.method == "levels":
        levels = generate_levels(source, count=request.count, seed=request.seed, progress=progress)
        yield JobResult({"levels": levels.texts}, levels.html())
        return
    origins = () if request.method == "random" else source
    made = generate_games(
        origins, method=request.method, count=request.count, seed=request.seed, progress=progress
    )
    yield JobResult({"games": [asdict(Draft.copy_of(game.source)) for game in made.games]}, made.html())
