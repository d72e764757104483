"""`one-step-score`: tries each action once, and plays one of those with the best result and score."""

import numpy as np

from ludolab.agents.lookahead import Memory, advance, copy_of, legal_list, new_player, shuffle, state_value
from ludolab.core.game import Game
from ludolab.core.model import Header, Model
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    scratch = view(mind.memory, Memory).scratch
    actions = legal_list(scratch, model, state, mind.seat)
    shuffle(actions, mind.stream)
    best, best_value = actions[0], -np.inf
    for index in range(min(len(actions), mind.budget)):
        after = copy_of(scratch, state, mind.stream)
        advance(model, after, mind.seat, actions[index], mind.stream)
        value = state_value(model, after, mind.seat)
        if value > best_value:
            best, best_value = actions[index], value
    return int(best)


def player(game: Game, budget: int) -> Player:
    return new_player(choose, game, budget, Memory())
