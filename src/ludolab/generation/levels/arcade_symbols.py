"""What a VGDL game's rules say about the characters in its levels."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import numpy as np

from ludolab.generation.levels.grid import Grid, Shape, draw_walls, inner, scatter
from ludolab.vgdl.ruleset import AVATAR, WALL, Ending, RuleSet, SpriteType

_BLOCKING = ("stepBack", "undoAll", "wallStop", "wallBounce")
_OMISSION_CHANCE = 0.15
_SHAPE = (11, 15)


@dataclass(frozen=True)
class LevelSymbols:
    rules: RuleSet

    @property
    def avatars(self) -> list[str]:
        """The characters that place an avatar."""
        return [key for key, made in self.rules.symbols.items() if any(map(self._is_avatar, made))]

    @property
    def solid(self) -> list[str]:
        """The characters that place a wall, or other scenery that stops an avatar."""
        rules = self.rules
        stopping = {
            obstacle
            for rule in rules.collisions
            if rules.effects[rule.effect].entry.name in _BLOCKING
            and any(map(self._is_avatar, rules.types[rule.first].family))
            for obstacle in rules.types[rule.second].family
            if rules.types[obstacle].entry.role == "terrain"
        }
        return self._placing({WALL, *stopping})

    @property
    def goals(self) -> list[str]:
        """The characters of the sprites that must all be removed for a win."""
        wins = (one for one in self.rules.endings if any(one.values["win"]) and not one.values["limit"])
        return self._placing(self._counted(wins))

    @property
    def limits(self) -> dict[str, int]:
        """For each character that an ending counts, the highest number that it is counted against."""
        endings = sorted(self.rules.endings, key=lambda one: one.values["limit"])
        return {key: one.values["limit"] for one in endings for key in self._placing(self._counted([one]))}

    @property
    def has_gravity(self) -> bool:
        return any(kind.values["gravity"] for kind in self.rules.types)

    def invent(self, shape: Shape | None, rng: Random) -> Grid:
        """Draw a level from the rules alone: an avatar for each seat, and a few of most other sprites."""
        symbols, avatars, active = self.rules.symbols, self._starting_avatars(), self._active_types()
        backdrops = [key for key, made in symbols.items() if key != "w" and active.isdisjoint(made)]
        ground = backdrops[0] if backdrops else " "
        grid = field = np.full(shape or _SHAPE, ground, "U1")
        # An avatar that cannot go up gets the bottom row, and an open field above it.
        climbs = all("UP" in self._avatar_on(key).entry.actions for key in avatars)
        if WALL in active:
            grid[~inner(grid)], field = "w", grid[1:-1, 1:-1]
            field[draw_walls(field.shape, rng.uniform(0.05, 0.4) * climbs, rng)] = "w"
        for key in avatars:
            scatter(field if climbs else field[-1:], key, 1, ground, rng)
        usual = rng.randint(1, max(field.size // 30, 1))
        for key in symbols:
            if key not in (ground, "w", *self.avatars):
                scatter(field if climbs else field[:-2], key, self._count(key, usual, rng), ground, rng)
        return grid

    def _count(self, key: str, usual: int, rng: Random) -> int:
        """How many of a character to place. A sprite that an ending counts is never left out."""
        rules, made = self.rules, self.rules.symbols[key]
        counted = self._counted(rules.endings)
        if counted.isdisjoint(made) and rng.random() < _OMISSION_CHANCE:
            return 0
        is_single = any(rules.types[n].entry.role == "portal" or rules.types[n].singleton for n in made)
        return 1 if is_single else usual

    def _placing(self, type_ids: set[int]) -> list[str]:
        return [key for key, made in self.rules.symbols.items() if not type_ids.isdisjoint(made)]

    def _counted(self, endings: Iterable[Ending]) -> set[int]:
        return self._families(n for ending in endings for n in ending.types)

    def _is_avatar(self, type_id: int) -> bool:
        return self.rules.types[type_id].entry.role == "avatar"

    def _avatar_on(self, key: str) -> SpriteType:
        return self.rules.types[next(filter(self._is_avatar, self.rules.symbols[key]))]

    def _families(self, type_ids: Iterable[int]) -> set[int]:
        return {member for n in type_ids for member in self.rules.types[n].family}

    def _active_types(self) -> set[int]:
        """The sprite types that are not just background."""
        rules = self.rules
        named = [n for rule in rules.collisions for n in (rule.first, rule.second)]
        lively = {n for n, kind in enumerate(rules.types) if kind.entry.role != "terrain"}
        return self._families(named) | self._counted(rules.endings) | lively

    def _starting_avatars(self) -> list[str]:
        """A character for each seat, each of another type. A bare `A` comes last: it may be the preset."""
        ranked = sorted(self.avatars, key=lambda key: self.rules.symbols[key] == (AVATAR,))
        by_type: dict[str, str] = {}
        for key in ranked:
            by_type.setdefault(self._avatar_on(key).name, key)
        return (list(by_type.values()) * self.rules.players)[: self.rules.players]
