"""The native loop that plays episodes between networks, and lets one of them learn from each as it ends.

The value learns by TD(λ). The policy learns in one of two ways. A player that looks ahead imitates its own
improved policy (expert iteration). One that does not follows the policy gradient (actor-critic).
"""

import ctypes
from typing import Annotated

from ludolab.agents.expert.encoding import ACTION_ROWS
from ludolab.agents.expert.evaluation import Values, evaluate, list_options, option_at, squash, value_inputs
from ludolab.agents.expert.improvement import CANDIDATES, Lookahead, draw_candidates, improve
from ludolab.agents.expert.network import (
    INPUT_BYTES,
    Network,
    Rates,
    hidden_layer,
    output,
    train_hidden_layer,
    train_output,
    vote_for,
)
from ludolab.core.model import MAX_PLAYERS, NOBODY, Header, Model, has_fault, observe, outcome, start, step
from ludolab.core.native import entry, inlined, kernel
from ludolab.core.pointers import address_of, copy_bytes, peek, view
from ludolab.core.records import F32, F64, I32, I64, Address, Record
from ludolab.core.streams import below, split, uniform
from ludolab.core.vectors import scaled

MOST_STEPS = 1000  # of an episode. A longer one is cut short, and its last state is valued.
_DISCOUNT = 0.999  # a step, so that a won game is also finished
_REINFORCEMENT = 3.0  # the weight of the policy gradient
_SHARING = 0.05  # the weight of the policy's errors in the hidden layer, beside the value's
_NEGLIGIBLE = 0.003  # an option with a smaller gradient is not trained


class Style(Record):
    """How a network chooses its moves."""

    looks_ahead: I64
    uses_patterns: I64
    greed: F64  # see `Lookahead`
    retention: F64
    temperature: F64  # 1 samples the policy, and 0 takes its likeliest move
    exploration: F64  # the share of moves that are drawn uniformly
    trace: F64  # λ
    entropy: F64  # the weight of the reward for an uncertain policy, shared among a state's options


class Seat(Record):
    network: Address
    style: Style
    # Summed over the episodes so far:
    share: F64  # of wins, with a draw as half
    value: F64  # of the last state, in which the score breaks ties
    wins: I64
    losses: I64


class Step(Record):
    """A state of an episode, as the learner saw it."""

    inputs: Address  # those of the hidden layer, and then those of the value
    key: I64
    count: I32
    value_count: I32
    mover: I32
    first_lesson: I32
    lessons: I32
    looked_ahead: I32
    explored: I32
    leads: Values
    values: Values
    expected: Values


class Lesson(Record):
    """How to change one option's logit: by a known amount, and by a multiple of the step's advantage."""

    inputs: Address
    count: I32
    known: F32
    by_advantage: F32


class Trainer(Record):
    lookahead: Lookahead
    seats: Annotated[list[Seat], MAX_PLAYERS]
    learner: Seat  # whose network is 0 if none learns
    value_rates: Rates
    policy_rates: Rates
    materials: I64
    random_moves: I64  # with which each episode begins
    stop: Address
    moves: I64  # so far
    faults: I64  # episodes so far that ended in one
    state: Address
    seen: Address  # the state as its mover sees it
    # The record of an episode. It ends early if its inputs or its lessons pass a limit.
    steps: Address
    inputs: Address
    input_limit: Address
    next_input: Address
    lessons: Address
    lesson_limit: I64
    next_lesson: I64
    last: Values
    returns: Values


STEP_BYTES, LESSON_BYTES = ctypes.sizeof(Step), ctypes.sizeof(Lesson)
_VALUES_BYTES = ctypes.sizeof(Values)


@inlined
def _copy(source: Values, target: Values) -> None:
    copy_bytes(address_of(target), address_of(source), _VALUES_BYTES)


@kernel
def _evaluate_as(trainer: Trainer, seat: Seat, model: Model, state: Header, values: Values) -> None:
    evaluator = trainer.lookahead.evaluator
    evaluator.network, evaluator.encoder.uses_patterns = seat.network, seat.style.uses_patterns
    evaluate(evaluator, model, state, trainer.next_input, values)


@inlined
def _note_lessons(trainer: Trainer, style: Style, options: int, chosen: int) -> None:
    evaluator, mean_logit = trainer.lookahead.evaluator, 0.0
    for index in range(options):
        mean_logit += option_at(evaluator, index).prior * option_at(evaluator, index).logit
    for index in range(options):
        option, lesson = (
            option_at(evaluator, index),
            view(trainer.lessons + trainer.next_lesson * LESSON_BYTES, Lesson),
        )
        lesson.known = option.improved - option.prior * (
            1 + style.entropy / options * (option.logit - mean_logit)
        )
        lesson.by_advantage = 0.0 if style.looks_ahead else (index == chosen) - option.prior
        if abs(lesson.known) + abs(lesson.by_advantage) > _NEGLIGIBLE:
            lesson.inputs, lesson.count = option.inputs, option.count
            trainer.next_input = option.inputs + option.count * INPUT_BYTES
            trainer.next_lesson += 1


