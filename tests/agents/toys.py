"""A toy engine with none of the optional parts, and a referee that counts an agent's steps."""

import ctypes

import numpy as np

from ludolab.core.chance import COMPUTED, happens
from ludolab.core.game import Game, State
from ludolab.core.model import EVERYONE, FINISHED, LOSS, NO_ACTION, REAL_TIME, SEQUENTIAL, WIN, Header, Model
from ludolab.core.native import entry
from ludolab.core.player import Mind
from ludolab.core.pointers import array_at, call, view
from ludolab.core.progress import Flag
from ludolab.core.records import F64, I64, Address, Record
from ludolab.core.streams import Stream, below, child_seed


class Rules(Record):
    players: I64
    pile: I64
    most: I64  # stones that one move may take
    slip: F64  # the chance that a move of more than one stone takes nothing
    together: I64


class Pile(Record):
    header: Header
    stones: I64


@entry
def start(rules: Rules, state: Pile) -> None:
    state.header.size, state.stones = PILE_BYTES, rules.pile
    state.header.tick = state.header.ending = state.header.fault = state.header.also_moving = 0
    state.header.mover = EVERYONE if rules.together else 0
    for seat in range(4):
        state.header.results[seat] = 0


@entry
def legal(rules: Rules, state: Pile, seat: int, out: int) -> int:
    count = min(rules.most, state.stones)
    for index in range(count):
        array_at(out, count, np.int32)[index] = index
    return count


@entry
def sample(rules: Rules, state: Pile, seat: int, stream: Stream) -> int:
    return below(stream, min(rules.most, state.stones))


@entry
def take(rules: Rules, state: Pile, move: int) -> None:
    header = state.header
    header.tick += 1
    for turn in range(rules.players if rules.together else 1):
        seat, action = (turn, move >> 8 * turn & 255) if rules.together else (header.mover, move)
        if not header.ending and not (action and happens(header, rules.slip, COMPUTED)):
            state.stones -= action + 1
            if state.stones <= 0:
                header.ending = FINISHED
                for other in range(rules.players):
                    header.results[other] = WIN if other == seat else LOSS
    if not rules.together:
        header.mover = (header.mover + 1) % rules.players


@entry
def no_score(rules: Rules, state: Pile, seat: int) -> float:
    return 0.0


PILE_BYTES = ctypes.sizeof(Pile)


class NimState(State):
    def action_name(self, action):
        return f"take {action + 1}"


class Nim(Game):
    """Whoever takes the last stone wins."""

    name, kinds, rules = "nim", (), ()

    def __init__(self, pile, most=3, players=2, slip=0.0, together=False):
        self.facts = Rules(players, pile, most, slip, together)
        self.model = Model(self.facts.address, players, PILE_BYTES, most, most, NO_ACTION)
        self.model.type.dynamics = REAL_TIME if together else SEQUENTIAL
        self.model.type.general_sum = together
        self.model.start, self.model.legal, self.model.sample = start.address, legal.address, sample.address
        self.model.step, self.model.score = take.address, no_score.address

    def new_state(self):
        return NimState(self)


class Meter(Record):
    steps: I64
    after_the_end: I64
    step: Address


METER = Meter()
METER_ADDRESS = METER.address


@entry
def metered_step(game: int, state: Header, action: int) -> None:
    meter = view(METER_ADDRESS, Meter)
    meter.steps += 1
    meter.after_the_end += state.ending != 0
    call(meter.step, (game, state, action))


@entry
def ask(mind: Mind, model: Model, state: Header) -> int:
    return call(mind.choose, (mind, model, state))


class Seat:
    """A player in one episode. `most_steps` is the most that any of its moves has taken."""

    def __init__(self, player, seat, seed):
        self.mind, self.player, self.stop, self.most_steps = player.mind, player, Flag(), 0
        self.mind.seat, self.mind.moves, self.mind.stop = seat, 0, self.stop.address
        self.mind.stream.state = child_seed(seed, seat)

    def choose(self, state):
        model = Model.from_buffer_copy(state.game.model)
        METER.steps, METER.after_the_end, METER.step = 0, 0, model.step
        model.step = metered_step.address
        seen = state.copy(seed=child_seed(self.mind.stream.state, state.tick))
        action = ask(self.mind, model, seen.header)
        assert not METER.after_the_end
        self.mind.moves += 1
        self.most_steps = max(self.most_steps, METER.steps)
        return action


def play(game, players, seed=0, ticks=1000):
    """Returns the last state, the moves and the seats. An illegal action raises."""
    state, moves = game.start(seed), []
    seats = [Seat(player, seat, seed) for seat, player in enumerate(players)]
    while not state.is_over and state.tick < ticks:
        moves.append(
            [seat.choose(state) for seat in (seats if state.mover is None else [seats[state.mover]])]
        )
        state.step(*moves[-1])
    return state, moves, seats
