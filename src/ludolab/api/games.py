"""`generate_games`: mutants, random games, or games evolved to reward skill."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.api import generate_common
from ludolab.api.arguments import run_options
from ludolab.api.loading import GameLike, PathLike
from ludolab.api.simulation import as_agents
from ludolab.arena.episodes import require_between
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.files import Text
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.generation.candidates import Candidate, TrialResult, candidate_table
from ludolab.generation.games.evolution import Evolved, evolve
from ludolab.generation.games.objective import Criterion, Objective
from ludolab.generation.games.parents import family
from ludolab.generation.games.sampling import sample
from ludolab.generation.games.search_space import SearchSpace
from ludolab.generation.languages import search_space_for
from ludolab.generation.results import GameResults, Method, NewGame
from ludolab.report import gallery
from ludolab.search.loop import Search

DEFAULT_COUNT = {"mutate": 10, "random": 10, "evolve": 5}
_TRIALS_VERSION = 2  # raised when trials change, so that a stored search does not mix the two kinds
_TRIES_A_GAME = 300  # so high that only a game with no playable mutants reaches it


@dataclass(frozen=True, repr=False)
class NewGames(GameResults, generate_common.Playable):
    headline = property(gallery.games_headline)
    summary = gallery.games_summary
    html = gallery.games_page

    @property
    def named(self) -> dict[str, NewGame]:
        return {game.name: game for game in self.games}

    @property
    def texts(self) -> dict[str, str]:
        return {name: text for game in self.games for name, text in game.texts.items()}

    def to_json(self) -> dict[str, Any]:
        games = [
            {
                "name": one.name,
                "origin": one.origin,
                "parent": one.parent,
                "goal": one.goal or None,
                **_result_json(one.verdict),
                "gain": one.verdict.gain and one.verdict.gain.to_json(),
            }
            for one in self.games
        ]
        parents = [{"name": name, **_result_json(result)} for name, result in self.parents.items()]
        return super().to_json() | {"method": self.method, "games": games, "parents": parents}


def _result_json(result: TrialResult) -> dict[str, Any]:
    return {"fitness": result.fitness, "figures": generate_common.figures_json(result)}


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
    effort: str = "default",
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
        agents: the agents that measure skill. By default `planner`, or MCTS in a strategy game.
        budget: their steps a move when winners are confirmed. Before that they get a sixteenth.
        folder: where to store the search as it goes, so that the same call resumes it.

    Raises:
        NothingFound: if every candidate was rejected. If some passed but none proved better than
            its origin, the result has no games, and has the origin's figures.
    """
    sources = [generate_common.as_source(one) for one in _listed(origins)]
    axes = _listed(descriptors)
    method = _method(method, bool(sources), guided=bool(fitness or axes or agents))
    count = DEFAULT_COUNT[method] if count is None else count
    count = require_between("count", count, 1, generate_common.MAX_COUNT)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks, effort)
    seed, budget, max_ticks = options.seed, options.budget, options.max_ticks
    players = as_agents(agents)
    space = search_space_for(sources, players, budget, max_ticks)
    objective = Objective.of(space, fitness, axes) if method == "evolve" else None
    if evaluations is None and seconds is None:
        evaluations = space.default_evaluations if objective else _TRIES_A_GAME * (count + 1)
        evaluations = options.effort.candidates(evaluations)

    identity = {
        "job": f"{method} games",
        "trials": _TRIALS_VERSION,
        "origins": space.origins,
        "agents": players,
        "goal": objective and [objective.fitness, *objective.descriptors],
        "options": (seed, budget, max_ticks),
    }
    with Search(identity, folder, evaluations, seconds, options.workers, options.progress) as search:
        made = (
            evolve(objective, count, seed, search)
            if objective
            else Evolved(sample(space, count, seed, search), {}, [])
        )
        candidates = candidate_table(search.history())
    if not made.games and not made.parents:
        raise generate_common.nothing_found("game", candidates, "Give the search a larger budget.")
    games = tuple(_annotated(*pair, space, method, seed) for pair in made.games)
    return NewGames(
        count, seed, candidates, search.recalled, games, method, tuple(made.history), made.parents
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
        raise UsageError("a fitness, descriptors and agents can be used only with the method evolve")
    return method


def _annotated(
    candidate: Candidate, verdict: TrialResult, space: SearchSpace, method: Method, seed: int
) -> NewGame:
    """Add a comment to the game that says where it came from, and which lines changed."""
    source = candidate.source
    parent = next((one for one in space.origins if family(source.name) == one.name), None)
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
    return NewGame(
        replace(source, rules=rules),
        verdict,
        origin,
        parent.name if parent else None,
        space.goal(source) if method == "evolve" else "",
    )
