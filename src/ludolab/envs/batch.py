"""Episodes of one task, played side by side: what all the environments share."""

import ctypes
import functools
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ludolab.arena.episodes import CUT_SHORT, require_between
from ludolab.arena.release import release_digest
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import ENDINGS, RESULTS, State
from ludolab.core.lazy import lazy
from ludolab.core.model import FINISHED, Header
from ludolab.core.records import dtype_of
from ludolab.core.streams import child_seed
from ludolab.envs.pixels import Camera, Pixels
from ludolab.envs.planes import Planes
from ludolab.envs.shelf import Shelf, state_at
from ludolab.envs.stepping import DRAWN, RESTART, WAIT, Loop, Slot, Stage, run
from ludolab.envs.task import Task
from ludolab.search.identity import digest_of
from ludolab.vgdl.game import VgdlGame

RESULT_NAMES = [result.value for result in RESULTS]
ENDING_NAMES = [CUT_SHORT, *(ending.value for ending in ENDINGS[1:])]


@dataclass(frozen=True, slots=True, repr=False)
class Snapshot:
    """A moment of an environment, with all the chance that is to come."""

    release: str  # states are raw memory, which other code may lay out otherwise
    identity: str
    slots: bytes
    states: tuple[bytes, ...]
    extra: Any = None  # what the environment keeps besides


def _observer(task: Task) -> Pixels | Planes | None:
    """What the native loop observes with. An SGDL environment reads its own features."""
    if task.pixels:
        return Pixels(task)
    if isinstance(task.game, VgdlGame):
        return Planes(cast(Sequence[VgdlGame], task.levels), task.shape)
    return None


class Batch:
    """Give orders in `slots`, call `run`, and read the outcome there."""

    def __init__(self, task: Task, count: int = 1) -> None:
        self.task, self.count = task, count
        self.slots = np.zeros(count, dtype_of(Slot))
        self.records = (Slot * count).from_buffer(self.slots.view(np.uint8).data)  # quicker for one slot
        self.first: Slot = self.records[0]
        self.slots["order"], self.first.over, self.started = WAIT, True, False
        # Views, since looking up a field takes as long as a step.
        self.outcomes = self.slots["rewards"][:, 0], self.slots["terminated"], self.slots["truncated"]

        self._stages = (Stage * len(task.levels))(*(Stage(game.model) for game in task.levels))
        self.space: spaces.Box[Any] = spaces.Box(0, 1, (0,), np.uint8)
        self.features: tuple[str, ...] = ()
        self._observer = observer = _observer(task)
        if observer:
            self.space, self.features = observer.space, observer.names
            for stage, lens in zip(self._stages, observer.lenses, strict=True):
                stage.observe, stage.lens = observer.observe.address, lens.address
        self._shape = (count, task.game.players, *self.space.shape)

        self.loop = Loop(
            slots=self.slots.ctypes.data,
            count=count,
            stages=ctypes.addressof(self._stages),
            levels=len(task.levels),
            observation_bytes=task.game.players * self.space.low.size,
            max_ticks=task.max_ticks,
            score_reward=task.score_reward,
            win_reward=task.win_reward,
        )
        self._shelf = Shelf(self.loop.places, count, max(game.model.capacity for game in task.levels))
        self.desk = self._shelf.desk

    def run(self) -> NDArray[np.uint8]:
        """Carry out any orders. Returns new observations [slot, seat, ...]."""
        observations = np.empty(self._shape, np.uint8)
        self.finish(observations, run(self.loop, observations.ctypes.data, 0))
        return observations

    def finish(self, observations: NDArray[np.uint8], left: int) -> None:
        """Go on with a run that has slots left: it stops for room on the shelf, or for a picture's stamp."""
        while left:
            first = self.count - left
            if len(state := state_at(self.desk.address)) > self.loop.places.room:
                self._shelf.put({first: state})
            else:
                cast(Pixels, self._observer).painters[self.records[first].level].add_missing_stamp()
            left = run(self.loop, observations.ctypes.data, first)

    def step(self, move: int) -> NDArray[np.uint8]:
        """For one slot: play a move. Returns its observations, which the next step rewrites."""
        slot, (run_natively, observations) = self.first, self._shortcut
        if slot.over:
            self.require_ongoing()
        slot.order = move
        if run_natively():
            self.finish(observations, 1)
        return observations

    @lazy
    def _shortcut(self) -> tuple[Callable[[], int], NDArray[np.uint8]]:
        """The native `run` with the least of Python, and where it observes: by seat, if there are several."""
        out = np.empty(self._shape[1:] if self.task.game.players > 1 else self.space.shape, np.uint8)
        native = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 4)(run.address)
        return functools.partial(native, *map(ctypes.c_int64, (self.loop.address, out.ctypes.data, 0))), out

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
            require_between("seed", seed or 0, 0, 2**64 - 1)
        if mask is not None:
            self.require_started()
        for index in range(self.count) if mask is None else np.flatnonzero(mask).tolist():
            slot, seed = self.records[index], seeds[index]
            slot.order, slot.next_level = RESTART, DRAWN if level is None else level
            slot.next_seed = DRAWN if seed is None else int(seed) % 2**63
            if seed is not None or not self.started:
                slot.stream.state = secrets.randbits(64) if seed is None else child_seed(seed, "episodes")
        self.started = True
        if self.task.game.materials:
            self._deal(materials)
        return self.run()

    def _deal(self, materials: Sequence[int] | None) -> None:
        """Order the first slot to restart with materials, drawn as `Game.start` draws them unless given."""
        slot = self.first
        self.run()  # settles the level and the seed
        slot.order, slot.next_level, slot.next_seed = RESTART, slot.level, slot.seed
        dealt = self.task.levels[slot.level].start(slot.seed, materials)
        Header.from_address(self.desk.address).materials[:] = dealt.header.materials[:]

    def hold(self, state: State) -> None:
        """For one slot on one level: take on a state that is played elsewhere."""
        ctypes.memmove(self.desk.address, state.address, state.header.size)
        self.first.over, self.started = False, True

    def look(self) -> NDArray[np.uint8]:
        """Observe without playing."""
        self.require_started()
        return self.run()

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
            result = RESULT_NAMES[slot.results[seat]]
            ending = ENDING_NAMES[slot.ending if slot.over else FINISHED]  # or it is out, and others play on
            info |= {"result": result, "ending": ending, "score": slot.scores[seat]}
        return info

    @lazy
    def _scratch(self) -> dict[int, State]:
        return {}

    def peek(self, index: int = 0) -> State:
        """A slot's state, good until the next call."""
        self.require_started()
        level = self.records[index].level
        if level not in self._scratch:
            self._scratch[level] = self.task.levels[level].new_state()
        self._scratch[level].load_from(self._shelf.place(index))
        return self._scratch[level]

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
        return Snapshot(release_digest(), self._identity, self.slots.tobytes(), self._shelf.states(), extra)

    def restore(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot) or snapshot.identity != self._identity:
            raise UsageError("restore takes what save() gave, for the same game, levels and num_envs")
        if snapshot.release != release_digest():
            raise UsageError("this environment was saved by another version of ludolab: make it anew")
        self.slots[:] = np.frombuffer(snapshot.slots, self.slots.dtype)
        self._shelf.put(dict(enumerate(snapshot.states)))
        self.started = True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.task, self.count), self.save() if self.started else None

    __setstate__ = restore
