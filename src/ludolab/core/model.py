"""The forward model: all that agents, the arena and the exact solver know of a game.

An engine fills in a `Model`. Everyone else calls the kernels below, which state the contract.

A state is a block of memory that begins with a `Header`. Its first `size` bytes say everything and hold
no pointers into themselves, so copying, saving and restoring are one `memcpy`. A state that will be
stepped or queried needs `Model.capacity` bytes: engines grow into the rest, and use it as scratch.
What `Model.game` points to never changes, so threads share it.
"""

from typing import Annotated

from ludolab.core.native import kernel
from ludolab.core.pointers import address_of, call, call_real, copy_bytes
from ludolab.core.records import F32, F64, I8, I16, I32, I64, U8, Address, Bool, Record
from ludolab.core.streams import Stream, split

MAX_PLAYERS = 8
EVERYONE = -1  # the mover of a real-time game
NOBODY = -1
NO_ACTION = -1

ONGOING = 0  # both a result and an ending
WIN, LOSS, DRAW = 1, 2, 3  # a player's result
FINISHED = 1  # the ways in which a game ends: by one of its rules,
TIMED_OUT = 2  # by its own limit on ticks or turns,
OVERFLOW = 3  # by needing more objects than the engine holds,
FAULT = 4  # or by another rule that cannot be carried out. These two give no results.

SEQUENTIAL = 0  # the dynamics of a game: one seat chooses at a time;
SIMULTANEOUS = 1  # several seats may choose at once, and none learns of the others' choices until all have;
REAL_TIME = 2  # or every seat acts in every tick, if only by idling

HISTORY_FACTOR = 0x2545F4914F6CDD1D  # odd, and mixes bits well


class GameType(Record):
    """What a game declares of itself. Ask this, and never which language the game is written in."""

    dynamics: I8
    hidden_information: Bool
    general_sum: Bool  # one side's gain need not be another's loss
    teams: Annotated[list[I8], MAX_PLAYERS]  # each seat's team, counting from 1, or 0 if it plays alone

    @property
    def is_real_time(self) -> bool:
        return self.dynamics == REAL_TIME


class Header(Record):
    """The start of every state."""

    size: I32
    tick: I32  # steps taken
    fault: I32  # the code of the last fault that was met: see `faults`
    mover: I8  # the seat whose action `step` takes next, or EVERYONE
    also_moving: U8  # a bit for each other seat that has yet to choose in a simultaneous move
    ending: I8
    results: Annotated[list[I8], MAX_PLAYERS]
    materials: Annotated[list[I16], MAX_PLAYERS]  # each seat's index into `Game.materials`
    history: I64  # a hash of the actions and the outcomes of chance so far
    chance: Stream
    tape: Address  # of a `chance.Tape` that dictates every draw, or 0
    log: Address  # of an `events.EventLog` to write to, or 0


class Model(Record):
    """A game's facts and functions. Each function takes `game` and a state, then its own arguments."""

    game: Address
    players: I64
    capacity: I64  # bytes
    action_count: I64  # action ids are below this
    most_actions: I64  # no list of legal actions is longer
    idle: I64  # an action that does nothing and is always accepted, or NO_ACTION
    start: Address
    legal: Address
    sample: Address
    step: Address
    score: Address
    # The rest is optional: 0 where an engine does not offer it.
    type: GameType
    payoff: Address
    resample: Address  # this and the next are needed where information is hidden
    information: Address
    naive: Address
    key: Address
    key_words: I64  # no key is longer
    place: Address
    columns: I64
    rows: I64
    survey: Address
    things: Address
    most_things: I64


class Surroundings(Record):
    """What lies around a player. Distances are in cells, and negative when there is nothing to reach."""

    foes: I64  # hostile or non-player characters
    foe_distance: F64  # summed over the player's pieces, each to its nearest foe
    portal_distance: F64


class Thing(Record):
    """A sprite, unit or tile, as it is drawn. Lengths are in cells."""

    kind: I32  # index into `Game.kinds`
    owner: I32  # a seat, or NOBODY
    x: F32
    y: F32
    width: F32
    height: F32
    facing_x: F32
    facing_y: F32


@kernel
def start(model: Model, state: Header) -> None:
    """Set up a game. The caller has filled in `materials`, `chance`, `tape` and `log`, and no more."""
    call(model.start, (model.game, state))


@kernel
def is_moving(state: Header, seat: int) -> bool:
    """Whether a seat is among those who have an action to choose now."""
    return state.mover == seat or state.mover == EVERYONE or state.also_moving >> seat & 1 == 1


@kernel
def are_allies(model: Model, seat: int, other: int) -> bool:
    return seat == other or model.type.teams[seat] == model.type.teams[other] != 0


