"""Users' own agents, in plain Python or Numba. Whatever they do wrong ends in `Player.failure`."""

import ctypes
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

import numpy as np

from ludolab.agents.lookahead import Scratch, copy_of, is_legal, new_player
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, State
from ludolab.core.model import Header, Model
from ludolab.core.native import Entry, entry
from ludolab.core.player import GAVE_UP, Agent, Mind, Player
from ludolab.core.pointers import call, view
from ludolab.core.records import Address, Record

_EXTRAS = ("seat", "rng", "budget")  # what a Python agent may ask for by name, after the state
_SPARE_BYTES = 1 << 20  # a Numba agent's memory, beyond the room for one state


def name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def own_agent(function: Callable[..., Any], name: str | None = None) -> Agent:
    plain = function.function if isinstance(function, Entry) else function
    name = name or name_of(plain)
    if not isinstance(function, Entry):
        _extras_wanted(function, name)
        return PythonAgent(name, function)
    if list(get_type_hints(plain).values()) != [Mind, Model, Header, int]:
        raise UsageError(f"agent '{name}' must be (mind: Mind, model: Model, state: Header) -> int")
    return NumbaAgent(name, plain)


def _extras_wanted(function: Callable[..., Any], name: str) -> list[str]:
    """Which of `_EXTRAS` a function, or the instances of a class, take."""
    is_class = isinstance(function, type)
    if is_class and not any("__call__" in vars(base) for base in inspect.getmro(function)):  # type: ignore[arg-type]
        raise UsageError(f"agent '{name}' needs a method __call__(self, state) that returns an action")
    try:
        signature = inspect.signature(function.__call__ if is_class else function)  # type: ignore[operator]
        wanted = [extra for extra in _EXTRAS if extra in signature.parameters]
        signature.bind(*[None] * (1 + is_class), **dict.fromkeys(wanted))
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"agent '{name}' must take a state, then any of {', '.join(_EXTRAS)} by those names: {error}"
        ) from error
    return wanted


@dataclass(frozen=True, slots=True)
class PythonAgent:
    """A callable from a `State` to an action. A class is instantiated for each episode."""

    name: str
    function: Callable[..., Any]

    def player(self, game: Game, budget: int) -> Player:
        return PythonPlayer(self, game, budget)


class PythonPlayer(Player):
    def __init__(self, agent: PythonAgent, game: Game, budget: int) -> None:
        callback = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)(self._choose)
        super().__init__(Mind(choose=_address(callback), budget=budget), keeps=callback)
        self._function = agent.function
        self._wanted = _extras_wanted(agent.function, agent.name)
        self._position = game.new_state()

    def act(self, state: State, seat: int) -> Any:
        """The seat's action, or its name."""
        return self.ask(state.copy())  # which the agent may step or keep

    def ask(self, seen: Any) -> Any:
        return self._decide(seen, **self._extras)

    def _begin_episode(self, mind: Mind) -> None:
        self._decide = self._function() if isinstance(self._function, type) else self._function
        extras = {"seat": mind.seat, "rng": np.random.default_rng(mind.stream.state), "budget": mind.budget}
        self._extras = {name: extras[name] for name in self._wanted}

    def _choose(self, mind_address: int, _model: int, state_address: int) -> int:
        mind = Mind.from_address(mind_address)
        try:
            if mind.moves == 0:
                self._begin_episode(mind)
            self._position.load_from(state_address)
            return self._position.action_id(self.act(self._position, mind.seat), mind.seat)
        except BaseException as error:  # nothing may unwind into native code
            self.failure = error
            return GAVE_UP


class Referee(Record):
    scratch: Scratch
    choose: Address  # the user's entry
    memory: Address  # and what it sees as `Mind.memory`
    complain: Address  # of a function that is told an illegal action


@entry
def refereed(mind: Mind, model: Model, state: Header) -> int:
    """Let a user's entry choose, and keep an illegal action from reaching the engine."""
    ours = mind.memory
    referee = view(ours, Referee)
    mind.memory = referee.memory
    action = call(referee.choose, (mind, model, copy_of(referee.scratch, state, mind.stream)))
    mind.memory = ours
    if is_legal(referee.scratch, model, state, mind.seat, action):
        return action
    call(referee.complain, (action,))
    return GAVE_UP


@dataclass(frozen=True, slots=True)
class NumbaAgent:
    """The function of a `core.native.entry` with the signature of `Mind.choose`."""

    name: str
    function: Callable[..., Any]

    def player(self, game: Game, budget: int) -> Player:
        def complain(action: int) -> None:
            player.failure = UsageError(f"{action} is not a legal action here")

        try:
            address = entry(self.function).address
        except Exception as error:
            raise UsageError(f"agent '{self.name}' does not compile: {error}") from error
        callback = ctypes.CFUNCTYPE(None, ctypes.c_int64)(complain)
        memory = np.zeros(game.model.capacity + _SPARE_BYTES, np.uint8)
        referee = Referee(choose=address, complain=_address(callback))
        player = new_player(refereed, game, budget, referee, memory=memory)
        player.keeps = player.keeps, callback
        return player


def _address(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0
