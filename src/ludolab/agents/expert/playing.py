"""A trained network as the evaluator of the tree search.

A new node looks one step ahead. That gives its children their priors and first values, and gives the node
its own value. With a budget of one step the search ends there, which is the fast form of the player.
"""

import ctypes
import math

from ludolab.agents.expert import evaluation
from ludolab.agents.expert.evaluation import Values, evaluate, list_options, option_at
from ludolab.agents.expert.improvement import CANDIDATES, Lookahead, draw_candidates, improve
from ludolab.agents.expert.self_play import Style
from ludolab.agents.expert.weights import DenseWeights
from ludolab.agents.lookahead import new_player, raw_memory
from ludolab.agents.tree_search import CHANCE, NODE_BYTES, Node, Tree, add_child, search, tree_arrays
from ludolab.core.game import Game
from ludolab.core.model import Header, Model
from ludolab.core.native import entry, inlined, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view
from ludolab.core.records import F64, I32, Address, Record
from ludolab.core.streams import split

_EXPLORATION = 0.7
_HORIZON = 1000
_SMOOTHING = 0.15  # the share of the priors that is uniform, since the network errs
_UNSEEN_PENALTY = 0.1  # an action that is no candidate starts this much below its parent's value
_HASTE = 0.001  # the share of a value that each step of delay costs
_OPENING_MOVES, _OPENING_VARIETY = 3, 4.0  # its first moves have more noise, unless chance varies them
_NODES_A_STEP = 32


class Estimate(Record):
    """What the network made of a node before any search."""

    is_known: I32
    values: Values


class Memory(Record):
    tree: Tree
    lookahead: Lookahead
    temperature: F64
    estimates: Address  # one for each node
    now: Values


_ESTIMATE_BYTES = ctypes.sizeof(Estimate)


@inlined
def _estimate(memory: Memory, node: int) -> Estimate:
    return view(memory.estimates + (node - memory.tree.nodes) // NODE_BYTES * _ESTIMATE_BYTES, Estimate)


@inlined
def _remember(memory: Memory, model: Model, node: int, values: Values) -> None:
    estimate = _estimate(memory, node)
    estimate.is_known = 1
    for seat in range(model.players):
        estimate.values.of[seat] = values.of[seat]


@kernel
def _expand(memory: Memory, is_opening: bool, model: Model, state: Header) -> None:
    tree, lookahead, evaluator = memory.tree, memory.lookahead, memory.lookahead.evaluator
    options = list_options(evaluator, model, state, evaluator.spare_inputs)
    # Only the root has noise. With it, the likeliest action is a draw from a sharpened policy.
    draw_candidates(lookahead, options, CANDIDATES, memory.temperature if tree.tip == tree.nodes else 0.0)
    improve(lookahead, model, state, options)
    variety = _OPENING_VARIETY if is_opening and not lookahead.met_chance else 1.0
    first, seat, total = tree.nodes + tree.size * NODE_BYTES, state.mover, 0.0
    for index in range(options):
        option = option_at(evaluator, index)
        option.improved *= math.exp(min(option.noise * variety, 30.0))
        total += option.improved
    for index in range(options):
        option = option_at(evaluator, index)
        prior = (1 - _SMOOTHING) * option.improved / total + _SMOOTHING / options
        child = add_child(tree, option.action, seat, prior)
        view(child, Node).mean = 0.5 + 0.5 * lookahead.expected.of[seat] - _UNSEEN_PENALTY
        _estimate(memory, child).is_known = 0
    for rank in range(lookahead.count):
        child = first + lookahead.candidates[rank] * NODE_BYTES
        view(child, Node).mean = 0.5 + 0.5 * lookahead.after[rank].of[seat]
        _remember(memory, model, child, lookahead.after[rank])


@entry
def value_tip(mind: Mind, model: Model, state: Header, depth: int, most_steps: int) -> int:
    memory = view(mind.memory, Memory)
    tree, evaluator, tip = memory.tree, memory.lookahead.evaluator, view(memory.tree.tip, Node)
    steps, values = evaluator.work.steps, memory.now
    evaluate(evaluator, model, state, evaluator.spare_inputs, values)
    if tip.seat == CHANCE and not tip.visits:
        _remember(memory, model, tree.tip, values)
    if state.ending and tip.parent and tip.seat != CHANCE and _estimate(memory, tree.tip).is_known:
        values = _estimate(memory, tree.tip).values  # which also counts the outcomes that did not end it
    elif not state.ending and not tip.child:
        _expand(memory, mind.moves < _OPENING_MOVES, model, state)
        values = memory.lookahead.expected
    for seat in range(model.players):
        tree.values[seat] = 0.5 + 0.5 * values.of[seat] * (1 - _HASTE * depth)
    # Take away the luck of each outcome on the way, as the network sees it. That leaves far less noise.
    address = tree.tip
    while address:
        node = view(address, Node)
        if node.seat == CHANCE and _estimate(memory, node.parent).is_known:
            before, after = _estimate(memory, node.parent).values, _estimate(memory, address).values
            for seat in range(model.players):
                tree.values[seat] += 0.5 * (before.of[seat] - after.of[seat])
        address = node.parent
    return evaluator.work.steps - steps


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    split(mind.stream, view(mind.memory, Memory).lookahead.evaluator.stream)
    return search(mind, model, state, mind.budget)


def player(game: Game, budget: int, weights: DenseWeights, style: Style) -> Player:
    memory = Memory(Tree(value_tip.address, True, _EXPLORATION, _HORIZON), temperature=style.temperature)
    lookahead = memory.lookahead
    lookahead.greed, lookahead.retention = style.greed, style.retention
    lookahead.evaluator.network = weights.network.address
    arrays = tree_arrays(memory.tree, game, _NODES_A_STEP * budget + game.model.most_actions + 3)
    estimates = raw_memory(memory.tree.capacity * _ESTIMATE_BYTES)
    memory.estimates = estimates.ctypes.data
    made = new_player(choose, game, budget, memory.tree, **arrays)
    made.keeps = (
        made.keeps,
        weights,
        estimates,
        evaluation.set_up(lookahead.evaluator, game),
    )
    return made
