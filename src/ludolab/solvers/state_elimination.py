"""The value of fixed moves in a component, by eliminating its states one at a time.

As in Grassmann, Taksar and Heyman's method, the chance of moving on is a sum and never 1 - x. Nothing
cancels, so precision holds even where play lasts 1e20 turns.
"""

from typing import NamedTuple, Self

import numpy as np

from ludolab.core.native import kernel
from ludolab.core.pointers import peek
from ludolab.solvers.arrays import Ints, Reals, Words
from ludolab.solvers.subgraph import Part

_END = _GONE = _FAILED = -1
_TRICKLE = 1e-200  # a chance to stop on each move: it gives a closed loop the worth of endless play
_MOST_NEW_EDGES = 4_000_000
_MOST_DENSE = 2500  # states in a full matrix
_DENSE_SPEED = 16  # entries of a full matrix that are updated in the time of one edge
_LEAK, _GAIN, _WEIGHTS = range(3)  # the columns of that matrix: one of weights for each state


class Equations(NamedTuple):
    """A sparse Markov chain. Each state's edges are two linked lists, in and out; none leads to itself."""

    value: Reals  # [state]
    leak: Reals  # [state]: the weight of leaving the component,
    gain: Reals  # and that times what it is worth
    ins: Ints  # [state]: how many edges, or _GONE
    outs: Ints
    first_in: Ints
    first_out: Ints
    edge_to: Ints  # [state]: the edge to it from the state being rewritten, if there is one
    order: Ints  # eliminated states, then the rest
    source: Ints  # [edge]
    target: Ints
    next_in: Ints
    next_out: Ints
    weight: Reals
    matrix: Reals  # [state, column], flat: for the states that are left once most are linked
    most_edges: int
    edges: Words  # one item: how many are in use
    work_left: Words  # one item, in edges visited

    @classmethod
    def room(cls, states: int, terms: int) -> Self:
        edges = terms + min(states * states, _MOST_NEW_EDGES)
        by_state = *np.empty((3, states)), *np.empty((6, states), np.int32)
        by_edge = *np.empty((4, edges), np.int32), np.empty(edges)
        dense = min(states, _MOST_DENSE)
        matrix = np.empty(dense * (_WEIGHTS + dense))
        return cls._make([*by_state, *by_edge, matrix, edges, *np.zeros((2, 1), np.int64)])


@kernel
def evaluate(part: Part, size: int, chain: Equations, premium: float, endless: float, stop: int) -> bool:
    """Fill in `value` for the chosen moves, with a premium a decision. False if work or room ran out."""
    chain.edges[0] = 0
    for state in range(size):
        chain.ins[state] = chain.outs[state] = 0
        chain.first_in[state] = chain.first_out[state] = chain.edge_to[state] = _END
        chain.order[state] = state
    for state in range(size):
        move, decides = part.choice[state], part.first_move[state + 1] - part.first_move[state] > 1
        chain.leak[state] = part.leak[move] + _TRICKLE
        chain.gain[state] = part.exit_low[move] + _TRICKLE * endless + premium * decides
        for term in range(part.first_term[move], part.first_term[move + 1]):
            _add(chain, state, part.target[term], part.weight[term])
    done = _eliminate_sparse(chain, size, stop)
    if done == _FAILED or not _solve_dense(chain, done, size - done, stop):
        return False
    for at in range(done - 1, -1, -1):
        state = chain.order[at]
        value, edge = chain.gain[state], chain.first_out[state]
        while edge != _END:
            value += chain.weight[edge] * chain.value[chain.target[edge]]
            edge = chain.next_out[edge]
        chain.value[state] = value
    return True


