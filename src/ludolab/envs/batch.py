"""A batch of episodes of one task, played side by side. Every environment is built on one."""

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

from ludolab.arena.episodes import CUT_SHORT, MAX_TICKS, require_between
from ludolab.arena.provenance import release_digest
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import ENDINGS, RESULTS, State
from ludolab.core.lazy import lazy
from ludolab.core.model import FINISHED, Header
from ludolab.core.records import dtype_of
from ludolab.core.streams import child_seed
from ludolab.envs.pixel_observations import PixelObserver, Renderer
from ludolab.envs.state_pool import StatePool, state_at
from ludolab.envs.step_loop import RANDOM, RESTART, WAIT, LevelModel, Loop, Slot, run
from ludolab.envs.task import Task
from ludolab.envs.vgdl_planes import PlaneObserver
from ludolab.search.identity import digest_of
from ludolab.vgdl.game import VgdlGame

RESULT_NAMES = [result.value for result in RESULTS]
ENDING_NAMES = [CUT_SHORT, *(ending.value for ending in ENDINGS[1:])]


@dataclass(frozen=True, slots=True, repr=False)
class Snapshot:
    """The saved state of an environment, including its random generators."""

    release: str  # states are raw memory, and another version may lay them out differently
    identity: str
    slots: bytes
    states: tuple[bytes, ...]
    extra: Any = None  # anything else that the environment must restore


def _observer(task: Task) -> PixelObserver | PlaneObserver | None:
    """The observer that the native loop calls. An SGDL environment reads its symbolic features itself."""
    if task.pixels:
        return PixelObserver(task)
    if task.game.type.is_real_time:
        return PlaneObserver(cast(Sequence[VgdlGame], task.levels), task.shape)
    return None


