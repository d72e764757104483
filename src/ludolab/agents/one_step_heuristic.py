"""`one-step-heuristic`: tries each action once. It heads for a portal or else hunts the nearest character.

As in the paper it plays the first of equally good actions, which is why its play has so little entropy.
"""

import numpy as np

from ludolab.agents.lookahead import Scratch, advance, copy_of, legal_list, new_player, state_value
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, Surroundings, survey
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view
from ludolab.core.records import Record

# The paper's weights, in points. It measures in pixels, and a cell is taken as 32 of them.
PER_FOE = 100.0
PER_SQUARED_CELL_TO_FOE = 32**2 / 100
PER_SQUARED_CELL_TO_PORTAL = 32**2 * 10.0


class Memory(Record):
    scratch: Scratch
    around: Surroundings


@kernel
def _penalty(around: Surroundings) -> float:
    if around.portal_distance >= 0:
        return PER_SQUARED_CELL_TO_PORTAL * around.portal_distance**2
    return PER_FOE * around.foes + PER_SQUARED_CELL_TO_FOE * max(around.foe_distance, 0.0) ** 2


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, Memory)
    actions = legal_list(memory.scratch, model, state, mind.seat)
    best, best_value = actions[0], -np.inf
    for index in range(min(len(actions), mind.budget)):
        after = copy_of(memory.scratch, state, mind.stream)
        advance(model, after, mind.seat, actions[index], mind.stream)
        survey(model, after, mind.seat, memory.around)
        value = state_value(model, after, mind.seat) - _penalty(memory.around)
        if value > best_value:
            best, best_value = actions[index], value
    return int(best)


def player(game: Game, budget: int) -> Player:
    return new_player(choose, game, budget, Memory())
