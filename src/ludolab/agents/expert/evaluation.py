"""The network's answers for a state: a value for each seat, and a logit for each legal action."""

import ctypes
import math
from typing import Annotated

import numpy as np

from ludolab.agents.expert import encoding
from ludolab.agents.expert.encoding import (
    ACTION_ROWS,
    GAIN,
    LEAD,
    MOST_ACTION_INPUTS,
    RESULT,
    VALUE,
    Encoder,
    bounded,
    put,
    usual_size,
)
from ludolab.agents.expert.network import (
    INPUT_BYTES,
    Network,
    hidden_layer,
    input_at,
    is_in_table,
    mix,
    output,
    table_index,
)
from ludolab.agents.lookahead import advance, keeps_score, known_score, lead, point_at, raw_memory
from ludolab.core.game import Game
from ludolab.core.model import (
    MAX_PLAYERS,
    Header,
    Model,
    fork_state,
    information_key,
    legal_actions,
    outcome,
    payoff,
)
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, array_at, view
from ludolab.core.records import F32, I32, I64, Address, Record
from ludolab.core.streams import Stream
from ludolab.core.vectors import WIDTH, load, store

_ENTRY_SIZE = 1.5  # the input of a state's own scalar, which so learns faster than the others
_TIE_BREAK = (
    0.3  # the most that a lead in score makes a draw worth. Else a game of many draws teaches nothing.
)
VALUE_INPUTS = 2  # before the patterns: the output's own row, and the lead in score


class Values(Record):
    """What a state is worth to each seat, from -1 to 1."""

    of: Annotated[list[F32], MAX_PLAYERS]


class Option(Record):
    """A legal action."""

    action: I32
    count: I32  # of its inputs
    inputs: Address
    logit: F32  # 0 for the likeliest
    prior: F32  # its probability under the network's policy,
    improved: F32  # and after a look ahead
    noise: F32


class Work(Record):
    """Counts of what was done. Training is measured by these, and never by the clock."""

    steps: I64
    scores: I64
    listings: I64
    action_inputs: I64
    state_inputs: I64


class Evaluator(Record):
    encoder: Encoder
    network: Address
    keeps_score: I64
    outputs: I64  # values that the network gives: one if a seat's gain is the other's loss
    after: Address  # scratch for a state
    actions: Address  # scratch for a list of actions
    options: Address
    spare_inputs: Address  # for inputs that need not be kept
    stream: Stream
    guesses: Stream  # of what others choose in a simultaneous move
    # Of the state that was last valued:
    key: I64
    state_inputs: I64
    value_inputs: I64
    leads: Values
    hidden: Annotated[list[F32], WIDTH]
    work: Work


OPTION_BYTES = ctypes.sizeof(Option)


def most_inputs(game: Game) -> int:
    """That one state and all its actions can have."""
    return encoding.most_state_inputs(game) + game.model.most_actions * MOST_ACTION_INPUTS


def set_up(evaluator: Evaluator, game: Game) -> object:
    """Returns the memory that it allocates, which the caller must keep."""
    model = game.model
    evaluator.encoder, arrays = encoding.new_encoder(game)
    evaluator.keeps_score = keeps_score(game)
    evaluator.outputs = 1 if model.players == 2 and not model.type.general_sum else model.players
    arrays = {f"encoder.{name}": array for name, array in arrays.items()} | {
        "after": raw_memory(model.capacity),
        "actions": np.empty(model.most_actions, np.int32),
        "options": raw_memory(model.most_actions * OPTION_BYTES),
        "spare_inputs": raw_memory((most_inputs(game) + VALUE_INPUTS) * INPUT_BYTES),
    }
    return point_at(evaluator, arrays)


@inlined
def option_at(evaluator: Evaluator, index: int) -> Option:
    return view(evaluator.options + index * OPTION_BYTES, Option)


@inlined
def try_action(evaluator: Evaluator, model: Model, state: Header, seat: int, action: int, luck: int) -> None:
    """`advance`, with its steps counted. With the same luck, others choose the same."""
    evaluator.guesses.state, before = luck, state.tick
    advance(model, state, seat, action, evaluator.guesses)
    evaluator.work.steps += max(state.tick - before, 1)


@inlined
def value_inputs(rank: int, lead: float, inputs: int) -> None:
    put(inputs, put(inputs, 0, mix(VALUE, rank), 1.0), mix(LEAD, 0), lead)
    input_at(inputs, 1).index ^= rank  # undoes the output's shift: all seats weigh their lead alike


@inlined
def _put_entry(evaluator: Evaluator, inputs: int, count: int, key: int) -> int:
    entry = input_at(inputs, count)
    entry.index, entry.value = table_index(key, evaluator.outputs), _ENTRY_SIZE
    return count + 1


