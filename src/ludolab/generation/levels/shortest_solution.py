"""Breadth-first search for the fewest moves that win a puzzle."""

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.lookahead import aligned
from ludolab.agents.planner.state_hashing import Background, StateHash, hash_state, slot
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, copy_state, outcome, step
from ludolab.core.native import kernel, routine
from ludolab.core.pointers import peek, view
from ludolab.core.progress import Progress
from ludolab.core.records import I64, Address, Buffer, Record
from ludolab.generation.playback import ActionScript

_TABLE_BITS = 21
_MOST_POSITIONS = 400_000
_LAYER_BYTES = 1 << 26  # for the states at one depth
_LONGEST_WAIT = 40


class _Search(Record):
    model: Model
    state: Address
    layers: Address  # two, which take turns
    background: Address  # empty, since nothing in a puzzle moves by itself
    hashed: StateHash
    stop: Address
    depth: I64  # no fewer moves win
    winner: I64  # a position, or 0


def shortest_solution(game: Game, seed: int, progress: Progress) -> tuple[ActionScript | None, int]:
    """A win in the fewest moves (None if there are too many positions), and a lower bound on its moves."""
    model, state, background = game.model, game.start(seed), Background()
    layers, words = Buffer(2 * _LAYER_BYTES), Buffer(8 * model.key_words)
    search = _Search(model, state.address, layers.address, background.address, stop=progress.stop.address)
    search.hashed.words = words.address
    keys = np.array([key for key in state.legal_actions() if key != model.idle], np.int32)
    positions = np.zeros((_MOST_POSITIONS, 3), np.int32)  # the parent, the key and the ticks waited
    _search(search.address, keys, positions, np.zeros(1 << _TABLE_BITS, np.int64))
    progress.check()
    actions, position = list[int](), search.winner
    while position:
        position, action, waits = positions[position].tolist()
        actions[:0] = [action, *[model.idle] * waits]
    return ActionScript(0, seed, (), tuple(actions)) if actions else None, search.depth


@kernel
def _digest(search: _Search, state: Header) -> int:
    hash_state(search.model, state, view(search.background, Background), search.hashed)
    return search.hashed.digest | 1  # 0 marks an empty slot


@kernel
def _slot_of(seen: NDArray[np.int64], digest: int) -> int:
    index = slot(digest, _TABLE_BITS)
    while seen[index] and seen[index] != digest:
        index = (index + 1) % len(seen)
    return index


@kernel
def _move(search: _Search, state: Header, key: int, seen: NDArray[np.int64]) -> int:
    """Press a key, and wait until all is still. Returns the ticks waited, or -1 if lost or met before."""
    step(search.model, state, key)
    waits, digest = 0, _digest(search, state)
    while not state.ending and not seen[_slot_of(seen, digest)] and waits < _LONGEST_WAIT:
        step(search.model, state, search.model.idle)
        before, digest = digest, _digest(search, state)
        if digest == before:
            state.tick -= 1  # that step changed nothing, and must not count against a time-out
            break
        waits += 1
    index = _slot_of(seen, digest)
    if outcome(state, 0) <= 0 and (state.ending or seen[index]):
        return -1
    seen[index] = digest
    return waits


@routine
def _search(
    address: int, keys: NDArray[np.int32], positions: NDArray[np.int32], seen: NDArray[np.int64]
) -> None:
    search = view(address, _Search)
    state = view(search.state, Header)
    copy_state(state, view(search.layers, Header))
    position, count = 0, 1
    while position < count:
        read = search.layers + search.depth % 2 * _LAYER_BYTES
        search.depth += 1
        start = write = search.layers + search.depth % 2 * _LAYER_BYTES
        for parent in range(position, count):
            stored = view(read, Header)
            for key in keys:
                copy_state(stored, state)
                waits = _move(search, state, key, seen)
                if waits < 0:
                    continue
                if count == len(positions) or write + state.size > start + _LAYER_BYTES or peek(search.stop):
                    return
                row = positions[count]
                row[0], row[1], row[2] = parent, key, waits
                if state.ending:
                    search.winner = count
                    return
                copy_state(state, view(write, Header))
                write += aligned(state.size)
                count += 1
            read += aligned(stored.size)
            position += 1
