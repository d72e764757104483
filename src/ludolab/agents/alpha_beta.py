"""`alpha-beta`: minimax with pruning, deepened until the budget is spent, and expectimax over chance.

With more than two players it assumes that all but its allies are against it. Where players move at once, the
others move at random. A position at the horizon is worth the searcher's lead in score.
"""

from typing import Annotated

import numpy as np

from ludolab.agents.lookahead import (
    DECISIVE,
    Scratch,
    advance,
    aligned,
    lead,
    legal_list,
    new_player,
    raw_memory,
    shuffle,
    to_move,
)
from ludolab.core.chance import MAX_DRAWS, Tape, rewind, wind_on
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION, Header, Model, are_allies, fork_state, legal_actions, outcome
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import address_of, array_at, call_real, peek, view
from ludolab.core.records import I64, Address, Record

MAX_DEPTH = 32
MAX_OUTCOMES = 36  # of one step; where there are more, a few are sampled
SAMPLES = 4
HASTE = 1e-3  # the share of a win that each step of delay costs


class Ply(Record):
    killer: I64  # the action that last proved best at this depth, to be tried first
    tape: Tape


class Search(Record):
    scratch: Scratch
    states: Address  # one for each ply, `stride` bytes apart
    stride: I64
    lists: Address  # of actions, one for each ply
    value_of: Address  # the entry of that name: a kernel cannot call itself
    advice: I64  # the action to play unless another proves better, or NO_ACTION
    depth: I64
    steps_left: I64  # negative once the search has been cut short
    met_horizon: I64
    plies: Annotated[list[Ply], MAX_DEPTH]


@kernel
def _too_many_outcomes(tape: Tape) -> bool:
    ways = 1.0
    for index in range(min(tape.length, MAX_DRAWS)):
        ways *= tape.draws[index].ways
    return ways > MAX_OUTCOMES


@kernel
def _expected(
    mind: Mind, model: Model, state: Header, action: int, ply: int, alpha: float, beta: float
) -> float:
    """The value of an action: the mean over its outcomes. Only a sure outcome inherits the window."""
    search = view(mind.memory, Search)
    after, tape = view(search.states + ply * search.stride, Header), search.plies[ply].tape
    rewind(tape)
    total, samples_left = 0.0, 0  # while that is 0, the tape goes through every outcome
    while True:
        search.steps_left = -1 if peek(mind.stop) else search.steps_left - 1
        if search.steps_left < 0:
            return 0.0
        fork_state(state, mind.stream, after)
        after.tape = 0 if samples_left else address_of(tape)
        advance(model, after, mind.seat, action, mind.stream)
        if not samples_left and not tape.dictated and _too_many_outcomes(tape):
            samples_left = SAMPLES
            continue
        if tape.length:
            alpha, beta = -np.inf, np.inf
        value = call_real(search.value_of, (mind, model, after, ply + 1, alpha, beta))
        total += value * (1 / SAMPLES if samples_left else tape.probability)
        if samples_left == 1 or not (samples_left or wind_on(tape)):
            return total
        samples_left = max(samples_left - 1, 0)


@entry
def value_of(mind: Mind, model: Model, state: Header, ply: int, alpha: float, beta: float) -> float:
    """A state's value to the searcher, if between alpha and beta. Leaves the best action as the killer."""
    search = view(mind.memory, Search)
    if state.ending or state.results[mind.seat]:  # a player may be out while the others play on
        return DECISIVE * outcome(state, mind.seat) * (1 - HASTE * ply)
    if ply == search.depth:
        search.met_horizon = 1
        return lead(model, state, mind.seat)
    seat = mind.seat if to_move(state, mind.seat) else state.mover
    ours = are_allies(model, seat, mind.seat)
    out = search.lists + ply * model.most_actions * 4
    actions = array_at(out, legal_actions(model, state, seat, out), np.int32)
    if ply == 0:
        shuffle(actions, mind.stream)
    for index in range(len(actions)):
        if actions[index] == search.plies[ply].killer:
            actions[0], actions[index] = actions[index], actions[0]
    best = -np.inf if ours else np.inf
    for action in actions:
        value = _expected(mind, model, state, action, ply, alpha, beta)
        if search.steps_left < 0:
            break
        if value > best if ours else value < best:
            best, search.plies[ply].killer = value, action
            alpha, beta = (max(alpha, value), beta) if ours else (alpha, min(beta, value))
            if alpha >= beta:
                break
    return best


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    search = view(mind.memory, Search)
    actions = legal_list(search.scratch, model, state, mind.seat)
    shuffle(actions, mind.stream)
    for ply in range(MAX_DEPTH):
        search.plies[ply].killer = actions[0] if search.advice == NO_ACTION else search.advice
    search.steps_left, search.depth, search.met_horizon = mind.budget, 0, len(actions) > 1
    while search.met_horizon and search.steps_left > 0 and search.depth < MAX_DEPTH:
        search.depth += 1
        search.met_horizon = 0
        # An unfinished pass still counts: it began with the best action of the pass before.
        call_real(search.value_of, (mind, model, state, 0, -np.inf, np.inf))
    return search.plies[0].killer


def player(game: Game, budget: int) -> Player:
    stride = aligned(game.model.capacity)
    search = Search(stride=stride, value_of=value_of.address, advice=NO_ACTION)
    lists = np.empty((MAX_DEPTH, game.model.most_actions), np.int32)
    return new_player(choose, game, budget, search, states=raw_memory(MAX_DEPTH * stride), lists=lists)
