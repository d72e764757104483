"""A VGDL game and its states, for use from Python."""

import ctypes
import itertools
import statistics
from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from random import Random
from typing import NamedTuple, Self

import numpy as np

from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.core.game import Game, Kind, Parameter, Rule, State
from ludolab.core.lazy import lazy
from ludolab.core.model import REAL_TIME, GameType, Model
from ludolab.core.records import dtype_of
from ludolab.core.source import Source
from ludolab.vgdl import checker, ruleset
from ludolab.vgdl.engine import layout, queries, tick
from ludolab.vgdl.engine.accessors import SPRITE_BYTES
from ludolab.vgdl.engine.behaviours.avatars import Steering
from ludolab.vgdl.engine.build import MAX_LEVEL_SPRITES, SPRITE_LIMIT, Build, TooLarge
from ludolab.vgdl.levels import Level

Position = tuple[str, int, int]
_TRIAL_TICKS = 800
_TICK_COST, _LOOK_COST, _BYTE_COST = 0.06, 0.01, 1.5e-5  # in microseconds, fitted to GVGAI's games


class Action(IntEnum):
    NIL = layout.NIL
    UP = layout.UP
    LEFT = layout.LEFT
    DOWN = layout.DOWN
    RIGHT = layout.RIGHT
    USE = layout.USE


_ACTIONS = tuple(Action)
_IDS: dict[int | str, int] = {
    spelling: action.value
    for action in Action
    for spelling in (action.value, action.name, action.name.lower(), f"ACTION_{action.name}")
}


class Avatar(NamedTuple):
    alive: bool
    health: int
    resources: Mapping[str, int]


def _kind(number: int, kind: ruleset.SpriteType) -> Kind:
    values, role = kind.values, kind.entry.role
    is_wall = role == "terrain" and (number == ruleset.WALL or ruleset.WALL in kind.ancestors)
    return Kind(
        kind.name,
        "wall" if is_wall else role,
        values["color"],
        values["img"] or None,
        values["shrinkfactor"],
        not all(values["invisible"]),
    )


def _build(source: Source, rules: ruleset.RuleSet, level: Level) -> Build:
    limit = source.options.get("sprite_limit", SPRITE_LIMIT)
    if not isinstance(limit, int) or not 0 <= limit <= MAX_LEVEL_SPRITES:
        raise UsageError(
            f"sprite_limit must be a whole number from 0 to {MAX_LEVEL_SPRITES:,}, not {limit!r}"
        )
    try:
        return Build(rules, level, limit)
    except TooLarge:
        hint = f"Use fewer sprites or resources: the most is {MAX_LEVEL_SPRITES:,} sprites, and 2 GB a state."
        raise file_error(source.levels[0].file, "this level is too large to play", hint) from None


class VgdlGame(Game):
    """A VGDL game on the first of its source's levels.

    The source's option `sprite_limit` says how many sprites may exist beyond those of the level. It also
    bounds the work of a tick, so a search that makes many games may lower it to drop exploding ones early.
    """

    tiling = "square"

    def __init__(self, source: Source) -> None:
        self._set_up(source, checker.prepare(source))

    def _set_up(self, source: Source, checked: checker.Checked, build: Build | None = None) -> None:
        self._checked = checked
        self.source, self.warnings = source, checked.warnings
        self.rule_set, self.level = checked.rules, checked.levels[0]
        self.dialect = self.rule_set.dialect
        self.build = build or _build(source, self.rule_set, self.level)
        self.kinds = tuple(itertools.starmap(_kind, enumerate(self.rule_set.types)))
        self.parameters = tuple(Parameter(*tunable) for tunable in self.rule_set.tunables)
        timeouts = [end.values["limit"] for end in self.rule_set.endings if end.entry.name == "Timeout"]
        if timeouts and min(timeouts) < tick.MAX_TICKS:
            self.tick_limit = max(min(timeouts), 0) + 1
        self.model = Model(
            game=self.build.tables.address,
            players=self.rule_set.players,
            capacity=self.build.capacity,
            action_count=len(Action),
            most_actions=len(Action),
            idle=Action.NIL,
            start=tick.start.address,
            legal=queries.legal.address,
            sample=queries.sample.address,
            step=tick.step.address,
            score=queries.score.address,
            type=GameType(REAL_TIME, general_sum=True),
            key=queries.key.address,
            key_words=2 * self.build.most_sprites + layout.MAX_COUNTERS + layout.MAX_SEATS + 1,
            place=queries.place.address,
            columns=self.level.width,
            rows=self.level.height,
            survey=queries.survey.address,
            things=queries.things.address,
            most_things=self.build.most_sprites,
        )

    def new_state(self) -> "VgdlState":
        return VgdlState(self)

    @lazy
    def levels(self) -> tuple[Self, ...]:
        """As for any game, but without checking the rules again for each level."""
        if len(self.source.levels) == 1:
            return (self,)
        games = tuple(object.__new__(type(self)) for _ in self.source.levels)
        for game, text, level in zip(games, self.source.levels, self._checked.levels, strict=True):
            built = self.build if game is games[0] else None
            game._set_up(replace(self.source, levels=(text,)), self._checked._replace(levels=(level,)), built)
        return games

    @lazy
    def rules(self) -> tuple[Rule, ...]:
        lines: list[ruleset.Effect | ruleset.Ending] = [*self.rule_set.effects, *self.rule_set.endings]
        return tuple(Rule(line.text, line.line) for line in lines)

    @lazy
    def step_cost(self) -> float:
        costs = []
        for seed, choices in enumerate(([Action.NIL], _ACTIONS, _ACTIONS)):
            state, random = self.start(seed), Random(seed)
            while not state.is_over and state.tick < _TRIAL_TICKS:
                state.step(*random.choices(choices, k=self.players))
                costs.append(self.last_step_cost(state))
        return statistics.fmean(costs)

    def last_step_cost(self, state: State) -> float:
        """From the sprites that the tick looked at, and the bytes that a search copies for it."""
        looks = layout.State.from_address(state.address).work
        return _TICK_COST + _LOOK_COST * looks + _BYTE_COST * state.header.size

    @lazy
    def scenery(self) -> tuple[list[Position], list[Position]]:
        """The sprites that never move: those that always stay, and those with a status in each state."""
        records = self.build.scenery.view(dtype_of(layout.Sprite)).ravel()
        names = [self.kinds[number].name for number in records["type"]]
        positions = list(
            zip(names, records["rect"]["x"].tolist(), records["rect"]["y"].tolist(), strict=True)
        )
        lasting = records["home"] == self.build.tables.statuses
        return list(itertools.compress(positions, lasting)), list(itertools.compress(positions, ~lasting))


