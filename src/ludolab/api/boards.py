"""`generate_board`: from a board specification to several distinct boards."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal, Self

from markupsafe import Markup

from ludolab.agents import agent
from ludolab.api.arguments import run_options
from ludolab.api.generate_common import Generated
from ludolab.api.loading import PathLike, load
from ludolab.api.saving import OutputFolder
from ludolab.arena.episodes import require_between
from ludolab.core.diagnostics import LudolabError, UsageError, file_error, suggest
from ludolab.core.lazy import lazy
from ludolab.core.progress import Progress
from ludolab.evaluation.effort import Effort
from ludolab.generation.boards.annealing import Annealing, default_evaluations
from ludolab.generation.boards.fairness import FairnessSearch, Trial, level_text, playable_game
from ludolab.generation.boards.fitness import MAX_TERMS, Heuristic
from ludolab.generation.boards.genetic import Genetic
from ludolab.generation.boards.measures.tiles import MAX_BOARDS
from ludolab.generation.boards.parser import MAX_CRITERIA, load_spec
from ludolab.generation.boards.results import BoardResults
from ludolab.generation.boards.runs import Job, Runs, ScoredBoard
from ludolab.generation.boards.spec import Board, Spec
from ludolab.report import boards as report
from ludolab.report.board_picture import board_svg
from ludolab.search.loop import Search

__all__ = ["Board", "Boards", "Genetic", "generate_board"]

MAX_EVALUATIONS = 10**12
MAX_POPULATION_TILES = 10**7  # each takes 64 bytes


class Boards(BoardResults, Generated):
    findings = report.findings
    summary = report.summary

    def html(self) -> str:
        return report.html(self, self._pictures)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "specification": self.job.spec.name,
            "method": self.method,
            "fitness": self.fitness,
            "evaluations": self.evaluations,
            "constraints_met": self.boards[0].is_legal,
            "findings": [asdict(finding) for finding in self.findings()],
            "wanted_share": self.trial.wanted if self.trial else None,
            "episodes": self.episodes,
            "boards": [{**_board_json(one), "curve": asdict(one.curve)} for one in self.boards],
        }

    @property
    def texts(self) -> dict[str, str]:
        """Each board as data, as a picture and, if it was played on, as a level of the game."""
        return {
            f"{self.job.spec.name}-{number}.{suffix}": text
            for number, texts in enumerate(self._texts, self.first_number)
            for suffix, text in texts.items()
        }

    def numbered_for(self, folder: PathLike) -> Self:
        """The same boards, numbered so as to replace none that are in a folder already."""
        output, numbered = OutputFolder(folder), self
        while not output.accepts(numbered.texts):
            numbered = replace(numbered, first_number=numbered.first_number + len(self.boards))
        return numbered

    @lazy
    def _pictures(self) -> list[Markup]:
        return [board_svg(one.board) for one in self.boards]

    @lazy
    def _texts(self) -> list[dict[str, str]]:
        """Each board's files, by suffix."""
        return [
            {"json": json.dumps(_board_json(one), indent=1), "svg": str(picture)}
            | ({"txt": level_text(self.trial.game, one.board)} if self.trial else {})
            for one, picture in zip(self.boards, self._pictures, strict=True)
        ]


def _board_json(found: ScoredBoard) -> dict[str, Any]:
    share = found.first_seat.to_json() if found.first_seat else None
    return {"fitness": found.fitness, "scores": found.scores, "first_seat": share, **found.board.to_json()}


