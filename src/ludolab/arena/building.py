"""Builds a game from its source, in either language."""

from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.languages import language


def build(source: Source) -> Game:
    return language(source.language).build(source)
