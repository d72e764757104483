"""`mcts`: Monte-Carlo tree search with UCT, a new tree for each move, and uniformly random roll-outs.

Nodes hold no states: each simulation replays its path from the root, with fresh chance. Every node is
valued for the seat that chose it, so any number of players, and of moves in a turn, need no special case.
Players who move at once choose one after the other, the searcher first. In a game of turns the tree also
branches on what chance brought, so that a player can answer the dice.
"""

import math
from typing import Annotated

import numpy as np

from ludolab.agents.lookahead import Scratch, copy_of, lead, legal_list, new_player, raw_memory
from ludolab.core.game import Game
from ludolab.core.model import (
    EVERYONE,
    MAX_PLAYERS,
    Header,
    Model,
    Surroundings,
    joint,
    outcome,
    position_key,
    random_action,
    random_move,
    step,
    survey,
)
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.records import F32, F64, I32, I64, Address, Record, dtype_of
from ludolab.core.streams import below

ARCADE_HORIZON = 10  # steps from the root, as in Nielsen et al.
SHORTEST_HORIZON, LONGEST_HORIZON = 6, 1000  # in a game of turns
FAIR_TRIALS = 6  # of each action: roll-outs are cut short if the budget would not stretch to so many
EXPLORATION = math.sqrt(2)
SCORE_WEIGHT = 0.4  # an undecided simulation is worth 0.5, give or take at most this
PULL = 0.04  # and this more if its first move closes in on the foe: else distant armies would never meet
HASTE = 0.05  # a win at the horizon is worth this much less than one now, and a loss this much more
MAX_NODES = 1 << 22
CHANCE = -1  # the seat of a node that stands for an outcome
STRIDE = 1_000_003  # a prime: stepping by it visits every action once, in scattered order


class Node(Record):
    parent: Address
    child: Address  # the newest: the rest are its siblings
    sibling: Address
    label: I32  # a place in the list of legal actions, or the signature of an outcome of chance
    seat: I32  # for whom it is valued
    children: I32
    visits: I32
    mean: F32
    pull: F32
    doubt: F32  # 1 / sqrt(visits)


NODE_BYTES = dtype_of(Node).itemsize


class Tree(Record):
    scratch: Scratch
    key: Address
    nodes: Address
    capacity: I64
    size: I64
    tip: Address  # the node that the current simulation has reached
    left_tree: I64  # 1 once it is rolling out
    widest_swing: F64  # of any lead so far in this search: the unit in which scores are valued
    around: Surroundings
    root_distance: F64  # from the searcher's pieces to its foes
    root_leads: Annotated[list[F64], MAX_PLAYERS]
    values: Annotated[list[F64], MAX_PLAYERS]


@kernel
def _sprout(tree: Tree, label: int, seat: int) -> None:
    """Leave the tree, by a new child of its tip if there is room for one."""
    tree.left_tree = 1
    if tree.size == tree.capacity:
        return
    address = tree.nodes + tree.size * NODE_BYTES
    parent, node = view(tree.tip, Node), view(address, Node)
    node.parent, node.sibling, node.label, node.seat = tree.tip, parent.child, label, seat
    node.child = node.children = node.visits = 0
    node.mean = node.pull = 0.0
    parent.child = tree.tip = address
    parent.children += 1
    tree.size += 1


@kernel
def _select(mind: Mind, model: Model, state: Header, seat: int) -> int:
    """Go down by an untried action, or else by the child with the highest upper confidence bound."""
    tree = view(mind.memory, Tree)
    node = view(tree.tip, Node)
    actions = legal_list(tree.scratch, model, state, seat)
    count = len(actions)
    if node.children < count:
        label = (view(node.child, Node).label + STRIDE) % count if node.child else below(mind.stream, count)
        _sprout(tree, label, seat)
        return int(actions[label])
    reach = EXPLORATION * math.sqrt(math.log(node.visits))
    address, best_bound = node.child, -1.0
    while address:
        child = view(address, Node)
        bound = child.mean + reach * child.doubt
        if bound > best_bound:
            tree.tip, best_bound = address, bound
        address = child.sibling
    # Unseen chance may have shortened the list since the child was made.
    return int(actions[min(view(tree.tip, Node).label, count - 1)])


