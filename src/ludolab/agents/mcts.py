"""`mcts`: tree search with UCT, a new tree for each move, and uniformly random roll-outs."""

import math
from typing import Annotated

from ludolab.agents.lookahead import lead, legal_list, new_player
from ludolab.agents.tree import POSITION, Node, Tree, tree_arrays
from ludolab.agents.tree_search import search
from ludolab.core.game import Game
from ludolab.core.model import (
    EVERYONE,
    MAX_PLAYERS,
    Header,
    Model,
    Surroundings,
    outcome,
    payoff,
    random_move,
    step,
    survey,
)
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view
from ludolab.core.records import F64, Record

ARCADE_HORIZON = 10  # steps from the root, as in Nielsen et al.
SHORTEST_HORIZON, LONGEST_HORIZON = 6, 1000  # in a game of turns
FAIR_TRIALS = 6  # of each action: roll-outs are cut short if the budget would not stretch to so many
EXPLORATION = math.sqrt(2)
SCORE_WEIGHT = 0.4  # an undecided simulation is worth 0.5, give or take at most this
APPROACH_BONUS = (
    0.04  # and this more if its first move closes in on the foe: else far armies would never meet
)
HASTE = 0.05  # a win at the horizon is worth this much less than one now, and a loss this much more


class Memory(Record):
    tree: Tree
    widest_swing: F64  # of any lead so far in this search: the unit in which scores are valued
    widest_payoff: F64  # likewise
    around: Surroundings
    root_distance: F64  # from the searcher's pieces to its foes
    root_leads: Annotated[list[F64], MAX_PLAYERS]


@entry
def roll_out(mind: Mind, model: Model, state: Header, depth: int, most_steps: int) -> int:
    """Play on at random. Then a win is worth 1, a loss 0, and the rest goes by the score."""
    memory = view(mind.memory, Memory)
    tree, tip, steps = memory.tree, view(memory.tree.tip, Node), depth
    if depth == 1 and tree.left_tree and tip.seat != POSITION and state.mover != EVERYONE:
        survey(model, state, mind.seat, memory.around)
        tip.bonus = APPROACH_BONUS * (0 <= memory.around.foe_distance < memory.root_distance)
    while steps < most_steps and not state.ending:
        step(model, state, random_move(model, state, mind.stream))
        steps += 1
    for seat in range(model.players):
        result = outcome(state, seat)
        tree.values[seat] = 0.5 + (0.5 - HASTE * (steps / tree.horizon)) * result
        if state.ending and model.payoff:
            points = payoff(model, state, seat)
            memory.widest_payoff = max(memory.widest_payoff, abs(points))
            tree.values[seat] = 0.5 + 0.5 * points / memory.widest_payoff
        elif not result:
            swing = lead(model, state, seat) - memory.root_leads[seat]
            memory.widest_swing = max(memory.widest_swing, abs(swing))
            tree.values[seat] += SCORE_WEIGHT * swing / memory.widest_swing
    return steps - depth


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, Memory)
    tree, memory.widest_swing, memory.widest_payoff = memory.tree, 1e-9, 1e-9
    for seat in range(model.players):
        memory.root_leads[seat] = lead(model, state, seat)
    count = len(legal_list(tree.scratch, model, state, mind.seat))
    tree.horizon = ARCADE_HORIZON
    if state.mover != EVERYONE:
        survey(model, state, mind.seat, memory.around)
        memory.root_distance = memory.around.foe_distance
        tree.horizon = min(max(mind.budget // (FAIR_TRIALS * count), SHORTEST_HORIZON), LONGEST_HORIZON)
    best = search(mind, model, state, mind.budget if count > 1 else 0)
    return int(legal_list(tree.scratch, model, state, mind.seat)[best])


def player(game: Game, budget: int) -> Player:
    memory = Memory(Tree(evaluate=roll_out.address, exploration=EXPLORATION))
    # A simulation takes a step or more, and adds one node.
    arrays = tree_arrays(memory.tree, game, budget + 1)
    return new_player(choose, game, budget, memory.tree, **arrays)  # a field keeps its whole record alive


def simulations(player: Player) -> int:
    """How many simulations went into the player's last move."""
    return Node.from_address(Tree.from_address(player.mind.memory).nodes).visits
