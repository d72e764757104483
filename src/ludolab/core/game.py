"""Games and states as Python sees them. Each language subclasses both."""

import ctypes
import functools
import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ludolab.core import model as forward
from ludolab.core.diagnostics import Diagnostic, UsageError, suggest
from ludolab.core.faults import describe_fault
from ludolab.core.features import Features
from ludolab.core.lazy import lazy
from ludolab.core.model import EVERYONE, MAX_PLAYERS, NO_ACTION, GameType, Header, Model, Thing, joint
from ludolab.core.native import entry
from ludolab.core.records import Buffer, dtype_of
from ludolab.core.source import Source, Value
from ludolab.core.streams import Stream, child_seed


class Result(StrEnum):
    ONGOING = "ongoing"
    WIN = "win"
    LOSS = "loss"
    DRAW = "draw"


class Ending(StrEnum):
    ONGOING = "ongoing"
    FINISHED = "finished"
    TIMED_OUT = "timed out"
    OVERFLOW = "too many objects"
    FAULT = "rule fault"


RESULTS, ENDINGS = tuple(Result), tuple(Ending)  # by their native codes
FAULTY = (Ending.OVERFLOW.value, Ending.FAULT.value)  # the endings of episodes that have no result


@dataclass(frozen=True, slots=True)
class Kind:
    """A sprite type or class, with what its rule file says of its looks."""

    name: str
    role: Literal["avatar", "npc", "missile", "resource", "portal", "movable", "wall", "terrain", "unit"]
    colour: str | None = None  # "#rrggbb"
    shape: str | None = None
    scale: float = 1.0
    visible: bool = True


@dataclass(frozen=True, slots=True)
class Rule:
    """Something that the event log counts: a rule firing, a player acting, or an object being made."""

    text: str
    line: int
    sort: Literal["rule", "action", "creation"] = "rule"
    kind: str | None = None  # the class that acts or is made


@dataclass(frozen=True, slots=True)
class Parameter:
    """A constant that `--set` can change. Search may move it among its `choices`, if it has any."""

    name: str
    value: Value
    choices: tuple[Value, ...] = ()
    only_odds: bool = False  # read by nothing but `chance.happens`, so it shapes no position
    needs: frozenset[str] = frozenset()  # if any: it has no effect unless a material holds one of them


class Game(ABC):
    """A game, ready to play. It is immutable, so threads share it; pickling it sends only its source."""

    source: Source
    model: Model
    kinds: tuple[Kind, ...]
    rules: tuple[Rule, ...]
    parameters: tuple[Parameter, ...] = ()
    materials: tuple[tuple[str, ...], ...] = ()  # what a player may pick before play, as class names
    player_counts: tuple[int, ...] = ()  # if the rules give a range: those that the setting `players` takes
    seats_alike: bool = False  # proven from the rules: swapping the two seats changes nothing
    tiling: Literal["square", "hex"] | None = None  # a hex board shifts its odd rows half a cell right
    holes: frozenset[int] = frozenset()  # cells, numbered as by `place`, that are not part of the board
    tick_limit: int | None = None  # the steps after which the game's own time-out ends it
    pass_action: int | None = None  # in a game of turns: an action that, where it is legal, does nothing
    warnings: tuple[Diagnostic, ...] = ()

    @abstractmethod
    def __init__(self, source: Source) -> None:
        """Check and build a game, or raise `InputError` with all of its mistakes."""

    @abstractmethod
    def new_state(self) -> "State":
        """Room for a state of this game, not yet filled in."""

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def players(self) -> int:
        return self.model.players

    @property
    def type(self) -> GameType:
        return self.model.type

    @lazy
    def features(self) -> Features:
        raise UsageError(f"{self.name} offers no features to a learner: only strategy games do")

    @lazy
    def brief_features(self) -> Features:
        """As `features`, less those that never change or that the kind and side of another tell."""
        return self.features

    @lazy
    def levels(self) -> tuple[Self, ...]:
        """This game on each of its levels. `start` plays the first."""
        if len(self.source.levels) <= 1:
            return (self,)
        return tuple(type(self)(replace(self.source, levels=(level,))) for level in self.source.levels)

    @lazy
    def step_cost(self) -> float:
        """About how many microseconds a step of random play takes. It is counted, never timed."""
        return 1.0

    def last_step_cost(self, state: "State") -> float:
        """Likewise for the step that led to a state."""
        return self.step_cost

    @lazy
    def call_costs(self) -> tuple[float, float, float]:
        """Likewise for one call of each of `step`, `legal` and `score`."""
        return self.step_cost, self.step_cost, 0.0

    def with_values(self, values: Mapping[str, Value]) -> Self:
        """The same game with some parameters changed."""
        return type(self)(replace(self.source, settings={**self.source.settings, **values}))

    def material_index(self, material: int | Sequence[str]) -> int:
        """A material's place in `materials`, given that place or its class names in any order."""
        for index, names in enumerate(self.materials):
            if sorted(material) == sorted(names) if isinstance(material, Sequence) else material == index:
                return index
        known = "; ".join(", ".join(names) for names in self.materials[:12]) or "none"
        raise UsageError(f"{self.name} has no material {material!r}. It has: {known}.")

    def material_indices(self, materials: Sequence[int | Sequence[str]]) -> tuple[int, ...]:
        if len(materials) != self.players:
            raise UsageError(f"give one material for each of {self.players} players, not {len(materials)}")
        return tuple(map(self.material_index, materials))

    def start(self, seed: int = 0, materials: Sequence[int | Sequence[str]] | None = None) -> "State":
        """A new game. Each seat's material is drawn at random unless given."""
        count = len(self.materials)
        drawn = (child_seed(seed, "material", seat) % count if count else 0 for seat in range(self.players))
        chosen = self.material_indices(materials) if materials else tuple(drawn)
        state = self.new_state()
        header = state.header
        header.chance.state = seed
        header.tape = header.log = 0
        header.materials[:] = (*chosen, *[0] * (MAX_PLAYERS - len(chosen)))
        self.native.start(state.address)
        return state

    @lazy
    def native(self) -> "_Calls":
        return _Calls(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source,)

    def __repr__(self) -> str:
        return f"<{self.source.language.upper()} game {self.name}>"


