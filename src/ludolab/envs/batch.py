"""Episodes of one task, played side by side: what all the environments share."""

import ctypes
import functools
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ludolab.arena.episodes import CUT_SHORT, require_between
from ludolab.arena.release import release_digest
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import ENDINGS, RESULTS, Game, State
from ludolab.core.lazy import lazy
from ludolab.core.model import FINISHED, Header
from ludolab.core.records import Buffer, dtype_of
from ludolab.core.streams import child_seed
from ludolab.envs import planes
from ludolab.envs.pixels import Camera
from ludolab.envs.stepping import DRAWN, RESTART, WAIT, Loop, Slot, Stage, run
from ludolab.envs.task import Task
from ludolab.search.loop import digest_of
from ludolab.vgdl.game import VgdlGame

RESULT_NAMES = [result.value for result in RESULTS]
ENDING_NAMES = [CUT_SHORT, *(ending.value for ending in ENDINGS[1:])]
_ROOM_TO_GROW = 3  # times the size of a state at the start


@dataclass(frozen=True, slots=True, repr=False)
class Snapshot:
    """A moment of an environment, with all the chance that is to come."""

    release: str  # states are raw memory, which other code may lay out otherwise
    identity: str
    slots: bytes
    states: tuple[bytes, ...]
    extra: Any = None  # what the environment keeps besides


def _opening_size(game: Game) -> int:
    state = game.start()
    return state.header.size


