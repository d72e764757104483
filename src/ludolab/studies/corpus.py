"""The three groups of games that Nielsen et al. compare."""

from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from ludolab.api.loading import PathLike, bundled_games, load
from ludolab.core.diagnostics import file_error
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.games.arcade import Draft, mutate, random_game

MONOTONOUS = ("camelRace", "sokoban")  # the paper mutates these two, but leaves them out of its Figure 4
PAPER_GAMES = (
    *("aliens", "boulderdash", "butterflies", "chase", "digdug", "eggomania", "firecaster", "firestorms"),
    *("frogs", "infection", "missilecommand", "overload", "pacman", "portals", "seaquest", "survivezombies"),
    *("whackamole", "zelda", *MONOTONOUS),
)


class CorpusGame(NamedTuple):
    group: str  # "designed", "mutated" or "random"
    family: str  # a designed game shares one with its mutants
    source: Source


def designed_games(folder: PathLike | None) -> tuple[list[Source], str]:
    """The one-player games to start from, and a few words on what they are."""
    if folder is None:
        files, about = [file for file in bundled_games().values() if file.suffix == ".txt"], "bundled"
    else:
        files, about = _games_in(Path(folder))
    games = [game.source for file in files if (game := load(file, lenient=True)).players == 1]
    if len(games) < 2:
        hint = (
            "Name a GVGAI checkout, or a folder that holds two or more one-player games, "
            "each as NAME.txt and NAME_lvl0.txt."
        )
        raise file_error(str(folder), "there are too few games here", hint)
    return games, about


def _games_in(folder: Path) -> tuple[list[Path], str]:
    """The paper's games if all are somewhere below the folder, or else the games directly in it."""
    if not folder.is_dir():
        raise file_error(folder, "there is no such folder", "Check the path.")
    levels = sorted(folder.rglob("*_lvl0.txt"))
    files = [level.with_name(level.name.replace("_lvl0.txt", ".txt")) for level in levels]
    files = [file for file in files if file.is_file()]
    # GVGAI has games of the same names for two players, and the last one of a name is kept.
    named = {file.stem: file for file in sorted(files, key=lambda file: file.parent.name == "gridphysics")}
    if all(name in named for name in PAPER_GAMES):
        return [named[name] for name in PAPER_GAMES], "GVGAI's, as in the paper"
    return [file for file in files if file.parent == folder], "from the folder that was given"


def build_corpus(designed: list[Source], mutants: int, randoms: int, seed: int) -> list[CorpusGame]:
    """The designed games, mutants of each in turn, and random games."""
    games = [CorpusGame("designed", source.name, source) for source in designed]
    drafts = [Draft.of(source) for source in designed]
    for number in range(mutants):
        turn, parent = divmod(number, len(designed))
        family, options = designed[parent].name, designed[parent].options
        mutant = mutate(drafts[parent], Random(child_seed(seed, "mutant", number)))
        source = replace(mutant.source(f"{family}-mutant-{turn + 1}"), options=options)
        games.append(CorpusGame("mutated", family, source))
    for number in range(randoms):
        source = random_game(Random(child_seed(seed, "random", number))).source(f"random-{number + 1}")
        games.append(CorpusGame("random", source.name, source))
    return games