class _Calls:
    """A model's functions, callable from Python. They are too short to be worth releasing the GIL."""

    def __init__(self, model: Model) -> None:
        def bind(address: int, result: Any, arguments: int) -> Any:
            prototype = ctypes.PYFUNCTYPE(result, *[ctypes.c_int64] * (1 + arguments))
            return functools.partial(prototype(address), model.game)

        self.start = bind(model.start, None, 1)
        self.step = bind(model.step, None, 2)
        self.legal = bind(model.legal, ctypes.c_int64, 3)
        self.score = bind(model.score, ctypes.c_double, 2)
        self.things = bind(model.things, ctypes.c_int64, 2)


class State(ABC):
    """A position in a game. `step` changes it in place."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._memory = Buffer(game.model.capacity)
        self.address = self._memory.address
        self.header = Header.from_buffer(self._memory.bytes.data)  # it may outlive this object

    @abstractmethod
    def action_name(self, action: int) -> str:
        """What a legal action is called here. No two legal actions share a name."""

    def captions(self) -> list[str]:
        """Lines to show beside a picture of this state, for what the picture cannot show."""
        return []

    @property
    def tick(self) -> int:
        return self.header.tick

    @property
    def mover(self) -> int | None:
        """The seat to move, or None where everyone acts in every tick."""
        return None if self.header.mover == EVERYONE else self.header.mover

    @property
    def movers(self) -> tuple[int, ...]:
        """The seats that have an action to choose now."""
        seats = () if self.is_over else range(self.game.players)
        return tuple(seat for seat in seats if forward.is_moving(self.header, seat))

    @property
    def ending(self) -> Ending:
        return ENDINGS[self.header.ending]

    @property
    def is_over(self) -> bool:
        return bool(self.header.ending)

    @property
    def fault(self) -> Diagnostic | None:
        """If a rule could not be carried out: its line, the cause and the way out."""
        is_faulty = forward.has_fault(self.header)
        return describe_fault(self.game.source.rules, self.header.fault) if is_faulty else None

    @property
    def payoffs(self) -> tuple[float, ...]:
        """The finished game's worth to each player: 1, 0 or -1 unless the rules say; NaN after a fault."""
        model, seats = self.game.model, range(self.game.players)
        if forward.has_fault(self.header):
            return (math.nan,) * len(seats)
        return tuple(entry(forward.payoff)(model, self.header, seat) for seat in seats)

    @property
    def results(self) -> tuple[Result, ...]:
        return tuple(RESULTS[code] for code in self.header.results[: self.game.players])

    @property
    def scores(self) -> tuple[float, ...]:
        return tuple(self.game.native.score(self.address, seat) for seat in range(self.game.players))

    def legal_actions(self, seat: int | None = None) -> list[int]:
        """The actions open to a seat (by default the mover, or seat 0), with any idle action last."""
        model, mover = self.game.model, self.header.mover
        seat = max(mover, 0) if seat is None else self._checked_seat(seat)
        if self.is_over or not forward.is_moving(self.header, seat):
            return []
        out = (ctypes.c_int32 * model.most_actions)()
        actions: list[int] = out[: self.game.native.legal(self.address, seat, ctypes.addressof(out))]
        return actions if model.idle in (NO_ACTION, *actions) else [*actions, model.idle]

    def action_id(self, action: int | str, seat: int | None = None) -> int:
        """The id of an action given by id or name, if the seat may take it."""
        legal = self.legal_actions(seat)
        if not isinstance(action, str) and action in legal:
            return int(action)
        by_name = {self.action_name(choice): choice for choice in legal}
        if action not in by_name:
            raise UsageError(f"{action!r} is not a legal action here. {suggest(str(action), by_name)}")
        return by_name[str(action)]

    def step(self, *actions: int | str) -> None:
        """Play one action for each of `movers`."""
        if self.header.ending:
            raise UsageError("the game is over: start a new one, or step a copy made earlier")
        mover = self.header.mover
        seats = self.movers if mover == EVERYONE or self.header.also_moving else (mover,)
        if len(actions) != len(seats):
            raise UsageError(f"this step takes {len(seats)} action(s), not {len(actions)}")
        ids = list(map(self.action_id, actions, seats))
        if mover == EVERYONE:
            ids = [sum(joint(0, seat, action) for seat, action in enumerate(ids))]
        for action in ids:
            self.game.native.step(self.address, action)

    def things(self) -> NDArray[np.void]:
        """Everything to draw, from back to front, as an array of `Thing` records."""
        out = np.empty(self.game.model.most_things, dtype_of(Thing))
        return out[: self.game.native.things(self.address, out.ctypes.data)]

    def copy(self, seed: int | None = None) -> Self:
        """A copy that plays on identically or, given a seed, with chance of its own."""
        twin = type(self)(self.game)
        twin.load_from(self.address)
        if seed is not None:
            twin.header.chance.state = int(seed) * 0x9E3779B97F4A7C15  # near seeds must not draw alike
        return twin

    def resample(self, seat: int, seed: int = 0) -> Self:
        """A new state that this seat cannot tell from the present one."""
        twin, stream = type(self)(self.game), Stream(child_seed(seed, "resample"))
        entry(forward.observe)(self.game.model, self.header, self._checked_seat(seat), stream, twin.header)
        return twin

    def information_key(self, seat: int) -> str:
        """Equal for two states of a game exactly when the seat has seen and done the same in both."""
        model, header = self.game.model, self.header
        known: list[object] = [self._checked_seat(seat), entry(forward.information_key)(model, header, seat)]
        if not model.information:  # the history alone may miss how the game began, or what an engine drew
            known += [*header.materials, self.scores, sorted(self.things().tolist()) if model.things else ()]
        return hashlib.blake2b(repr(known).encode(), digest_size=16).hexdigest()

    def _checked_seat(self, seat: int) -> int:
        if not 0 <= seat < self.game.players:
            raise UsageError(f"seat must be from 0 to {self.game.players - 1}, not {seat}")
        return seat

    def load_from(self, address: int) -> None:
        """Become a copy of the native state at an address."""
        ctypes.memmove(self.address, address, Header.from_address(address).size)
        self.header.tape = self.header.log = 0

    def snapshot(self) -> bytes:
        """For `restore`. It is smaller than a copy, which has room to grow."""
        return ctypes.string_at(self.address, self.header.size)

    def restore(self, snapshot: bytes) -> None:
        self.load_from(np.frombuffer(snapshot, np.uint8).ctypes.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game,), self.snapshot()

    __setstate__ = restore
