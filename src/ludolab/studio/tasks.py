"""The jobs that the page can order. Each calls a public function, and yields what to show of its result."""

import functools
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from ludolab.agents import agent
from ludolab.api.balance import balance
from ludolab.api.evaluation import Evaluation, evaluate
from ludolab.api.games import Method, generate_games
from ludolab.api.levels import generate_levels
from ludolab.api.loading import bundled_games, read_source
from ludolab.api.metagame import metagame
from ludolab.arena.building import build
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import UsageError
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.conditions import Conditions
from ludolab.evaluation.play_findings import skill_finding
from ludolab.evaluation.skill import Profile
from ludolab.measures.findings import Finding
from ludolab.studio.drafts import Draft, diff
from ludolab.studio.jobs import Outcome, Task
from ludolab.studio.sheets import changed_sheets, own_text

_SAMPLES = ("ice-rink", "tic-tac-toe")
_GLANCE_EPISODES, _GLANCE_BUDGET = 4, 50
_ROUGH_EPISODES, _ROUGH_BUDGET = 10, 100


@dataclass(frozen=True)
class Order:
    task: Literal["verdict", "evaluate", "metagame", "balance", "generate"]  # a verdict stops at rough
    draft: Draft
    seed: int = 0
    method: Method | Literal["levels"] = "mutate"
    count: int = 5
    targets: str = ""  # with commas between
    lock: str = ""  # likewise


def task_for(order: Order, source: Source) -> Task:
    if ":" in order.targets:
        raise UsageError("the studio runs no code of yours. Give such a target to `ludolab balance`.")
    others = {"metagame": _metagame, "balance": _balance, "generate": _generate}
    return functools.partial(others.get(order.task, _evaluate), order, source)


def warm_up(progress: Progress) -> Iterator[Outcome]:
    """Judge a small game in each language, so that a first job finds its engine, agents and charts loaded."""
    for name in _SAMPLES:
        source = read_source(bundled_games()[name])
        yield from _evaluate(Order("verdict", Draft.copy_of(source)), source, progress)


def _evaluate(order: Order, source: Source, progress: Progress) -> Iterator[Outcome]:
    """A glance at skill alone, then a rough evaluation, then the one that `ludolab evaluate` makes."""
    game = build(source)
    searcher = "planner" if game.source.language == "vgdl" else "mcts"
    agents = [agent("do-nothing"), agent("random"), agent(searcher)]
    conditions = Conditions(order.seed, _GLANCE_BUDGET, None, Workers(), progress)
    skill = skill_finding(Profile.play(game, agents, _GLANCE_EPISODES, conditions))
    glance = Finding(skill.tone, f"{game.name} {skill.headline}.", skill.detail)
    yield Outcome({"verdict": asdict(glance), "stage": "First glance"})

    rough = evaluate(
        game, agents, episodes=_ROUGH_EPISODES, budget=_ROUGH_BUDGET, seed=order.seed, progress=progress
    )
    yield _judged(rough, "Rough verdict")
    if order.task == "evaluate":
        yield _judged(evaluate(game, seed=order.seed, progress=progress), "Full verdict")


def _judged(evaluation: Evaluation, stage: str) -> Outcome:
    return Outcome({"verdict": asdict(evaluation.games[0].headline), "stage": stage}, evaluation.html())


def _metagame(order: Order, source: Source, progress: Progress) -> Iterator[Outcome]:
    yield Outcome(page=metagame(build(source), seed=order.seed, progress=progress).html())


def _balance(order: Order, source: Source, progress: Progress) -> Iterator[Outcome]:
    if source.settings:
        raise UsageError("this game was opened with --set. Open it without, to balance it here.")
    targets, lock = (
        [part.strip() for part in text.split(",") if part.strip()] for text in (order.targets, order.lock)
    )
    fix = balance(build(source), targets, lock=lock, seed=order.seed, progress=progress)
    facts = {"text": own_text(source, fix.text), "diff": diff(source.rules.content, fix.text), "met": fix.met}
    yield Outcome(facts, fix.html(), changed_sheets(fix.game))


def _generate(order: Order, source: Source, progress: Progress) -> Iterator[Outcome]:
    if order.method == "levels":
        levels = generate_levels(source, count=order.count, seed=order.seed, progress=progress)
        yield Outcome({"levels": levels.texts}, levels.html())
        return
    origins = () if order.method == "random" else source
    made = generate_games(origins, method=order.method, count=order.count, seed=order.seed, progress=progress)
    yield Outcome({"games": [asdict(Draft.copy_of(game.source)) for game in made.games]}, made.html())
