"""`generate_games`: mutants, random games, or games evolved to reward skill."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ludolab.agents import AgentSpec
from ludolab.api import generated
from ludolab.api.loading import GameLike, PathLike
from ludolab.api.results import paragraph, text_table
from ludolab.api.simulation import as_agents
from ludolab.arena.building import build
from ludolab.arena.episodes import require_between
from ludolab.arena.workers import Workers
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.generation.candidates import Candidate, Verdict, candidate_table
from ludolab.generation.games.evolution import Milestone, evolve
from ludolab.generation.games.genre import Genre, genre_of
from ludolab.generation.games.goal import Criterion, Goal
from ludolab.generation.games.sampling import sample
from ludolab.search.loop import Search

Method = Literal["mutate", "random", "evolve"]
DEFAULT_COUNT = {"mutate": 10, "random": 10, "evolve": 5}
_NOUNS = {"mutate": "playable mutant", "random": "playable random game", "evolve": "evolved game"}
_MOST_LISTED = 20
EVOLVED_CANDIDATES = {"vgdl": 3000, "sgdl": 150}  # by default: about a minute of two cores
_TRIES_A_GAME = 300  # so many that only a game with no playable mutants runs out


@dataclass(frozen=True)
class NewGame:
    source: Source
    origin: str  # how it came about, in a sentence
    verdict: Verdict  # for an evolved game: as confirmed

    @property
    def name(self) -> str:
        return self.source.name

    @lazy
    def game(self) -> Game:
        return build(self.source)

    @property
    def texts(self) -> dict[str, str]:
        """The rule file, then each level, by file name."""
        return {text.file: text.content for text in (self.source.rules, *self.source.levels)}

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "origin": self.origin,
            "fitness": self.verdict.fitness,
            "figures": {name: figure.to_json() for name, figure in self.verdict.figures.items()},
        }


@dataclass(frozen=True, repr=False)
class NewGames(generated.Generated):
    games: tuple[NewGame, ...]  # evolved ones with the fittest first
    method: Method
    history: tuple[Milestone, ...]  # of an evolution

    @property
    def texts(self) -> dict[str, str]:
        """Each game and its levels, by file name."""
        return {name: text for game in self.games for name, text in game.texts.items()}

    @property
    def headline(self) -> str:
        words = f"{generated.counted(len(self.games), _NOUNS[self.method])}, {self._provenance()}"
        if len(self.games) == self.wanted:
            return words
        words += f" That is fewer than the {self.wanted:,} wanted: give the search a larger budget."
        if self.history and (sorts := self.history[-1].elites) < self.wanted:
            words += f" It keeps one game of each sort, and its descriptors, read from 0 to 1, found {sorts}."
        return words

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"method": self.method, "games": [game.to_json() for game in self.games]}

    def summary(self) -> str:
        shown = self.games[:_MOST_LISTED]
        more = f"\nand {len(self.games) - len(shown):,} more" if len(self.games) > len(shown) else ""
        if self.method != "evolve":
            return f"{paragraph(self.headline)}\n\n" + "\n".join(game.name for game in shown) + more
        names = list(shown[0].verdict.figures)[:3]
        rows = [
            (one.name, f"{one.verdict.fitness:z.2f}", *(one.verdict.figures[name] for name in names))
            for one in shown
        ]
        table = text_table(("game", "fitness", *names), rows)
        note = f"All figures are from fresh seeds. Brackets hold 95% intervals. Seed {self.seed}."
        return f"{paragraph(self.headline)}\n\n{table}{more}\n\n{note}"

    def html(self) -> str:
        from ludolab.report.gallery import MOST_SHOWN, Exhibit, games_page

        exhibits = [Exhibit(one.name, one.origin, one.game, one.verdict) for one in self.games[:MOST_SHOWN]]
        return games_page(
            self.headline, exhibits, self.history, generated.rejections(self.candidates), self.seed
        )

    def files(self) -> dict[str, str | bytes]:
        files = super().files()
        for one in self.games if self.method == "evolve" else ():
            files |= generated.replay_file(one.name, one.game, one.verdict)
        return files


def generate_games(
    origins: GameLike | Source | Sequence[GameLike | Source] = (),
    *,
    method: Method | None = None,
    count: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    fitness: Criterion | None = None,
    descriptors: Sequence[Criterion] = (),
    agents: AgentSpec | Sequence[AgentSpec] = (),
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> NewGames:
    """Make distinct, playable games, from one or more games of one language, or from nothing.

    Args:
        method: by default "mutate" if there are origins and "random" if not; or "evolve", if any of
            `fitness`, `descriptors` and `agents` is given.
        count: by default 10, or 5 when evolving.
        evaluations, seconds: the budget, in candidates or in time.
        fitness, descriptors: each the name of a figure, or a function of `(game)` or `(game, figures)`.
            A higher fitness is better. A descriptor runs from 0 to 1.
        agents: whose play shows skill. By default `planner`, or MCTS in a strategy game.
        budget: their steps a move when winners are confirmed. Before that they get a sixteenth.
        folder: where to store the search as it goes, so that the same call resumes it.

    Raises:
        NothingFound: if every candidate was rejected.
    """
    sources = [generated.as_source(one) for one in _listed(origins)]
    axes = _listed(descriptors)
    method = _method(method, bool(sources), guided=bool(fitness or axes or agents))
    count = DEFAULT_COUNT[method] if count is None else count
    count = require_between("count", count, 1, generated.MAX_COUNT)
    seed, budget, max_ticks = generated.checked_play(seed, budget, max_ticks)
    players = as_agents(agents)
    genre = genre_of(sources, players, budget, max_ticks)
    goal = Goal.of(genre, fitness, axes) if method == "evolve" else None
    if evaluations is None and seconds is None:
        language = sources[0].language if sources else "vgdl"
        evaluations = EVOLVED_CANDIDATES[language] if goal else _TRIES_A_GAME * (count + 1)

    identity = {
        "job": f"{method} games",
        "origins": genre.origins,
        "agents": players,
        "goal": goal and goal.criteria,
        "options": (seed, budget, max_ticks),
    }
    with Search(
        identity,
        folder,
        evaluations=evaluations,
        seconds=seconds,
        workers=Workers(workers, cluster),
        progress=progress,
    ) as search:
        if goal:
            found, history = evolve(goal, count, seed, search)
        else:
            found, history = sample(genre, count, seed, search), []
        candidates = candidate_table(search.history())
    if not found:
        raise generated.nothing_found("game", candidates, "Give the search a larger budget.")
    games = tuple(_annotated(*pair, genre, method, seed) for pair in found)
    return NewGames(
        games,
        method,
        tuple(history),
        wanted=count,
        seed=seed,
        candidates=candidates,
        recalled=search.recalled,
    )


def _listed(given: Any) -> list[Any]:
    """One thing or several, as a list."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def _method(method: Method | None, has_origins: bool, guided: bool) -> Method:
    method = method or ("evolve" if guided else "mutate" if has_origins else "random")
    if method not in DEFAULT_COUNT:
        raise UsageError(f"there is no method {method!r}. {suggest(method, DEFAULT_COUNT)}")
    if method == "mutate" and not has_origins:
        raise UsageError("say which game to mutate, with --from GAME")
    if method == "random" and has_origins:
        raise UsageError("random games start from nothing: drop --from, or use the method mutate or evolve")
    if guided and method != "evolve":
        raise UsageError("a fitness, descriptors and agents guide only the method evolve")
    return method


def _annotated(candidate: Candidate, verdict: Verdict, genre: Genre, method: Method, seed: int) -> NewGame:
    """The game under a comment that says where it came from, and how it differs from that."""
    source = candidate.source
    parent = next((one for one in genre.origins if source.name.rpartition("-")[0] == one.name), None)
    origin = {
        "mutate": f"A mutant of {parent and parent.name}",
        "random": "A random game",
        "evolve": f"Evolved from {parent.name if parent else 'random games'}",
    }[method] + f", by ludolab with seed {seed}."
    notes = [origin, *(f"{name} {figure}" for name, figure in list(verdict.figures.items())[:3])]
    if parent:
        before, after = ([line.strip() for line in one.rules.content.split("\n")] for one in (parent, source))
        changes = list(difflib.unified_diff(before, after, n=0))[2:]
        words = {"-": "was", "+": "now"}
        notes += [f"{words[line[0]]}: {line[1:]}" for line in changes if line[0] in words and line[1:]]
    comment = "".join(f"# {' '.join(note.split())}\n" for note in notes)
    rules = Text(source.rules.file, comment + source.rules.content)
    return NewGame(replace(source, rules=rules), origin, verdict)
