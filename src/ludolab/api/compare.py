"""`compare`: what did my edit do?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath
from typing import Any, cast, overload

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_episodes, checked_seed, run_options
from ludolab.api.external import SimulatorComparison, as_simulator, compare_simulators, refuse_unused
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.results import Report
from ludolab.api.simulation import distinct_agents
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.evaluation.comparison import Difference, differences
from ludolab.external.simulator import Simulator
from ludolab.measures.estimates import ERROR_RATE
from ludolab.measures.findings import Finding
from ludolab.report import comparison as report


@dataclass(frozen=True)
class Comparison(Report):
    old: Game
    new: Game
    differences: tuple[Difference, ...]
    faults: tuple[Finding, ...] = ()  # on the episodes that were left out

    @property
    def changed(self) -> list[Difference]:
        """The differences that are more than noise."""
        return [difference for difference in self.differences if difference.significant]

    @property
    def headline(self) -> Finding:
        return report.headline(self.differences)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "old": PurePath(self.old.source.rules.file).name,
            "new": PurePath(self.new.source.rules.file).name,
            "error_rate": ERROR_RATE,
            "findings": list(map(asdict, self.faults)),
            "changed": bool(self.changed),
            "differences": [difference.to_json() for difference in self.differences],
        }

    def summary(self) -> str:
        return report.comparison_text(self.new, self.differences, self.faults)

    def html(self) -> str:
        return report.comparison_page(self.old, self.new, self.differences, self.faults)


@overload
def compare(old: Simulator, new: Simulator, **options: Any) -> SimulatorComparison: ...
@overload
def compare(old: GameLike, new: GameLike, *agents: Any, **options: Any) -> Comparison: ...
def compare(  # type: ignore[misc]
    old: GameLike | Simulator,
    new: GameLike | Simulator,
    agents: AgentSpec | Sequence[AgentSpec] | None = None,
    *,
    effort: str = "default",
    episodes: int | None = None,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    seed: int = 0,
    new_seed: int | None = None,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Comparison | SimulatorComparison:
    """Play two versions of a game or a `Simulator` on the same seeds, and say what differs beyond noise.

    Args:
        agents: each plays against itself. By default a quick one, and `mcts`.
        new_seed: plays the new game on other seeds, which shows what noise alone looks like.
        folder: where a simulator's matches are stored as they are played. The same call resumes.

    The other arguments are those of `evaluate`.
    """
    new_seed = checked_seed(seed if new_seed is None else new_seed)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks, effort)
    own_old, own_new = as_simulator(old), as_simulator(new)
    if simulator := own_old or own_new:
        refuse_unused(simulator, agents=agents is not None)
        return compare_simulators(own_old, own_new, checked_episodes(episodes), options, new_seed, folder)
    before, after = as_game(cast(GameLike, old)), as_game(cast(GameLike, new))
    players = None if agents is None else distinct_agents(agents)
    found = differences(before, after, players, checked_episodes(episodes), options, new_seed)
    return Comparison(before, after, tuple(found), tuple(options.faults.findings()))