def generate_board(
    spec: PathLike,
    *,
    count: int | None = None,
    method: Literal["annealing", "genetic"] | Genetic = "annealing",
    evaluations: int | None = None,
    seconds: float | None = None,
    heuristics: Mapping[str, Callable[[Board], float]] | None = None,
    weights: Mapping[str, float] | None = None,
    fair: bool = False,
    handicap: float | None = None,
    episodes: int = 1000,
    effort: str = "default",
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Boards:
    """Search for distinct boards that meet a specification, given by its path or bundled name.

    Args:
        count: how many boards. By default 4, or 1 with the genetic algorithm.
        method: "genetic" is the paper's algorithm, and `Genetic(population=400)` changes its settings.
        evaluations: how many boards to score, shared among the `count` runs.
        seconds: go on making runs for this long, and keep the best.
        heuristics: functions from a `Board` to a score between 0 and 1, by name. Each weighs as much as
            the specification's average heuristic, unless `weights` says.
        weights: new weights for heuristics, by name. A weight of 0 removes one.
        fair: play the specification's game on the boards, and aim at an even share of wins.
        handicap: aim instead at this much less than half of the wins for the first seat: 0.2 leaves it 30%.
        episodes: that confirm each board's fairness. The search plays some four times as many.
        folder: where to store the search as it goes, so that the same call resumes it.
    """
    options = run_options(seed, workers, cluster, progress, effort=effort)
    read, own = _weighted(load_spec(spec), heuristics or {}, weights or {})
    count = (4 if method == "annealing" else 1) if count is None else count
    require_between("count", count, 1, MAX_BOARDS)
    trial = _trial(read, fair, handicap, episodes)
    job = Job(read, own, _method(read, method, evaluations, count, options.effort))
    identity = {
        "specification": read.text.content,
        "weights": [one.weight for one in read.criteria],
        "heuristics": own,
        "method": job.method,
        "count": count,
        "play": trial,
        "seed": options.seed,
    }
    budget = None if seconds else count
    with Search(identity, folder, budget, seconds, options.workers, options.progress) as search:
        runs = Runs(job, search, options.seed)
        playtest = FairnessSearch(runs, trial) if trial else None
        found = (playtest or runs).best(count)
    if runs.failures and not found[0].is_legal:
        raise LudolabError(f"no board could be scored, because of the heuristic {runs.first_failure}")
    played = playtest.episodes if playtest else 0
    return Boards(
        job, tuple(found), count, runs.evaluations, runs.failures, runs.first_failure, trial, played
    )


def _weighted(
    spec: Spec, functions: Mapping[str, Callable[[Board], float]], weights: Mapping[str, float]
) -> tuple[Spec, tuple[Heuristic, ...]]:
    """The specification and the user's heuristics, each at its final weight."""
    if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
        raise UsageError('heuristics are functions by name, as in heuristics={"coast": my_function}')
    require_between("the number of heuristics", len(functions), 0, MAX_TERMS - MAX_CRITERIA - 3)
    given = {one.name: one.weight for one in spec.criteria if one.weight is not None}
    usual = sum(given.values()) / len(given) if any(given.values()) else 1.0
    for name in functions:
        if any(name.lower() == one.name for one in spec.criteria):
            raise UsageError(
                f"{spec.name} already uses the name {name!r}: call your heuristic something else"
            )
        given[name.lower()] = usual
    for name, weight in weights.items():
        if name.lower() not in given:
            raise UsageError(f"{spec.name} has no heuristic {name!r}. {suggest(name, given)}")
        if not isinstance(weight, int | float) or not 0 <= weight < math.inf:
            raise UsageError(f"the weight of {name} must be a number, 0 or more, not {weight!r}")
        given[name.lower()] = float(weight)
    criteria = tuple(replace(one, weight=given.get(one.name)) for one in spec.criteria)
    own = tuple(Heuristic(name, function, given[name.lower()]) for name, function in functions.items())
    return replace(spec, criteria=criteria), own


def _method(
    spec: Spec, method: str | Genetic, evaluations: int | None, runs: int, effort: Effort
) -> Annealing | Genetic:
    if method == "annealing":
        if evaluations is None:
            return Annealing(effort.candidates(default_evaluations(spec)))
        require_between("evaluations", evaluations, runs, MAX_EVALUATIONS)
        return Annealing(evaluations // runs)
    genetic = Genetic() if method == "genetic" else method
    if not isinstance(genetic, Genetic):
        raise UsageError(f"there is no method {method!r}. {suggest(str(method), ['annealing', 'genetic'])}")
    most = MAX_POPULATION_TILES // len(spec.grid.tiles)
    require_between("on a board of this size, population", genetic.population, 2, most)
    if evaluations is None:
        return replace(genetic, generations=effort.candidates(genetic.generations))
    require_between("evaluations", evaluations, runs * genetic.population, MAX_EVALUATIONS)
    return replace(genetic, generations=evaluations // (runs * genetic.population))


def _trial(spec: Spec, fair: bool, handicap: float | None, episodes: int) -> Trial | None:
    if not fair and handicap is None:
        return None
    if fair and handicap:
        raise UsageError("a board is either fair or has a handicap: ask for one of them")
    if not -0.5 <= (handicap or 0) <= 0.5:
        raise UsageError(f"a handicap is a share of wins from -0.5 to 0.5, such as 0.2, not {handicap}")
    require_between("episodes", episodes, 1, 1_000_000)
    if not spec.play:
        raise file_error(spec.text.file, "there is no game to judge fairness by", "Add a line: play GAME")
    beside = Path(spec.text.file).parent / spec.play.game
    game = playable_game(load(beside if beside.is_file() else spec.play.game), spec)
    return Trial(game, agent(spec.play.agent), spec.play.budget, episodes, 0.5 - (handicap or 0))
