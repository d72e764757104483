"""How an agent meets the arena."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ludolab.core.game import Game
from ludolab.core.model import Header, Model
from ludolab.core.native import kernel
from ludolab.core.pointers import call
from ludolab.core.records import I64, Address, Record
from ludolab.core.streams import Stream

DEFAULT_BUDGET = 2000  # forward-model steps a move: about what GVGAI affords in its 40 ms
GAVE_UP = -1  # chosen by an agent that has failed: see `Player.failure`


class Mind(Record):
    """One agent in one seat."""

    # Set by the agent:
    choose: Address  # of an entry (mind: Mind, model: Model, state: Header) -> action
    budget: I64  # forward-model steps a move
    memory: Address  # its own, kept from move to move
    blind: I64  # 1 if it never steps or copies the state, which spares making it a copy
    # Set by whoever runs the episode:
    seat: I64
    moves: I64  # made so far in this episode: at 0 the agent forgets all that it knew
    stream: Stream  # its only source of randomness
    stop: Address  # of a flag to `peek` in long searches


@kernel
def choose(mind: Mind, model: Model, state: Header) -> int:
    """Ask for a legal action. The state is the agent's own, from `observe`, and it may spoil it."""
    action = call(mind.choose, (mind, model, state))
    mind.moves += 1
    return action


@dataclass
class Player:
    """A mind, and whatever must stay alive for it. One thread uses it at a time, for many episodes."""

    mind: Mind
    keeps: object = None
    failure: BaseException | None = None
    work: Callable[[], float] | None = None  # about the microseconds that it has taken, if it counts them


@runtime_checkable
class Agent(Protocol):
    """A recipe for players. It is immutable and pickles, so that it can travel to a cluster."""

    @property
    def name(self) -> str: ...

    def player(self, game: Game, budget: int) -> Player:
        """A new player of this game. An agent that was given a budget of its own keeps that."""