@kernel
def _move(trainer: Trainer, model: Model, state: Header, record: Step) -> int:
    """Choose an action, and record what the learner needs."""
    lookahead, evaluator, seat = trainer.lookahead, trainer.lookahead.evaluator, trainer.seats[state.mover]
    style, is_learner = seat.style, seat.network == trainer.learner.network
    if model.resample:
        observe(model, state, state.mover, evaluator.stream, view(trainer.seen, Header))
        state = view(trainer.seen, Header)
    if trainer.learner.network:
        _evaluate_as(trainer, trainer.learner, model, state, record.values)
        record.inputs, record.mover, record.key = trainer.next_input, state.mover, evaluator.key
        record.count, record.value_count = evaluator.state_inputs, evaluator.value_inputs
        _copy(evaluator.leads, record.leads)
        trainer.next_input += (record.count + record.value_count) * INPUT_BYTES
    if not is_learner:
        _evaluate_as(trainer, seat, model, state, trainer.last)
    options = list_options(evaluator, model, state, trainer.next_input)
    draw_candidates(lookahead, options, CANDIDATES if style.looks_ahead else 1, style.temperature)
    chosen = lookahead.candidates[0]
    if style.looks_ahead:
        lookahead.greed, lookahead.retention = style.greed, style.retention
        chosen = improve(lookahead, model, state, options)
        _copy(lookahead.expected, record.expected)
    record.looked_ahead, record.explored = is_learner and style.looks_ahead, 0
    if options > 1 and (uniform(evaluator.stream) < style.exploration or state.tick < trainer.random_moves):
        chosen, record.explored = below(evaluator.stream, options), 1
    record.first_lesson = trainer.next_lesson
    if is_learner and options > 1:
        _note_lessons(trainer, style, options, chosen)
    record.lessons = trainer.next_lesson - record.first_lesson
    return option_at(evaluator, chosen).action


@kernel
def _learn(trainer: Trainer, model: Model, steps: int) -> None:
    """Go back through an episode. Where the learner looked ahead, its expectation cancels a step's luck."""
    evaluator, network = trainer.lookahead.evaluator, view(trainer.learner.network, Network)
    returns, following = trainer.returns, trainer.last
    _copy(following, returns)
    next_mover, trace = NOBODY, trainer.learner.style.trace
    keeps_to_own_view = model.information != 0 and not trainer.learner.style.looks_ahead
    for index in range(steps - 1, -1, -1):
        record = view(trainer.steps + index * STEP_BYTES, Step)
        for seat in range(model.players):
            if keeps_to_own_view and seat != next_mover:  # another's view tells nothing of this seat's value
                continue
            surprise = 0.0 if record.explored else trace * (returns.of[seat] - following.of[seat])
            expected = record.expected.of[seat] if record.looked_ahead else following.of[seat]
            returns.of[seat] = _DISCOUNT * (expected + surprise)
        vote_for(network, record.key, evaluator.outputs)
        next_mover = record.mover
        following, inputs = record.values, record.inputs + record.count * INPUT_BYTES
        hidden = hidden_layer(network, record.inputs, record.count)
        back = scaled(hidden, 0.0)
        for rank in range(evaluator.outputs):
            value_inputs(rank, record.leads.of[rank], inputs)
            target = max(min(returns.of[(record.mover + rank) % model.players], 1.0), -1.0)
            error = target - squash(output(network, hidden, inputs, 1, record.value_count, rank))
            back = train_output(
                network, hidden, inputs, 1, record.value_count, rank, error, trainer.value_rates, back
            )
        back = scaled(back, 1 / _SHARING)
        advantage = _REINFORCEMENT * (returns.of[record.mover] - record.values.of[record.mover])
        for number in range(record.first_lesson, record.first_lesson + record.lessons):
            lesson = view(trainer.lessons + number * LESSON_BYTES, Lesson)
            error = lesson.known + advantage * lesson.by_advantage
            back = train_output(
                network,
                hidden,
                lesson.inputs,
                ACTION_ROWS,
                lesson.count,
                0,
                error,
                trainer.policy_rates,
                back,
            )
            evaluator.work.action_inputs += lesson.count
        back = scaled(back, _SHARING)
        train_hidden_layer(network, hidden, back, record.inputs, record.count, trainer.value_rates.rows)
        evaluator.work.state_inputs += 3 * (record.count + evaluator.outputs * record.value_count)


@entry
def play_episodes(trainer: Trainer, model: Model, moves: int, most_episodes: int) -> int:
    """Play whole episodes until so many moves have been made. Returns how many episodes that took."""
    evaluator, state = trainer.lookahead.evaluator, view(trainer.state, Header)
    episodes, until, learns = 0, trainer.moves + moves, trainer.learner.network != 0
    while trainer.moves < until and episodes < most_episodes and not peek(trainer.stop):
        split(evaluator.stream, state.chance)
        state.tape = state.log = 0
        for seat in range(model.players):
            state.materials[seat] = below(evaluator.stream, trainer.materials)
        start(model, state)
        trainer.next_input, trainer.next_lesson, steps = trainer.inputs, 0, 0
        while not state.ending and steps < MOST_STEPS and not peek(trainer.stop):
            if not learns:
                trainer.next_input = trainer.inputs
            elif trainer.next_input > trainer.input_limit or trainer.next_lesson > trainer.lesson_limit:
                break
            step(model, state, _move(trainer, model, state, view(trainer.steps + steps * STEP_BYTES, Step)))
            steps += 1
        _evaluate_as(trainer, trainer.learner if learns else trainer.seats[0], model, state, trainer.last)
        if has_fault(state):
            trainer.faults += 1
        elif learns:
            _learn(trainer, model, steps)
        for seat in range(model.players):
            totals, result = trainer.seats[seat], outcome(state, seat)
            value = trainer.last.of[seat] if state.ending else 0.0
            totals.share += (1 + (value if model.payoff else result)) / 2
            totals.value += (1 + value) / 2
            totals.wins += result > 0
            totals.losses += result < 0
        evaluator.work.steps += steps
        trainer.moves += steps + 1
        episodes += 1
    return episodes
