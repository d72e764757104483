"""Counterfactual regret minimisation (CFR), and best responses, on a game in sequence form.

A *policy* gives each sequence the chance of its action at its information set. A *plan* gives each sequence
the product of that player's chances up to it. Each pass over the game is then one loop over its ends, and one
over its information sets.

The method is CFR+ with alternating updates, in which early regrets and plans are discounted (Brown and
Sandholm, 2019), and the last regret also counts as a prediction of the next (Farina et al., 2021).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludolab.core.native import inlined, kernel, routine
from ludolab.core.progress import Progress
from ludolab.solvers.arrays import Ints, Reals, unchecked
from ludolab.solvers.tree import Tree
from ludolab.solvers.tree_kernel import Ends, Sets

_REGRET_POWER = 2.0  # after iteration t, regrets are multiplied by t^2 / (t^2 + 1)
_AVERAGE_POWER = 5.0  # and its plan has the weight t^5
_PREDICTION = 0.25  # a full prediction is slower in poker, and none is far slower in bidding games
_MOST_ITERATIONS = 2_000_000
_WORK_A_CALL = 50_000_000  # ends and sequences, over all iterations: about a quarter of a second
_LEAST_BATCH, _BATCH_SHARE = 8, 16  # iterations between two measurements: at least these, or 1/16 of all


class _Game(NamedTuple):
    sets: Sets
    ends: Ends
    by_seat: Ints  # the information sets of seat 0, and then those of seat 1
    counts: tuple[int, int, int]  # where each seat's begin in `by_seat`, and where they end
    end_count: int


class _Tables(NamedTuple):
    """Each is [sequence]."""

    policy: Reals
    plan: Reals
    values: Reals  # counterfactual. They are left at 0 after each pass.
    regrets: Reals
    average: Reals  # a weighted sum of the plans


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a policy for both seats does. Payoffs are seat 0's, less the mean of the two."""

    payoff: float  # against itself, as are the next two
    mean_size: float  # of the payoff, without its sign
    drawn: float  # the chance that it is 0
    best_responses: tuple[float, float]  # what each seat could get, if the other kept to the policy

    @property
    def exploitability(self) -> float:
        """What a best response gains on average over the seats: half of NashConv."""
        return max(sum(self.best_responses) / 2, 0.0)


@dataclass(frozen=True, eq=False)
class Equilibrium:
    tree: Tree
    policy: Reals
    evaluation: Evaluation
    iterations: int

    @property
    def drawn(self) -> float:
        return self.evaluation.drawn

    @property
    def stake(self) -> float:
        """What a game is played for: the payoff of a win or, if that varies, the mean size of a payoff."""
        return self.evaluation.mean_size if self.tree.has_stakes else self.tree.largest_payoff

    @property
    def share(self) -> float:
        """Seat 0's share of the wins, where a draw counts half. With stakes, its share of all winnings."""
        return 0.5 + self.evaluation.payoff / (2 * self.stake) if self.stake else 0.5


