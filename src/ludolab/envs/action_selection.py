"""Action masks and observations for SGDL, where an action is chosen whole or one part at a time."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ludolab.core.diagnostics import UsageError
from ludolab.core.model import Header
from ludolab.envs.action_parts import ActionParts, Ints
from ludolab.envs.batch import Batch
from ludolab.envs.sgdl_features import DenseFeatures
from ludolab.envs.task import Task, checked_action
from ludolab.sgdl.game import SgdlGame

MOST_WHOLE_ACTIONS = 5000  # about as many as chess has in PettingZoo
_LARGEST = float(np.finfo(np.float32).max)

Observation = dict[str, NDArray[Any]]


class ActionEncoding(NamedTuple):
    """How actions are numbered."""

    actions: str  # "whole" or "parts"
    choices: int


class PartialAction(NamedTuple):
    """An action of which only the first parts have been chosen."""

    legal: Ints  # the mover's actions that agree with the parts chosen so far
    parts: Ints  # [action, part]
    part: int = 0  # the next to be chosen


def encoding_for(task: Task, actions: str | None) -> ActionEncoding:
    all_levels = cast(Sequence[SgdlGame], task.all_levels)
    ids = max(level.model.action_count for level in all_levels)
    if actions is None:
        alike = len({(level.model.rows, level.model.columns) for level in all_levels}) == 1
        actions = "whole" if task.pixels or (alike and ids <= MOST_WHOLE_ACTIONS) else "parts"
    if actions == "whole":
        return ActionEncoding(actions, ids)
    if actions != "parts" or task.pixels:
        raise UsageError(f"actions is 'whole' or, with symbolic observations, 'parts'; not {actions!r}")
    return ActionEncoding(actions, max(ActionParts(level, task.shape).choices for level in all_levels))


class ActionSelector:
    """Works on a batch of one state. Call `begin` whenever that state has changed."""

    partial: PartialAction

    def __init__(self, batch: Batch, encoding: ActionEncoding) -> None:
        self._batch, self._encoding, task = batch, encoding, batch.task
        levels = cast(Sequence[SgdlGame], task.levels)
        self._parts = [ActionParts(level, task.shape) for level in levels]
        self._listed = array("i", [0]) * max(level.model.most_actions for level in levels)
        self._on_board, self.verbs = bool(task.game.tiling), self._parts[0].verbs
        self.features, self.space = batch.features, batch.space
        if not task.pixels:
            self._readers = list(map(DenseFeatures, levels))
            self.features = (*self._readers[0].names, *self._choice_names())
            shape = (len(self.features), *task.shape) if self._on_board else (len(self.features),)
            self.space = spaces.Box(-_LARGEST, _LARGEST, shape, np.float32)

    def begin(self) -> int:
        """List the mover's actions. Returns the mover."""
        batch, slot = self._batch, self._batch.first
        game, state = batch.task.levels[slot.level], batch.working.address
        mover, listed = Header.from_address(state).mover, self._listed
        count = 0 if slot.over else game.native.legal(state, mover, listed.buffer_info()[0])
        legal = np.frombuffer(listed, np.int32, count).copy()
        whole = self._encoding.actions == "whole"
        self.partial = PartialAction(legal, legal[:, None] if whole else self._parts[slot.level].split(legal))
        return mover

    def choose(self, action: Any) -> int | None:
        """Take the next part. Returns the game's own action, once only one fits."""
        legal, parts, part = self.partial
        (fitting,) = (parts[:, part] == checked_action(action, self._encoding.choices)).nonzero()
        if len(fitting) == 1:
            return int(legal[fitting[0]])
        if not len(fitting):
            raise UsageError(f"action {action} is not legal here: choose one that the action_mask allows")
        self.partial = PartialAction(legal.take(fitting), parts.take(fitting, axis=0), part + 1)
        return None

    def observe(self, seat: int, *, is_mover: bool) -> Observation:
        batch, (_, parts, part) = self._batch, self.partial
        mask = np.zeros(self._encoding.choices, np.int8)
        if is_mover:
            mask.put(parts[:, part], 1)
        if batch.task.pixels:
            return {"observation": batch.pixels(seat), "action_mask": mask}
        reader, observation = self._readers[batch.first.level], np.zeros(self.space.shape, np.float32)
        reader.fill(batch.working.address, seat, observation)
        if is_mover and part:
            self._show_choices(observation[len(reader.names) :])
        return {"observation": observation, "action_mask": mask}

    def _choice_names(self) -> list[str]:
        if self._encoding.actions == "whole":
            return []
        details = ("", " cell") if self._on_board else ("",)
        parts = range(1, self._parts[0].length - 1)  # choosing the last part plays the move
        chosen = (f"chosen part {part}{detail}" for part in parts for detail in details)
        return [*(f"chosen verb {verb}" for verb in self.verbs), *chosen]

    def _show_choices(self, features: NDArray[np.float32]) -> None:
        """Fill in the features that `_choice_names` names."""
        batch, (legal, parts, part), verbs = self._batch, self.partial, len(self.verbs)
        verb, *digits = parts[0, :part].tolist()
        features[verb] = 1
        for index, digit in enumerate(digits):
            features[verbs + index * (2 if self._on_board else 1)] = 1 + digit - verbs
        if digits and self._on_board:
            level = batch.first.level
            cells = self._parts[level].cells(batch.working, int(legal[0]))
            for index, cell in enumerate(cells[: len(digits)]):
                if cell is not None:
                    features[verbs + 2 * index + 1, *divmod(cell, batch.task.levels[level].model.columns)] = 1