@kernel
def _follow_chance(tree: Tree, model: Model, state: Header, drew: bool) -> None:
    """Go down to the node of this outcome, if the step drew on chance now or when it was first taken."""
    node = view(tree.tip, Node)
    if node.child and view(node.child, Node).seat != CHANCE:
        return
    if not node.child and not drew:
        return
    signature = np.int64(state.mover)
    if model.key:
        for word in array_at(tree.key, position_key(model, state, EVERYONE, tree.key), np.int64):
            signature = (signature ^ signature >> 29 ^ word) * 0x2545F4914F6CDD1D
    label = int(signature >> 33 ^ state.mover)
    address = node.child
    while address and view(address, Node).label != label:
        address = view(address, Node).sibling
    if address:
        tree.tip = address
    else:
        _sprout(tree, label, CHANCE)


@kernel
def _simulate(mind: Mind, model: Model, state: Header, horizon: int) -> int:
    """Play down the tree and on at random. Returns the steps taken."""
    tree = view(mind.memory, Tree)
    tree.tip, tree.left_tree = tree.nodes, 0
    steps = 0
    while steps < horizon and not state.ending and not tree.left_tree:
        together, move = state.mover == EVERYONE, 0
        for turn in range(model.players if together else 1):
            seat = (mind.seat + turn) % model.players if together else state.mover
            if tree.left_tree:
                action = random_action(model, state, seat, mind.stream)
            else:
                action = _select(mind, model, state, seat)
            move = joint(move, seat, action) if together else action
        chance = state.chance.state
        step(model, state, move)
        steps += 1
        if steps == 1 and tree.left_tree and not together:
            survey(model, state, mind.seat, tree.around)
            view(tree.tip, Node).pull = PULL * (0 <= tree.around.foe_distance < tree.root_distance)
        if not (together or tree.left_tree or state.ending):
            _follow_chance(tree, model, state, state.chance.state != chance)
    while steps < horizon and not state.ending:
        step(model, state, random_move(model, state, mind.stream))
        steps += 1
    return steps


@kernel
def _back_up(tree: Tree, model: Model, state: Header, delay: float) -> None:
    """Value the end of a simulation for each seat: a win is 1, a loss 0, and the rest goes by the score."""
    for seat in range(model.players):
        result = outcome(state, seat)
        tree.values[seat] = 0.5 + (0.5 - HASTE * delay) * result
        if not result:
            swing = lead(model, state, seat) - tree.root_leads[seat]
            tree.widest_swing = max(tree.widest_swing, abs(swing))
            tree.values[seat] += SCORE_WEIGHT * swing / tree.widest_swing
    address = tree.tip
    while address:
        node = view(address, Node)
        node.visits += 1
        share = 1.0 / node.visits
        seat = max(node.seat, 0)
        node.mean += (tree.values[seat] + node.pull * (not outcome(state, seat)) - node.mean) * share
        node.doubt = math.sqrt(share)
        address = node.parent


@kernel
def _most_visited(root: Node) -> int:
    address, label, best = root.child, 0, -1.0
    while address:
        child = view(address, Node)
        merit = 2.0 * child.visits + child.mean  # the mean breaks ties
        if merit > best:
            label, best = child.label, merit
        address = child.sibling
    return label


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    tree = view(mind.memory, Tree)
    root = view(tree.nodes, Node)
    root.parent = root.child = root.children = root.visits = root.seat = 0
    root.mean = root.pull = 0.0
    tree.size, tree.widest_swing = 1, 1e-9
    for seat in range(model.players):
        tree.root_leads[seat] = lead(model, state, seat)
    count = len(legal_list(tree.scratch, model, state, mind.seat))
    horizon = ARCADE_HORIZON
    if state.mover != EVERYONE:
        survey(model, state, mind.seat, tree.around)
        tree.root_distance = tree.around.foe_distance
        horizon = min(max(mind.budget // (FAIR_TRIALS * count), SHORTEST_HORIZON), LONGEST_HORIZON)
    steps_left = mind.budget if count > 1 else 0
    while steps_left and not peek(mind.stop):
        future = copy_of(tree.scratch, state, mind.stream)
        steps = _simulate(mind, model, future, min(horizon, steps_left))
        _back_up(tree, model, future, steps / horizon)
        steps_left -= steps
    return int(legal_list(tree.scratch, model, state, mind.seat)[_most_visited(root)])


def player(game: Game, budget: int) -> Player:
    capacity = min(budget + 1, MAX_NODES)  # a simulation takes a step or more, and adds one node
    nodes, key = raw_memory(capacity * NODE_BYTES), np.empty(game.model.key_words, np.int64)
    return new_player(choose, game, budget, Tree(capacity=capacity), nodes=nodes, key=key)


def simulations(player: Player) -> int:
    """How many simulations went into the player's last move."""
    return Node.from_address(Tree.from_address(player.mind.memory).nodes).visits
