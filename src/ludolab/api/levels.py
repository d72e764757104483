"""`generate_levels`: levels that can be won, or maps that are fair."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, Self

from ludolab.agents import AgentSpec
from ludolab.api import generate_common
from ludolab.api.arguments import checked_episodes, run_options
from ludolab.api.loading import GameLike, PathLike
from ludolab.api.saving import Files, OutputFolder, same_file
from ludolab.api.simulation import as_agents
from ludolab.arena.episodes import require_between
from ludolab.core.diagnostics import UsageError
from ludolab.core.levels import level_files
from ludolab.core.player import DEFAULT_BUDGET, Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.candidates import candidate_table, fingerprint
from ludolab.generation.languages import level_generator_for
from ludolab.generation.levels.generator import LevelGenerator
from ludolab.generation.levels.search import LevelEvaluator, LevelSearch
from ludolab.generation.levels.targets import Difficulty, Fairness, PuzzleDifficulty, Target
from ludolab.generation.results import LevelResults, NewLevel
from ludolab.languages import language
from ludolab.report import gallery
from ludolab.search.loop import Search

SIDES = (3, 100)  # cells
_FAIRNESS_EPISODES = 4000  # enough for an interval that is narrower than the target
_USER_AGENT_EPISODES = 400  # fewer, because a user's agent is likely to be slow
_TRIES_A_LEVEL, _SPARE_TRIES = 12, 48


@dataclass(frozen=True, repr=False)
class NewLevels(LevelResults, generate_common.Playable):
    headline = property(gallery.levels_headline)
    summary = gallery.levels_summary
    html = gallery.levels_page

    def to_json(self) -> dict[str, Any]:
        levels = [
            {
                "name": name,
                "rows": level.text.removesuffix("\n").split("\n"),
                "replay": f"{name}.replay.json" if level.verdict.script else None,
                "on_target": level.on_target,
                "novelty": level.novelty,
                "figures": generate_common.figures_json(level.verdict),
            }
            for name, level in self.named.items()
        ]
        return super().to_json() | {"game": self.source.name, "levels": levels}

    def numbered_for(self, folder: PathLike) -> Self:
        """Numbered from 0, or after the folder's other levels, so that none is replaced or hidden."""
        output, source = OutputFolder(folder), self.source
        present = level_files(output.path, source.name)  # `maze_level0.txt` is level 0 too
        # A game loads numbered level files in place of its own map, or of a `level.txt` beside it.
        separate = not present and not game_copy(source, folder) and _has_default_level(source)

        def fits(levels: Self) -> bool:
            texts = levels.texts
            hidden = (present[n].name != name for n, name in enumerate(texts, levels.first) if n in present)
            return not any(hidden) and output.accepts(texts)

        return next(filter(fits, (replace(self, first=n, separate=separate) for n in itertools.count())))

    def files_for(self, folder: OutputFolder) -> Files:
        return {**game_copy(self.source, folder.path), **super().files_for(folder)}


def _has_default_level(source: Source) -> bool:
    return not language(source.language).NEEDS_LEVEL or bool(
        generate_common.as_source(source.rules.file).levels
    )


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
    effort: str = "default",
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> NewLevels:
    """Make levels for a VGDL game, each with an episode that wins it, or maps for an SGDL game with a board.

    They resemble the game's own levels, if it has any.

    Args:
        count: by default 10, or 3 when aiming at fairness.
        size: columns and rows. By default, those of the game's own levels.
        difficulty: from 0 to 1, the share of episodes that the agents should fail to win. A puzzle is
            graded by the length of its solution instead, unless `agents` is given.
        fair: aim at an even share of wins for each seat. That is the default with several players.
        agents: whose play measures difficulty or fairness.
        episodes: for each of them, to confirm a level.
        budget: the most steps a move that the planner may take to win a level.
        evaluations, seconds: the budget, in candidates or in time.
        folder: where to store the search as it goes, so that the same call resumes it.

    Raises:
        NothingFound: if no level could be won.
    """
    source, players = generate_common.as_source(game), as_agents(agents)
    episodes = checked_episodes(episodes)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks, effort)
    seed, budget, max_ticks = options.seed, options.budget, options.max_ticks
    shape = None if size is None else _shape(size)
    # The label is part of the random stream, so changing it would change the levels of every seed.
    generator = level_generator_for(source, shape, Random(child_seed(seed, "workshop")))
    target = _target(generator, difficulty, fair, players, episodes)
    count = (3 if isinstance(target, Fairness) else 10) if count is None else count
    count = require_between("count", count, 1, generate_common.MAX_COUNT)
    if evaluations is None and seconds is None:
        evaluations = (_TRIES_A_LEVEL * count + _SPARE_TRIES) * (1 if difficulty is None else 4)
        evaluations = options.effort.candidates(evaluations)

    evaluator = LevelEvaluator(generator, target, budget, max_ticks)
    identity = {
        "job": "levels",
        "game": (source.name, fingerprint(source), source.settings, source.options),
        "target": target,
        "options": (seed, count, shape, budget, max_ticks),
    }
    with Search(identity, folder, evaluations, seconds, options.workers, options.progress) as search:
        found = LevelSearch(evaluator, count, seed, search).run()
        candidates = candidate_table(search.history())
    if not found:
        raise generate_common.nothing_found(generator.sought, candidates, generator.advice)
    levels = tuple(
        NewLevel(
            replace(one.candidate.source, name=source.name),
            one.result,
            one.miss <= evaluator.tolerance,
            one.novelty,
        )
        for one in found
    )
    return NewLevels(
        count, seed, candidates, search.recalled, levels, target.figure, target.aim, generator.guarantee
    )


def _shape(size: tuple[int, int]) -> tuple[int, int]:
    """Rows and columns, from columns and rows."""
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise UsageError(f"size is a pair of columns and rows, such as (20, 12), not {size!r}")
    return require_between("rows", size[1], *SIDES), require_between("columns", size[0], *SIDES)


def _target(
    generator: LevelGenerator,
    difficulty: float | None,
    fair: bool | None,
    agents: tuple[Agent, ...],
    episodes: int | None,
) -> Target:
    if difficulty is not None and not 0 <= difficulty <= 1:
        raise UsageError(f"difficulty must be from 0 to 1, not {difficulty}")
    if fair and (difficulty is not None or generator.players == 1):
        raise UsageError("fairness needs a game of several players, and cannot be combined with a difficulty")
    if fair or (fair is None and difficulty is None and generator.players > 1):
        usual = _USER_AGENT_EPISODES if agents else _FAIRNESS_EPISODES
        return Fairness(agents or (generator.default_agent,), episodes or usual)
    if generator.is_puzzle and not agents:
        return PuzzleDifficulty(difficulty)
    return Difficulty(difficulty, agents or Difficulty.agents, episodes)
