"""The tree of a two-player zero-sum game, as its players can tell its histories apart."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.chance import MAX_DRAWS, rewind
from ludolab.core.faults import FaultError, describe_fault
from ludolab.core.game import Game, State
from ludolab.core.lazy import lazy
from ludolab.core.model import SEQUENTIAL, Header
from ludolab.core.progress import Progress
from ludolab.core.records import Buffer
from ludolab.solvers import tree_kernel as native
from ludolab.solvers.arrays import Ints, with_capacity
from ludolab.solvers.enumeration import Matchup
from ludolab.solvers.limits import BYTES_A_STATE, MAX_STATES, NotEnumerable, TooLarge, require_two_players
from ludolab.solvers.state_index import Index
from ludolab.solvers.tree_kernel import Ends, Frame, Listing, Sets, Walk, walk_some

Move = tuple[State, int]  # an action, and the state before it

_FIRST_ROOM = 2048
_LEAST_MEMORY = 2**19  # in histories: so much is allowed whatever the limit
_SIZE_AFTER = 2**16  # histories. A smaller game is listed before its size could be estimated.
_SIZING_MARGIN = 1.5
_BYTES_AN_END, _BYTES_A_SET, _BYTES_A_SEQUENCE = 20, 50, 52  # while solving
_REFUSALS = {
    native.TOO_DEEP: f"may last over {native.MOST_DEPTH:,} moves",
    native.TOO_BUSHY: f"has too many outcomes of chance to list (a move may draw {MAX_DRAWS} times)",
    native.NOT_ZERO_SUM: "is not zero-sum: its players' payoffs do not always add up to the same",
    native.FORGETFUL: "gives a player different choices in positions that the player cannot tell apart",
}


@dataclass(frozen=True, eq=False)
class Tree:
    """One matchup in sequence form: see `tree_kernel`."""

    game: Game
    matchup: Matchup
    index: Index  # numbers the information sets
    sets: Sets
    actions: Ints  # [sequence]
    ends: Ends
    histories: int
    mean_payoff: float  # of the two seats. It is the same at every end.

    @property
    def information_sets(self) -> int:
        return len(self.sets.seat)

    @lazy
    def largest_payoff(self) -> float:
        return float(max(self.ends.payoff.max(), -self.ends.payoff.min()))

    @lazy
    def has_stakes(self) -> bool:
        """Whether some wins are worth more than others."""
        plain = (0, self.largest_payoff, -self.largest_payoff)
        return sum(int(np.count_nonzero(self.ends.payoff == one)) for one in {*plain}) < len(self.ends.payoff)

    def sequences_at(self, information_set: int) -> slice:
        return slice(*self.sets.first[information_set : information_set + 2])

    def visit(self, wanted: NDArray[np.bool_], progress: Progress) -> Iterator[tuple[int, list[Move], State]]:
        """Each wanted information set, with the moves of a history that leads to it, and its state."""
        listing = Listing(
            self.index, self.sets, self.actions, self.ends, self.actions, wanted.astype(np.int8)
        )
        walker = _Walker(self.game, self.matchup, native.VISITING, progress)
        for _ in range(int(wanted.sum())):
            while walker.advance(listing) != native.PAUSED:
                pass
            states, sequences = walker.path()
            moves = [
                (state, int(self.actions[after[state.header.mover]]))
                for state, after in zip(states, sequences[1:], strict=False)
            ]
            yield walker.walk.information_set, moves, states[-1]


def needs_mixed_strategies(game: Game) -> bool:
    """Whether its players take turns, but do not see everything or sometimes choose at once."""
    return not game.type.is_real_time and (game.type.hidden_information or game.type.dynamics != SEQUENTIAL)


def list_tree(
    game: Game, matchup: Matchup = (0, 0), max_histories: int = MAX_STATES, progress: Progress | None = None
) -> Tree:
    """Raises `NotEnumerable`, which includes `TooLarge`, if the game is not for this solver."""
    require_two_players(game)
    if game.type.is_real_time or (needs_mixed_strategies(game) and not game.model.information):
        raise NotEnumerable(f"the players of {game.name} do not take turns")
    progress = progress or Progress()
    walker, listing = _Walker(game, matchup, native.LISTING, progress), _empty_listing()
    walk, may_size, status = walker.walk, True, native.FULL
    while status != native.COMPLETE:
        listing = _with_room(listing, walk, game.model.most_actions) if status == native.FULL else listing
        status = walker.advance(listing)
        size = (
            _BYTES_AN_END * walk.ends
            + _BYTES_A_SET * listing.set_index.size
            + _BYTES_A_SEQUENCE * walk.sequences
        )
        if walk.histories > max_histories or size > BYTES_A_STATE * max(max_histories, _LEAST_MEMORY):
            raise too_large(game, max_histories)
        if may_size and walk.histories > _SIZE_AFTER:
            may_size, most = False, _SIZING_MARGIN * max_histories
            if estimated_histories(game, matchup, most, progress) > most:
                raise too_large(game, max_histories)

    count = listing.set_index.size
    kept: tuple[NDArray[Any], ...] = *listing.sets, listing.actions, *listing.ends
    for array, length in zip(kept, (count, count, count + 1, walk.sequences, *[walk.ends] * 4), strict=True):
        array.resize(length, refcheck=False)
    return Tree(game, matchup, *listing[:4], int(walk.histories), walk.total / 2)


def estimated_histories(game: Game, matchup: Matchup, enough: float, progress: Progress) -> float:
    """An unbiased estimate from a thinned walk, which stops early once it has counted enough."""
    walker, unused = _Walker(game, matchup, native.SIZING, progress), _empty_listing()
    while walker.advance(unused) != native.COMPLETE and walker.walk.histories <= enough:
        pass
    return walker.walk.histories


class _Walker:
    """The memory of one walk."""

    def __init__(self, game: Game, matchup: Matchup, purpose: int, progress: Progress) -> None:
        self._game, self._progress, model = game, progress, game.model
        offset = _aligned(native.FRAME_BYTES + 4 * model.most_actions)
        size = offset + _aligned(model.capacity)
        self._frames = Buffer(size * (native.MOST_DEPTH + 1))
        for depth in range(native.MOST_DEPTH + 1 if purpose == native.SIZING else 0):
            Frame.from_address(self._frames.address + depth * size).histories = 0
        self.walk = Walk(model.address, progress.stop.address, purpose, self._frames.address, size, offset)
        self.walk.sequences = 2
        root = Frame(chance=1.0, sequences=(0, 1), actions=1)
        rewind(root.tape)
        before_play = Header(size=ctypes.sizeof(Header), materials=matchup)
        ctypes.memmove(self._frames.address, root.address, native.FRAME_BYTES)
        ctypes.memmove(self._frames.address + offset, before_play.address, before_play.size)

    def advance(self, listing: Listing) -> int:
        status = walk_some(listing, self.walk.address)
        self._progress.check()
        if status == native.FAULTY:
            context = ", in a position that play can reach, so the game cannot be solved"
            raise FaultError([describe_fault(self._game.source.rules, self.walk.fault, context)])
        if status in _REFUSALS:
            raise NotEnumerable(f"{self._game.name} {_REFUSALS[status]}")
        return status

    def path(self) -> tuple[list[State], list[list[int]]]:
        """The states of the present history, and the last sequences of the two seats in each."""
        walk, states = self.walk, [self._game.new_state() for _ in range(self.walk.depth)]
        frames = [walk.frames + depth * walk.frame_bytes for depth in range(1, walk.depth + 1)]
        for state, frame in zip(states, frames, strict=True):
            state.load_from(frame + walk.state_offset)
        return states, [list(Frame.from_address(frame).sequences) for frame in frames]


def _aligned(size: int) -> int:
    return -(-size // 16) * 16


def too_large(game: Game, most: int) -> TooLarge:
    return TooLarge(f"{game.name} is past the limit of {most:,} histories")


def _empty_listing() -> Listing:
    def empty(kind: type[np.generic]) -> Any:
        return np.empty(_FIRST_ROOM, kind)

    sets = Sets(empty(np.int8), empty(np.int32), np.full(_FIRST_ROOM, 2, np.int32))
    ends = Ends(empty(np.int32), empty(np.int32), empty(np.float64), empty(np.float32))
    recent = np.zeros(native.RECENT_ENDS, np.int32)
    return Listing(
        Index.empty(_FIRST_ROOM), sets, np.full(_FIRST_ROOM, -1, np.int32), ends, recent, empty(np.int8)
    )


def _with_room(listing: Listing, walk: Walk, most_actions: int) -> Listing:
    """Grow whatever could not take another step, and tell the walk how far it may fill each array."""
    index = listing.set_index.reserved(listing.set_index.size + 1)
    sets = Sets._make(with_capacity(array, index.room + 1) for array in listing.sets)
    ends = Ends._make(with_capacity(array, walk.ends + 1) for array in listing.ends)
    actions = with_capacity(listing.actions, walk.sequences + most_actions)
    walk.set_room, walk.end_room, walk.sequence_room = (
        index.room,
        len(ends.chance),
        len(actions) - most_actions,
    )
    return listing._replace(set_index=index, sets=sets, actions=actions, ends=ends)
