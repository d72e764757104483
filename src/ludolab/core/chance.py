"""Chance that can be enumerated. An engine whose every draw goes through here can be solved exactly.

With no tape, a draw comes from the state's stream. With one, the solver repeats a step, winding the
tape on like an odometer, and meets each outcome once with its probability.
"""

from typing import Annotated

from ludolab.core.model import Header
from ludolab.core.native import kernel
from ludolab.core.pointers import view
from ludolab.core.records import F64, I32, Record
from ludolab.core.streams import below, uniform

MAX_DRAWS = 64  # in one enumerated step
COMPUTED = -1  # the source of a probability that is not simply a parameter


class Draw(Record):
    taken: I32
    ways: I32
    source: I32  # index into `Game.parameters` of the probability that decided it, or COMPUTED


class Tape(Record):
    dictated: I32  # draws whose way is given; later ones take their first way
    length: I32  # draws made in this step: above MAX_DRAWS, the step cannot be enumerated
    probability: F64  # of the ways taken
    computed: F64  # the factor of `probability` that comes from COMPUTED draws
    draws: Annotated[list[Draw], MAX_DRAWS]


@kernel
def rewind(tape: Tape) -> None:
    """Prepare for the first outcome of a step."""
    tape.dictated = tape.length = 0
    tape.probability = tape.computed = 1.0


@kernel
def wind_on(tape: Tape) -> bool:
    """Prepare for the next outcome of the step just made. False when there is none."""
    for index in range(min(tape.length, MAX_DRAWS) - 1, -1, -1):
        draw = tape.draws[index]
        if draw.taken + 1 < draw.ways:
            draw.taken += 1
            rewind(tape)
            tape.dictated = index + 1
            return True
    return False


@kernel
def _follow(tape: Tape, ways: int, source: int) -> int:
    index = tape.length
    tape.length += 1
    if index >= MAX_DRAWS:
        return 0
    draw = tape.draws[index]
    draw.ways, draw.source = ways, source
    if index >= tape.dictated:
        draw.taken = 0
    return draw.taken


@kernel
def pick(state: Header, ways: int) -> int:
    """One of 0 to ways - 1, each as likely."""
    if ways <= 1:
        return 0
    if not state.tape:
        return below(state.chance, ways)
    tape = view(state.tape, Tape)
    tape.probability /= ways
    tape.computed /= ways
    return _follow(tape, ways, COMPUTED)


@kernel
def happens(state: Header, probability: float, source: int) -> int:
    """1 with the given probability, else 0. What is certain draws nothing."""
    if not 0.0 < probability < 1.0:
        return 1 if probability >= 1.0 else 0
    if not state.tape:
        return 1 if uniform(state.chance) < probability else 0
    tape = view(state.tape, Tape)
    happened = _follow(tape, 2, source)
    odds = probability if happened else 1.0 - probability
    tape.probability *= odds
    if source == COMPUTED:
        tape.computed *= odds
    return happened
