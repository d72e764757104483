"""Enumerate one matchup into a graph."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.chance import MAX_DRAWS
from ludolab.core.faults import FaultError, describe_fault
from ludolab.core.game import Game
from ludolab.core.model import Header
from ludolab.core.progress import Progress
from ludolab.core.records import Buffer
from ludolab.solvers.arrays import Reals, Words, with_capacity
from ludolab.solvers.components import ordering
from ludolab.solvers.enumeration_kernel import (
    COMPLETE,
    FAULTY,
    MOST_OUTCOMES,
    TOKENS_A_TERM,
    TOO_BUSHY,
    Draft,
    Job,
    expand_some,
    renumber,
)
from ludolab.solvers.graph import ROOT, Graph, Links, read_shapes
from ludolab.solvers.limits import MOST_LINKS, NotEnumerable, StateBudget
from ludolab.solvers.state_index import Index

Matchup = tuple[int, int]  # the materials of seat 0 and seat 1
_FIRST_ROOM = 8192  # positions
_BYTES_TO_FIND_A_POSITION = 45  # in the index and the arrays by state


def odds_of(game: Game) -> Reals:
    """The value of each parameter that could be a probability."""
    return np.array([0.0 if isinstance(one.value, str) else one.value for one in game.parameters], np.float64)


def explore(
    game: Game, matchup: Matchup, budget: StateBudget, progress: Progress, *, with_decisions: bool = False
) -> tuple[Graph, Words]:
    """Every position that can occur. On request, also the fingerprint of each state's decision.

    Raises `FaultError` if a rule cannot be carried out in one of them.
    """
    model = game.model
    sizes = {"parent": model.capacity, "child": model.capacity, "key": 8 * model.key_words}
    sizes["legal"] = sizes["naive"] = 4 * model.most_actions
    buffers = {name: Buffer(size) for name, size in sizes.items()}
    job = Job(model=model.address, stop=progress.stop.address, current=ROOT)
    for name, buffer in buffers.items():
        setattr(job, name, buffer.address)
    job.with_decisions, job.seats_alike = with_decisions, game.seats_alike
    before_play = Header(size=ctypes.sizeof(Header), materials=matchup)
    ctypes.memmove(job.parent, before_play.address, before_play.size)

    draft, status = _first_draft(), None
    while status != COMPLETE:
        draft = _with_room(draft, job, model.capacity)
        status = expand_some(draft, job.address)
        progress.check()
        if status == FAULTY:
            context = ", in a position that play can reach, so the game cannot be solved"
            raise FaultError([describe_fault(game.source.rules, job.fault, context)])
        if status == TOO_BUSHY or job.targets > MOST_LINKS:
            raise NotEnumerable(
                f"{game.name} has too many outcomes to list (a move may draw by chance {MAX_DRAWS} times, "
                f"and a position may have {MOST_OUTCOMES:,} outcomes)"
            )
        found = draft.positions.size
        size = _BYTES_TO_FIND_A_POSITION * found + 4 * job.targets + 8 * (job.script + job.pending)
        budget.claim(matchup, found - 1, size, progress)

    states = job.expanded
    renumber(draft.links.targets[: job.targets], draft.state_of)
    kept: tuple[NDArray[Any], ...] = draft.kinds, draft.shape, *draft.links, draft.script, draft.decisions
    kinds, shape, first, targets, script, decisions = kept
    del draft  # the index is the largest part, and must go before more is allocated
    lengths = states, states, states + 1, job.targets, job.script_kept, 2 * states * with_decisions
    for array, length in zip(kept, lengths, strict=True):
        array.resize(length, refcheck=False)
    links = Links(first, targets)
    order = ordering(links, np.ones(len(targets), np.int8))
    return Graph(kinds, shape, links, order, *read_shapes(script, odds_of(game))), decisions


def _first_draft() -> Draft:
    positions = Index.empty(_FIRST_ROOM)
    positions.numbers(np.zeros(2, np.int64))  # the root is no position, but takes a number
    return Draft(
        positions,
        shapes=Index.empty(256),
        state_of=np.empty(0, np.int32),
        kinds=np.empty(0, np.int8),
        shape=np.empty(0, np.int32),
        decisions=np.empty(0, np.int64),
        links=Links(np.zeros(1, np.int32), np.empty(8 * _FIRST_ROOM, np.int32)),
        script=np.empty(_FIRST_ROOM, np.float64),
        pending=np.empty(_FIRST_ROOM, np.int64),
    )


def _with_room(draft: Draft, job: Job, state_bytes: int) -> Draft:
    """Grow whatever could not take another outcome, and tell the job how far it may fill each array."""
    positions = draft.positions.reserved(draft.positions.size + 1)
    states, state_words = positions.room, state_bytes // 8 + 3
    grown = Draft(
        positions,
        draft.shapes.reserved(draft.shapes.size + 1),
        with_capacity(draft.state_of, states),
        with_capacity(draft.kinds, states),
        with_capacity(draft.shape, states),
        with_capacity(draft.decisions, 2 * states * job.with_decisions),
        Links(
            with_capacity(draft.links.first, states + 1), with_capacity(draft.links.targets, job.targets + 1)
        ),
        with_capacity(draft.script, job.script + TOKENS_A_TERM),
        with_capacity(draft.pending, job.pending + state_words),
    )
    job.position_room, job.shape_room, job.target_room = states, grown.shapes.room, len(grown.links.targets)
    job.script_room, job.pending_room = len(grown.script) - TOKENS_A_TERM, len(grown.pending) - state_words
    return grown
