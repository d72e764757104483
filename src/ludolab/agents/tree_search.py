"""Monte-Carlo tree search, which takes its evaluator as an argument.

Every action is valued for the seat that chose it, so any number of players, and of moves in a turn, need no
special case. In a game of turns the tree also branches on what chance brought, so that a player can answer
the dice.

With no priors, selection is UCT. A node gains one child at a time, and each simulation replays its path from
the root. In a real-time game the players choose one after the other, the searcher first. Where information is
hidden, each simulation resamples it, and a node is an information set of the mover (Cowling et al., 2012).

With priors, selection is PUCT. Evaluating a node then costs more than a step, so positions are kept with
their states, and are shared between paths and between moves. Wins, losses and draws are proven.
"""

import math

import numpy as np

from ludolab.agents.lookahead import aligned, legal_list
from ludolab.agents.tree import (
    ESTIMATED,
    LONGEST_PATH,
    POSITION,
    PROVEN,
    UNKNOWN,
    Node,
    Tree,
    add_child,
    details_of,
    enter,
    find_position,
    on_path,
)
from ludolab.core.model import (
    EVERYONE,
    HISTORY_FACTOR,
    Header,
    Model,
    copy_state,
    fork_state,
    information_key,
    joint,
    observe,
    outcome,
    position_key,
    random_action,
    step,
)
from ludolab.core.native import inlined, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import array_at, call, peek, view
from ludolab.core.streams import below

_STRIDE = 1_000_003  # a prime: stepping by it visits every action once, in scattered order
_SURELY_WON = 0.75  # an evaluator may value a draw a little above 0.5
_HOPELESS = 0.05  # if no move is worth more, the priors know best where a rival may yet go wrong
_DISCOUNT = 0.999  # of each step under PUCT, so that a win is hastened and a loss put off


@kernel
def _key_of(tree: Tree, model: Model, state: Header, salt: int) -> int:
    # The mover is mixed in, or it could cancel the same bit of the first word.
    key = np.int64((salt * HISTORY_FACTOR + state.mover) * HISTORY_FACTOR)
    if model.key:
        for word in array_at(tree.key, position_key(model, state, EVERYONE, tree.key), np.int64):
            key = (key ^ key >> 29 ^ word) * HISTORY_FACTOR
        return key  # type: ignore[return-value]
    return key ^ state.history  # type: ignore[return-value]


@kernel
def _select_by_uct(mind: Mind, model: Model, state: Header, seat: int) -> int:
    """Go down by an untried action, or else by the child with the highest upper confidence bound."""
    tree = view(mind.memory, Tree)
    node = view(tree.tip, Node)
    actions = legal_list(tree.scratch, model, state, seat)
    count = len(actions)
    if node.children < count:
        label = (view(node.child, Node).label + _STRIDE) % count if node.child else below(mind.stream, count)
        enter(tree, add_child(tree, label, seat, 0.0))
        tree.left_tree = 1
        return int(actions[label])
    reach = tree.exploration * math.sqrt(math.log(node.visits))
    address, best, best_bound = node.child, node.child, -np.inf
    while address:
        child = view(address, Node)
        bound = child.mean + reach * child.doubt
        if bound > best_bound:
            best, best_bound = address, bound
        address = child.sibling
    enter(tree, best)
    # Unseen chance may have shortened the list since the child was made.
    return int(actions[min(view(best, Node).label, count - 1)])


@kernel
def _follow_outcome(tree: Tree, model: Model, state: Header, drew: bool) -> None:
    """Go down to what the mover now knows, unless the action at the tip alone tells that."""
    node = view(tree.tip, Node)
    if model.information:
        key = information_key(model, state, state.mover) + state.mover
    elif view(node.child, Node).seat == POSITION if node.child else drew:
        key = _key_of(tree, model, state, tree.tip - tree.nodes)
    else:
        return
    node.child = find_position(tree, key)
    enter(tree, node.child)
    tree.left_tree = not node.child or not view(node.child, Node).visits


@kernel
def _descend_by_uct(mind: Mind, model: Model, state: Header, most_steps: int) -> int:
    """Play down the tree to a new node. Returns the steps that it took."""
    tree, depth = view(mind.memory, Tree), 0
    while depth < most_steps and not state.ending and not tree.left_tree:
        together, move = state.mover == EVERYONE, 0
        for turn in range(model.players if together else 1):
            seat = (mind.seat + turn) % model.players if together else state.mover
            if tree.left_tree:
                action = random_action(model, state, seat, mind.stream)
            else:
                action = _select_by_uct(mind, model, state, seat)
            move = joint(move, seat, action) if together else action
        chance = state.chance.state
        step(model, state, move)
        depth += 1
        if not (together or tree.left_tree or state.ending):
            _follow_outcome(tree, model, state, state.chance.state != chance)
    return depth


@inlined
def _select_by_puct(tree: Tree) -> int:
    """An untried child has the mean that the evaluator gave it. A proven one needs no exploring."""
    node = view(tree.tip, Node)
    reach, address, best, best_bound = tree.exploration * math.sqrt(node.visits), node.child, 0, -np.inf
    while address:
        child = view(address, Node)
        bound = child.mean + (child.status != PROVEN) * reach * child.prior / (1 + child.visits)
        if bound > best_bound:
            best, best_bound = address, bound
        address = child.sibling
    return best or node.child


