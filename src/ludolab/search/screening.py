"""The first stage of a VGDL candidate's trial, which plays nothing."""

from collections.abc import Collection
from dataclasses import replace

from ludolab.arena.building import build
from ludolab.core.diagnostics import InputError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.search.candidates import Rejected
from ludolab.vgdl.checker import check

_SPARE_SPRITES = 500  # beyond one for each cell of the level: a game that makes more has exploded


def checked(source: Source, excused: Collection[str]) -> Game:
    """The game, if the checker finds nothing in it but the excused warnings."""
    for found in check(source):
        if found.severity == "error" or found.message not in excused:
            raise Rejected(f"checker: {found.message}")
    try:
        return contained(source)
    except InputError as error:  # the engine has limits of its own
        raise Rejected(f"checker: {error.diagnostics[0].message}") from None


def contained(source: Source) -> Game:
    """The game, built so that an explosion of sprites ends an episode before it gets slow."""
    cells = max((len(level.content) for level in source.levels), default=0)
    return build(replace(source, options={**source.options, "sprite_limit": _SPARE_SPRITES + cells}))