class Batch:
    """Write commands to `slots`, call `run`, and read the outcomes from `slots`."""

    def __init__(self, task: Task, count: int = 1, max_episode_steps: int | None = None) -> None:
        self.task, self.count, self._max_episode_steps = task, count, max_episode_steps
        self.slots = np.zeros(count, dtype_of(Slot))
        self.records = (Slot * count).from_buffer(self.slots.view(np.uint8).data)  # quicker for one slot
        self.first: Slot = self.records[0]
        self.slots["command"], self.first.over, self.started = WAIT, True, False
        # Views, since looking up a field takes as long as a step.
        self.outcomes = self.slots["rewards"][:, 0], self.slots["terminated"], self.slots["truncated"]

        self._level_models = (LevelModel * len(task.levels))(
            *(LevelModel(game.model) for game in task.levels)
        )
        self.space: spaces.Box[Any] = spaces.Box(0, 1, (0,), np.uint8)
        self.features: tuple[str, ...] = ()
        self._observer = observer = _observer(task)
        if observer:
            self.space, self.features = observer.space, observer.names
            for level, layout in zip(self._level_models, observer.layouts, strict=True):
                level.observe, level.observer = observer.observe.address, layout.address
        self._shape = (count, task.game.players, *self.space.shape)

        self.loop = Loop(
            slots=self.slots.ctypes.data,
            count=count,
            level_models=ctypes.addressof(self._level_models),
            levels=len(task.levels),
            observation_bytes=task.game.players * self.space.low.size,
            max_ticks=task.max_ticks,
            max_episode_steps=max_episode_steps or MAX_TICKS + 1,
            time_out_terminates=task.time_out_terminates,
            scores_wait=task.scores_wait,
            results_wait=task.results_wait,
            score_reward=task.score_reward,
            win_reward=task.win_reward,
        )
        self._pool = StatePool(self.loop.pool, count, max(game.model.capacity for game in task.levels))
        self.working = self._pool.working

    def run(self) -> NDArray[np.uint8]:
        """Carry out the commands. Returns new observations [slot, seat, ...]."""
        observations = np.empty(self._shape, np.uint8)
        self.finish(observations, run(self.loop, observations.ctypes.data, 0))
        return observations

    def finish(self, observations: NDArray[np.uint8], left: int) -> None:
        """Continue a run that stopped with slots left, because the pool must grow or a stamp is missing."""
        while left:
            first = self.count - left
            if len(state := state_at(self.working.address)) > self.loop.pool.stride:
                self._pool.put({first: state})
            else:
                cast(PixelObserver, self._observer).painters[self.records[first].level].add_missing_stamp()
            left = run(self.loop, observations.ctypes.data, first)

    def step(self, move: int) -> NDArray[np.uint8]:
        """Play a move in a batch of one. Returns its observations, which the next step overwrites."""
        slot, (run_natively, observations) = self.first, self._fast_run
        if slot.over:
            self.require_ongoing()
        slot.command = move
        if run_natively():
            self.finish(observations, 1)
        return observations

    @lazy
    def _fast_run(self) -> tuple[Callable[[], int], NDArray[np.uint8]]:
        """The native `run` with its arguments bound, and its output array (by seat, if there are several)."""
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
        """Restart every slot, or those in the mask. A slot with no seed continues its random stream."""
        level = (options or {}).get("level")
        if level is not None:
            require_between("options['level']", level, 0, len(self.task.levels) - 1)
        for seed in seeds:
            require_between("seed", seed or 0, 0, 2**64 - 1)
        if mask is not None:
            self.require_started()
        for index in range(self.count) if mask is None else np.flatnonzero(mask).tolist():
            slot, seed = self.records[index], seeds[index]
            slot.command, slot.next_level = RESTART, RANDOM if level is None else level
            slot.next_seed = RANDOM if seed is None else int(seed) % 2**63
            if seed is not None or not self.started:
                slot.stream.state = secrets.randbits(64) if seed is None else child_seed(seed, "episodes")
        self.started = True
        if self.task.game.materials:
            self._choose_materials(materials)
        return self.run()

    def _choose_materials(self, materials: Sequence[int] | None) -> None:
        """Make the first slot restart with these materials, or with those that `Game.start` would draw."""
        slot = self.first
        self.run()  # draws the level and the seed
        slot.command, slot.next_level, slot.next_seed = RESTART, slot.level, slot.seed
        started = self.task.levels[slot.level].start(slot.seed, materials)
        Header.from_address(self.working.address).materials[:] = started.header.materials[:]

    def load_state(self, state: State) -> None:
        """Copy in a state that is played elsewhere. The batch must have one slot and one level."""
        ctypes.memmove(self.working.address, state.address, state.header.size)
        self.first.over, self.started = False, True

    def observe(self) -> NDArray[np.uint8]:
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
        """The first slot's `info`: how its episode began, or how it ended for this seat."""
        slot = self.first
        info: dict[str, Any] = {"level": slot.level, "seed": slot.seed} if slot.restarted else {}
        if self.task.hides:  # the seed would tell the whole deal
            info.pop("seed", None)
        if slot.ended or slot.results[seat]:
            result = RESULT_NAMES[slot.results[seat]]
            is_out = slot.results[seat] and not slot.ending  # while the other players' game goes on
            ending = ENDING_NAMES[FINISHED if is_out else slot.ending]
            info |= {"result": result, "ending": ending, "score": slot.scores[seat]}
        return info

    @lazy
    def _scratch(self) -> dict[int, State]:
        return {}

    def peek(self, index: int = 0) -> State:
        """A slot's state. The next call overwrites it."""
        self.require_started()
        level = self.records[index].level
        if level not in self._scratch:
            self._scratch[level] = self.task.levels[level].new_state()
        self._scratch[level].load_from(self._pool.address(index))
        return self._scratch[level]

    def pixels(self, seat: int) -> NDArray[np.uint8]:
        """A seat's pixel observation of the first slot. The native loop paints the true state for all."""
        return self._seat_renderer.render(self.peek(), seat) if self.task.hides else self.observe()[0, seat]

    @lazy
    def _seat_renderer(self) -> Renderer:
        return Renderer(self.task, self.task.cell)

    @lazy
    def _renderer(self) -> Renderer:
        return Renderer.for_rendering(self.task)

    def render(self, index: int = 0, seat: int | None = None) -> NDArray[np.uint8]:
        return self._renderer.render(self.peek(index), seat)

    @lazy
    def _identity(self) -> str:
        return digest_of([self.count, self.task.levels])

    def save(self, extra: Any = None) -> Snapshot:
        self.require_started()
        return Snapshot(release_digest(), self._identity, self.slots.tobytes(), self._pool.states(), extra)

    def restore(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot) or snapshot.identity != self._identity:
            raise UsageError("restore takes what save() gave, for the same game, levels and num_envs")
        if snapshot.release != release_digest():
            raise UsageError("this environment was saved by another version of ludolab: create it again")
        self.slots[:] = np.frombuffer(snapshot.slots, self.slots.dtype)
        self._pool.put(dict(enumerate(snapshot.states)))
        self.started = True

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.task, self.count, self._max_episode_steps
        return type(self), arguments, self.save() if self.started else None

    __setstate__ = restore
