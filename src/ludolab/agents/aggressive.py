"""`aggressive`: the heuristic of Mahlmann et al., told in terms of the forward model.

Attack where it does most damage (the action that most raises the score); failing that, close in on the
nearest enemy; failing that, make any move that costs nothing.
"""

import numpy as np

from ludolab.agents.lookahead import Room, advance, choices, copy_of, equip, shuffle, worth
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, Surroundings, survey
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import peek, view
from ludolab.core.records import Record

SAMPLES = 16  # of an action that draws on chance, so that one miss does not hide an attack


class Memory(Record):
    room: Room
    around: Surroundings


@kernel
def _mean_gain(mind: Mind, model: Model, state: Header, action: int, before: float, samples: int) -> float:
    """What an action adds to the state's worth. Its last outcome is left in the room."""
    total = 0.0
    for _ in range(samples):
        after = copy_of(view(mind.memory, Memory).room, state, mind.stream)
        chance = after.chance.state
        advance(model, after, mind.seat, action, mind.stream)
        gain = worth(model, after, mind.seat) - before
        if after.chance.state == chance:
            return gain
        total += gain
    return total / samples


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, Memory)
    actions = choices(memory.room, model, state, mind.seat)
    shuffle(actions, mind.stream)
    tried = min(len(actions), mind.budget)
    samples = min(SAMPLES, mind.budget // tried)
    before = worth(model, state, mind.seat)
    survey(model, state, mind.seat, memory.around)
    distance = memory.around.foe_distance
    best, best_gain, best_approach = actions[0], -np.inf, 0.0
    for index in range(tried):
        gain, approach = _mean_gain(mind, model, state, actions[index], before, samples), 0.0
        if gain == 0 and best_gain <= 0:
            survey(model, view(memory.room.state, Header), mind.seat, memory.around)
            if memory.around.foe_distance >= 0:
                approach = max(distance - memory.around.foe_distance, 0.0)
        if gain > best_gain or (gain == best_gain and approach > best_approach):
            best, best_gain, best_approach = actions[index], gain, approach
        if peek(mind.stop):
            break
    return int(best)


def player(game: Game, budget: int) -> Player:
    return equip(choose, game, budget, Memory())
