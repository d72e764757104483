"""The search of a game with hidden information: each candidate is tried in many resamples.

In a roll-out every seat follows the policy from its own view, until the searcher is to move again. The state
is then valued as the searcher sees it.
"""

import math
from typing import Annotated

from ludolab.agents.expert.evaluation import evaluate, list_options, option_at, try_action
from ludolab.agents.expert.improvement import CANDIDATES, Lookahead, draw_candidates
from ludolab.core.model import Header, Model, copy_state, observe
from ludolab.core.native import kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import peek, view
from ludolab.core.records import F64, I32, Address, Record
from ludolab.core.streams import Stream, split

_GREED = 2.0  # added to a logit for each standard error by which its candidate leads
_TINY = 1e-9


class Rollouts(Record):
    dealt: Address  # scratch for a resample,
    played: Address  # and for a roll-out from it
    luck: Stream  # the same for each candidate, so that luck does not choose among them
    actions: Annotated[list[I32], CANDIDATES]
    logits: Annotated[list[F64], CANDIDATES]
    leads: Annotated[list[F64], CANDIDATES]  # over the mean of the candidates, summed over the resamples
    latest: Annotated[list[F64], CANDIDATES]


@kernel
def _roll_out(rollouts: Rollouts, lookahead: Lookahead, model: Model, action: int, last_step: int) -> float:
    """The searcher's value. It means nothing if the steps have run out."""
    evaluator, state = lookahead.evaluator, view(rollouts.played, Header)
    copy_state(view(rollouts.dealt, Header), state)
    evaluator.stream.state, seat = rollouts.luck.state, state.mover
    while evaluator.work.steps < last_step:
        try_action(evaluator, model, state, seat, action, state.chance.state)
        evaluate(evaluator, model, state, evaluator.spare_inputs, lookahead.outcome)
        if state.ending or state.results[seat] or state.mover == seat:
            break
        draw_candidates(lookahead, list_options(evaluator, model, state, evaluator.spare_inputs), 1, 1.0)
        action = option_at(evaluator, lookahead.candidates[0]).action
    return lookahead.outcome.of[seat]


@kernel
def best_candidate(
    rollouts: Rollouts, lookahead: Lookahead, mind: Mind, model: Model, state: Header, last_step: int
) -> int:
    """Of those that have been drawn. Their values only shift the policy, so near-equal moves stay mixed."""
    evaluator, count, squares = lookahead.evaluator, lookahead.count, 0.0
    for rank in range(count):
        option = option_at(evaluator, lookahead.candidates[rank])
        rollouts.actions[rank], rollouts.leads[rank] = option.action, 0.0
        rollouts.logits[rank] = lookahead.retention * option.logit + option.noise
    while not peek(mind.stop):
        observe(model, state, state.mover, mind.stream, view(rollouts.dealt, Header))
        split(mind.stream, rollouts.luck)
        mean = 0.0
        for rank in range(count):
            rollouts.latest[rank] = _roll_out(rollouts, lookahead, model, rollouts.actions[rank], last_step)
            mean += rollouts.latest[rank] / count
        if evaluator.work.steps >= last_step:
            break
        for rank in range(count):
            rollouts.leads[rank] += rollouts.latest[rank] - mean
            squares += (rollouts.latest[rank] - mean) ** 2
    best, error = 0, math.sqrt(squares / (count - 1)) + _TINY
    for rank in range(count):
        rollouts.logits[rank] += _GREED * rollouts.leads[rank] / error
        best = rank if rollouts.logits[rank] > rollouts.logits[best] else best
    return rollouts.actions[best]
