"""Rules that cannot be carried out. An episode that meets one ends at once, and has no result.

`Header.fault` holds a fault as one number, its *code*: the line of the rule, and the cause.
"""

from enum import IntEnum

from ludolab.core.diagnostics import Diagnostic, InputError, Reporter, Span
from ludolab.core.files import Text

MOST_LOOP_ROUNDS = 5_000_000  # in one step, one list of actions or one score
MOST_ACTIONS = 2**15  # in one list of legal actions
SETUP_ATTEMPTS = 1000
MOST_TASKS = 10_000  # events and parts of effects, in one step
MOST_WAITING = 500  # of those, at one time
_CAUSE_BITS = 8


class Cause(IntEnum):
    TOO_MANY_OBJECTS = 0  # the only fault of an engine that leaves the code at 0
    NUMBER_TOO_LARGE = 1
    DIVISION_BY_ZERO = 2
    CHANCE_OUT_OF_RANGE = 3
    LOOP_TOO_LONG = 4
    TOO_MANY_ACTIONS = 5
    SETUP_FAILS = 6
    ZONE_FULL = 7
    ENDLESS_EVENTS = 8
    SECRET_OUT_OF_RANGE = 9

    def at(self, line: int) -> int:
        """The code of this fault on a line."""
        return line << _CAUSE_BITS | self


_EXPLANATIONS = {  # what happened, and the way out
    Cause.TOO_MANY_OBJECTS: (
        "there are more objects than the engine can hold",
        "Limit how many the rules create, or remove old ones.",
    ),
    Cause.NUMBER_TOO_LARGE: (
        "a number grew past its limit",
        "A whole number in an attribute must stay within 2,147,483,647 of zero, and any other within 10¹⁸. "
        "Use smaller amounts, or set a ceiling with min(...).",
    ),
    Cause.DIVISION_BY_ZERO: (
        "a number was divided by 0, or 'mod' was given a number below 1",
        "Say what should happen then, as in: x / n if n > 0 else 0.",
    ),
    Cause.CHANCE_OUT_OF_RANGE: (
        "a chance was outside 0 to 1",
        "Write 85% or 0.85, not 85. If bonuses may take it past certainty, write: chance(max(0, min(x, 1))).",
    ),
    Cause.LOOP_TOO_LONG: (
        f"loops ran for over {MOST_LOOP_ROUNDS:,} rounds at once",
        "Loop over fewer items, or keep a running total in an attribute.",
    ),
    Cause.TOO_MANY_ACTIONS: (
        f"a player had over {MOST_ACTIONS - 1:,} legal actions",
        "Split this action in two, or narrow its targets.",
    ),
    Cause.SETUP_FAILS: (
        f"this requirement failed in each of {SETUP_ATTEMPTS:,} set-ups",
        "Require less, or change the set-up so that it can hold.",
    ),
    Cause.ZONE_FULL: (
        "a zone has no room for another piece",
        "Say how many it may hold, as in: pile deck, holds 500. A zone that says so refuses any more.",
    ),
    Cause.ENDLESS_EVENTS: (
        f"events set each other off {MOST_TASKS:,} times, or over {MOST_WAITING} were waiting at once",
        "Break the chain with a condition, such as a flag that lets the rule run once a turn.",
    ),
    Cause.SECRET_OUT_OF_RANGE: (
        "a hidden number left the range that it was declared with",
        "Widen the range, as in: gold = 0..50, seen by owner.",
    ),
}


class FaultError(InputError):
    """Faults keep a question about a game from being answered."""


def describe_fault(rules: Text, code: int, context: str = "") -> Diagnostic:
    """A fault at its line. The context says where it was met, as in ", in 9 of 10 episodes"."""
    line, cause = divmod(code, 1 << _CAUSE_BITS)
    message, hint = _EXPLANATIONS[Cause(cause)]
    reporter = Reporter(rules.file, rules.content)
    text = reporter.lines[line - 1] if line else ""
    reporter.error(Span(line, len(text) - len(text.lstrip()) + 1, len(text.strip())), message + context, hint)
    return reporter.diagnostics[0]


def fault_text(fault: Diagnostic) -> str:
    """A fault in a few words, without its file."""
    return f"on line {fault.span.line}, {fault.message}" if fault.span.line else fault.message
