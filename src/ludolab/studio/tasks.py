"""The jobs that the page can order. Each calls a public function, and yields what to show of its result."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from ludolab.agents import agent
from ludolab.api.evaluation import Evaluation, evaluate
from ludolab.api.games import Method, generate_games
from ludolab.api.levels import generate_levels
from ludolab.api.metagame import metagame
from ludolab.arena.building import build
from ludolab.arena.workers import Workers
from ludolab.core.progress import Progress
from ludolab.evaluation.conditions import Conditions
from ludolab.evaluation.play_findings import skill_finding
from ludolab.evaluation.skill import Profile
from ludolab.measures.findings import Finding
from ludolab.studio.drafts import Draft
from ludolab.studio.jobs import Outcome

_GLANCE_EPISODES, _GLANCE_BUDGET = 4, 50
_ROUGH_EPISODES, _ROUGH_BUDGET = 10, 100


@dataclass(frozen=True)
class Order:
    task: Literal["verdict", "evaluate", "metagame", "balance", "generate"]  # a verdict stops at rough
    draft: Draft
    seed: int = 0
    method: Method | Literal["levels"] = "mutate"
    count: int = 5

    def __call__(self, progress: Progress) -> Iterator[Outcome]:
        tasks = {"verdict": _evaluate, "evaluate": _evaluate, "metagame": _metagame, "generate": _generate}
        return tasks[self.task](self, progress)


def warm_up(progress: Progress) -> Iterator[Outcome]:
    """A task with nothing to do. A process that has run it has imported all that the others need."""
    yield Outcome()


def _evaluate(order: Order, progress: Progress) -> Iterator[Outcome]:
    """A glance at skill alone, then a rough evaluation, then the one that `ludolab evaluate` makes."""
    game = build(order.draft.source())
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


def _metagame(order: Order, progress: Progress) -> Iterator[Outcome]:
    yield Outcome(page=metagame(build(order.draft.source()), seed=order.seed, progress=progress).html())


def _generate(order: Order, progress: Progress) -> Iterator[Outcome]:
    source = order.draft.source()
    if order.method == "levels":
        levels = generate_levels(source, count=order.count, seed=order.seed, progress=progress)
        yield Outcome({"levels": levels.texts}, levels.html())
        return
    origins = () if order.method == "random" else source
    made = generate_games(origins, method=order.method, count=order.count, seed=order.seed, progress=progress)
    yield Outcome({"games": [asdict(Draft.copy_of(game.source)) for game in made.games]}, made.html())
