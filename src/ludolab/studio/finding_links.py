"""Where in a game's files each finding points: a line, a level, a cell of the map or a cell of a sheet.

A finding is matched by the names in its words, since every class, action, level and cell has one of its own.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from ludolab.core.game import Game
from ludolab.evaluation.profile_findings import level_name
from ludolab.measures.findings import Finding
from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame
from ludolab.sheets.tabs import letters
from ludolab.studio.sheets import links

_MOST_LINKS = 6
# For a finding that names nothing: its words, and how the line begins that decides the matter.
_TOPICS = (
    (r"out of time|cut short|drawn", r"limit|Timeout|draw"),
    (r"Player \d|force a win|the sides", r"players|turn"),
    (r"", r"win|lose|end|TerminationSet"),
    (r"", r"score|payoff|limit|action"),
)


class Link(NamedTuple):
    label: str
    line: int = 0  # of the rules
    level: int | None = None
    cell: int | None = None  # of the map, row by row
    parameter: str = ""  # whose value is in a sheet


def subject_words(finding: Finding) -> str:
    """The headline names what a finding is about, unless it leads on to a list."""
    return str(finding) if finding.headline.endswith(":") else finding.headline


def named_in(words: str, names: Iterable[str]) -> list[str]:
    """In the order of the text. A name inside a longer one does not count."""
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"
    return list(dict.fromkeys(re.findall(pattern, words))) if longest_first else []


class FindingLinks:
    def __init__(self, game: Game) -> None:
        self._lines, self._places = game.source.rules.content.split("\n"), dict(_places(game))

    def of(self, finding: Finding) -> list[Link]:
        words, quoted = subject_words(finding), re.findall(r"\b[Ll]ine (\d+)", str(finding))
        found = [Link(f"line {line}", int(line)) for line in quoted]
        found = found or [self._places[name] for name in named_in(words, self._places)]
        if not found and finding.tone in ("bad", "warning"):
            found = list(self._topic_lines(words))[:1]
        return found[:_MOST_LINKS]

    def _topic_lines(self, words: str) -> Iterator[Link]:
        for topic, opening in _TOPICS:
            for number, line in enumerate(self._lines if re.search(topic, words) else (), 1):
                if re.match(rf"\s*({opening})\b", line):
                    yield Link(f"line {number}", number)


def _places(game: Game) -> Iterator[tuple[str, Link]]:
    """A later place for a name is the better one."""
    for rule in game.rules:
        if name := {"creation": rule.kind, "action": rule.text.rpartition(".")[2]}.get(rule.sort):
            yield name, Link(f"{name}, line {rule.line}", rule.line)
    for index in range(len(game.source.levels)):
        yield level_name(game, index), Link(level_name(game, index), level=index)
    if not isinstance(game, SgdlGame):
        return
    for row in (row for stats in game.analysis.rules.all(tree.Stats)[::-1] for row in stats.rows):
        yield row.of_class.name, Link(f"{row.of_class.name}, line {row.span.line}", row.span.line)
    for sheet in links(game.source):
        for parameter, (_, number, column) in reversed(sheet["cells"].items()):
            name, cell = parameter.rpartition(".")[0], f"{letters(column)}{number}"
            yield name, Link(f"{name}, {PurePath(sheet['path']).name} {cell}", parameter=parameter)
    if grid := game.program.grid:
        yield from (
            (grid.name(cell), Link(f"cell {grid.name(cell)}", cell=cell)) for cell in range(grid.size)
        )
