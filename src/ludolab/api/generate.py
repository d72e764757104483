"""`generate`: make new games, levels or boards."""

import importlib
import inspect
from typing import Any

from ludolab.api.loading import GameLike
from ludolab.api.results import Report
from ludolab.core.diagnostics import UsageError, suggest

_MAKERS = {
    "game": ("ludolab.api.games", "generate_games"),
    "level": ("ludolab.api.levels", "generate_levels"),
    "board": ("ludolab.api.boards", "generate_board"),
}


def generate(what: GameLike = "game", origin: Any = None, /, **options: Any) -> Report:
    """Make new games, levels or boards, as `ludolab generate` does.

        generate("game", method="evolve", seconds=600)
        generate("game", "labyrinth", count=20)         # mutants; so is generate(game, count=20)
        generate("level", "labyrinth", difficulty=0.6)
        generate("board", "siphon")

    The options and the results are those of `generate_games`, `generate_levels` and `generate_board`.
    """
    kind = what.removesuffix("s") if isinstance(what, str) else ""
    if kind not in _MAKERS:
        if origin is not None:
            raise UsageError(f"cannot generate {what!r}. {suggest(str(what), _MAKERS)}")
        kind, origin = "game", what
    module, name = _MAKERS[kind]
    maker = getattr(importlib.import_module(module), name)
    arguments = () if origin is None else (origin,)
    try:
        inspect.signature(maker).bind(*arguments, **options)
    except TypeError as error:
        known = ", ".join(inspect.signature(maker).parameters)
        raise UsageError(f"to generate a {kind}: {error}. It takes: {known}.") from None
    made: Report = maker(*arguments, **options)
    return made
