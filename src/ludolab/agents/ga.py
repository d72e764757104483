"""`ga`: a microbial genetic algorithm. Each first action has a small population of plans that follow it.

A gene picks among whatever is legal when its turn comes, so a plan makes sense in any state.
"""

from typing import Annotated

import numpy as np

from ludolab.agents.lookahead import Scratch, advance, copy_of, legal_list, new_player, state_value, to_move
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, legal_actions, random_action
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.records import I32, I64, Address, Record
from ludolab.core.streams import Stream, below, uniform

PLANS = 5
GENES = 7
POPULATIONS = 64  # first actions beyond this many share them
CROSSOVER = 0.1
MUTATION = 1 / GENES
DISCOUNT = 0.9
GENE_RANGE = 1 << 16


class Plan(Record):
    genes: Annotated[list[I32], GENES]


class Memory(Record):
    scratch: Scratch
    first_actions: Address
    steps_left: I64
    plans: Annotated[list[Plan], POPULATIONS * PLANS]


@kernel
def _fitness(mind: Mind, model: Model, root: Header, first: int, plan: Plan, before: float) -> float:
    """What the action and then the plan gain, discounted by the steps that it takes."""
    memory = view(mind.memory, Memory)
    state = copy_of(memory.scratch, root, mind.stream)
    action, discount = first, 1.0
    for gene in range(GENES + 1):
        advance(model, state, mind.seat, action, mind.stream)
        memory.steps_left -= 1
        if state.ending or gene == GENES or memory.steps_left == 0:
            break
        discount *= DISCOUNT
        if to_move(state, mind.seat):
            actions = legal_list(memory.scratch, model, state, mind.seat)
            action = actions[plan.genes[gene] * len(actions) // GENE_RANGE]
        else:
            action = random_action(model, state, state.mover, mind.stream)
    return discount * (state_value(model, state, mind.seat) - before)


@kernel
def _infect(loser: Plan, winner: Plan, stream: Stream) -> None:
    for gene in range(GENES):
        if uniform(stream) < CROSSOVER:
            loser.genes[gene] = winner.genes[gene]
        if uniform(stream) < MUTATION:
            loser.genes[gene] = below(stream, GENE_RANGE)


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory, stream = view(mind.memory, Memory), mind.stream
    if mind.moves == 0:
        for index in range(POPULATIONS * PLANS):
            for gene in range(GENES):
                memory.plans[index].genes[gene] = below(stream, GENE_RANGE)
    count = legal_actions(model, state, mind.seat, memory.first_actions)
    actions = array_at(memory.first_actions, count, np.int32)
    before = state_value(model, state, mind.seat)
    index = below(stream, count)
    best, best_fitness, ties = actions[index], -np.inf, 0
    memory.steps_left = mind.budget if count > 1 else 0
    while memory.steps_left and not peek(mind.stop):
        index = (index + 1) % count
        population, pick = index % POPULATIONS * PLANS, below(stream, PLANS)
        one = memory.plans[population + pick]
        other = memory.plans[population + (pick + 1 + below(stream, PLANS - 1)) % PLANS]
        fitness = _fitness(mind, model, state, actions[index], one, before)
        if memory.steps_left:
            rival = _fitness(mind, model, state, actions[index], other, before)
            if rival > fitness:
                one, other, fitness = other, one, rival
            _infect(other, one, stream)
        if fitness > best_fitness:
            best_fitness, ties = fitness, 0
        if fitness == best_fitness:
            ties += 1
            best = actions[index] if below(stream, ties) == 0 else best
    return int(best)


def player(game: Game, budget: int) -> Player:
    return new_player(
        choose, game, budget, Memory(), first_actions=np.empty(game.model.most_actions, np.int32)
    )
