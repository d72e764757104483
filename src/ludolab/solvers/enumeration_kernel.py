"""The native loop that enumerates a matchup: every move of every position, with every outcome of chance."""

from typing import NamedTuple

import numpy as np

from ludolab.core.chance import COMPUTED, MAX_DRAWS, Tape, rewind, wind_on
from ludolab.core.model import (
    Header,
    Model,
    copy_state,
    has_fault,
    legal_actions,
    naive_actions,
    outcome,
    start,
    step,
)
from ludolab.core.native import kernel, routine
from ludolab.core.pointers import address_of, array_at, copy_bytes, peek, view
from ludolab.core.records import I64, Address, Bool, Record
from ludolab.solvers.arrays import Codes, Ints, Reals, Words, unchecked
from ludolab.solvers.graph import DRAWN, LOST, MOVE, ODDS, ROOT, SHAPE, START, TAGS, TERM, WON, Links
from ludolab.solvers.state_index import Index, decision_print, fingerprint, number_of, position_print

EXPANDED, COMPLETE, FULL, TOO_BUSHY, FAULTY = range(5)  # why the loop returned
MOST_OUTCOMES = 1_000_000  # of all the moves in one position
TOKENS_A_TERM = MAX_DRAWS + 4  # at most, with a shape and a move begun before it
NONE = -1
_OUTCOMES_A_CALL = 500_000
_SUCCESSORS_COMPARED = 32  # a successor listed twice costs only memory


class Job(Record):
    """What the loop needs besides arrays, and how far it has got."""

    model: Address
    stop: Address
    parent: Address  # of the state being expanded
    child: Address
    key: Address
    legal: Address
    naive: Address
    with_decisions: Bool  # also note the naive player's moves, and fingerprint each decision
    seats_alike: Bool
    current: I64  # the parent's number, or NONE
    expanded: I64  # states
    outcomes: I64  # of the parent, so far
    fault: I64  # its code, after FAULTY
    script_kept: I64  # tokens of the shapes found so far. The parent's shape is drafted after them.
    # How much of each array is in use, and how much may be before another outcome might not fit:
    targets: I64
    script: I64
    pending: I64
    position_room: I64
    target_room: I64
    script_room: I64
    pending_room: I64
    shape_room: I64
    tape: Tape


class Draft(NamedTuple):
    """A graph in the making. Positions are numbered as they are found, and states as they are expanded."""

    positions: Index
    shapes: Index
    state_of: Ints  # [position]
    kinds: Codes  # [state]
    shape: Ints  # [state]
    decisions: Words  # [state]: a fingerprint
    links: Links  # to positions, until `renumber`
    script: Reals
    pending: Words  # a stack of unexpanded positions: each one's bytes, number and length in words


@routine
def expand_some(arrays: Draft, job_address: int) -> int:
    """Work for a moment. After FULL, make room and call again: the unfinished state is begun anew."""
    draft, job = unchecked(arrays), view(job_address, Job)
    script, pending = address_of(arrays.script), address_of(arrays.pending)
    outcomes = 0
    while outcomes < _OUTCOMES_A_CALL and not peek(job.stop):
        if job.current == NONE:
            if not job.pending:
                return COMPLETE
            job.current, words = draft.pending[job.pending - 2], draft.pending[job.pending - 1]
            job.pending -= words + 2
            copy_bytes(job.parent, pending + 8 * job.pending, view(pending + 8 * job.pending, Header).size)
        status = _expand(draft, job, script, pending)
        if status != EXPANDED:
            return status
        job.current = NONE
        outcomes += job.outcomes
    return EXPANDED


@routine
def renumber(targets: Ints, state_of: Ints) -> None:
    for link in range(len(targets)):
        targets[link] = state_of[targets[link]]


