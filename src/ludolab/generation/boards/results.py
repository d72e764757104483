"""What a search for boards found, as data."""

from dataclasses import dataclass

from ludolab.generation.boards.fairness import Trial
from ludolab.generation.boards.genetic import Genetic
from ludolab.generation.boards.runs import Job, ScoredBoard


@dataclass(frozen=True)
class BoardResults:
    job: Job
    boards: tuple[ScoredBoard, ...]  # best first; if no board meets the constraints, only the nearest one
    asked: int
    evaluations: int
    failures: int  # evaluations in which a user's heuristic raised an exception
    first_failure: str
    trial: Trial | None
    episodes: int  # played in all
    first_number: int = 1

    @property
    def fitness(self) -> float:
        return max(one.fitness for one in self.boards)

    @property
    def method(self) -> str:
        return "genetic" if isinstance(self.job.method, Genetic) else "annealing"