@kernel
def evaluate(evaluator: Evaluator, model: Model, state: Header, inputs: int, values: Values) -> None:
    """Value a state. Unless it is over, its inputs are left at an address, and its hidden layer is kept."""
    network, encoder = view(evaluator.network, Network), evaluator.encoder
    if state.ending:
        for seat in range(model.players):
            points = payoff(model, state, seat)
            values.of[seat] = points / usual_size(encoder, network, RESULT, points)
            if evaluator.keeps_score and not (points or model.payoff):
                points = lead(model, state, seat)
                values.of[seat] = _TIE_BREAK * squash(points / usual_size(encoder, network, LEAD, 0.0))
        return
    count = encoding.encode_state(encoder, network, model, state, inputs)
    for rank in range(evaluator.outputs):
        points = lead(model, state, (state.mover + rank) % model.players) if evaluator.keeps_score else 0.0
        evaluator.leads.of[rank] = bounded(points / usual_size(encoder, network, LEAD, points))
    count = put(inputs, count, mix(LEAD, 1), evaluator.leads.of[0])
    hidden, spare = hidden_layer(network, inputs, count), inputs + count * INPUT_BYTES
    store(address_of(evaluator.hidden), hidden)
    evaluator.value_inputs = encoding.encode_patterns(encoder, spare, VALUE_INPUTS)
    evaluator.key = mix(information_key(model, state, state.mover) if model.information else encoder.key, 0)
    if is_in_table(network, evaluator.key, evaluator.outputs):
        evaluator.value_inputs = _put_entry(evaluator, spare, evaluator.value_inputs, evaluator.key)
    for rank in range(evaluator.outputs):
        value_inputs(rank, evaluator.leads.of[rank], spare)
        seat = (state.mover + rank) % model.players
        values.of[seat] = squash(output(network, hidden, spare, 1, evaluator.value_inputs, rank))
        if state.results[seat]:  # out of the game
            values.of[seat] = outcome(state, seat)
    if evaluator.outputs < model.players:
        values.of[1 - state.mover] = -values.of[state.mover]
    evaluator.state_inputs = count
    evaluator.work.scores += evaluator.keeps_score * evaluator.outputs * model.players
    evaluator.work.state_inputs += count + encoder.features + (1 + evaluator.outputs) * evaluator.value_inputs


@inlined
def squash(amount: float) -> float:
    """About tanh, and far quicker."""
    return amount / math.sqrt(1 + amount * amount)


@kernel
def list_options(evaluator: Evaluator, model: Model, state: Header, inputs: int) -> int:
    """Fill in the options of the state last valued, with inputs from an address on. Returns how many."""
    network, encoder = view(evaluator.network, Network), evaluator.encoder
    count = legal_actions(model, state, state.mover, evaluator.actions)
    actions, hidden = array_at(evaluator.actions, count, np.int32), load(address_of(evaluator.hidden))
    evaluator.work.listings += 1
    if count > 1 and encoder.cells:
        encoding.survey_board(encoder, model)
        evaluator.work.action_inputs += encoder.cells
    before = known_score(model, state, state.mover) if evaluator.keeps_score and count > 1 else 0.0
    highest, total = -np.inf, 0.0
    for index in range(count):
        option = option_at(evaluator, index)
        option.action, option.inputs, option.count, option.logit = actions[index], inputs, 0, 0.0
        if count > 1:
            option.count = encoding.encode_action(encoder, model, state, option.action, inputs)
            if evaluator.keeps_score:
                _encode_gain(evaluator, model, state, option, before)
            if model.information and is_in_table(network, evaluator.key, evaluator.outputs):
                option.count = _put_entry(evaluator, inputs, option.count, mix(evaluator.key, option.action))
            option.logit = output(network, hidden, inputs, ACTION_ROWS, option.count, 0)
            inputs += option.count * INPUT_BYTES
            evaluator.work.action_inputs += option.count
        highest = max(highest, option.logit)
    for index in range(count):
        option = option_at(evaluator, index)
        option.logit -= highest
        option.prior = math.exp(option.logit)
        total += option.prior
    for index in range(count):
        option_at(evaluator, index).prior /= total
    return count


@inlined
def _encode_gain(evaluator: Evaluator, model: Model, state: Header, option: Option, before: float) -> None:
    """Take the action on a copy, and add what it did to the mover's score and result."""
    after, seat = view(evaluator.after, Header), state.mover
    fork_state(state, evaluator.stream, after)
    try_action(evaluator, model, after, seat, option.action, state.chance.state)
    evaluator.work.scores += 1
    gain = known_score(model, after, seat) - before
    if after.ending:
        option.count = put(option.inputs, option.count, mix(RESULT, 0), outcome(after, seat))
    elif gain:
        gain /= usual_size(evaluator.encoder, view(evaluator.network, Network), GAIN, gain)
        gain, what = math.copysign(math.sqrt(abs(bounded(gain))), gain), input_at(option.inputs, 0).index
        option.count = put(option.inputs, option.count, mix(GAIN, 0), gain)
        option.count = put(option.inputs, option.count, mix(GAIN + 1, what), gain)
