"""Edits to all of a draft's levels at once."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from random import Random

from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.names import new_character
from ludolab.generation.levels.grid import Grid, scatter, to_grid, to_rows
from ludolab.vgdl.description import Symbol


def _ground(draft: Draft, rows: tuple[str, ...]) -> str:
    """The character of a level's empty cells: the commonest that holds no wall."""
    ranked = Counter("".join(rows)).most_common()
    return next((key for key, _ in ranked if "wall" not in draft.symbols.get(key, ())), " ")


def grounds(draft: Draft) -> tuple[str, ...]:
    """The sprites on an empty cell, such as a floor."""
    return draft.symbols.get(_ground(draft, draft.levels[0]), ()) if draft.levels else ()


def with_levels(draft: Draft, edit: Callable[[Grid, str], None]) -> Draft:
    grids = [to_grid(rows) for rows in draft.levels]
    for grid, rows in zip(grids, draft.levels, strict=True):
        edit(grid, _ground(draft, rows))
    return replace(draft, levels=tuple(map(to_rows, grids)))


def placed(draft: Draft, name: str, count: int, rng: Random) -> Draft:
    in_use = {*draft.symbols, *(character for rows in draft.levels for character in "".join(rows))}
    character = new_character(name, in_use)
    if character is None:
        return draft
    draft = draft.with_rules(symbols=(*draft.rules.symbols, Symbol(character, (*grounds(draft), name))))
    return with_levels(draft, lambda grid, ground: scatter(grid, character, count, ground, rng))