def solve_tree(tree: Tree, tolerance: float, most_work: float, progress: Progress) -> Equilibrium:
    """Iterate until the measured exploitability is within the tolerance, or the work is spent."""
    game, size = _as_arrays(tree), len(tree.actions)
    policy = normalised(tree, np.zeros(size))
    tables = _Tables(policy, plan_of(tree, policy), np.zeros(size), np.zeros(size), np.zeros(size))
    done, work = 0, size + game.end_count
    while True:
        batch = max(done // _BATCH_SHARE, _LEAST_BATCH)
        while batch:
            count = min(batch, max(_WORK_A_CALL // work, 1))
            _iterate(game, tables, done, count)
            done, batch = done + count, batch - count
            progress.check()
        best = _best_responses(game, tables.average, tables.values)
        exploitability = sum(best) / (2 * tables.average[0])
        progress.label = f"Solving, at an exploitability of {exploitability:.2g}"
        if exploitability <= tolerance or done >= min(most_work / work, _MOST_ITERATIONS):
            break
    average = tables.average
    del tables, policy  # the memory is needed
    policy = normalised(tree, average)
    return Equilibrium(tree, policy, evaluate_policy(tree, policy), done)


def plan_of(tree: Tree, policy: Reals) -> Reals:
    plan = np.ones(len(policy))
    _fill_plan(tree.sets, policy, plan)
    return plan


def information_set_chances(equilibrium: Equilibrium) -> Reals:
    """How likely each is to come up."""
    tree = equilibrium.tree
    by_set = np.zeros(tree.information_sets)
    _add_up(tree.sets, tree.ends, plan_of(tree, equilibrium.policy), by_set)
    return by_set


def evaluate_policy(tree: Tree, policy: Reals) -> Evaluation:
    plan = plan_of(tree, policy)
    return Evaluation(*_means(tree.ends, plan), _best_responses(_as_arrays(tree), plan, np.zeros(len(plan))))


def best_response(tree: Tree, policy: Reals) -> Reals:
    """A policy in which each seat plays its best against the other seat of this one."""
    response = np.zeros(len(policy))
    _best_responses(_as_arrays(tree), plan_of(tree, policy), np.zeros(len(policy)), response)
    return response


def gain_of(tree: Tree, challenger: Reals, policy: Reals) -> float:
    """The mean over the seats of what one policy wins from another."""
    own, other, ends = plan_of(tree, challenger), plan_of(tree, policy), tree.ends
    lead = own[ends.sequence_0] * other[ends.sequence_1] - other[ends.sequence_0] * own[ends.sequence_1]
    return float(np.einsum("i,i,i", lead, ends.chance, ends.payoff)) / 2


def _as_arrays(tree: Tree) -> _Game:
    seats = tree.sets.seat
    counts = 0, int((seats == 0).sum()), len(seats)
    by_seat = np.argsort(seats, kind="stable").astype(np.int32)
    return _Game(tree.sets, tree.ends, by_seat, counts, len(tree.ends.chance))


def normalised(tree: Tree, weights: Reals) -> Reals:
    """A policy in proportion to the weights, and uniform where they are all 0."""
    policy, first = np.ones(len(weights)), tree.sets.first
    if tree.information_sets:
        counts = np.diff(first)
        totals = np.add.reduceat(weights, first[:-1])
        policy[2:] = weights[2:] + np.repeat(totals == 0, counts)
        policy[2:] /= np.repeat(np.where(totals == 0, counts, totals), counts)
    return policy


@routine
def _fill_plan(sets: Sets, policy: Reals, plan: Reals) -> None:
    for number in range(len(sets.seat)):
        for sequence in range(sets.first[number], sets.first[number + 1]):
            plan[sequence] = plan[sets.parent[number]] * policy[sequence]


@routine
def _means(ends: Ends, plan: Reals) -> tuple[float, float, float]:
    """The first three fields of an `Evaluation`."""
    payoff = size = drawn = 0.0
    for end in range(len(ends.chance)):
        chance = ends.chance[end] * plan[ends.sequence_0[end]] * plan[ends.sequence_1[end]]
        payoff += chance * ends.payoff[end]
        size += chance * abs(ends.payoff[end])
        drawn += chance * (ends.payoff[end] == 0)
    return payoff, size, drawn


@routine
def _add_up(sets: Sets, ends: Ends, plan: Reals, by_set: Reals) -> None:
    by_sequence = np.zeros(len(plan))
    for end in range(len(ends.chance)):
        chance = ends.chance[end] * plan[ends.sequence_0[end]] * plan[ends.sequence_1[end]]
        by_sequence[ends.sequence_0[end]] += chance
        by_sequence[ends.sequence_1[end]] += chance
    for number in range(len(sets.seat) - 1, -1, -1):
        for sequence in range(sets.first[number], sets.first[number + 1]):
            by_set[number] += by_sequence[sequence]
        by_sequence[sets.parent[number]] += by_set[number]


@inlined
def _add_payoffs(game: _Game, seat: int, plan: Reals, values: Reals) -> None:
    """Give each of a seat's sequences the payoffs of the ends that it leads to directly."""
    ends, sign = game.ends, 1.0 - 2 * seat
    own, other = (ends.sequence_1, ends.sequence_0) if seat else (ends.sequence_0, ends.sequence_1)
    for end in range(game.end_count):
        values[own[end]] += sign * ends.chance[end] * ends.payoff[end] * plan[other[end]]


def _best_responses(
    game: _Game, plan: Reals, zeros: Reals, response: Reals | None = None
) -> tuple[float, float]:
    """What each seat can get. Given more zeros as `response`, it marks the best sequences there with 1."""
    tables = _Tables(zeros if response is None else response, plan, zeros, zeros, zeros)
    return _respond(game, tables, 0, response is not None), _respond(game, tables, 1, response is not None)


@routine
def _respond(arrays: _Game, table_arrays: _Tables, seat: int, marks: bool) -> float:
    game, tables = unchecked(arrays), unchecked(table_arrays)
    values = tables.values
    _add_payoffs(game, seat, tables.plan, values)
    for place in range(game.counts[seat + 1] - 1, game.counts[seat] - 1, -1):
        number, best, chosen = game.by_seat[place], -math.inf, 0
        for sequence in range(game.sets.first[number], game.sets.first[number + 1]):
            if values[sequence] > best:
                best, chosen = values[sequence], sequence
            values[sequence] = 0.0
        if marks:
            tables.policy[chosen] = 1.0
        values[game.sets.parent[number]] += best
    found, values[seat] = values[seat], 0.0
    return float(found)


@routine
def _iterate(arrays: _Game, table_arrays: _Tables, done: int, count: int) -> None:
    game, tables = unchecked(arrays), unchecked(table_arrays)
    for iteration in range(done + 1, done + count + 1):
        kept = 1.0 / (1.0 + float(iteration) ** -_REGRET_POWER)
        for seat in range(2):
            _add_payoffs(game, seat, tables.plan, tables.values)
            _update_policy(game, tables, seat, kept)
            _update_plan(game, tables, seat, float(iteration) ** _AVERAGE_POWER)


@kernel
def _update_policy(game: _Game, tables: _Tables, seat: int, kept: float) -> None:
    policy, values, regrets = tables.policy, tables.values, tables.regrets
    for place in range(game.counts[seat + 1] - 1, game.counts[seat] - 1, -1):
        number = game.by_seat[place]
        sequences = range(game.sets.first[number], game.sets.first[number + 1])
        expected = total = 0.0
        for sequence in sequences:
            expected += policy[sequence] * values[sequence]
        values[game.sets.parent[number]] += expected
        for sequence in sequences:
            gain, values[sequence] = values[sequence] - expected, 0.0
            regrets[sequence] = max(regrets[sequence] + gain, 0.0) * kept
            policy[sequence] = max(regrets[sequence] + _PREDICTION * gain, 0.0)
            total += policy[sequence]
        for sequence in sequences:
            policy[sequence] = policy[sequence] / total if total > 0 else 1.0 / len(sequences)
    values[seat] = 0.0


@kernel
def _update_plan(game: _Game, tables: _Tables, seat: int, weight: float) -> None:
    tables.average[seat] += weight
    for place in range(game.counts[seat], game.counts[seat + 1]):
        number = game.by_seat[place]
        before = tables.plan[game.sets.parent[number]]
        for sequence in range(game.sets.first[number], game.sets.first[number + 1]):
            tables.plan[sequence] = before * tables.policy[sequence]
            tables.average[sequence] += weight * tables.plan[sequence]
