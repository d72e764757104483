"""Matchups of a game in which the players choose nothing but their material, as in the fight of a sheet.

No agent is needed for such a game. So millions of episodes cost seconds, and the only error is luck.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ludolab.arena.episodes import TURN_BASED_TICKS
from ludolab.core.diagnostics import LudolabError
from ludolab.core.game import Game
from ludolab.core.model import WIN, Header, Model, has_fault, legal_actions, start, step
from ludolab.core.native import routine
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.progress import Progress, in_threads
from ludolab.core.records import Buffer
from ludolab.core.source import Value
from ludolab.core.streams import Stream, child_seed, split
from ludolab.measures.estimates import Estimate, wilson
from ludolab.solvers.arrays import Reals

Counts = NDArray[np.int64]

# The columns of a table of counts, which has a row for each pair of materials.
EPISODES, WON, LOST, FIRST_SEAT_WON, CUT_SHORT, STEPS, UNFIT = range(7)
MOST_SOLVED_MATERIALS, MOST_SOLVED_POSITIONS = 40, 1_000_000  # past these, playing is much quicker
_PILOT_PAIRS, _PILOT_EPISODES = 2000, 400
_LONG = 8  # a matchup stops early once it has taken this many times the usual steps
_PAIRS_A_TASK = 64
_MOST_TICKS, _LONG_PAIRS = 1_000_000, 8  # so many pairs that were cut short are tried again for so long


class NotForced(LudolabError):
    """A player had a choice after all, or a rule could not be carried out."""


@dataclass(frozen=True)
class Tally:
    """The results of every pair of materials, half of them from each seat."""

    materials: int
    counts: Counts

    @functools.cached_property
    def episodes(self) -> Counts:
        """[row, column]"""
        found = np.zeros((self.materials,) * 2, np.int64)
        found[np.triu_indices(self.materials, 1)] = self.counts[:, EPISODES]
        return found + found.T

    @functools.cached_property
    def shares(self) -> Reals:
        """The row's share of wins against the column. A draw counts half."""
        lead = np.zeros((self.materials,) * 2)
        lead[np.triu_indices(self.materials, 1)] = (self.counts[:, WON] - self.counts[:, LOST]) / (
            2 * self.counts[:, EPISODES]
        )
        return 0.5 + lead - lead.T

    @property
    def first_seat(self) -> Estimate:
        return self._share(self.counts[:, FIRST_SEAT_WON] + self._undecided / 2)

    @property
    def undecided(self) -> Estimate:
        return self._share(self._undecided)

    @property
    def drawn(self) -> Estimate:
        return self._share(self._undecided - self.counts[:, CUT_SHORT])

    @property
    def cut_short(self) -> Estimate:
        return self._share(self.counts[:, CUT_SHORT])

    @property
    def _undecided(self) -> Counts:
        return self.counts[:, EPISODES] - self.counts[:, WON] - self.counts[:, LOST]

    def _share(self, counts: Counts | Reals) -> Estimate:
        """A share of all episodes. Each pair has the same weight, however many episodes it played."""
        episodes = self.counts[:, EPISODES]
        return wilson(float((counts / episodes).mean()), round(len(episodes) ** 2 / (1 / episodes).sum()))