@kernel
def legal_actions(model: Model, state: Header, seat: int, out: int) -> int:
    """Write the seat's choices as 32-bit ids, in a fixed order, at the address `out`. Returns how many.

    While the game goes on, a seat that is to move has at least one. `Model.idle` is listed only when
    there is no other.
    """
    return call(model.legal, (model.game, state, seat, out))


@kernel
def random_action(model: Model, state: Header, seat: int, stream: Stream) -> int:
    """A uniform draw from `legal_actions`, which an engine may make without listing them."""
    return call(model.sample, (model.game, state, seat, stream))


@kernel
def joint(actions: int, seat: int, action: int) -> int:
    """Add a seat's action to a real-time move, which starts as 0. Seat 0's action stands for itself."""
    return actions | action << 8 * seat


@kernel
def random_move(model: Model, state: Header, stream: Stream) -> int:
    """What `step` takes when whoever is to move plays at random."""
    if state.mover != EVERYONE:
        return random_action(model, state, state.mover, stream)
    move = 0
    for seat in range(model.players):
        move = joint(move, seat, random_action(model, state, seat, stream))
    return move


@kernel
def step(model: Model, state: Header, action: int) -> None:
    """Advance an ongoing game by the mover's legal action, or by everyone's `joint` action.

    A simultaneous move takes one step for each seat that is moving. The last of them reveals the choices.
    """
    call(model.step, (model.game, state, action))


@kernel
def score(model: Model, state: Header, seat: int) -> float:
    """NaN if the rule for the score meets a fault, whose code is then in the header."""
    return call_real(model.score, (model.game, state, seat))


@kernel
def has_fault(state: Header) -> bool:
    return state.ending >= OVERFLOW


@kernel
def outcome(state: Header, seat: int) -> int:
    """1 if the seat has won, -1 if it has lost, else 0."""
    return int(state.results[seat] == WIN) - int(state.results[seat] == LOSS)


@kernel
def payoff(model: Model, state: Header, seat: int) -> float:
    """What a finished game is worth to a seat: its `outcome`, unless the rules say."""
    return call_real(model.payoff, (model.game, state, seat)) if model.payoff else float(outcome(state, seat))


@kernel
def copy_state(state: Header, into: Header) -> None:
    """An exact copy, chance included, that writes to no log and follows no tape."""
    copy_bytes(address_of(into), address_of(state), state.size)
    into.tape = into.log = 0


@kernel
def fork_state(state: Header, stream: Stream, into: Header) -> None:
    """A copy with chance of its own."""
    copy_state(state, into)
    split(stream, into.chance)


@kernel
def observe(model: Model, state: Header, seat: int, stream: Stream, into: Header) -> None:
    """Copy a state as a player sees it: the chance to come, and all that is hidden, is drawn anew."""
    fork_state(state, stream, into)
    if model.resample:
        call(model.resample, (model.game, into, seat, stream))


@kernel
def information_key(model: Model, state: Header, seat: int) -> int:
    """A hash of all that a seat has seen and done. Where nothing is hidden, that is the whole history."""
    return call(model.information, (model.game, state, seat)) if model.information else state.history


@kernel
def naive_actions(model: Model, state: Header, seat: int, out: int) -> int:
    """Those of `legal_actions` that a naive player draws from: all of them, unless the game says."""
    return call(model.naive or model.legal, (model.game, state, seat, out))


@kernel
def position_key(model: Model, state: Header, seat: int, out: int) -> int:
    """Write a canonical key as 64-bit words at the address `out`. Returns how many.

    For EVERYONE, states with equal keys play on alike: the key leaves out the generator, the order of
    the object pool, and the clock unless a rule reads it. For the mover's seat it is that player's
    strategy key, told as "own" and "enemy" over living objects, whichever seat and matchup it is.
    States with equal keys of either sort list matching moves in the same order.
    """
    return call(model.key, (model.game, state, seat, out))


@kernel
def place(model: Model, state: Header, seat: int) -> int:
    """The cell of the seat's avatar, as row * columns + column, or -1 if it has none on the board."""
    return call(model.place, (model.game, state, seat)) if model.place else -1


@kernel
def survey(model: Model, state: Header, seat: int, out: Surroundings) -> None:
    out.foes = 0
    out.foe_distance = out.portal_distance = -1.0
    if model.survey:
        call(model.survey, (model.game, state, seat, out))


@kernel
def list_things(model: Model, state: Header, out: int) -> int:
    """Write every `Thing`, from back to front, at the address `out`. Returns how many."""
    return call(model.things, (model.game, state, out))