class VgdlState(State):
    game: VgdlGame

    def action_name(self, action: int) -> str:
        return Action(action).name

    def legal_actions(self, seat: int | None = None) -> list[int]:
        return [_ACTIONS[action] for action in super().legal_actions(seat)]

    def action_id(self, action: int | str, seat: int | None = None) -> int:
        """Any of the six actions is accepted: one that the avatar lacks acts as NIL."""
        try:
            return _IDS[action]
        except (KeyError, TypeError):
            raise UsageError(
                f"{action!r} is not an action. {suggest(str(action), Action.__members__)}"
            ) from None

    def step(self, *actions: int | str) -> None:
        """Play one tick, given an action for each player."""
        game = self.game
        if len(actions) == 1 == game.rule_set.players and not self.header.ending:
            game.native.step(self.address, self.action_id(actions[0]))
        else:
            super().step(*actions)

    @property
    def scores(self) -> tuple[float, ...]:
        """Integers, unless a Python dialect's rules pay fractions."""
        return tuple(int(score) if score.is_integer() else score for score in super().scores)

    def sprites(self) -> list[Position]:
        """The type's name and the top left corner, in pixels, of each live sprite."""
        game = self.game
        lasting, mortal = game.scenery
        first_status = game.build.tables.statuses + 1
        present = self._memory.bytes[first_status : first_status + len(mortal)] == 0
        rows = np.empty((self.header.size // SPRITE_BYTES, 3), np.int32)
        count = queries.positions(
            game.build.tables, layout.State.from_address(self.address), rows.ctypes.data
        )
        pooled = [(game.kinds[number].name, x, y) for number, x, y in rows[:count].tolist()]
        return [*lasting, *itertools.compress(mortal, present.tobytes()), *pooled]

    def _avatar_sprites(self) -> list[layout.Sprite | None]:
        refs = layout.State.from_address(self.address).avatars[: self.game.players]
        return [layout.Sprite.from_address(self.address + ref) if ref else None for ref in refs]

    @property
    def avatars(self) -> tuple[Avatar, ...]:
        return tuple(
            self._avatar(sprite) if sprite else Avatar(False, 0, {}) for sprite in self._avatar_sprites()
        )

    def _avatar(self, sprite: layout.Sprite) -> Avatar:
        resources = self.game.rule_set.resources
        amounts = (ctypes.c_int32 * len(resources)).from_address(
            sprite.address + self.game.build.tables.holdings
        )
        held = {resource.name: amount for resource, amount in zip(resources, amounts, strict=True)}
        return Avatar(not sprite.status & layout.DISABLED, sprite.health, held)

    def captions(self) -> list[str]:
        lines = []
        for seat, sprite in enumerate(self._avatar_sprites()):
            if sprite is None:
                continue
            values, avatar = self.game.rule_set.types[sprite.type].values, self._avatar(sprite)
            shown = {"health": avatar.health} if avatar.health or values["healthPoints"] else {}
            shown |= {name: amount for name, amount in avatar.resources.items() if amount}
            if values.get("throttle"):
                shown["throttle"] = Steering.from_address(sprite.address + SPRITE_BYTES).level
            if shown:
                details = ", ".join(f"{name} {amount}" for name, amount in shown.items())
                lines.append(f"Player {seat + 1}: {details}" if self.game.players > 1 else details)
        return lines