class Playouts:
    """Plays a game and its variants. The same seed gives each matchup the same luck in all of them."""

    def __init__(self, game: Game, steps: float, max_ticks: int) -> None:
        """`steps` is the usual length of an episode."""
        self.game, self.steps, self.max_ticks = game, steps, max_ticks
        self.pairs = np.array(list(combinations(range(len(game.materials)), 2)))
        self._needs = {one.name: one.needs for one in game.parameters}
        self._unchanged: dict[tuple[int, int], Counts] = {}  # for the latest episodes and seed

    @classmethod
    def of(cls, game: Game, max_ticks: int | None, progress: Progress) -> "Playouts | None":
        """Returns None if a player has a choice in any of some trial episodes."""
        if game.players != 2 or len(game.materials) < 2 or game.type.is_real_time or len(game.levels) > 1:
            return None
        playouts = cls(game, max_ticks or TURN_BASED_TICKS, max_ticks or TURN_BASED_TICKS)
        tried = np.arange(0, len(playouts.pairs), -(-len(playouts.pairs) // _PILOT_PAIRS))
        try:
            counts = playouts._pilot(tried, progress)
            if not max_ticks and len(cut_short := tried[counts[:, CUT_SHORT] > 0]):
                playouts.steps = playouts.max_ticks = playouts._ticks_needed(cut_short, progress)
                counts = playouts._pilot(tried, progress)
        except NotForced:
            return None
        playouts.steps = max(float(counts[:, STEPS].sum() / counts[:, EPISODES].sum()), 1)
        return playouts

    def _pilot(self, which: Counts, progress: Progress) -> Counts:
        return self._played(self.game, which, max(_PILOT_EPISODES // len(which), 2), 0, 1, progress.muted())

    def _ticks_needed(self, cut_short: Counts, progress: Progress) -> int:
        """A limit within which long matchups end, so that only endless ones count as draws."""
        patient = Playouts(self.game, _MOST_TICKS, _MOST_TICKS)
        some = cut_short[:: -(-len(cut_short) // _LONG_PAIRS)]
        counts = patient._played(self.game, some, 2, 0, 1, progress.muted())
        ended = counts[counts[:, CUT_SHORT] == 0]
        longest = (ended[:, STEPS] // ended[:, EPISODES]).max(initial=0)
        return int(np.clip(_LONG * longest, self.max_ticks, _MOST_TICKS))

    def affordable(self, steps: int, least: int, most: int) -> int:
        """How many episodes each pair can play within a budget of steps."""
        return min(max(int(steps / self.steps / len(self.pairs)) // 10 * 10, least), most)

    def tally(
        self, changes: Mapping[str, Value], episodes: int, seed: int, workers: int | None, progress: Progress
    ) -> Tally:
        """Only the matchups that the changes can affect are played again. Raises `NotForced`."""
        needs = [self._needs.get(name, frozenset()) for name in changes]
        affected = np.array(
            [any(not one or not one.isdisjoint(own) for one in needs) for own in self.game.materials]
        )
        is_changed, key = affected[self.pairs].any(axis=1), (episodes, seed)
        counts = self._unchanged.get(key, np.zeros((len(self.pairs), UNFIT + 1), np.int64)).copy()
        which = np.flatnonzero(is_changed | (counts[:, EPISODES] == 0))
        game = self.game.with_values(changes) if changes else self.game
        counts[which] = self._played(game, which, episodes, seed, workers, progress)
        self._unchanged = {key: np.where(is_changed[:, None], self._unchanged.get(key, 0), counts)}
        return Tally(len(affected), counts)

    def _played(
        self, game: Game, which: Counts, episodes: int, seed: int, workers: int | None, progress: Progress
    ) -> Counts:
        seeds = np.random.PCG64(child_seed(seed, "playouts")).random_raw(len(self.pairs))
        limits = episodes, int(_LONG * episodes * self.steps), self.max_ticks

        def play(part: Counts) -> Counts:
            state, legal, stream = Buffer(game.model.capacity), Buffer(4 * game.model.most_actions), Stream()
            addresses = (
                game.model.address,
                state.address,
                legal.address,
                stream.address,
                progress.stop.address,
            )
            _play(
                self.pairs[part],
                seeds[part],
                counts := np.zeros((len(part), UNFIT + 1), np.int64),
                limits,
                addresses,
            )
            progress.check()
            if counts[:, UNFIT].any():
                raise NotForced(f"in {game.name} a player has a choice, or a rule cannot be carried out")
            if workers != 1:
                progress.advance(len(part))
            return counts

        size = len(which) if workers == 1 else min(_PAIRS_A_TASK, len(which) // _PAIRS_A_TASK + 1)
        parts = np.array_split(which, max(len(which) // max(size, 1), 1))
        return np.concatenate(in_threads(play, parts, workers, progress))


@routine
def _play(
    pairs: Counts,
    seeds: NDArray[np.uint64],
    counts: Counts,
    limits: tuple[int, int, int],
    addresses: tuple[int, ...],
) -> None:
    model, state, stream = view(addresses[0], Model), view(addresses[1], Header), view(addresses[3], Stream)
    legal, (episodes, most_steps, max_ticks) = array_at(addresses[2], 1, np.int32), limits
    state.tape = state.log = 0
    for pair in range(len(pairs)):
        stream.state, own = seeds[pair], counts[pair]
        while own[EPISODES] < episodes and own[STEPS] < most_steps:
            for seat in range(2):  # of the pair's first material
                state.materials[seat], state.materials[1 - seat] = pairs[pair, 0], pairs[pair, 1]
                split(stream, state.chance)
                start(model, state)
                while not state.ending and state.tick < max_ticks:
                    if legal_actions(model, state, state.mover, addresses[2]) > 1 or peek(addresses[4]):
                        own[UNFIT] = 1
                        return
                    step(model, state, legal[0])
                if has_fault(state):
                    own[UNFIT] = 1
                    return
                own[EPISODES] += 1
                own[WON] += state.results[seat] == WIN
                own[LOST] += state.results[1 - seat] == WIN
                own[FIRST_SEAT_WON] += state.results[0] == WIN
                own[CUT_SHORT] += not state.ending
                own[STEPS] += state.tick + 1
