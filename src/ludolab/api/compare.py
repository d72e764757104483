"""`compare`: what did my edit do?"""

import difflib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_budget, checked_episodes, checked_seed
from ludolab.api.loading import GameLike, as_game
from ludolab.api.results import Report, findings_text, paragraph, text_table
from ludolab.api.simulation import distinct_agents
from ludolab.arena.workers import Workers
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.evaluation.comparison import Difference, differences
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.estimates import ERROR_RATE
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.report.sheets import sheet_findings, sheet_section

_METHOD = (
    "Old and new figures carry 95% intervals. Those of the changes are wider, so that noise passes for a "
    f"change, anywhere in the table, at most {ERROR_RATE:.0%} of the time."
)
_MIRRORS = "Wins with a class leave out the games in which both sides have it."
_MOST_TOLD = 4
_HEADER = ("Measure", "Agent", "Old", "New", "Change", "Beyond noise")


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
        if not self.changed:
            return Finding(
                "note", "No measure changed by more than noise.", "More episodes would show a smaller change."
            )
        clearest: dict[str, Difference] = {}
        for one in sorted(self.changed, key=_prominence):
            clearest.setdefault(one.name, one)
        told = [_sentence(one) for one in list(clearest.values())[:_MOST_TOLD]]
        told += ["The table has the rest."] if len(clearest) > _MOST_TOLD else []
        counted = "One measure" if len(clearest) == 1 else f"{len(clearest)} measures"
        return Finding("warning", f"{counted} changed by more than noise.", " ".join(told))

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
        parts = [
            paragraph(self.headline),
            findings_text(self.faults),
            text_table(_HEADER, self._rows()),
            paragraph(self._method()),
        ]
        return "\n\n".join(filter(None, [findings_text(sheet_findings(self.new)), *parts]))

    def html(self) -> str:
        old, new = (_as_lines(game) for game in (self.old, self.new))
        edit = "\n".join(difflib.unified_diff(old, new, "old", "new", lineterm="", n=2))
        title = " and ".join(dict.fromkeys((self.old.name, self.new.name)))
        sections = [
            sheet_section(self.new),
            page.section("Faults", page.findings(self.faults) if self.faults else None),
            page.section("Measures", page.table(_HEADER, self._rows(), self._method())),
            page.section("The edit", page.listing(edit, diff=True) if edit else None),
        ]
        return page.page(title, sections, subtitle="Before and after an edit", verdict=self.headline)

    def _method(self) -> str:
        return f"{_METHOD} {_MIRRORS}" if self.new.materials else _METHOD

    def _rows(self) -> list[list[str]]:
        return [
            [
                one.metric.title,
                one.agent,
                *(format(figure, one.metric.spec) for figure in (one.old, one.new, one.change)),
                "yes" if one.significant else "",
            ]
            for one in sorted(self.differences, key=lambda one: (not one.significant, _is_general(one)))
        ]


def _is_general(difference: Difference) -> bool:
    """Whether it is of the game as a whole. Who wins is what an edit is usually made for."""
    return not difference.name.startswith("share.")


def _prominence(difference: Difference) -> tuple[bool, float]:
    change = difference.change
    return _is_general(difference), (change.high - change.low) / abs(change.value or 1)


def _sentence(difference: Difference) -> str:
    way = "rose" if difference.change.value > 0 else "fell"
    old, new = (format(figure.value, difference.metric.spec) for figure in (difference.old, difference.new))
    return f"{difference.metric.title} {way} from {old} to {new} with {difference.agent}."


def _as_lines(game: Game) -> list[str]:
    source = game.source
    texts = [text.content for text in (source.rules, *source.levels)]
    return [
        *(f"set {name}={value}" for name, value in source.settings.items()),
        *"\n".join(texts).splitlines(),
    ]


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
    episodes = None if episodes is None else checked_episodes(episodes)
    seed, budget = checked_seed(seed), checked_budget(budget)
    new_seed = seed if new_seed is None else checked_seed(new_seed)
    options = RunOptions(seed, budget, max_ticks, Workers(workers, cluster), progress or Progress())
    players = None if agents is None else distinct_agents(agents)
    found = differences(before, after, players, episodes, options, new_seed)
    return Comparison(before, after, tuple(found), tuple(options.faults.findings()))
