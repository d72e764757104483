"""Edits that must reach every place where a sprite is named."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from ludolab.generation.games.arcade.draft import Draft, named_in, with_sprite
from ludolab.vgdl.description import Interaction, Setting, Sprite, Symbol, Termination

Line = TypeVar("Line", Sprite, Interaction, Termination)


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
    # A character that has lost a sprite gives way to any other that now means the same.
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