@kernel
def _eliminate_sparse(chain: Equations, size: int, stop: int) -> int:
    """Take first the states that add fewest edges (Markowitz's rule), until a full matrix would be quicker.

    Returns how many were eliminated.
    """
    done, cheap = 0, 1
    while done < size:
        least = size * size
        chain.work_left[0] -= size - done
        for at in range(done, size):
            state = chain.order[at]
            added = chain.ins[state] * chain.outs[state]
            least = min(least, added)
            if added <= cheap:
                if chain.edges[0] + added > chain.most_edges or chain.work_left[0] < 0 or peek(stop):
                    return _FAILED
                _eliminate(chain, state)
                chain.order[at], chain.order[done] = chain.order[done], state
                done += 1
        if size - done <= _MOST_DENSE and (size - done) ** 2 <= 4 * _DENSE_SPEED * least:
            break
        cheap = max(cheap + cheap // 4 + 1, least)
    return done


@kernel
def _solve_dense(chain: Equations, first: int, count: int, stop: int) -> bool:
    """Give values to so many states of `order`, by the same elimination in a full matrix, from its end."""
    chain.work_left[0] -= count**3 // (3 * _DENSE_SPEED)
    if chain.work_left[0] < 0:
        return False
    matrix, width = chain.matrix, _WEIGHTS + count
    _fill_matrix(chain, first, count)
    for gone in range(count - 1, -1, -1):
        if peek(stop):
            return False
        pivot, columns = gone * width, _WEIGHTS + gone
        moving_on = matrix[pivot + _LEAK]
        for column in range(_WEIGHTS, columns):
            moving_on += matrix[pivot + column]
        for column in range(columns):
            matrix[pivot + column] /= moving_on
        for row in range(0, pivot, width):
            weight = matrix[row + columns]
            if weight:
                for column in range(columns):
                    matrix[row + column] += weight * matrix[pivot + column]
    for at in range(count):
        value = matrix[at * width + _GAIN]
        for earlier in range(at):
            value += matrix[at * width + _WEIGHTS + earlier] * chain.value[chain.order[first + earlier]]
        chain.value[chain.order[first + at]] = value
    return True


@kernel
def _fill_matrix(chain: Equations, first: int, count: int) -> None:
    matrix, width, column_of = chain.matrix, _WEIGHTS + count, chain.edge_to  # which has done its job
    for at in range(count):
        column_of[chain.order[first + at]] = _WEIGHTS + at
    for entry in range(count * width):
        matrix[entry] = 0.0
    for at in range(count):
        state, row = chain.order[first + at], at * width
        matrix[row + _LEAK], matrix[row + _GAIN] = chain.leak[state], chain.gain[state]
        edge = chain.first_out[state]
        while edge != _END:
            matrix[row + column_of[chain.target[edge]]] += chain.weight[edge]
            edge = chain.next_out[edge]


@kernel
def _eliminate(chain: Equations, state: int) -> None:
    moving_on, edge = chain.leak[state], chain.first_out[state]
    while edge != _END:
        moving_on += chain.weight[edge]
        chain.ins[chain.target[edge]] -= 1
        edge = chain.next_out[edge]
    chain.leak[state] /= moving_on
    chain.gain[state] /= moving_on
    edge = chain.first_out[state]
    while edge != _END:
        chain.weight[edge] /= moving_on
        edge = chain.next_out[edge]
    chain.ins[state], edge = _GONE, chain.first_in[state]
    while edge != _END:
        if chain.ins[chain.source[edge]] != _GONE:
            _bypass(chain, edge)
        edge = chain.next_in[edge]


@kernel
def _bypass(chain: Equations, into: int) -> None:
    """Replace an edge into an eliminated state with edges to that state's successors."""
    source, gone, weight = chain.source[into], chain.target[into], chain.weight[into]
    if chain.first_out[source] == into:
        chain.first_out[source] = chain.next_out[into]
    edge = chain.first_out[source]
    while edge != _END:
        if chain.next_out[edge] == into:
            chain.next_out[edge] = chain.next_out[into]
        chain.edge_to[chain.target[edge]] = edge
        edge = chain.next_out[edge]
    chain.outs[source] -= 1
    chain.work_left[0] -= chain.outs[source] + chain.outs[gone]
    chain.leak[source] += weight * chain.leak[gone]
    chain.gain[source] += weight * chain.gain[gone]
    edge = chain.first_out[gone]
    while edge != _END:
        _add(chain, source, chain.target[edge], weight * chain.weight[edge])
        edge = chain.next_out[edge]


@kernel
def _add(chain: Equations, source: int, target: int, weight: float) -> None:
    edge = chain.edge_to[target]
    if edge != _END and chain.source[edge] == source:
        chain.weight[edge] += weight
    elif source != target:
        edge = chain.edge_to[target] = chain.edges[0]
        chain.edges[0] += 1
        chain.source[edge], chain.target[edge], chain.weight[edge] = source, target, weight
        chain.next_out[edge], chain.first_out[source] = chain.first_out[source], edge
        chain.next_in[edge], chain.first_in[target] = chain.first_in[target], edge
        chain.outs[source] += 1
        chain.ins[target] += 1
