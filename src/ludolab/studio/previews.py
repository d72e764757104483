"""What an action would cost and do, and with what odds.

It is tried on states that the mover cannot tell from the true one, with chance of their own. So a preview
tells nothing of hidden cards, or of the luck to come.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ludolab.core.chance import MAX_DRAWS, Tape, rewind, wind_on
from ludolab.core.native import entry
from ludolab.measures.estimates import wilson
from ludolab.report.action_results import results_of
from ludolab.report.changes import Change, sentences
from ludolab.sgdl.action_alone import step_alone
from ludolab.sgdl.onlooker import Seen, WatchedAction, unseen_pieces
from ludolab.sgdl.semantics.terms import Attribute, Part
from ludolab.sgdl.state import SgdlState

_MOST_OUTCOMES = 40  # that look different. Reading each takes a millisecond or two.
_MOST_SAMPLES = 400
_MOST_LINES = 8
_CERTAIN = 1 - 1e-9

_Step = Callable[[SgdlState, int], None]


class _Outcome(NamedTuple):
    state: SgdlState
    weight: float


def preview(state: SgdlState, action: int) -> dict[str, Any]:
    """The action's `name`, its `costs`, its `effects` with odds, the `cells` that change, and a `note`."""
    seat = state.header.mover
    guess = state.resample(seat)
    viewer = seat if state.game.type.hidden_information else None
    watched, before = WatchedAction(guess, action, viewer), Seen(guess, viewer)
    step = step_alone if watched.verb else _whole_step  # a pass does nothing but pass the turn
    exact = None if state.game.type.hidden_information else _enumerated(guess, action, step)
    outcomes = exact or _sampled(state, action, step)
    total, unknown = sum(one.weight for one in outcomes), unseen_pieces(guess, viewer)
    is_at_once = _is_simultaneous(state)
    costs: defaultdict[str, float] = defaultdict(float)
    effects: defaultdict[str, float] = defaultdict(float)
    cells: set[tuple[int, int]] = set()
    for after, weight in outcomes:
        found = results_of([watched], before, Seen(after, viewer, unknown))
        found = [one for one in found if not (is_at_once and one.about is Part.ZONES)]  # the others' cards
        cells |= {(one.cell.y, one.cell.x) for one in found if one.cell}
        for cost in (paid := [one for one in found if _is_cost(one, watched)]):
            costs[f"Costs {cost.loss:g}: {cost.text}"] += weight
        for sentence in sentences(one for one in found if one not in paid):
            effects[sentence] += weight

    def lines(weights: dict[str, float]) -> list[tuple[str, str]]:
        likeliest = sorted(weights, key=lambda text: -round(weights[text], 9))
        found = [(text, _odds(weights[text], total, bool(exact))) for text in likeliest[:_MOST_LINES]]
        return found + [(f"And {len(weights) - len(found)} more", "")] * (len(weights) > len(found))

    note = "This supposes that the others choose at random." if is_at_once else ""
    words = {"name": watched.name(guess), "costs": lines(costs), "effects": lines(effects), "note": note}
    return words | {"cells": [row * state.game.model.columns + column for row, column in sorted(cells)]}


def _whole_step(state: SgdlState, action: int) -> None:
    state.game.native.step(state.address, action)


def _is_simultaneous(state: SgdlState) -> bool:
    game = state.game
    return bool(game.program.simultaneous and state.reader().read(game.engine.layout.choosing))


def _is_cost(change: Change, action: WatchedAction) -> bool:
    """A cost is a fall in a number of the mover or the actor, of which the action needs enough."""
    is_own = change.seat == action.seat or change.piece == action.actor != 0
    tests = (*action.verb.conditions, *action.verb.targets) if action.verb else ()
    is_fall = change.loss > 0 and isinstance(change.about, Attribute)
    return is_own and is_fall and any(change.about in test.reads for test in tests)


def _odds(weight: float, total: float, is_exact: bool) -> str:
    if weight / total >= _CERTAIN:
        return ""
    return f"{weight / total:.0%}" if is_exact else f"{wilson(weight / total, round(total)):.0%}"


def _enumerated(state: SgdlState, action: int, step: _Step) -> list[_Outcome] | None:
    """Every way in which chance can fall, with its probability, unless there are too many."""
    tape, outcomes = Tape(), list[_Outcome]()
    entry(rewind)(tape)
    while len(outcomes) < _MOST_OUTCOMES:
        after = state.copy()
        after.header.tape = tape.address
        step(after, action)
        after.header.tape = 0
        if tape.length > MAX_DRAWS:
            break
        outcomes.append(_Outcome(after, tape.probability))
        if not _next_outcome(tape):
            return outcomes
    return None


@entry
def _next_outcome(tape: Tape) -> int:
    return wind_on(tape)


def _sampled(state: SgdlState, action: int, step: _Step) -> list[_Outcome]:
    """Outcomes that the mover cannot tell apart are counted together."""
    seat, outcomes = state.header.mover, dict[str, _Outcome]()
    for after in _samples(state, action, step):
        key = after.information_key(seat)
        first, count = outcomes.get(key, (after, 0))
        outcomes[key] = _Outcome(first, count + 1)
        if len(outcomes) == _MOST_OUTCOMES:
            break
    return list(outcomes.values())


def _samples(state: SgdlState, action: int, step: _Step) -> Iterator[SgdlState]:
    others = random.Random(0)
    for seed in range(_MOST_SAMPLES):
        after = state.resample(state.header.mover, seed)
        waiting = after.header.also_moving.bit_count()
        step(after, action)
        for _ in range(waiting):
            step(after, others.choice(after.legal_actions()))
        yield after
