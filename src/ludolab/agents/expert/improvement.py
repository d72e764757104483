"""Improves the network's policy by looking one step ahead, after Gumbel AlphaZero (Danihelka et al., 2022).

A few candidates are drawn from the policy without replacement. Each is valued by the state after it, averaged
over chance. The improved policy shifts their logits by those values.
"""

import math
from typing import Annotated

from ludolab.agents.expert.evaluation import Evaluator, Values, evaluate, option_at, try_action
from ludolab.agents.tree import ESTIMATED, PROVEN, UNKNOWN
from ludolab.core.chance import MAX_DRAWS, Tape, rewind, wind_on
from ludolab.core.model import Header, Model, copy_state
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, view
from ludolab.core.records import F64, I32, I64, Record
from ludolab.core.streams import Stream, split, uniform

CANDIDATES = 8
_MOST_OUTCOMES = 8  # of one step. Where there are more, one is sampled.
_TINY = 1e-20


class Lookahead(Record):
    evaluator: Evaluator
    greed: F64  # what a value of 1 adds to a logit
    retention: F64  # the share of a logit that is kept. Below 1, the policy cannot become certain.
    count: I64  # of candidates
    candidates: Annotated[list[I32], CANDIDATES]  # indices of options, the first drawn first
    after: Annotated[list[Values], CANDIDATES]
    statuses: Annotated[list[I32], CANDIDATES]  # PROVEN if it surely ends the game, UNKNOWN if it was sampled
    expected: Values  # under the improved policy
    met_chance: I64  # 1 if any candidate drew on it
    outcome: Values
    tape: Tape
    luck: Stream  # the same for each candidate, so that luck does not choose among them


@kernel
def draw_candidates(lookahead: Lookahead, options: int, most: int, temperature: float) -> None:
    """Those with the highest logits, once each has Gumbel noise added."""
    evaluator, candidates, count = lookahead.evaluator, lookahead.candidates, 0
    for index in range(options):
        option = option_at(evaluator, index)
        option.noise = -temperature * math.log(-math.log(uniform(evaluator.stream) + _TINY))
        option.improved, place = option.prior, count
        while place:
            other = option_at(evaluator, candidates[place - 1])
            if other.logit + other.noise >= option.logit + option.noise:
                break
            if place < most:
                candidates[place] = candidates[place - 1]
            place -= 1
        if place < most:
            candidates[place] = index
        count = min(count + 1, most)
    lookahead.count = count


@inlined
def _value_after(lookahead: Lookahead, model: Model, state: Header, action: int, values: Values) -> int:
    """Returns the status of the values."""
    evaluator, tape, after = lookahead.evaluator, lookahead.tape, view(lookahead.evaluator.after, Header)
    for seat in range(model.players):
        values.of[seat] = 0.0
    rewind(tape)
    sampling = False
    while True:
        copy_state(state, after)
        after.chance.state = lookahead.luck.state
        after.tape = 0 if sampling else address_of(tape)
        try_action(evaluator, model, after, state.mover, action, state.chance.state)
        ways = 1.0
        for index in range(0 if sampling else min(tape.length, MAX_DRAWS)):
            ways *= tape.draws[index].ways
        lookahead.met_chance |= ways > 1
        if ways > _MOST_OUTCOMES:
            sampling = True
            continue
        evaluate(evaluator, model, after, evaluator.spare_inputs, lookahead.outcome)
        for seat in range(model.players):
            share = lookahead.outcome.of[seat]
            values.of[seat] = share if sampling else values.of[seat] + share * tape.probability
        if sampling or not wind_on(tape):
            return UNKNOWN if sampling else PROVEN if after.ending and not tape.length else ESTIMATED


@inlined
def _value_candidates(lookahead: Lookahead, model: Model, state: Header) -> None:
    evaluator = lookahead.evaluator
    split(evaluator.stream, lookahead.luck)
    for rank in range(lookahead.count):
        action = option_at(evaluator, lookahead.candidates[rank]).action
        lookahead.statuses[rank] = _value_after(lookahead, model, state, action, lookahead.after[rank])


@kernel
def improve(lookahead: Lookahead, model: Model, state: Header, options: int) -> int:
    """Fill in `after`, `expected` and each option's `improved`. Returns the index of the option to play."""
    evaluator, seat, mean, weight = lookahead.evaluator, state.mover, 0.0, 0.0
    lookahead.met_chance = 0
    _value_candidates(lookahead, model, state)
    for rank in range(lookahead.count):
        option = option_at(evaluator, lookahead.candidates[rank])
        mean += (option.prior + _TINY) * lookahead.after[rank].of[seat]
        weight += option.prior + _TINY
    for index in range(options):  # as logits, until they are normalised
        option_at(evaluator, index).improved = lookahead.retention * option_at(evaluator, index).logit
    chosen, best = lookahead.candidates[0], -math.inf
    for rank in range(lookahead.count):
        option = option_at(evaluator, lookahead.candidates[rank])
        option.improved += lookahead.greed * (lookahead.after[rank].of[seat] - mean / weight)
        if option.improved + option.noise > best:
            chosen, best = lookahead.candidates[rank], option.improved + option.noise
    total = weight = 0.0
    for index in range(options):
        option = option_at(evaluator, index)
        option.improved = math.exp(option.improved) + _TINY
        total += option.improved
    for rank in range(lookahead.count):
        weight += option_at(evaluator, lookahead.candidates[rank]).improved
    for other in range(model.players):
        lookahead.expected.of[other] = 0.0
        for rank in range(lookahead.count):
            share = option_at(evaluator, lookahead.candidates[rank]).improved / weight
            lookahead.expected.of[other] += share * lookahead.after[rank].of[other]
    for index in range(options):
        option_at(evaluator, index).improved /= total
    return chosen
