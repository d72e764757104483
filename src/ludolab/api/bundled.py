"""The games that come with ludolab, as a list and as starting points."""

from pathlib import Path
from typing import NamedTuple

from ludolab import sheets
from ludolab.api.loading import PathLike, bundled_games
from ludolab.api.saving import OutputFolder
from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.core.files import read_text


class BundledGame(NamedTuple):
    name: str
    language: str
    about: str


def list_games() -> list[BundledGame]:
    """Each bundled game, described by the comment on its first line."""
    return [
        BundledGame(name, file.parents[1].name, read_text(file).content.partition("\n")[0].lstrip("# "))
        for name, file in bundled_games().items()
    ]


def new_game(path: PathLike, start_from: PathLike | None = None) -> list[Path]:
    """Copy a bundled game, its levels and its sheet under a new name. Returns the files, rules first.

    By default it copies the game of the same name. Given a sheet, it writes the template's rules for it.
    It never overwrites a file.
    """
    path, bundled = Path(path), bundled_games()
    name = path.stem if path.suffix in (".txt", ".sgdl") else path.name
    if start_from and Path(start_from).suffix.lower() in sheets.SUFFIXES:
        from ludolab.sheets.combat import combat_rules

        return _write_new(path.parent, {f"{name}.sgdl": combat_rules(start_from, path.parent)})
    original = str(start_from or name).lower()
    if original not in bundled:
        ask = (
            f"there is no bundled game {original!r}."
            if start_from
            else "say which game to copy, with --from."
        )
        raise UsageError(f"{ask} {suggest(original, bundled)}")
    rules = bundled[original]
    sheet = f"{original}.csv"
    copies = {
        name + file.name.removeprefix(original): read_text(file).content.replace(sheet, f"{name}.csv")
        for file in (rules, *sorted(rules.parent.glob(f"{original}_lvl*")), *rules.parent.glob(sheet))
    }
    return _write_new(path.parent, copies)


def _write_new(folder: Path, texts: dict[str, str]) -> list[Path]:
    output = OutputFolder(folder)
    for name in texts:
        for path in output.existing(name):
            raise file_error(path, "this file exists already", "Choose another name, or move it away.")
    return output.write(texts)