@kernel
def _descend_by_puct(mind: Mind, model: Model, state: Header) -> int:
    """Go down to a proven node, or to a new position, which is left in `state`. Returns the steps taken."""
    tree, steps = view(mind.memory, Tree), 0
    while view(tree.tip, Node).status == ESTIMATED and tree.length < LONGEST_PATH - 1:
        origin = view(details_of(tree, tree.tip).state, Header)
        enter(tree, _select_by_puct(tree))
        action = view(tree.tip, Node)
        if action.status == PROVEN:
            break
        position = action.child  # which it has only if it draws on no chance
        if not position:
            fork_state(origin, mind.stream, state)
            chance = state.chance.state
            step(model, state, action.label)
            steps += 1
            # With the tick in the key, no path can lead in a circle.
            position = find_position(tree, _key_of(tree, model, state, state.tick))
            action.child = position if state.chance.state == chance else 0
        enter(tree, position)
    return steps


@kernel
def _simulate_by_puct(mind: Mind, model: Model, state: Header) -> int:
    tree = view(mind.memory, Tree)
    steps = _descend_by_puct(mind, model, state)
    tip, details = view(tree.tip, Node), details_of(tree, tree.tip)
    if tip.status != UNKNOWN:
        for seat in range(model.players):
            tree.values[seat] = details.proven[seat] if tip.status == PROVEN else details.estimate[seat]
        return steps
    details.state = tree.states + tree.state_size
    copy_state(state, view(details.state, Header))
    tree.state_size += aligned(state.size)
    return steps + call(tree.evaluate, (mind, model, state, steps, 0))


@kernel
def _best_children(node: Node, has_priors: int) -> tuple[int, int]:
    """The most visited child that is not proven, and the best that is. Either may be 0."""
    address, open_child, proven_child, most, best = node.child, 0, 0, -np.inf, -np.inf
    while address:
        child = view(address, Node)
        merit = 2.0 * child.visits + (child.prior if has_priors else child.mean)  # which breaks ties
        if child.status == PROVEN:
            merit = child.mean + 1e-6 * child.prior
            if merit > best:
                proven_child, best = address, merit
        elif merit > most:
            open_child, most = address, merit
        address = child.sibling
    return open_child, proven_child


@inlined
def _likeliest_child(node: Node) -> int:
    address = best = node.child
    while address:
        best = address if view(address, Node).prior > view(best, Node).prior else best
        address = view(address, Node).sibling
    return best


@kernel
def _refine(tree: Tree, model: Model, address: int, lower: int) -> None:
    """Pass on a proof from the next node of the path, or take the luck of its outcome out of the values."""
    node, details, source = view(address, Node), details_of(tree, address), 0
    is_proven_below = lower != 0 and view(lower, Node).status == PROVEN
    if node.seat == POSITION:
        if node.status != PROVEN and (is_proven_below or not lower):
            open_child, source = _best_children(node, 1)
            is_win = source != 0 and not model.payoff and view(source, Node).mean > _SURELY_WON
            source = source if is_win or not open_child else 0
    elif node.child:
        source = lower if is_proven_below else 0
    elif node.status == ESTIMATED:  # as the mean over all outcomes. The difference is a control variate.
        for seat in range(model.players):
            tree.values[seat] += details.estimate[seat] - details_of(tree, lower).estimate[seat]
    for seat in range(model.players):
        value = details_of(tree, source).proven[seat] if source else tree.values[seat]
        tree.values[seat] = 0.5 + _DISCOUNT * (value - 0.5) if node.seat != POSITION and lower else value
        if source:
            details.proven[seat] = tree.values[seat]
    if source:
        node.status, node.mean = PROVEN, tree.values[max(node.seat, 0)]


@kernel
def _back_up(tree: Tree, model: Model, state: Header) -> None:
    lower = 0
    for index in range(tree.length - 1, -1, -1):
        address = on_path(tree, index)
        if tree.has_priors:
            _refine(tree, model, address, lower)
        node, lower = view(address, Node), address
        node.visits += 1
        share, seat = 1.0 / node.visits, max(node.seat, 0)
        node.mean += (tree.values[seat] + node.bonus * (not outcome(state, seat)) - node.mean) * share
        node.doubt = math.sqrt(share)


@inlined
def _has_room(tree: Tree, model: Model, share: float) -> bool:
    """Whether a new position with all its children would fit in a share of the memory."""
    return (
        tree.size + model.most_actions + 2 <= share * tree.capacity
        and tree.state_size + aligned(model.capacity) <= share * tree.state_capacity
    )


@kernel
def search(mind: Mind, model: Model, state: Header, budget: int) -> int:
    """Grow the tree with so many steps. Returns the label of the root's best child, or 0."""
    tree = view(mind.memory, Tree)
    if not (tree.has_priors and tree.size and _has_room(tree, model, 0.5)):
        tree.size = tree.state_size = 0
    address = find_position(tree, _key_of(tree, model, state, state.tick) if tree.has_priors else 0)
    root, future = view(address, Node), view(tree.scratch.state, Header)
    while budget > 0 and not (root.visits and peek(mind.stop)):
        tree.length = tree.left_tree = 0
        enter(tree, address)
        if not tree.has_priors:
            observe(model, state, mind.seat, mind.stream, future)
            most_steps = min(tree.horizon, budget)
            steps = _descend_by_uct(mind, model, future, most_steps)
            steps += call(tree.evaluate, (mind, model, future, steps, most_steps))
        elif root.status == PROVEN or root.children == 1 or not _has_room(tree, model, 1.0):
            break
        else:
            fork_state(state, mind.stream, future)
            steps = _simulate_by_puct(mind, model, future)
        budget -= max(steps, 1)
        _back_up(tree, model, future)
    best, proven = _best_children(root, tree.has_priors)
    if proven and (root.status == PROVEN or not best or view(proven, Node).mean > view(best, Node).mean):
        best = proven
    if tree.has_priors and best and view(best, Node).mean < _HOPELESS:
        best = _likeliest_child(root)
    return view(best, Node).label if best else 0
