"""The first stage of a candidate's trial, which plays nothing."""

from collections.abc import Collection
from dataclasses import replace

from ludolab.arena.building import build
from ludolab.core.diagnostics import InputError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.generation.candidates import Rejected

SPARE_SPRITES = 500


def checked(source: Source, excused: Collection[str], spare: int = SPARE_SPRITES) -> Game:
    """The game, if the checker finds nothing in it but the excused warnings."""
    try:
        game = contained(source, spare)
    except InputError as error:
        first = next(found for found in error.diagnostics if found.severity == "error")
        raise Rejected(f"checker: {first.message}") from None
    for warning in game.warnings:
        if warning.message not in excused:
            raise Rejected(f"checker: {warning.message}")
    return game


def contained(source: Source, spare: int = SPARE_SPRITES) -> Game:
    """The game, built so that an episode ends as an overflow once it has so many more sprites than its level.

    That stops an explosion before it gets slow.
    """
    if source.language == "sgdl":
        return build(source)
    return build(replace(source, options={**source.options, "sprite_limit": spare}))
