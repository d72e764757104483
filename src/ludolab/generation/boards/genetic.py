"""Nielsen and Scirea's genetic algorithm. An individual is a board, and its genes are the tiles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ludolab.arena.episodes import require_between
from ludolab.core.diagnostics import UsageError
from ludolab.core.native import routine
from ludolab.core.pointers import address_of, call_real, copy_bytes, peek, view
from ludolab.core.progress import Progress
from ludolab.core.streams import below, uniform
from ludolab.generation.boards.fitness import Evaluator, evaluate_whole
from ludolab.generation.boards.moves import Mutator, mutate, random_layouts
from ludolab.generation.boards.native import MAX_KINDS, Layout


@dataclass(frozen=True)
class Genetic:
    """The fitter half of each generation is the mating pool, and its children replace everyone.

    `mutation` is the chance that a child has one tile drawn afresh.
    """

    population: int = 150
    generations: int = 8000
    mutation: float = 0.2

    def __post_init__(self) -> None:
        require_between("population", self.population, 2, 10_000)
        require_between("generations", self.generations, 1, 10**9)
        if not 0 <= self.mutation <= 1:
            raise UsageError(f"mutation is a chance from 0 to 1, not {self.mutation}")

    @property
    def evaluations(self) -> int:
        return self.population * self.generations

    def run(self, evaluator: Evaluator, mutator: Mutator, progress: Progress) -> None:
        boards = random_layouts(evaluator.spec, mutator, self.population)
        evaluator.state.skip_when_illegal = True
        addresses = evaluate_whole.address, evaluator.state.address, mutator.address, progress.stop.address
        _evolve(boards, self.generations, float(self.mutation), *addresses)


@routine
def _evolve(
    boards: NDArray[np.uint8],
    generations: int,
    mutation: float,
    evaluate: int,
    state: int,
    mutator_address: int,
    stop: int,
) -> None:
    mutator = view(mutator_address, Mutator)
    stream, (population, tiles, _) = mutator.stream, boards.shape
    children, fitness = np.empty_like(boards), np.empty(population)
    for _ in range(generations):
        if peek(stop):
            return
        for index in range(population):
            fitness[index] = call_real(evaluate, (state, address_of(boards[index])))
        pool = np.argsort(fitness)[population // 2 :]
        mother = father = cut = 0
        for index in range(population):
            if index % 2:  # a pair's second child takes the other two parts
                mother, father = father, mother
            else:
                mother = address_of(boards[pool[below(stream, len(pool))]])
                father = address_of(boards[pool[below(stream, len(pool))]])
                cut = (1 + below(stream, tiles - 1)) * MAX_KINDS
            child = address_of(children[index])
            copy_bytes(child, mother, cut)
            copy_bytes(child + cut, father + cut, tiles * MAX_KINDS - cut)
            if uniform(stream) < mutation:
                mutate(mutator, view(child, Layout))
        boards, children = children, boards
