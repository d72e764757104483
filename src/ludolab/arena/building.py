"""Builds a game from its source, in either language."""

from ludolab.core.game import Game
from ludolab.core.source import Source


def build(source: Source) -> Game:
    # Each engine is imported only when needed: it is a good part of the start-up time.
    if source.language == "sgdl":
        from ludolab.sgdl.game import SgdlGame

        return SgdlGame(source)
    from ludolab.vgdl.game import VgdlGame

    return VgdlGame(source)
