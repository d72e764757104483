"""The limits of the exact solver, and an early test of whether a game is too large."""

import threading
from typing import NamedTuple

import numpy as np

from ludolab.core.diagnostics import LudolabError
from ludolab.core.game import Game
from ludolab.core.model import SEQUENTIAL, Header, Model, random_action, start, step
from ludolab.core.native import routine
from ludolab.core.pointers import peek, view
from ludolab.core.progress import Progress
from ludolab.core.records import Buffer
from ludolab.core.streams import Stream, split
from ludolab.solvers.arrays import Ints, unchecked
from ludolab.solvers.state_index import Index, number_of, position_print

MAX_STATES = 40_000_000  # by default, over all of a game's matchups
BYTES_A_STATE = 150  # a game whose states take more memory than this is allowed fewer of them
MOST_LINKS = 2**30  # in one matchup, so that indices fit 32 bits
_SPARE_BYTES = 64 * 2**20
_PROBE_DEPTH = 500


class _Probe(NamedTuple):
    """Random games that may show a game to be too large. A shorter probe is less sure."""

    after: int  # states of one matchup
    steps: int
    margin: int  # how many times the limit its estimate must be


_PROBES = _Probe(2**12, 2**15, 10), _Probe(2**16, 2**19, 2)


class NotEnumerable(LudolabError):
    """The exact solver cannot take this game. The message says why."""


class TooLarge(NotEnumerable):
    """The game is past the limit on states."""


def require_two_players(game: Game) -> None:
    """On one level."""
    if game.players != 2:
        raise NotEnumerable(
            f"{game.name} has {game.players} player{'s' * (game.players > 1)}, and the exact solver needs two"
        )
    if len(game.levels) > 1:
        raise NotEnumerable(f"{game.name} has several levels, and the solver takes one (see --level)")


def require_enumerable(game: Game) -> None:
    require_two_players(game)
    if not game.model.key or game.type.dynamics != SEQUENTIAL:
        raise NotEnumerable(f"the players of {game.name} do not take turns")
    if game.type.hidden_information:  # its values would be those of players who see everything
        raise NotEnumerable(f"{game.name} has hidden information")


class StateBudget:
    """The states and memory that a game's matchups may take together. Threads share it."""

    def __init__(self, game: Game, max_states: int, *, may_probe: bool = True) -> None:
        """With `may_probe`, random games may show early that the limit will be passed."""
        self.game, self.max_states = game, max_states
        self._taken: dict[tuple[int, int], tuple[int, int]] = {}
        self._states = self._bytes = 0
        self._probes = list(_PROBES if may_probe else ())
        self._lock = threading.Lock()

    def claim(self, matchup: tuple[int, int], states: int, size: int, progress: Progress) -> None:
        """Note what a matchup takes so far, and raise `TooLarge` if that is too much."""
        with self._lock:
            states_before, size_before = self._taken.get(matchup, (0, 0))
            self._taken[matchup] = states, size
            self._states += states - states_before
            self._bytes += size - size_before
            if self._states > self.max_states:
                raise self.refusal()
            if self._bytes > (most := BYTES_A_STATE * self.max_states + _SPARE_BYTES):
                raise TooLarge(f"the positions of {self.game.name} take over {most / 2**20:,.0f} MB")
            while self._probes and (states > self._probes[0].after or size > _SPARE_BYTES):
                _, steps, margin = self._probes[0]
                if fewest_positions(self.game, matchup, steps, progress) > margin * self.max_states:
                    raise self.refusal()
                del self._probes[0]

    def refusal(self) -> TooLarge:
        return TooLarge(f"{self.game.name} is past the limit of {self.max_states:,} positions")


def fewest_positions(game: Game, matchup: tuple[int, int], steps: int, progress: Progress) -> float:
    """A low estimate of a matchup's number of positions, from how seldom random games repeat one.

    This is Chao's (1987) bound on the number of species, summed over the depths at which they are first met.
    """
    state, stream = game.start(materials=matchup if game.materials else None), Stream(1)
    index, key = Index.empty(steps), Buffer(8 * game.model.key_words)
    games, depths = np.zeros((2, steps), np.int32)
    addresses = game.model.address, state.address, key.address, stream.address, progress.stop.address
    _meet_positions(index, games, depths, addresses)
    once, twice = (np.bincount(depths[games == count], minlength=_PROBE_DEPTH) for count in (1, 2))
    return index.size + float(np.sum(once * (once - 1.0) / (2 * (twice + 1))))


@routine
def _meet_positions(arrays: Index, games: Ints, depths: Ints, addresses: tuple[int, ...]) -> None:
    """Count the random games in which each position occurs, and note the depth of its first occurrence."""
    index, model, state = unchecked(arrays), view(addresses[0], Model), view(addresses[1], Header)
    key, stream, stop = addresses[2], view(addresses[3], Stream), addresses[4]
    depth = earlier = 0  # positions met before this game
    for _ in range(len(games)):
        if peek(stop):
            return
        if state.ending or depth == _PROBE_DEPTH - 1:
            split(stream, state.chance)
            start(model, state)
            depth, earlier = 0, index.used[0]
            continue  # a game may be over as it starts
        step(model, state, random_action(model, state, state.mover, stream))
        depth += 1
        position = number_of(index, position_print(model, state, key))
        if not games[position]:
            games[position], depths[position] = 1, depth
        elif position < earlier:
            games[position] += 1
