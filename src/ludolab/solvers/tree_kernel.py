"""The native loop that walks every history of a game, depth first, and lists it in sequence form.

A *sequence* is an action at an information set. It stands for all of that player's choices up to there.
Sequences 0 and 1 are the empty ones of the two seats.
"""

import ctypes
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ludolab.core.chance import MAX_DRAWS, Tape, rewind, wind_on
from ludolab.core.model import (
    Header,
    Model,
    copy_state,
    has_fault,
    information_key,
    legal_actions,
    payoff,
    start,
    step,
)
from ludolab.core.native import inlined, kernel, routine
from ludolab.core.pointers import address_of, array_at, peek, view
from ludolab.core.records import F64, I64, Address, Record
from ludolab.core.streams import Stream, uniform
from ludolab.solvers.arrays import Codes, Flags, Ints, Reals, unchecked
from ludolab.solvers.state_index import Fingerprint, Index, mixed, number_of

LISTING, VISITING, SIZING = range(3)  # what a walk is for
GOING, COMPLETE, FULL, PAUSED, TOO_DEEP, TOO_BUSHY, FAULTY, NOT_ZERO_SUM, FORGETFUL = range(9)
MOST_DEPTH = 1000
RECENT_ENDS = 2**16
_STEPS_A_CALL = 2**16
_KEPT_A_DEPTH = 100  # when sizing, about so many histories of each length are followed
_ROUNDING = 1e-9


class Frame(Record):
    """One state on the present path, and how far its successors have been walked."""

    chance: F64  # of getting here. When sizing, the number of histories that this one stands for.
    sequences: Annotated[list[I64], 2]  # each seat's last
    first: I64  # the sequence of its first action
    actions: I64
    action: I64  # the place of the one that is being walked
    histories: F64  # when sizing: how many of this depth have been met
    tape: Tape


FRAME_BYTES = ctypes.sizeof(Frame)


class Walk(Record):
    model: Address
    stop: Address
    purpose: I64
    frames: Address  # each is a Frame, then its legal actions, then its state
    frame_bytes: I64
    state_offset: I64
    depth: I64  # of the frame whose successors are being walked. Frame 0 comes before `start`.
    histories: F64
    ends: I64
    sequences: I64
    information_set: I64  # the one that was met last
    total: F64  # of the two payoffs, which must always be the same
    fault: I64
    # How much of each array may be in use before another step might not fit:
    end_room: I64
    set_room: I64
    sequence_room: I64
    stream: Stream


class Sets(NamedTuple):
    """Information sets, each numbered after all that come before it in play."""

    seat: Codes
    parent: Ints  # that seat's last sequence
    first: Ints  # its own sequences begin here, and end where those of the next begin


class Ends(NamedTuple):
    """Ways in which the game ends. One entry may stand for several that no player can tell apart."""

    sequence_0: Ints  # seat 0's last
    sequence_1: Ints
    chance: Reals
    payoff: NDArray[np.float32]  # half of seat 0's lead over seat 1


class Listing(NamedTuple):
    set_index: Index
    sets: Sets
    actions: Ints  # [sequence]
    ends: Ends
    recent_ends: Ints  # a cache from a hash of an end to its number
    pause_at: Flags  # [information set], when visiting


@kernel
def set_print(model: Model, state: Header, seat: int) -> Fingerprint:
    """Names an information set. Both players know the materials."""
    matchup = state.materials[0] << 16 | state.materials[1]
    key = information_key(model, state, seat)
    return mixed(mixed(key) + 2 * matchup + seat), key


@routine
def walk_some(arrays: Listing, walk_address: int) -> int:
    """Work for a moment. After FULL make room, and call again as after GOING and PAUSED."""
    listing, walk = unchecked(arrays), view(walk_address, Walk)
    model = view(walk.model, Model)
    for _ in range(_STEPS_A_CALL):
        at = walk.frames + walk.depth * walk.frame_bytes
        frame = view(at, Frame)
        if frame.action == frame.actions:
            if not walk.depth:
                return COMPLETE
            walk.depth -= 1
            continue
        if walk.purpose == LISTING and _is_full(listing, walk):
            return FULL
        status = _take_step(listing, walk, model, at)
        if status != GOING or peek(walk.stop):
            return status
    return GOING


@inlined
def _is_full(listing: Listing, walk: Walk) -> bool:
    crowded = listing.set_index.used[0] >= walk.set_room or walk.sequences > walk.sequence_room
    return crowded or walk.ends >= walk.end_room


