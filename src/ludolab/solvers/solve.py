"""Solve a graph with sound bounds, one strongly connected component at a time.

One solver serves optimal play, best responses and fixed strategies: a *plan* says for each state whether
its mover is free, naive, or bound to one move.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludolab.core.native import kernel, routine
from ludolab.core.pointers import peek
from ludolab.core.progress import Progress
from ludolab.solvers.arrays import Codes, Flags, Ints, Reals, unchecked
from ludolab.solvers.components import Search, ordering
from ludolab.solvers.end_components import can_last, choose_progress
from ludolab.solvers.graph import DRAWN, LOST, ROOT, WON, Graph, Links, Ordering, Shapes
from ludolab.solvers.state_elimination import Equations
from ludolab.solvers.subgraph import TIE, Part, choose_first_best
from ludolab.solvers.value_iteration import Precision, close_bounds

FREE, NAIVE = -1, -2  # in a plan, where any other number is an index into the legal moves
TOLERANCE = 1e-12
_DEPTH = 256  # a component may widen the bounds by this part of the tolerance
EFFORT = 2**30  # terms swept in one component: several seconds


class Payoffs(NamedTuple):
    """What each way that play can go is worth to seat 0, from 0 to 1."""

    won: float = 1.0
    drawn: float = 0.5
    endless: float = 0.5


@dataclass(frozen=True)
class Solution:
    """The value of a game lies between `low` and `high`."""

    low: float
    high: float
    reached: Ints  # the states solved, each after those that it leads to
    moves: Ints  # [state]: the plan, with the first best move in place of FREE if `choose` was asked for
    can_last: bool  # whether endless play was possible; known only if `choose` was asked for

    @property
    def value(self) -> float:
        return (self.low + self.high) / 2

    @property
    def error(self) -> float:
        return abs(self.high - self.low) / 2


class _Problem(NamedTuple):
    kinds: Codes
    shape: Ints
    links: Links
    shapes: Shapes
    order: Ordering
    plan: Ints
    low: Reals
    high: Reals
    place: Ints  # [state]: where it stands in `order.states`, once its component has been gathered


def solve(
    graph: Graph,
    plan: Ints | None = None,
    *,
    progress: Progress,
    choose: bool = False,
    everywhere: bool = False,
    payoffs: Payoffs = Payoffs(),  # noqa: B008 (immutable)
    tolerance: float = TOLERANCE,
    effort: int = EFFORT,
) -> Solution:
    """The value to seat 0 when every FREE state is played optimally, as all are by default.

    Args:
        choose: also find the moves.
        everywhere: solve even the states that the plan's fixed moves cannot lead to.
        tolerance: the gap between the bounds to aim for. The bounds are valid whether or not it is met.
        effort: how long to try for it.
    """
    states, shapes = len(graph.kinds), graph.shapes
    order = graph.ordering if plan is None or everywhere else _reachable(graph, plan)
    moves = np.full(states, FREE, np.int32) if plan is None else plan.copy()
    payoff = np.zeros(WON + 1)
    payoff[[WON, DRAWN]] = payoffs.won, payoffs.drawn
    low = payoff[graph.kinds]
    high, place = low.copy(), np.full(states, -1, np.int32)
    problem = _Problem(graph.kinds, graph.shape, graph.links, shapes, order, moves, low, high, place)
    size, most_moves, most_terms = _largest_part(graph.shape, shapes, order)
    rooms = Part.room(size, most_moves, most_terms), Search.room(size), Equations.room(size, most_terms)
    aim = Precision(float(payoffs.endless), tolerance / _DEPTH, effort, progress.stop.address)
    lasts = _solve(problem, *rooms, aim, choose)
    progress.check()
    return Solution(float(low[ROOT]), float(high[ROOT]), order.states, moves, lasts)


def _reachable(graph: Graph, plan: Ints) -> Ordering:
    enabled = np.ones(len(graph.links.targets), np.int8)
    _disable_unplanned(graph.links, graph.shape, graph.shapes, plan, enabled)
    return ordering(graph.links, enabled)


@routine
def _disable_unplanned(links: Links, shape: Ints, shapes: Shapes, plan: Ints, enabled: Flags) -> None:
    for state in range(len(plan)):
        if plan[state] >= 0 and links.first[state] < links.first[state + 1]:
            for link in range(links.first[state], links.first[state + 1]):
                enabled[link] = False
            move = shapes.first_move[shape[state]] + plan[state]
            for term in range(shapes.first_term[move], shapes.first_term[move + 1]):
                enabled[links.first[state] + shapes.successor[term]] = True


@routine
def _largest_part(shape: Ints, shapes: Shapes, order: Ordering) -> tuple[int, int, int]:
    """The most states, moves and terms that any component has."""
    most_states = most_moves = most_terms = 0
    for component in range(len(order.ends) - 1):
        moves = terms = 0
        for at in range(order.ends[component], order.ends[component + 1]):
            first = shapes.first_move[shape[order.states[at]]]
            end = shapes.first_move[shape[order.states[at]] + 1]
            moves, terms = moves + end - first, terms + shapes.first_term[end] - shapes.first_term[first]
        most_states = max(most_states, order.ends[component + 1] - order.ends[component])
        most_moves, most_terms = max(most_moves, moves), max(most_terms, terms)
    return most_states, most_moves, most_terms


@routine
def _solve(
    arrays: _Problem,
    part_arrays: Part,
    search_arrays: Search,
    equation_arrays: Equations,
    aim: Precision,
    choose: bool,
) -> bool:
    problem, part = unchecked(arrays), unchecked(part_arrays)
    search, equations = unchecked(search_arrays), unchecked(equation_arrays)
    order, any_lasts = problem.order, False
    for component in range(len(arrays.order.ends) - 1):
        first = order.ends[component]
        size = order.ends[component + 1] - first
        if problem.kinds[order.states[first]] >= LOST or peek(aim.stop):
            continue
        inherited = _gather(problem, first, size, part)
        close_bounds(part, size, inherited, search, equations, aim)
        if choose:
            choose_first_best(part, size)
            if can_last(part, size):
                choose_progress(part, size, aim.endless, TIE)
                any_lasts = True
        for local in range(size):
            state = order.states[first + local]
            problem.low[state], problem.high[state] = part.low[local], part.high[local]
            if choose and problem.plan[state] == FREE:
                problem.plan[state] = part.choice[local] - part.first_move[local]
    return any_lasts


@kernel
def _gather(problem: _Problem, first: int, size: int, part: Part) -> float:
    """Copy a component into `part`, and return the widest gap among the states that it leads to."""
    shapes = problem.shapes
    for at in range(first, first + size):
        problem.place[problem.order.states[at]] = at
    inherited, moves, terms = 0.0, 0, 0
    part.first_move[0] = part.first_link[0] = part.first_term[0] = 0
    for local in range(size):
        state = problem.order.states[first + local]
        part.low[local], part.high[local], part.sign[local] = 0.0, 1.0, -1.0 if problem.kinds[state] else 1.0
        plan, links = problem.plan[state], problem.links.first[state]
        begin, end = shapes.first_move[problem.shape[state]], shapes.first_move[problem.shape[state] + 1]
        if plan >= 0:
            begin, end = begin + plan, begin + plan + 1
        share = _naive_share(shapes, begin, end) if plan == NAIVE else 1.0
        low = high = leak = 0.0
        for move in range(begin, end):
            if plan != NAIVE or shapes.naive[move]:
                for term in range(shapes.first_term[move], shapes.first_term[move + 1]):
                    target = problem.links.targets[links + shapes.successor[term]]
                    weight = share * shapes.weight[term]
                    if problem.place[target] >= first:
                        part.target[terms], part.weight[terms] = problem.place[target] - first, weight
                        terms += 1
                    else:
                        low, high = low + weight * problem.low[target], high + weight * problem.high[target]
                        leak += weight
                        inherited = max(inherited, problem.high[target] - problem.low[target])
            if plan != NAIVE or move == end - 1:  # the naive player's moves merge into one
                part.exit_low[moves], part.exit_high[moves], part.leak[moves] = low, high, leak
                low = high = leak = 0.0
                moves += 1
                part.first_term[moves] = terms
        part.first_move[local + 1], part.first_link[local + 1] = moves, terms
    return inherited


@kernel
def _naive_share(shapes: Shapes, begin: int, end: int) -> float:
    count = 0
    for move in range(begin, end):
        count += shapes.naive[move]
    return 1 / count
