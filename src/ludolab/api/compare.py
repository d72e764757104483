"""`compare`: what did my edit do?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_episodes, checked_seed, run_options
from ludolab.api.loading import GameLike, as_game
from ludolab.api.results import Report
from ludolab.api.simulation import distinct_agents
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.evaluation.comparison import Difference, differences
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


def compare(
    old: GameLike,
    new: GameLike,
    agents: AgentSpec | Sequence[AgentSpec] | None = None,
    *,
    episodes: int | None = None,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    seed: int = 0,
    new_seed: int | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play two versions of a game on the same seeds, and say which measures differ by more than noise.

    Args:
        agents: each plays against itself. By default a quick one, and `mcts`.
        new_seed: plays the new game on other seeds, which shows what noise alone looks like.

    The other arguments are those of `evaluate`.
    """
    before, after = as_game(old), as_game(new)
    new_seed = checked_seed(seed if new_seed is None else new_seed)
    options = run_options(seed, workers, cluster, progress, budget, max_ticks)
    players = None if agents is None else distinct_agents(agents)
    found = differences(before, after, players, checked_episodes(episodes), options, new_seed)
    return Comparison(before, after, tuple(found), tuple(options.faults.findings()))