@inlined
def _take_step(listing: Listing, walk: Walk, model: Model, at: int) -> int:
    """Play the next outcome of the next action of the frame at an address, into the frame after it."""
    frame, below = view(at, Frame), view(at + walk.frame_bytes, Frame)
    parent, child = view(at + walk.state_offset, Header), view(address_of(below) + walk.state_offset, Header)
    tape = frame.tape
    copy_state(parent, child)
    child.tape = address_of(tape)
    below.sequences[0], below.sequences[1] = frame.sequences[0], frame.sequences[1]
    if walk.depth:
        below.sequences[parent.mover] = frame.first + frame.action
        step(model, child, _legal(at, frame.actions)[frame.action])
    else:
        start(model, child)
    child.tape = 0
    if tape.length > MAX_DRAWS or (walk.purpose == SIZING and _is_bushy(tape)):
        return TOO_BUSHY
    if has_fault(child):  # only now: past the end of the tape, the draws are not real ones
        walk.fault = child.fault
        return FAULTY
    below.chance = frame.chance * (1.0 if walk.purpose == SIZING else tape.probability)
    if not wind_on(tape):
        rewind(tape)
        frame.action += 1
    walk.histories += below.chance if walk.purpose == SIZING else 1.0
    if child.ending:
        return _add_end(listing, walk, model, below, child) if walk.purpose == LISTING else GOING
    if walk.purpose == SIZING and not _survives(walk, below):
        return GOING
    return _descend(listing, walk, model, below, child)


@kernel
def _is_bushy(tape: Tape) -> bool:
    """Whether one step has far too many outcomes to try, as a shuffle may."""
    outcomes = 1.0
    for at in range(tape.length):
        outcomes *= tape.draws[at].ways
    return outcomes > 1e8


@kernel
def _survives(walk: Walk, frame: Frame) -> bool:
    """Russian roulette: few histories are followed, and each then counts for those that were not."""
    frame.histories += frame.chance
    least = frame.histories / _KEPT_A_DEPTH
    if uniform(walk.stream) * least > frame.chance:
        return False
    frame.chance = max(frame.chance, least)
    return True


@inlined
def _descend(listing: Listing, walk: Walk, model: Model, frame: Frame, state: Header) -> int:
    walk.depth += 1
    if walk.depth == MOST_DEPTH:
        return TOO_DEEP
    seat, sets = state.mover, listing.sets
    frame.action, frame.actions = 0, legal_actions(model, state, seat, address_of(frame) + FRAME_BYTES)
    rewind(frame.tape)
    if state.fault:  # met while the actions were listed
        walk.fault = state.fault
        return FAULTY
    if walk.purpose == SIZING:
        return GOING
    known, legal = listing.set_index.used[0], _legal(address_of(frame), frame.actions)
    number = walk.information_set = number_of(listing.set_index, set_print(model, state, seat))
    if number == known:
        sets.seat[number], sets.parent[number] = seat, frame.sequences[seat]
        for action in legal:
            listing.actions[walk.sequences] = action
            walk.sequences += 1
        sets.first[number + 1] = walk.sequences
    frame.first = sets.first[number]
    if sets.parent[number] != frame.sequences[seat] or sets.first[number + 1] - frame.first != frame.actions:
        return FORGETFUL
    if walk.purpose == VISITING and listing.pause_at[number]:
        listing.pause_at[number] = 0
        return PAUSED
    return GOING


@inlined
def _add_end(listing: Listing, walk: Walk, model: Model, frame: Frame, state: Header) -> int:
    own, other, ends = payoff(model, state, 0), payoff(model, state, 1), listing.ends
    if state.fault:
        walk.fault = state.fault
        return FAULTY
    if not walk.ends:
        walk.total = own + other
    if abs(own + other - walk.total) > _ROUNDING * (1 + abs(own)):
        return NOT_ZERO_SUM
    first, second, lead = frame.sequences[0], frame.sequences[1], np.float32((own - other) / 2)
    slot = mixed((first << 32 | second) + int(lead * 1009) * 0x9E3779B1) & RECENT_ENDS - 1
    end = listing.recent_ends[slot]
    is_alike = end < walk.ends and ends.sequence_0[end] == first and ends.sequence_1[end] == second
    if is_alike and ends.payoff[end] == lead:
        ends.chance[end] += frame.chance
        return GOING
    end = listing.recent_ends[slot] = walk.ends
    ends.sequence_0[end], ends.sequence_1[end] = first, second
    ends.chance[end], ends.payoff[end] = frame.chance, lead
    walk.ends += 1
    return GOING


@inlined
def _legal(frame_address: int, count: int) -> Ints:
    return array_at(frame_address + FRAME_BYTES, count, np.int32)
