"""Applying one rule: its effect, then its score, its counters and its entry in the event log."""

from ludolab.core.events import NO_KIND, log_event
from ludolab.core.model import NOBODY
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import call
from ludolab.vgdl.engine.accessors import exists, item, pooled, type_of
from ludolab.vgdl.engine.layout import Rule, Sprite, State, Tables

# An effect is an entry (game, state, rule, first, second) that returns a sum of these:
SCORES = 1  # the rule's scoreChange is paid
CHANGED = 2  # something came of it
KILLED = 4  # scoreChangeIfKilled is paid
UNCOUNTED = 8  # `counter` is not added
NO_ELSE = 16  # `counterElse` is not added
TWICE = 32  # all of it counts double
UNMET = 0  # the outcome of an effect whose condition fails,
DONE = SCORES | CHANGED  # and of one that simply happens


@inlined
def outcome_of(changed: bool) -> int:
    """The outcome of an effect that scores even when nothing comes of it."""
    return DONE if changed else SCORES


@inlined
def holder(state: State, rule: Rule, sprite: Sprite) -> Sprite:
    """Whose resources a rule is about."""
    return pooled(state, state.avatars[0]) if rule.of_avatar and state.avatars[0] else sprite


@inlined
def pay_everyone(state: State, points: float) -> None:
    for seat in range(len(state.scores)):
        state.scores[seat] += points


@kernel
def _log(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> None:
    if exists(second) and type_of(game, second).is_avatar and not type_of(game, first).is_avatar:
        first, second = second, first
    seat = first.seat if exists(first) and type_of(game, first).is_avatar else NOBODY
    log_event(state.header, rule.number, seat, first.type, second.type if exists(second) else NO_KIND)


@kernel
def _count(game: Tables, state: State, rule: Rule, outcome: int, times: int) -> None:
    for index in range(game.counters):
        if not outcome & UNCOUNTED:
            state.counters[index] += times * item(game, rule.counter, index)
        if not outcome & NO_ELSE:
            state.counters[index] += times * item(game, rule.counter_else, index)


@inlined
def settle(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite, outcome: int) -> None:
    times = 2 if outcome & TWICE else 1
    paid = False
    if rule.pays and outcome & (SCORES | KILLED):
        for seat in range(len(state.scores)):
            points = rule.scores[seat] if outcome & SCORES else rule.scores_if_killed[seat]
            state.scores[seat] += times * points
            paid |= points != 0
    if rule.counts:
        _count(game, state, rule, outcome, times)
    if state.header.log and (outcome & CHANGED or paid):
        _log(game, state, rule, first, second)


@inlined
def apply(game: Tables, state: State, rule: Rule, first: Sprite, second: Sprite) -> None:
    settle(game, state, rule, first, second, call(rule.effect, (game, state, rule, first, second)))


@kernel
def apply_alone(game: Tables, state: State, rule: Rule, first: Sprite, timed: bool) -> None:
    """Apply a rule with no second sprite. Under a timer it scores whatever the effect's own condition."""
    outcome = SCORES if rule.needs_second else call(rule.effect, (game, state, rule, first, game.nobody))
    settle(game, state, rule, first, game.nobody, outcome & CHANGED | SCORES if timed else outcome)
