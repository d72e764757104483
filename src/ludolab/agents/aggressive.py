"""`aggressive`: the heuristic of Mahlmann et al., told in terms of the forward model.

Attack where it does most damage (the action that most raises the score); failing that, build, with no
preference among the classes; failing that, close in on the nearest enemy; failing that, make any move that
costs nothing.
"""

import numpy as np

from ludolab.agents.lookahead import Scratch, advance, copy_of, legal_list, new_player, shuffle, state_value
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, Surroundings, survey
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import peek, view
from ludolab.core.records import Record

SAMPLES = 16  # of an action that draws on chance, so that one miss does not hide an attack
BUILDING = 1e-9  # the gain of adding a piece: its worth must not decide which class is built


class Memory(Record):
    scratch: Scratch
    around: Surroundings


@kernel
def _mean_gain(mind: Mind, model: Model, state: Header, action: int, before: float, samples: int) -> float:
    """What an action adds to the state's value. Its last outcome is left in the scratch state."""
    total = 0.0
    for _ in range(samples):
        after = copy_of(view(mind.memory, Memory).scratch, state, mind.stream)
        chance = after.chance.state
        advance(model, after, mind.seat, action, mind.stream)
        gain = state_value(model, after, mind.seat) - before
        if after.chance.state == chance:
            return gain
        total += gain
    return total / samples


@kernel
def _armies(memory: Memory, model: Model, state: Header, seat: int) -> tuple[int, int]:
    """The pieces that the next seat has against it, and those that this one has."""
    survey(model, state, (seat + 1) % model.players, memory.around)
    own = memory.around.foes
    survey(model, state, seat, memory.around)
    return own, memory.around.foes


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, Memory)
    actions = legal_list(memory.scratch, model, state, mind.seat)
    shuffle(actions, mind.stream)
    tried = min(len(actions), mind.budget)
    samples = min(SAMPLES, mind.budget // tried)
    before = state_value(model, state, mind.seat)
    own, foes = _armies(memory, model, state, mind.seat)
    distance, after = memory.around.foe_distance, view(memory.scratch.state, Header)
    best, best_gain, best_approach = actions[0], -np.inf, 0.0
    for index in range(tried):
        gain, approach = _mean_gain(mind, model, state, actions[index], before, samples), 0.0
        if gain > 0 and not after.ending:
            own_now, foes_now = _armies(memory, model, after, mind.seat)
            gain = BUILDING if own_now > own and foes_now == foes else gain
        elif gain == 0 and best_gain <= 0:
            survey(model, after, mind.seat, memory.around)
            if memory.around.foe_distance >= 0:
                approach = max(distance - memory.around.foe_distance, 0.0)
        if gain > best_gain or (gain == best_gain and approach > best_approach):
            best, best_gain, best_approach = actions[index], gain, approach
        if peek(mind.stop):
            break
    return int(best)


def player(game: Game, budget: int) -> Player:
    return new_player(choose, game, budget, Memory())
