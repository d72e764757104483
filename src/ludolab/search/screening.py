"""The first stage of a candidate's trial, which plays nothing."""

from collections.abc import Collection
from dataclasses import replace

from ludolab.arena.building import build
from ludolab.core.diagnostics import InputError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.search.candidates import Rejected

_SPARE_SPRITES = 500  # beyond one for each cell of the level: a game that makes more has exploded


def checked(source: Source, excused: Collection[str]) -> Game:
    """The game, if the checker finds nothing in it but the excused warnings."""
    try:
        game = contained(source)
    except InputError as error:
        first = next(found for found in error.diagnostics if found.severity == "error")
        raise Rejected(f"checker: {first.message}") from None
    for warning in game.warnings:
        if warning.message not in excused:
            raise Rejected(f"checker: {warning.message}")
    return game


def contained(source: Source) -> Game:
    """The game, built so that an explosion of sprites ends an episode before it gets slow."""
    if source.language == "sgdl":
        return build(source)
    cells = max((len(level.content) for level in source.levels), default=0)
    return build(replace(source, options={**source.options, "sprite_limit": _SPARE_SPRITES + cells}))
