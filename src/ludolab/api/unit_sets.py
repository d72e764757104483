"""`evolve_units`: sets of units from scratch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_episodes, run_options
from ludolab.api.balance import estimates_json, fix_json, named_functions, search_identity
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.patching import game_files
from ludolab.api.results import Report
from ludolab.api.saving import Files, OutputFolder
from ludolab.api.simulation import as_agents
from ludolab.balancing.configuration import choose_agents, known_targets
from ludolab.balancing.evaluator import Evaluator, Fitness
from ludolab.balancing.goal import Target
from ludolab.balancing.parameters import tunable_parameters
from ludolab.balancing.search import Fix
from ludolab.balancing.unit_sets import Effort, evolve
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Value
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.measures.findings import Finding
from ludolab.measures.outcomes import mixed_battles
from ludolab.report.balance import unit_sets_page, unit_sets_text, unit_sets_verdict
from ludolab.search.loop import Search
from ludolab.sheets import notes
from ludolab.sheets.formulas import DerivedStats

_FEWEST_TRIALS = 20


@dataclass(frozen=True)
class UnitSets(Report):
    """Estimates are confirmed: they come from games that had no part in choosing the sets."""

    objectives: tuple[Target, ...]
    before: Fix
    sets: tuple[Fix, ...]  # for several objectives, a front, from the best on the first objective
    evaluator: Evaluator
    evaluations: int

    @property
    def changes(self) -> dict[str, Value]:
        """The first set's values."""
        return dict(self.sets[0].changes)

    @property
    def games(self) -> list[Game]:
        return [self.evaluator.variant(one.changes) for one in self.sets]

    @property
    def verdict(self) -> Finding:
        return unit_sets_verdict(self.objectives[0], self.before, self.sets, self.evaluations)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "game": self.evaluator.game.name,
            "verdict": str(self.verdict),
            **fix_json(self.sets[0]),
            "before": estimates_json(self.before.estimates),
            "sets": [fix_json(one) for one in self.sets],
            "agents": [player.name for player in self.evaluator.agents],
            "evaluations": self.evaluations,
            "notes": notes(self.evaluator.game.source),
        }

    def summary(self) -> str:
        return unit_sets_text(self.evaluator, self.verdict, self.objectives, (self.before, *self.sets))

    def html(self) -> str:
        return unit_sets_page(self.evaluator, self.verdict, self.objectives, (self.before, *self.sets))

    def files_for(self, folder: OutputFolder) -> Files:
        """Each set's game goes into a folder of its own, and its files come first."""
        files: dict[str, str | bytes] = {}
        for number, game in enumerate(self.games, 1):
            files |= folder.in_subfolder(f"set{number}", game_files(game))
        return files | self.files()


def evolve_units(
    game: GameLike,
    maximise: str | Fitness | Sequence[str | Fitness] = "balance",
    *,
    vary: Sequence[str] = (),
    lock: Sequence[str] = (),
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
) -> UnitSets:
    """Evolve every constant that has a range, starting from random values.

    Args:
        maximise: measures such as `"balance"`, `"tension"` and `"lead_changes"`, or functions of a game.
            Several give a Pareto front.
        episodes: of each sample that confirms a set.

    The other arguments are those of `balance`.
    """
    game = as_game(game)
    asked = list(maximise) if isinstance(maximise, Sequence) and not isinstance(maximise, str) else [maximise]
    names = [
        one if isinstance(one, str) else f"function {number}"
        for number, one in enumerate(asked or ["balance"], 1)
    ]
    functions = named_functions(names) | {
        name: one for name, one in zip(names, asked, strict=False) if callable(one)
    }
    known = known_targets(game, names, functions)
    for name in names:
        if name not in known:
            raise UsageError(f"this game has no metric {name!r}. {suggest(name, known)}")
    objectives, params = list(dict.fromkeys(names)), tunable_parameters(game, vary, lock)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks, effort)
    sizer = SampleSizer.of(game, options, checked_episodes(episodes))
    players = choose_agents(game, as_agents(agents), sizer)
    battles = mixed_battles(game.materials, game.players) if "balance" in objectives else ()
    metrics = [*objectives, *(f"battle.{number}" for number in range(1, len(battles) + 1))]
    samples = [replace(one, trials=max(one.trials, _FEWEST_TRIALS)) for one in map(sizer.sample, players)]
    limits, derived = (options.budget, options.max_ticks), DerivedStats.of(game.source)
    evaluator = Evaluator(game, metrics, players, samples, *limits, functions=functions, derived=derived)
    sizes = Effort.affordable(sizer)
    most = (
        options.effort.candidates(sizes.evaluations)
        if evaluations is None and seconds is None
        else evaluations
    )
    identity = {"job": "unit sets", "params": params, **search_identity(evaluator, options.seed)}
    with Search(identity, folder, most, seconds, options.workers, options.progress) as search:
        before, sets = evolve(search, evaluator, objectives, params, sizes, options.seed)
    return UnitSets(
        tuple(known[objective] for objective in objectives), before, tuple(sets), evaluator, search.evaluated
    )
