"""`generate_levels`: levels that can be won, or maps that are fair."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, Self

from ludolab.agents import AgentSpec
from ludolab.api import generated
from ludolab.api.arguments import checked_episodes
from ludolab.api.loading import GameLike, PathLike
from ludolab.api.results import paragraph, text_table
from ludolab.api.saving import Files, OutputFolder, same_file
from ludolab.api.simulation import as_agents
from ludolab.arena.building import build
from ludolab.arena.episodes import require_between
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.levels import level_files
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.candidates import Verdict, candidate_table, fingerprint
from ludolab.generation.levels.search import Brief, LevelSearch
from ludolab.generation.levels.targets import Difficulty, Fairness, Target
from ludolab.generation.levels.workshop import Workshop, workshop_of
from ludolab.search.loop import Search

SIDES = (3, 100)  # cells
_OWN_JUDGE_EPISODES = 400  # a user's judge is likely to be a slow one
_TRIES_A_LEVEL, _SPARE_TRIES = 12, 48


@dataclass(frozen=True)
class NewLevel:
    source: Source  # the game, on this level alone
    verdict: Verdict  # as confirmed; its fitness is minus its miss of the target
    on_target: bool
    novelty: float  # its distance from the nearest other level, new or the game's own

    @property
    def text(self) -> str:
        return self.source.levels[0].content

    @lazy
    def game(self) -> Game:
        return build(self.source)


@dataclass(frozen=True, repr=False)
class NewLevels(generated.Generated):
    levels: tuple[NewLevel, ...]
    figure: str  # what they are measured by
    aim: str  # the target in words, if there is one
    first: int = 0  # the number of the first level's file

    @lazy
    def game(self) -> Game:
        """The game, on all the new levels."""
        return build(replace(self._source, levels=tuple(itertools.starmap(Text, self.texts.items()))))

    @property
    def texts(self) -> dict[str, str]:
        """Each level, by file name."""
        return {f"{name}.txt": level.text for name, level in zip(self._names, self.levels, strict=True)}

    @property
    def headline(self) -> str:
        count = len(self.levels)
        won = ", each with a replay that wins it" if self._source.language == "vgdl" else ""
        parts = [f"{generated.counted(count, 'level')} for {self._source.name}{won}, {self._provenance()}"]
        hits = sum(level.on_target for level in self.levels)
        if self.aim:
            parts.append(f"The aim was {self.aim}: met by {hits} of {count}.")
        elif hits < count:
            parts.append(f"{count - hits} of them can be won without trying, or in a few ticks.")
        if hits < self.wanted:
            parts.append(f"You asked for {self.wanted:,}: a larger budget may find more.")
        return " ".join(parts)

    def to_json(self) -> dict[str, Any]:
        levels = [
            {
                "name": name,
                "rows": level.text.removesuffix("\n").split("\n"),
                "replay": f"{name}.replay.json" if level.verdict.script else None,
                "on_target": level.on_target,
                "novelty": level.novelty,
                "figures": {key: figure.to_json() for key, figure in level.verdict.figures.items()},
            }
            for name, level in zip(self._names, self.levels, strict=True)
        ]
        return super().to_json() | {"game": self._source.name, "levels": levels}

    def summary(self) -> str:
        rows = [
            (name, level.verdict.figures[self.figure], f"{level.novelty:.2f}")
            for name, level in zip(self._names, self.levels[:30], strict=False)
        ]
        table = text_table(("level", self.figure.replace("_", " "), "novelty"), rows)
        note = f"Measured on fresh seeds. Brackets hold 95% intervals. Seed {self.seed}."
        return "\n\n".join((paragraph(self.headline), table, self.levels[0].text.rstrip("\n"), note))

    def html(self) -> str:
        from ludolab.report.gallery import MOST_SHOWN, Exhibit, levels_page

        exhibits = [
            Exhibit(name, f"Novelty {level.novelty:.2f}.", level.game, level.verdict)
            for name, level in zip(self._names, self.levels[: 2 * MOST_SHOWN], strict=False)
        ]
        return levels_page(self.headline, exhibits, generated.rejections(self.candidates), self.seed)

    def files(self) -> dict[str, str | bytes]:
        files = super().files()
        for name, level in zip(self._names, self.levels, strict=True):
            files |= generated.replay_file(name, level.game, level.verdict)
        return files

    def numbered_for(self, folder: PathLike) -> Self:
        """Numbered from 0 or, where that would replace other levels in a folder, from after them."""
        output, numbered = OutputFolder(folder), (replace(self, first=first) for first in itertools.count())
        present = level_files(output.path, self._source.name)  # `maze_level0.txt` is level 0 too

        def fits(levels: Self) -> bool:
            texts = levels.texts
            hidden = (present[n].name != name for n, name in enumerate(texts, levels.first) if n in present)
            return not any(hidden) and output.accepts(texts)

        return next(filter(fits, numbered))

    def files_for(self, folder: OutputFolder) -> Files:
        """A copy of the game, the levels, their replays, the gallery and the table of candidates."""
        return {**game_copy(self._source, folder.path), **self.numbered_for(folder.path).files()}

    @property
    def _source(self) -> Source:
        return self.levels[0].source

    @property
    def _names(self) -> list[str]:
        return [f"{self._source.name}_lvl{self.first + number}" for number in range(len(self.levels))]


def game_copy(source: Source, folder: PathLike) -> dict[str, str]:
    """The rule file to put beside new levels, unless the game's own file is there."""
    name = f"{source.name}.sgdl" if source.language == "sgdl" else Path(source.rules.file).name
    return {} if same_file(Path(folder) / name, source.rules.file) else {name: source.rules.content}


