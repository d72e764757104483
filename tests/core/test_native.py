import ctypes
import subprocess
import sys
from collections import Counter
from itertools import product

import numpy as np
import pytest

from ludolab.core.chance import COMPUTED, Tape, happens, pick, rewind, wind_on
from ludolab.core.events import TALLY_COLUMNS, EventLog, log_event
from ludolab.core.model import Header, Model, observe, score
from ludolab.core.native import entry
from ludolab.core.pointers import address_of, array_at, peek, view
from ludolab.core.streams import Stream, bits


@entry
def die_and_coin(state: Header) -> int:
    return 2 * pick(state, 3) + happens(state, 0.25, COMPUTED)


def test_a_tape_meets_each_outcome_once_with_its_probability():
    tape = Tape()
    state = Header(tape=tape.address)
    rewind(tape)
    outcomes = [(die_and_coin(state), tape.probability)]
    while wind_on(tape):
        outcomes.append((die_and_coin(state), tape.probability))
    expected = [(2 * die + coin, (0.25 if coin else 0.75) / 3) for die, coin in product(range(3), range(2))]
    assert np.array(outcomes) == pytest.approx(np.array(expected))


def test_sampled_chance_has_the_same_odds():
    state = Header()
    counts = Counter(die_and_coin(state) for _ in range(24_000))
    assert [counts[outcome] for outcome in range(6)] == pytest.approx([6000, 2000] * 3, rel=0.07)


def test_the_stream_is_splitmix64():
    @entry
    def draw(stream: Stream) -> int:
        return np.int64(bits(stream))

    stream = Stream(1234567)
    assert [draw(stream) % 2**64 for _ in range(2)] == [6457827717110365317, 3203168211198807973]


def test_an_observed_state_has_other_chance_and_no_log():
    @entry
    def look(model: Model, state: Header, stream: Stream, into: int) -> None:
        observe(model, state, 0, stream, view(into, Header))

    state, seen = Header(size=ctypes.sizeof(Header), tick=7, chance=Stream(5), log=99), Header()
    look(Model(), state, Stream(1), seen.address)
    assert (seen.tick, seen.log) == (7, 0)
    assert seen.chance.state != 5


def test_entries_call_each_other_by_address():
    @entry
    def half_tick(game: int, state: Header, seat: int) -> float:
        return state.tick / 2 + seat + peek(game)

    @entry
    def ask(model: Model, state: Header) -> float:
        return score(model, state, state.mover) + array_at(address_of(state), 1, np.int32)[0]

    word = ctypes.c_int64(100)
    model = Model(game=ctypes.addressof(word), score=half_tick.address)
    assert ask(model, Header(size=1000, tick=3, mover=2)) == 1103.5


def test_events_are_tallied_past_the_end_of_the_list():
    @entry
    def fire(state: Header) -> None:
        for _ in range(300):
            log_event(state, 1, 0, 4, 5)

    tally = np.zeros((2, TALLY_COLUMNS), np.int32)
    log = EventLog(tally=tally.ctypes.data)
    fire(Header(log=log.address))
    assert (tally[1, 1], tally.sum(), log.count, log.events[255].other) == (300, 300, 256, 5)


def test_an_entry_and_a_routine_each_run_their_own_copy_of_a_kernel(write):
    """The entry's copy loses an argument, so a routine that was linked to it would crash or go wrong."""
    too_long_to_inline = "; ".join(f"total = (total * factor + {term}) % 1009" for term in range(100))
    script = write(
        "shared_kernel.py",
        f"""
        from ludolab.core.native import entry, kernel, routine

        @kernel
        def mix(factor, total):
            {too_long_to_inline}
            return total

        @entry
        def with_five(total: int) -> int:
            return mix(5, mix(5, total))

        @routine
        def with_any(factor, total):
            return mix(factor, mix(factor, total))

        print(with_five(1), with_any(7, 2), with_five(3))
        print(mix(5, mix(5, 1)), mix(7, mix(7, 2)), mix(5, mix(5, 3)))
        """,
    )
    finished = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    native, interpreted = finished.stdout.splitlines()
    assert native == interpreted
