"""Monte-Carlo tree search, which takes its evaluator as an argument.

Nodes hold no states: each simulation replays its path from the root, with fresh chance. Every node is
valued for the seat that chose it, so any number of players, and of moves in a turn, need no special case.
In a real-time game the players choose one after the other, the searcher first. In a game of turns the tree
also branches on what chance brought, so that a player can answer the dice.

With no priors, selection is UCT and a node gains one child at a time. With priors, it is PUCT.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.lookahead import Scratch, copy_of, legal_list, raw_memory
from ludolab.core.game import Game
from ludolab.core.model import (
    EVERYONE,
    MAX_PLAYERS,
    Header,
    Model,
    joint,
    outcome,
    position_key,
    random_action,
    step,
)
from ludolab.core.native import inlined, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import array_at, call, peek, view
from ludolab.core.records import F32, F64, I32, I64, Address, Record, dtype_of
from ludolab.core.streams import below

MAX_NODES = 1 << 22
CHANCE = -1  # the seat of a node that stands for an outcome
_STRIDE = 1_000_003  # a prime: stepping by it visits every action once, in scattered order


class Node(Record):
    parent: Address
    child: Address  # the newest: the rest are its siblings
    sibling: Address
    label: I32  # an action under PUCT, its place in the legal list under UCT, or the hash of an outcome
    seat: I32  # for whom it is valued
    children: I32
    visits: I32
    mean: F32  # from 0 for a loss to 1 for a win
    bonus: F32  # added to each undecided value
    doubt: F32  # 1 / sqrt(visits)
    prior: F32


NODE_BYTES = dtype_of(Node).itemsize


class Tree(Record):
    """An agent's memory begins with this, and its evaluator finds the rest behind it."""

    # The evaluator: an entry (mind, model, state at the tip, depth, most steps) that fills in `values`, and
    # returns the steps that it took. If it gives priors, it also adds every child of the tip.
    evaluate: Address
    has_priors: I64
    exploration: F64
    horizon: I64  # the most steps of a simulation
    scratch: Scratch
    key: Address
    nodes: Address
    capacity: I64
    size: I64
    tip: Address  # the node that the current simulation has reached
    left_tree: I64  # 1 once it has reached a new node
    values: Annotated[list[F64], MAX_PLAYERS]


def tree_arrays(tree: Tree, game: Game, nodes: int) -> dict[str, NDArray[Any]]:
    """Size a tree, and return the arrays for its fields to point at."""
    tree.capacity = min(nodes, MAX_NODES)
    return {"nodes": raw_memory(tree.capacity * NODE_BYTES), "key": np.empty(game.model.key_words, np.int64)}


@inlined
def add_child(tree: Tree, label: int, seat: int, prior: float) -> int:
    """A new child of the tip. Returns its address or, if the tree is full, the tip's."""
    if tree.size == tree.capacity:
        return tree.tip
    address = tree.nodes + tree.size * NODE_BYTES
    parent, node = view(tree.tip, Node), view(address, Node)
    node.parent, node.sibling, node.label, node.seat = tree.tip, parent.child, label, seat
    node.child = node.children = node.visits = 0
    node.mean, node.bonus, node.prior = 0.0, 0.0, prior
    parent.child = address
    parent.children += 1
    tree.size += 1
    return address


@kernel
def _select_by_uct(mind: Mind, model: Model, state: Header, seat: int) -> int:
    """Go down by an untried action, or else by the child with the highest upper confidence bound."""
    tree = view(mind.memory, Tree)
    node = view(tree.tip, Node)
    actions = legal_list(tree.scratch, model, state, seat)
    count = len(actions)
    if node.children < count:
        label = (view(node.child, Node).label + _STRIDE) % count if node.child else below(mind.stream, count)
        tree.tip, tree.left_tree = add_child(tree, label, seat, 0.0), 1
        return int(actions[label])
    reach = tree.exploration * math.sqrt(math.log(node.visits))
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
def _select_by_puct(tree: Tree) -> int:
    """An untried child has the mean that the evaluator gave it."""
    node = view(tree.tip, Node)
    reach, address, best_bound = tree.exploration * math.sqrt(node.visits), node.child, -np.inf
    while address:
        child = view(address, Node)
        bound = child.mean + reach * child.prior / (1 + child.visits)
        if bound > best_bound:
            tree.tip, best_bound = address, bound
        address = child.sibling
    return view(tree.tip, Node).label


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
    tree.tip, tree.left_tree = (address, 0) if address else (add_child(tree, label, CHANCE, 0.0), 1)


@kernel
def _descend(mind: Mind, model: Model, state: Header, most_steps: int) -> int:
    """Play down the tree to a new node. Returns its depth."""
    tree = view(mind.memory, Tree)
    tree.tip, tree.left_tree, depth = tree.nodes, 0, 0
    while depth < most_steps and not state.ending and not tree.left_tree:
        if tree.has_priors and not view(tree.tip, Node).child:
            break
        together, move = state.mover == EVERYONE, 0
        for turn in range(model.players if together else 1):
            seat = (mind.seat + turn) % model.players if together else state.mover
            if tree.left_tree:
                action = random_action(model, state, seat, mind.stream)
            elif tree.has_priors:
                action = _select_by_puct(tree)
            else:
                action = _select_by_uct(mind, model, state, seat)
            move = joint(move, seat, action) if together else action
        chance = state.chance.state
        step(model, state, move)
        depth += 1
        if not (together or tree.left_tree or state.ending):
            _follow_chance(tree, model, state, state.chance.state != chance)
    return depth


@kernel
def _back_up(tree: Tree, state: Header) -> None:
    address = tree.tip
    while address:
        node = view(address, Node)
        node.visits += 1
        share, seat = 1.0 / node.visits, max(node.seat, 0)
        node.mean += (tree.values[seat] + node.bonus * (not outcome(state, seat)) - node.mean) * share
        node.doubt = math.sqrt(share)
        address = node.parent


@kernel
def search(mind: Mind, model: Model, state: Header, budget: int) -> int:
    """Grow a new tree with so many steps. Returns the label of the root's most visited child, or 0."""
    tree = view(mind.memory, Tree)
    root = view(tree.nodes, Node)
    root.parent = root.child = root.children = root.visits = root.seat = 0
    root.mean = root.bonus = 0.0
    tree.size = 1
    while budget > 0 and not (root.visits and peek(mind.stop)):
        if tree.has_priors and tree.size + model.most_actions + 1 >= tree.capacity:
            break
        future, most_steps = copy_of(tree.scratch, state, mind.stream), min(tree.horizon, budget)
        depth = _descend(mind, model, future, most_steps)
        budget -= max(depth + call(tree.evaluate, (mind, model, future, depth, most_steps)), 1)
        _back_up(tree, future)
    address, label, best = root.child, 0, -np.inf
    while address:
        child = view(address, Node)
        merit = 2.0 * child.visits + (child.prior if tree.has_priors else child.mean)  # which breaks ties
        if merit > best:
            label, best = child.label, merit
        address = child.sibling
    return label
