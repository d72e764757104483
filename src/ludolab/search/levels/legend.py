"""What a VGDL game's rules say about the characters of its levels."""

from dataclasses import dataclass
from random import Random

import numpy as np

from ludolab.search.levels.grid import Grid, Shape, draw_walls, scatter
from ludolab.search.levels.style import inner
from ludolab.vgdl.ruleset import AVATAR, WALL, RuleSet

_BLOCKING = ("stepBack", "undoAll", "wallStop", "wallBounce")
_SHAPE = (11, 15)


@dataclass(frozen=True)
class Legend:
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
        return [key for key, made in rules.symbols.items() if not {WALL, *stopping}.isdisjoint(made)]

    @property
    def has_gravity(self) -> bool:
        return any(kind.values["gravity"] for kind in self.rules.types)

    def invent(self, shape: Shape | None, rng: Random) -> Grid:
        """A level from the rules alone: an avatar for each seat, and a few of most other things."""
        rules, named = self.rules, self._named()
        ground = next(
            (
                key
                for key, made in rules.symbols.items()
                if key != "w" and named.isdisjoint(made) and key not in self.avatars
            ),
            " ",
        )
        grid = np.full(shape or _SHAPE, ground, "U1")
        wall = "w" if WALL in named else None
        field = grid[1:-1, 1:-1] if wall else grid
        if wall:
            grid[~inner(grid)] = wall
        avatars = self._starting_avatars()
        walks = all(
            "UP" in rules.types[n].entry.actions
            for key in avatars
            for n in rules.symbols[key]
            if self._is_avatar(n)
        )
        if wall and walks:
            field[draw_walls(field.shape, rng.uniform(0.05, 0.4), rng)] = wall
        for key in avatars:
            scatter(field if walks else field[-1:], key, 1, ground, rng)
        counted = {
            member for ending in rules.endings for n in ending.types for member in rules.types[n].family
        }
        usual = rng.randint(1, max(field.size // 30, 1))
        for key, made in rules.symbols.items():
            if key not in (ground, "w", *self.avatars) and (
                not counted.isdisjoint(made) or rng.random() < 0.85
            ):
                single = any(rules.types[n].entry.role == "portal" or rules.types[n].singleton for n in made)
                scatter(field if walks else field[:-2], key, 1 if single else usual, ground, rng)
        return grid

    def _is_avatar(self, type_id: int) -> bool:
        return self.rules.types[type_id].entry.role == "avatar"

    def _named(self) -> set[int]:
        """The types that are more than a backdrop."""
        rules = self.rules
        names = [n for rule in rules.collisions for n in rule[:2]] + [
            n for one in rules.endings for n in one.types
        ]
        active = {n for n, kind in enumerate(rules.types) if kind.entry.role != "terrain"}
        return active | {member for n in names for member in rules.types[n].family}

    def _starting_avatars(self) -> list[str]:
        """One character for each seat. The preset `A` comes last if the game's avatars are other types."""
        symbols, types = self.rules.symbols, self.rules.types
        is_group = len(types[AVATAR].family) > len(types[AVATAR].ancestors) + 1
        by_type: dict[int, str] = {}
        for key in sorted(
            self.avatars, key=lambda key: symbols[key] == (AVATAR,) and (is_group or len(self.avatars) > 1)
        ):
            by_type.setdefault(next(filter(self._is_avatar, symbols[key])), key)
        return (list(by_type.values()) * self.rules.players)[: self.rules.players]