def generate_levels(
    game: GameLike | Source,
    *,
    count: int | None = None,
    size: tuple[int, int] | None = None,
    difficulty: float | None = None,
    fair: bool | None = None,
    agents: AgentSpec | Sequence[AgentSpec] = (),
    episodes: int | None = None,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> NewLevels:
    """Make levels for a VGDL game, each with an episode that wins it, or maps for an SGDL game with a board.

    They take after the game's own levels, if it has any.

    Args:
        count: by default 10, or 3 when aiming at fairness.
        size: columns and rows. By default, those of the game's own levels.
        difficulty: from 0 to 1, the share of episodes that the agents should fail to win.
        fair: aim at an even share of wins for each seat. That is the default with several players.
        agents: whose play measures difficulty or fairness.
        episodes: for each of them, to confirm a level.
        budget: the most steps a move that the planner may take to win a level.
        evaluations, seconds: the budget, in candidates or in time.
        folder: where to store the search as it goes, so that the same call resumes it.

    Raises:
        NothingFound: if no level could be won.
    """
    source, players = generated.as_source(game), as_agents(agents)
    episodes = None if episodes is None else checked_episodes(episodes)
    seed, budget, max_ticks = generated.checked_play(seed, budget, max_ticks)
    shape = None if size is None else _shape(size)
    workshop = workshop_of(source, shape, Random(child_seed(seed, "workshop")))
    target = _target(workshop, difficulty, fair, players, episodes)
    count = (3 if isinstance(target, Fairness) else 10) if count is None else count
    count = require_between("count", count, 1, generated.MAX_COUNT)
    if evaluations is None and seconds is None:
        evaluations = (_TRIES_A_LEVEL * count + _SPARE_TRIES) * (1 if difficulty is None else 4)

    brief = Brief(workshop, target, budget, max_ticks)
    identity = {
        "job": "levels",
        "game": (source.name, fingerprint(source), source.settings, source.options),
        "target": target,
        "options": (seed, count, shape, budget, max_ticks),
    }
    with Search(
        identity,
        folder,
        evaluations=evaluations,
        seconds=seconds,
        workers=Workers(workers, cluster),
        progress=progress,
    ) as search:
        found = LevelSearch(brief, count, seed, search).run()
        candidates = candidate_table(search.history())
    if not found:
        if source.language == "sgdl":
            raise generated.nothing_found("map that can be played", candidates, "Try another --size.")
        advice = "Try a smaller --size, or more --evaluations, --seconds, --budget or --max-ticks."
        raise generated.nothing_found("level that can be won", candidates, advice)

    levels = tuple(
        NewLevel(
            replace(one.candidate.source, name=source.name),
            one.verdict,
            one.miss <= brief.tolerance,
            one.novelty,
        )
        for one in found
    )
    return NewLevels(
        levels,
        target.figure,
        target.aim,
        wanted=count,
        seed=seed,
        candidates=candidates,
        recalled=search.recalled,
    )


def _shape(size: tuple[int, int]) -> tuple[int, int]:
    """Rows and columns, from columns and rows."""
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise UsageError(f"size is a pair of columns and rows, such as (20, 12), not {size!r}")
    return require_between("rows", size[1], *SIDES), require_between("columns", size[0], *SIDES)


def _target(
    workshop: Workshop,
    difficulty: float | None,
    fair: bool | None,
    agents: tuple[Agent, ...],
    episodes: int | None,
) -> Target:
    if difficulty is not None and not 0 <= difficulty <= 1:
        raise UsageError(f"difficulty must be from 0 to 1, not {difficulty}")
    if fair and (difficulty is not None or workshop.players == 1):
        raise UsageError("fairness needs a game of several players, and goes without a difficulty")
    if fair or (fair is None and difficulty is None and workshop.players > 1):
        return Fairness(
            agents or (workshop.judge,), episodes or (_OWN_JUDGE_EPISODES if agents else workshop.episodes)
        )
    return Difficulty(difficulty, agents or Difficulty.agents, episodes)
