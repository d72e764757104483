"""A trained network as the evaluator of the tree search.

A new node looks one step ahead. That gives its children their priors and first values, and gives the node
its own value. With a budget of one step the search ends there, which is the fast form of the player.

Where information is hidden there are roll-outs and no tree. They take no account of what others' moves give
away. So a player that has learned how to mix its moves in just this situation keeps to its policy.
"""

import math

from ludolab.agents.expert import evaluation
from ludolab.agents.expert.evaluation import Values, evaluate, list_options, option_at
from ludolab.agents.expert.improvement import CANDIDATES, Lookahead, draw_candidates, improve
from ludolab.agents.expert.network import Network, is_in_table
from ludolab.agents.expert.rollouts import Rollouts, best_candidate
from ludolab.agents.expert.self_play import Style
from ludolab.agents.expert.weights import DenseWeights
from ludolab.agents.expert.work import microseconds
from ludolab.agents.lookahead import new_player, point_at, raw_memory
from ludolab.agents.tree import (
    ESTIMATED,
    NODE_BYTES,
    PROVEN,
    Node,
    Tree,
    add_child,
    details_of,
    tree_arrays,
)
from ludolab.agents.tree_search import search
from ludolab.core.game import Game
from ludolab.core.model import Header, Model
from ludolab.core.native import entry, inlined, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view
from ludolab.core.records import F64, I64, Record
from ludolab.core.streams import split

_EXPLORATION = 0.7
_SMOOTHING = 0.15  # the share of the priors that is uniform, since the network errs
_UNSEEN_PENALTY = 0.1  # an action that is no candidate starts this much below its parent's value
_OPENING_MOVES, _OPENING_VARIETY = 3, 4.0  # its first moves have more noise, unless chance varies them
_OPENING_RETENTION = 0.4  # and they lean less on a policy that has become certain
_NODES_A_STEP = 32
_MOST_STATE_BYTES = 2**27
_LEAST_ROLLOUT_STEPS = 100  # with fewer, a look at one resample is the better use of them


class Memory(Record):
    tree: Tree
    lookahead: Lookahead
    rollouts: Rollouts
    temperature: F64
    retention: F64
    looks_ahead: I64
    now: Values


@inlined
def _record(tree: Tree, model: Model, node: int, values: Values, status: int) -> None:
    details, view(node, Node).status = details_of(tree, node), status
    for seat in range(model.players):
        details.estimate[seat] = details.proven[seat] = 0.5 + 0.5 * values.of[seat]


@kernel
def _expand(memory: Memory, is_opening: bool, model: Model, state: Header) -> None:
    tree, lookahead, evaluator = memory.tree, memory.lookahead, memory.lookahead.evaluator
    options = list_options(evaluator, model, state, evaluator.spare_inputs)
    # With noise, the likeliest action is a draw from a sharpened policy. Any node may be a later root.
    draw_candidates(lookahead, options, CANDIDATES, memory.temperature)
    lookahead.retention = min(memory.retention, _OPENING_RETENTION) if is_opening else memory.retention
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
    for rank in range(lookahead.count):
        child = first + lookahead.candidates[rank] * NODE_BYTES
        view(child, Node).mean = 0.5 + 0.5 * lookahead.after[rank].of[seat]
        _record(tree, model, child, lookahead.after[rank], lookahead.statuses[rank])


@entry
def value_tip(mind: Mind, model: Model, state: Header, depth: int, most_steps: int) -> int:
    memory = view(mind.memory, Memory)
    tree, evaluator = memory.tree, memory.lookahead.evaluator
    steps, values = evaluator.work.steps, memory.now
    evaluate(evaluator, model, state, evaluator.spare_inputs, values)
    _record(tree, model, tree.tip, values, PROVEN if state.ending else ESTIMATED)
    if not state.ending:
        _expand(memory, mind.moves < _OPENING_MOVES and tree.length == 1, model, state)
        values = memory.lookahead.expected
    for seat in range(model.players):
        tree.values[seat] = 0.5 + 0.5 * values.of[seat]
    return evaluator.work.steps - steps


@kernel
def _choose_unseen(memory: Memory, mind: Mind, model: Model, state: Header) -> int:
    lookahead, evaluator = memory.lookahead, memory.lookahead.evaluator
    last_step, lookahead.retention = evaluator.work.steps + mind.budget - 1, memory.retention
    evaluate(evaluator, model, state, evaluator.spare_inputs, memory.now)
    options = list_options(evaluator, model, state, evaluator.spare_inputs)
    draw_candidates(lookahead, options, CANDIDATES, memory.temperature)
    is_known = is_in_table(view(evaluator.network, Network), evaluator.key, evaluator.outputs)
    if options > 1 and mind.budget > _LEAST_ROLLOUT_STEPS and (memory.looks_ahead or not is_known):
        return best_candidate(memory.rollouts, lookahead, mind, model, state, last_step)
    if options > 1 and memory.looks_ahead:
        return option_at(evaluator, improve(lookahead, model, state, options)).action
    return option_at(evaluator, lookahead.candidates[0]).action


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, Memory)
    split(mind.stream, memory.lookahead.evaluator.stream)
    if model.information:
        return _choose_unseen(memory, mind, model, state)
    if mind.moves < _OPENING_MOVES:  # so that the root is new, and gets its extra noise
        memory.tree.size = 0
    return search(mind, model, state, mind.budget)


def player(game: Game, budget: int, weights: DenseWeights, style: Style) -> Player:
    memory = Memory(Tree(value_tip.address, True, _EXPLORATION), temperature=style.temperature)
    lookahead, model = memory.lookahead, game.model
    lookahead.greed, memory.retention, memory.looks_ahead = style.greed, style.retention, style.looks_ahead
    nodes = _NODES_A_STEP * budget + model.most_actions + 3
    state_bytes = min(model.capacity * budget, _MOST_STATE_BYTES) + model.capacity + 16
    made = new_player(choose, game, budget, memory.tree, **tree_arrays(memory.tree, game, nodes, state_bytes))
    scratch = point_at(memory.rollouts, {name: raw_memory(model.capacity) for name in ("dealt", "played")})
    made.keeps = made.keeps, weights, scratch, evaluation.set_up(lookahead.evaluator, game)
    lookahead.evaluator.network = weights.network.address
    lookahead.evaluator.encoder.uses_patterns = style.uses_patterns
    made.work = lambda: microseconds(game, lookahead.evaluator.work)
    return made
