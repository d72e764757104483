"""An SGDL game as a PettingZoo environment in which players take turns."""

import copy
from collections.abc import Sequence
from typing import Any, Literal, Unpack, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from ludolab.api.loading import GameLike
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import State
from ludolab.core.lazy import lazy
from ludolab.envs.batch import Batch, Snapshot
from ludolab.envs.parallel import agent_names
from ludolab.envs.parts import Ints, Parts, party_cells
from ludolab.envs.single import checked_action
from ludolab.envs.task import Options, checked_render_mode, task_for
from ludolab.report.scene import status
from ludolab.sgdl.features import Features
from ludolab.sgdl.game import SgdlGame

MOST_WHOLE_ACTIONS = 5000  # about as many as chess has in PettingZoo
_RENDER_MODES = ["ansi", "rgb_array"]
_LARGEST = float(np.finfo(np.float32).max)
_COURSE = (  # what changes during an episode, beside the game's state
    *("agents", "agent_selection", "rewards", "_cumulative_rewards", "terminations", "truncations", "infos"),
    *("_skip_agent_selection", "_legal", "_choices", "_part"),
)

Observation = dict[str, NDArray[Any]]


class SgdlEnv(AECEnv):  # type: ignore[misc]
    """Observations are `{"observation": ..., "action_mask": ...}`, as in PettingZoo's classic games.

    Args:
        actions: "whole" for the game's own action ids, or "parts" for a step each for the verb, the actor
            and each target. By default "whole", where ids are few and mean the same on every level.
        materials: what each seat fields, in a game that has a choice. By default, drawn at each reset.
    """

    metadata = {"name": "ludolab_sgdl_v0", "render_modes": _RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    agents: list[str]
    agent_selection: str
    infos: dict[str, dict[str, Any]]
    features: tuple[str, ...]
    _legal: Ints  # the mover's actions that agree with the parts chosen so far
    _choices: Ints  # [action, part]
    _part: int  # the next to be chosen

    def __init__(
        self,
        game: GameLike,
        actions: Literal["whole", "parts"] | None = None,
        materials: Sequence[int | Sequence[str]] | None = None,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        task = task_for("SgdlEnv", game, **options)
        self.render_mode = checked_render_mode(render_mode, _RENDER_MODES if task.game.tiling else ["ansi"])
        self._batch = Batch(task)
        self._materials = task.game.material_indices(materials) if materials else None
        family = cast(Sequence[SgdlGame], task.family)
        count = max(level.model.action_count for level in family)
        if actions is None:
            alike = len({(level.model.rows, level.model.columns) for level in family}) == 1
            actions = "whole" if task.pixels or (alike and count <= MOST_WHOLE_ACTIONS) else "parts"
        if actions != "whole" and (actions != "parts" or task.pixels):
            raise UsageError(f"actions is 'whole' or, with symbolic observations, 'parts'; not {actions!r}")
        self.actions, self.features, space = actions, (), self._batch.space
        self.verbs = self._parts[0].verbs
        if actions == "parts":
            count = max(Parts(level, task.shape).choices for level in family)
        if not task.pixels:
            self.features = (*self._readers[0].names, *self._choice_names())
            shape = (len(self.features), *filter(None, task.shape))
            space = spaces.Box(-_LARGEST, _LARGEST, shape, np.float32)

        self.possible_agents, self.agents = agent_names(task.game.players), []
        self.state_space, self._count = space, count
        seen = spaces.Dict(observation=space, action_mask=spaces.Box(0, 1, (count,), np.int8))
        self.observation_spaces = dict.fromkeys(self.possible_agents, seen)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}

    @lazy
    def _readers(self) -> list[Features]:
        levels = cast(Sequence[SgdlGame], self._batch.task.levels)
        return [Features(level, self._batch.desk.bytes) for level in levels]

    @lazy
    def _parts(self) -> list[Parts]:
        task = self._batch.task
        return [Parts(level, task.shape) for level in cast(Sequence[SgdlGame], task.levels)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_readers", "_parts")}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._batch.reset([seed], options, materials=self._materials)
        self.agents = self.possible_agents.copy()
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._take_stock()

    def step(self, action: int | None) -> None:
        batch = self._batch
        if not self.agents:
            batch.require_ongoing()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        matching = self._choices[:, self._part] == checked_action(action, self._count)
        if not (left := np.count_nonzero(matching)):
            raise UsageError(f"action {action} is not legal here: choose one that the action_mask allows")
        self._cumulative_rewards[agent] = 0.0
        if left > 1:
            self._legal, self._choices = self._legal[matching], self._choices[matching]
            self._part += 1
            self._clear_rewards()
            self.infos = {agent: {} for agent in self.agents}
            return
        batch.first.order = self._legal[matching][0]
        batch.run()
        self._take_stock()

    def _take_stock(self) -> None:
        """Tell every agent how it stands after a move, and list the next player's actions."""
        batch, slot = self._batch, self._batch.first
        seats = {agent: self.possible_agents.index(agent) for agent in self.agents}
        self.rewards = {agent: slot.rewards[seat] for agent, seat in seats.items()}
        self.truncations = dict.fromkeys(seats, slot.truncated)
        self.terminations = {
            agent: slot.terminated if slot.over else bool(slot.results[seat]) for agent, seat in seats.items()
        }
        self.infos = {agent: batch.info(seat) for agent, seat in seats.items()}
        self._accumulate_rewards()

        state = batch.peek()
        self._legal, self._part = np.array([] if slot.over else state.legal_actions(), np.int64), 0
        whole = self.actions == "whole"
        self._choices = self._legal[:, None] if whole else self._parts[slot.level].split(self._legal)
        self.agent_selection, self._skip_agent_selection = self.possible_agents[state.header.mover], None
        self._deads_step_first()

    def observe(self, agent: str) -> Observation:
        self._batch.require_started()
        seat, mask = self.possible_agents.index(agent), np.zeros(self._count, np.int8)
        is_mover = agent == (self._skip_agent_selection or self.agent_selection)
        if is_mover:
            mask[self._choices[:, self._part]] = 1
        if self._batch.task.pixels:
            return {"observation": self._batch.look()[0, seat], "action_mask": mask}
        seen = self._readers[self._batch.first.level].observe(seat)
        observation = np.zeros(self.state_space.shape, np.float32)
        observation[tuple(map(slice, seen.shape))] = seen
        if is_mover and self._part:
            self._show_choices(observation[len(seen) :])
        return {"observation": observation, "action_mask": mask}

    def _choice_names(self) -> list[str]:
        if self.actions == "whole":
            return []
        parts = self._parts[0]
        details = ("", " cell")[: 1 + any(self._batch.task.shape)]
        chosen = (f"chosen part {part}{detail}" for part in range(1, parts.length - 1) for detail in details)
        return [*(f"chosen verb {verb}" for verb in self.verbs), *chosen]

    def _show_choices(self, features: NDArray[np.float32]) -> None:
        """Fill in the features that `_choice_names` names."""
        verbs = len(self.verbs)
        verb, *digits = self._choices[0, : self._part].tolist()
        features[verb] = 1
        on_board = features.ndim > 1
        cells = party_cells(self._batch.peek(), int(self._legal[0])) if digits else []
        for part, (digit, cell) in enumerate(zip(digits, cells, strict=False)):
            row = verbs + part * (1 + on_board)
            features[row] = 1 + digit - verbs
            if cell:
                features[row + 1, cell.y, cell.x] = 1

    def state(self) -> NDArray[Any]:
        """Nothing is hidden, so the global view is the first player's."""
        return self.observe(self.possible_agents[0])["observation"]

    def render(self) -> NDArray[np.uint8] | str | None:
        if self.render_mode == "ansi":
            state = self._batch.peek()
            return "\n".join((status(state), *state.captions()))
        return self._batch.render() if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release."""

    def game_state(self) -> State:
        """A copy of the game's state, to read or to plan with."""
        return self._batch.game_state()

    def save(self) -> Snapshot:
        self._batch.require_started()
        return self._batch.save((self.actions, copy.deepcopy({name: vars(self)[name] for name in _COURSE})))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a saved moment, even one in the middle of an action."""
        if isinstance(snapshot, Snapshot) and snapshot.extra and snapshot.extra[0] != self.actions:
            raise UsageError(f"this snapshot was saved with actions={snapshot.extra[0]!r}")
        self._batch.restore(snapshot)
        self.__dict__.update(copy.deepcopy(snapshot.extra[1]))
