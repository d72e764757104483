"""Renames, removes and places sprites, in a game's rules and in all of its levels."""

import string
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from random import Random
from typing import TypeVar

from ludolab.generation.games.arcade.draft import Draft, named_in, with_sprite
from ludolab.generation.levels.grid import Grid, scatter, to_grid, to_rows
from ludolab.vgdl.description import Interaction, Setting, Sprite, Symbol, Termination

Line = TypeVar("Line", Sprite, Interaction, Termination)
_CHARACTERS = string.ascii_lowercase + string.digits + string.ascii_uppercase


def renamed(draft: Draft, names: Mapping[str, str]) -> Draft:
    def one(name: str) -> str:
        return names.get(name, name)

    def values(line: Line) -> Line:
        settings = (Setting(key, ",".join(map(one, value.split(",")))) for key, value in line.settings)
        return line._replace(settings=tuple(settings))

    def sprite(line: Sprite) -> Sprite:
        return values(line)._replace(name=one(line.name), children=tuple(map(sprite, line.children)))

    rules = draft.rules
    return draft.with_rules(
        sprites=tuple(map(sprite, rules.sprites)),
        symbols=tuple(Symbol(key, tuple(map(one, placed))) for key, placed in rules.symbols),
        interactions=tuple(
            values(rule)._replace(first=one(rule.first), seconds=tuple(map(one, rule.seconds)))
            for rule in rules.interactions
        ),
        terminations=tuple(map(values, rules.terminations)),
    )


def without_sprites(draft: Draft, gone: Collection[str]) -> Draft:
    """Remove sprites that no sprite line or ending refers to, with their rules and their places."""
    sprites = draft.rules.sprites
    for name in gone:
        sprites = with_sprite(sprites, name, None)
    rules = (
        rule._replace(seconds=tuple(name for name in rule.seconds if name not in gone))
        for rule in draft.rules.interactions
        if rule.first not in gone and named_in(rule.settings).isdisjoint(gone)
    )
    # If a character loses a sprite and then means the same as another, the other replaces it.
    meanings = {placed: key for key, placed in draft.symbols.items() if set(placed).isdisjoint(gone)}
    meanings[()] = " "
    symbols, substitutes = [], {}
    for key, placed in draft.rules.symbols:
        left = tuple(name for name in placed if name not in gone)
        if left != placed and left in meanings:
            substitutes[ord(key)] = meanings[left]
        else:
            symbols.append(Symbol(key, left))
    return Draft(
        draft.rules._replace(
            sprites=sprites,
            symbols=tuple(symbols),
            interactions=tuple(rule for rule in rules if rule.seconds),
        ),
        tuple(tuple(row.translate(substitutes) for row in rows) for rows in draft.levels),
    )


def _ground(draft: Draft, rows: tuple[str, ...]) -> str:
    """The character of a level's empty cells, taken to be the commonest one that is not a wall."""
    ranked = Counter("".join(rows)).most_common()
    return next((key for key, _ in ranked if "wall" not in draft.symbols.get(key, ())), " ")


def ground_sprites(draft: Draft) -> tuple[str, ...]:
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
    draft = draft.with_rules(
        symbols=(*draft.rules.symbols, Symbol(character, (*ground_sprites(draft), name)))
    )
    return with_levels(draft, lambda grid, ground: scatter(grid, character, count, ground, rng))


def new_character(name: str, taken: Collection[str]) -> str | None:
    """A level character for a sprite: its initial if that is free, or None if none is free."""
    return next((one for one in (name[0], name[0].upper(), *_CHARACTERS) if one not in taken), None)
