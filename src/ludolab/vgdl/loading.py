"""From a game's file or text to a `Source`, with its levels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ludolab.core.files import Text, read_text
from ludolab.core.levels import VARIANT, LevelChoice, PathLike, chosen_levels, level_files
from ludolab.core.source import Source, Value
from ludolab.vgdl import dialects
from ludolab.vgdl.embedded_games import embedded_levels


def read_source(
    game: PathLike | Text,
    level: LevelChoice | Sequence[LevelChoice] | None = None,
    *,
    lenient: bool = False,
    dialect: str | None = None,
) -> Source:
    """Read a game with all its own levels, or with those given by number, by path or as text."""
    rules = game if isinstance(game, Text) else read_text(game)
    options: dict[str, Value] = {"lenient": True} if lenient else {}
    if dialect is not None:
        options["dialect"] = dialects.named(dialect).name
    own: Mapping[int, Text | Path] = dict(enumerate(embedded_levels(rules)))
    if not own and not isinstance(game, Text):
        own = levels_beside(game)
    # Another game's file may be named for the level that it holds.
    levels = tuple(next(iter(embedded_levels(text)), text) for text in chosen_levels(rules, own, level))
    return Source("vgdl", Path(rules.file).stem, rules, levels, options=options)


def levels_beside(path: PathLike) -> dict[int, Path]:
    """A game's level files in order of number: `NAME_lvl0.txt` and so on, or else `level.txt`."""
    folder, name = Path(path).parent, Path(path).stem
    found = level_files(folder, name)
    if not found and (variant := VARIANT.fullmatch(name)):
        found = {n: file for n, file in level_files(folder, variant[1]).items() if n == int(variant[2])}
    return found or level_files(folder, "")