class Batch:
    """Give orders in `slots`, call `run`, and read the outcome there."""

    def __init__(self, task: Task, count: int = 1) -> None:
        self.task, self.count = task, count
        self.slots = np.zeros(count, dtype_of(Slot))
        self.records = (Slot * count).from_buffer(self.slots.view(np.uint8).data)  # quicker for one slot
        self.first: Slot = self.records[0]
        self.first.over, self.started = True, False
        capacity = max(game.model.capacity for game in task.levels)
        self._annexes = [Buffer(capacity) for _ in range(count)]
        self.desk = Buffer(capacity) if count > 1 else self._annexes[0]  # a lone state never leaves it
        for memory in (self.desk, *self._annexes):
            memory.bytes[: ctypes.sizeof(Header)] = 0
        self._addresses = np.array([memory.address for memory in self._annexes], np.int64)
        self._homes = self._addresses.copy()
        room = _ROOM_TO_GROW * max(_opening_size(game) for game in task.levels) if count > 1 else 0
        self._shelf = Buffer(count * room + 1)
        self._stages = (Stage * len(task.levels))(*(Stage(game.model) for game in task.levels))
        self._camera = Camera(task, task.cell) if task.pixels else None
        self.space: spaces.Box[Any] = self._camera.space if self._camera else spaces.Box(0, 1, (0,), np.uint8)
        self.plane_names: tuple[str, ...] = ()
        if isinstance(task.game, VgdlGame) and not task.pixels:
            self._observe_natively(cast(Sequence[VgdlGame], task.levels))
        self._shape = (count, task.game.players, *self.space.shape)
        self._loop = Loop(
            slots=self.slots.ctypes.data,
            count=count,
            desk=self.desk.address,
            shelf=self._shelf.address,
            room=room,
            annexes=self._addresses.ctypes.data,
            homes=self._homes.ctypes.data,
            stages=ctypes.addressof(self._stages),
            levels=len(task.levels),
            observation_bytes=task.game.players * self.space.low.size,
            max_ticks=task.max_ticks,
            score_reward=task.score_reward,
            win_reward=task.win_reward,
        )

    def _observe_natively(self, levels: Sequence[VgdlGame]) -> None:
        self.space = planes.planes_space(levels[0], self.task.shape)
        self.plane_names = planes.plane_names(levels[0])
        self._planes = [planes.Planes(game, self.task.shape) for game in levels]
        for stage, drawn in zip(self._stages, self._planes, strict=True):
            stage.observe, stage.canvas = planes.observe.address, drawn.canvas.address

    def run(self) -> tuple[NDArray[np.uint8], int]:
        """New observations [slot, seat, ...], and how many episodes began or ended."""
        observations = np.empty(self._shape, np.uint8)
        events = run(self._loop, observations.ctypes.data)
        if self._camera:
            for index in range(self.count):
                observations[index] = self._camera.shoot(self.peek(index))
        return observations, events

    @lazy
    def shortcut(self) -> tuple[Any, NDArray[np.uint8]]:
        """For one slot: `run` with the least of Python, and the observation that each call rewrites."""
        out = np.empty(self._shape, np.uint8)
        if self._camera:
            return lambda: np.copyto(out, self.run()[0]), out[0, 0]
        native = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(run.address)
        arguments = map(ctypes.c_void_p, (self._loop.address, out.ctypes.data))
        return functools.partial(native, *arguments), out[0, 0]

    def reset(
        self,
        seeds: Sequence[int | None],
        options: Mapping[str, Any] | None,
        mask: NDArray[np.bool_] | None = None,
        materials: Sequence[int] | None = None,
    ) -> NDArray[np.uint8]:
        """Restart every slot, or those in the mask. One with no seed goes on with its stream."""
        level = (options or {}).get("level")
        if level is not None:
            require_between("options['level']", level, 0, len(self.task.levels) - 1)
        for seed in seeds:
            require_between("seed", seed or 0, 0, 2**64)
        if mask is not None:
            self.require_started()
        self.slots["order"] = WAIT
        for index in range(self.count) if mask is None else np.flatnonzero(mask).tolist():
            slot, seed = self.records[index], seeds[index]
            slot.order, slot.next_level = RESTART, DRAWN if level is None else level
            slot.next_seed = DRAWN if seed is None else int(seed) % 2**63
            if seed is not None or not self.started:
                slot.stream.state = secrets.randbits(64) if seed is None else child_seed(seed, "episodes")
        self.started = True
        if self.task.game.materials:
            self._deal(materials)
        return self.run()[0]

    def _deal(self, materials: Sequence[int] | None) -> None:
        """Order the first slot to restart with materials, drawn as `Game.start` draws them unless given."""
        slot = self.first
        self.run()  # settles the level and the seed
        slot.next_level, slot.next_seed = slot.level, slot.seed
        dealt = self.task.levels[slot.level].start(slot.seed, materials)
        Header.from_address(self.desk.address).materials[:] = dealt.header.materials[:]

    def look(self) -> NDArray[np.uint8]:
        """Observe without playing."""
        self.require_started()
        self.slots["order"] = WAIT
        return self.run()[0]

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def require_ongoing(self) -> None:
        self.require_started()
        if self.slots["over"].any():
            raise ResetNeeded("the episode is over: call reset() before the next step")

    def info(self, seat: int = 0) -> dict[str, Any]:
        """What to tell of the first slot: how its episode began, or how it ended."""
        slot = self.first
        info: dict[str, Any] = {"level": slot.level, "seed": slot.seed} if slot.fresh else {}
        if slot.over or slot.results[seat]:
            result, ending = (
                RESULT_NAMES[slot.results[seat]],
                ENDING_NAMES[slot.ending if slot.over else FINISHED],
            )
            info |= {"result": result, "ending": ending, "score": slot.scores[seat]}
        return info

    @lazy
    def _scratch(self) -> dict[int, State]:
        return {}

    def peek(self, index: int = 0) -> State:
        """A slot's state, good until the next call."""
        self.require_started()
        level = int(self.slots["level"][index])
        if level not in self._scratch:
            self._scratch[level] = self.task.levels[level].new_state()
        self._scratch[level].load_from(int(self._homes[index]))
        return self._scratch[level]

    def game_state(self, index: int = 0) -> State:
        require_between("the environment's index", index, 0, self.count - 1)
        return self.peek(index).copy()

    @lazy
    def _renderer(self) -> Camera:
        return Camera.for_rendering(self.task)

    def render(self, index: int = 0) -> NDArray[np.uint8]:
        return self._renderer.shoot(self.peek(index))

    @lazy
    def _identity(self) -> str:
        return digest_of([self.count, self.task.levels])

    def save(self, extra: Any = None) -> Snapshot:
        self.require_started()
        states = (ctypes.string_at(home, Header.from_address(home).size) for home in self._homes.tolist())
        return Snapshot(release_digest(), self._identity, self.slots.tobytes(), tuple(states), extra)

    def restore(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot) or snapshot.identity != self._identity:
            raise UsageError("restore takes what save() gave, for the same game, levels and num_envs")
        if snapshot.release != release_digest():
            raise UsageError("this environment was saved by another version of ludolab: make it anew")
        self.slots[:] = np.frombuffer(snapshot.slots, self.slots.dtype)
        for memory, state in zip(self._annexes, snapshot.states, strict=True):
            memory.bytes[: len(state)] = np.frombuffer(state, np.uint8)
        self._homes[:] = self._addresses
        self.started = True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.task, self.count), self.save() if self.started else None

    __setstate__ = restore
