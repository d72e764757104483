"""The jobs that the page can start. Each calls a public function, and yields what to show of its result."""

import functools
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Literal

from ludolab.api.balance import balance
from ludolab.api.games import generate_games
from ludolab.api.levels import generate_levels
from ludolab.api.loading import bundled_games, read_source
from ludolab.api.metagame import metagame
from ludolab.api.training import train
from ludolab.arena.building import build
from ludolab.core.diagnostics import UsageError
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.effort import EFFORTS
from ludolab.generation.results import Method
from ludolab.studio.digests import game_digest, rules_digest
from ludolab.studio.drafts import Draft, diff
from ludolab.studio.jobs import JobResult, Task
from ludolab.studio.sheets import changed_sheets, own_text
from ludolab.studio.verdicts import verdicts

_SAMPLES = ("ice-rink", "tic-tac-toe")


@dataclass(frozen=True)
class JobRequest:
    # "verdict" is a quick "evaluate".
    task: Literal["verdict", "evaluate", "metagame", "balance", "generate", "train"]
    draft: Draft
    seed: int = 0
    method: Method | Literal["levels"] = "mutate"
    count: int = 5
    targets: str = ""  # separated by commas
    lock: str = ""  # separated by commas
    earlier: Draft | None = None  # the game before the edit, for a verdict to compare with
    level: int = 0  # to train on
    effort: Literal["quick", "default", "thorough"] = "default"  # of training


def task_for(request: JobRequest, source: Source, earlier: Source | None = None) -> Task:
    if ":" in request.targets:
        raise UsageError("the studio runs no code of yours. Give such a target to `ludolab balance`.")
    if request.task in ("verdict", "evaluate"):
        return functools.partial(verdicts, source, earlier, request.seed, request.task == "evaluate")
    others = {"metagame": _metagame, "balance": _balance, "generate": _generate, "train": _train}
    return functools.partial(others[request.task], request, source)


def digest_for(request: JobRequest, source: Source) -> str | None:
    """A digest of whatever the job's result depends on."""
    if request.task == "generate" and request.method == "random":
        return None
    makes_levels = request.task == "generate" and request.method == "levels"
    return rules_digest(source) if makes_levels else game_digest(source)


def warm_up(progress: Progress) -> Iterator[JobResult]:
    """Evaluate a small game in each language, to load the engines, agents and charts for the first job."""
    for name in _SAMPLES:
        yield from verdicts(read_source(bundled_games()[name]), None, 0, False, progress)


def _train(request: JobRequest, source: Source, progress: Progress) -> Iterator[JobResult]:
    """Each effort up to the one asked for, so that an expert is soon ready. One core is left for play."""
    game = build(replace(source, levels=source.levels[request.level :][:1]))
    for effort in list(EFFORTS)[: list(EFFORTS).index(request.effort) + 1]:
        record = train(game, effort=effort, workers=1, progress=progress).record
        curve = [{"episodes": episodes, **share.to_json()} for episodes, share in record.curve]
        yield JobResult({"effort": effort, "level": request.level, "curve": curve}, expert=record.expert)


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