@kernel
def _expand(draft: Draft, job: Job, script: int, pending: int) -> int:
    model, parent, state = view(job.model, Model), view(job.parent, Header), job.expanded
    job.targets, job.script, job.outcomes = draft.links.first[state], job.script_kept, 0
    if draft.shapes.used[0] >= job.shape_room or job.script > job.script_room:
        return FULL
    kind = START if state == ROOT else _kind(parent)
    moves = naive_moves = 1 if kind == START else 0
    decision = (0, 0)
    if kind < START:
        moves = legal_actions(model, parent, kind, job.legal)
        if job.with_decisions:
            naive_moves = naive_actions(model, parent, kind, job.naive)
            decision = decision_print(model, parent, job.key, job.seats_alike)
        if parent.fault:  # met while the actions were listed
            job.fault = parent.fault
            return FAULTY
    legal, naive = array_at(job.legal, moves, np.int32), array_at(job.naive, naive_moves, np.int32)

    _write(draft, job, SHAPE, 0)
    matched = 0
    for action in legal:
        is_naive = matched < naive_moves and naive[matched] == action
        matched += is_naive
        _write(draft, job, MOVE, is_naive or not naive_moves)
        status = _add_outcomes(draft, job, action, pending)
        if status != EXPANDED:
            return status

    known = draft.shapes.used[0]
    drafted = fingerprint(script + 8 * job.script_kept, job.script - job.script_kept, 0)
    draft.shape[state] = number_of(draft.shapes, drafted)
    if draft.shape[state] == known:
        job.script_kept = job.script
    if job.with_decisions:
        draft.decisions[2 * state], draft.decisions[2 * state + 1] = decision
    draft.state_of[job.current], draft.kinds[state], draft.links.first[state + 1] = state, kind, job.targets
    job.expanded += 1
    return EXPANDED


@kernel
def _kind(state: Header) -> int:
    if not state.ending:
        return state.mover
    lead = outcome(state, 0) - outcome(state, 1)
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@kernel
def _add_outcomes(draft: Draft, job: Job, action: int, pending: int) -> int:
    model, parent, child = view(job.model, Model), view(job.parent, Header), view(job.child, Header)
    tape = job.tape
    rewind(tape)
    while True:
        if _is_full(draft, job):
            return FULL
        copy_state(parent, child)
        child.tape = address_of(tape)
        if job.expanded == ROOT:
            start(model, child)
        else:
            step(model, child, action)
        job.outcomes += 1
        if tape.length > MAX_DRAWS or job.outcomes > MOST_OUTCOMES:
            return TOO_BUSHY
        if has_fault(child):  # only now: past the end of the tape, the draws are not real ones
            job.fault = child.fault
            return FAULTY
        _write(draft, job, TERM, _successor(draft, job, child, pending))
        if tape.computed < 1.0:
            draft.script[job.script] = tape.computed
            job.script += 1
        for at in range(tape.length):
            draw = tape.draws[at]
            if draw.source != COMPUTED:
                _write(draft, job, ODDS, 2 * draw.source + draw.taken)
        if not wind_on(tape):
            return EXPANDED


@kernel
def _is_full(draft: Draft, job: Job) -> bool:
    crowded = draft.positions.used[0] >= job.position_room or job.targets >= job.target_room
    return crowded or job.script > job.script_room or job.pending > job.pending_room


@kernel
def _successor(draft: Draft, job: Job, child: Header, pending: int) -> int:
    """The child's place among its parent's successors. A new position waits its turn to be expanded."""
    known, first = draft.positions.used[0], draft.links.first[job.expanded]
    position = number_of(draft.positions, position_print(view(job.model, Model), child, job.key))
    if position == known:
        words = (child.size + 7) >> 3
        copy_bytes(pending + 8 * job.pending, job.child, child.size)
        view(pending + 8 * job.pending, Header).tape = 0
        job.pending += words + 2
        draft.pending[job.pending - 2], draft.pending[job.pending - 1] = position, words
    else:
        for link in range(first, min(job.targets, first + _SUCCESSORS_COMPARED)):
            if draft.links.targets[link] == position:
                return int(link - first)
    draft.links.targets[job.targets] = position
    job.targets += 1
    return int(job.targets - 1 - first)


@kernel
def _write(draft: Draft, job: Job, tag: int, argument: int) -> None:
    draft.script[job.script] = TAGS * (1 + argument) + tag
    job.script += 1
