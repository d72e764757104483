"""Which rules fired, and what touched what. An engine reports these only to a state that has a log."""

from typing import Annotated

import numpy as np

from ludolab.core.model import MAX_PLAYERS, Header
from ludolab.core.native import kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import I32, Address, Record

MAX_EVENTS = 256
NO_KIND = -1
TALLY_COLUMNS = MAX_PLAYERS + 1  # NOBODY, then each seat


class Event(Record):
    rule: I32  # index into `Game.rules`
    seat: I32  # whose avatar was touched or whose action it was, or NOBODY
    own: I32  # the kind of that avatar or actor; with no seat, of the rule's first party
    other: I32  # the kind of the other party, or NO_KIND


class EventLog(Record):
    """Keeps the first MAX_EVENTS events since the reader last set `count` to 0, and tallies them all."""

    count: I32
    tally: Address  # of 32-bit counts [rule, 1 + seat], or 0
    events: Annotated[list[Event], MAX_EVENTS]


@kernel
def log_event(state: Header, rule: int, seat: int, own: int, other: int) -> None:
    """Record an event. The caller has checked that `state.log` is set."""
    log = view(state.log, EventLog)
    if log.tally:
        array_at(log.tally, (rule + 1) * TALLY_COLUMNS, np.int32)[rule * TALLY_COLUMNS + 1 + seat] += 1
    if log.count < MAX_EVENTS:
        event = log.events[log.count]
        event.rule, event.seat, event.own, event.other = rule, seat, own, other
        log.count += 1
