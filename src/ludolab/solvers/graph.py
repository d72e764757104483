"""A matchup as a graph, stored compactly.

A state keeps only its distinct successors and the number of its *shape*. The shape says which moves there
are, and for each outcome of each move (a *term*) which successor follows and how likely that is. Thousands of
states share a shape, so new odds change a few small tables and nothing else.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ludolab.solvers.arrays import Codes, Flags, Ints, Reals

# A state's kind is the seat to move, or one of these. Results are seat 0's.
START, LOST, DRAWN, WON = range(2, 6)
ROOT = 0  # the state before the game, whose one move sets it up

# Shapes are written as a script of reals. A token below 1 is a factor of the last term's probability.
# Any other is `TAGS * (1 + argument) + tag`.
SHAPE = 0
MOVE = 1  # argument: 1 if the naive player uses it
TERM = 2  # argument: the successor's place among the state's own
ODDS = 3  # a factor that is a parameter. Argument: 2 * its index, plus 1 if the event happened
TAGS = 4


class Shapes(NamedTuple):
    first_move: Ints  # [shape], and one past the end
    first_term: Ints  # [move], likewise
    naive: Flags  # [move]
    successor: Ints  # [term]
    weight: Reals  # [term]


class Factors(NamedTuple):
    """What the terms' weights are products of."""

    constant: Reals  # [token]
    event: Ints  # [token]: the argument of ODDS, or -1
    first: Ints  # [term]: a token

    def weights(self, odds: Reals) -> Reals:
        """Given the value of each of the game's parameters."""
        chances = np.ones(2 * len(odds) + 1)
        chances[:-1:2], chances[1::2] = 1 - odds, odds
        return np.multiply.reduceat(self.constant * chances[self.event], self.first)


class Links(NamedTuple):
    """State s leads to `targets[first[s] : first[s + 1]]`."""

    first: Ints
    targets: Ints


class Ordering(NamedTuple):
    """Strongly connected components, successors first. Number c is `states[ends[c] : ends[c + 1]]`."""

    states: Ints
    ends: Ints


@dataclass(frozen=True)
class Graph:
    kinds: Codes  # [state]
    shape: Ints  # [state]
    links: Links
    ordering: Ordering
    shapes: Shapes
    factors: Factors

    @property
    def positions(self) -> int:
        """How many can occur, finished ones included."""
        return len(self.kinds) - 1

    @property
    def unfinished(self) -> int:
        return int(np.count_nonzero(self.kinds < START))

    @property
    def nbytes(self) -> int:
        arrays = (self.kinds, self.shape, *self.links, *self.ordering, *self.shapes, *self.factors)
        return sum(array.nbytes for array in arrays)

    def reweighted(self, odds: Reals) -> Self:
        """The same positions under other values of the parameters that are only odds."""
        return replace(self, shapes=self.shapes._replace(weight=self.factors.weights(odds)))


def read_shapes(script: Reals, odds: Reals) -> tuple[Shapes, Factors]:
    arguments, tags = np.divmod(script.astype(np.int32) - TAGS, TAGS)
    tags[script < 1] = -1
    shapes, moves, terms = (np.flatnonzero(tags == tag) for tag in (SHAPE, MOVE, TERM))
    factors = Factors(np.minimum(script, 1.0), np.where(tags == ODDS, arguments, -1), terms.astype(np.int32))
    first_move = np.searchsorted(moves, np.append(shapes, len(script))).astype(np.int32)
    first_term = np.searchsorted(terms, np.append(moves, len(script))).astype(np.int32)
    naive = arguments[moves].astype(np.int8)
    return Shapes(first_move, first_term, naive, arguments[terms], factors.weights(odds)), factors
