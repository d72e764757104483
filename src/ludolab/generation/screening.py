"""Builds a candidate, and rejects it if the checker finds a problem."""

from collections.abc import Collection
from dataclasses import replace

from ludolab.arena.building import build
from ludolab.core.diagnostics import InputError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.generation.candidates import Rejected


def build_checked(source: Source, allowed: Collection[str], spare: int | None = None) -> Game:
    """Build a game. Raises `Rejected` if the checker finds an error, or a warning that is not allowed."""
    try:
        game = build_limited(source, spare) if spare else build(source)
    except InputError as error:
        first = next(found for found in error.diagnostics if found.severity == "error")
        raise Rejected(f"checker: {first.message}") from None
    for warning in game.warnings:
        if warning.message not in allowed:
            raise Rejected(f"checker: {warning.message}")
    return game


def build_limited(source: Source, spare: int = 500) -> Game:
    """Build a VGDL game that overflows at `spare` sprites more than its level has, before it gets slow."""
    return build(replace(source, options={**source.options, "sprite_limit": spare}))
