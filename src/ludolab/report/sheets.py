"""What a report says of a game that comes from a spreadsheet. It comes before the answer."""

from collections.abc import Sequence

from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.sheets import notes


def sheet_findings(game: Game) -> list[Finding]:
    return _as_findings(game.source)


def split_findings(findings: Sequence[Finding], source: Source) -> tuple[list[Finding], list[Finding]]:
    """How the sheet was read, and those of some findings that are about anything else."""
    told = notes(source)
    return _as_findings(source), [finding for finding in findings if finding.headline not in told]


def sheet_section(game: Game) -> page.Section:
    return reading_section(sheet_findings(game))


def reading_section(found: Sequence[Finding]) -> page.Section:
    return page.section("How the sheet was read", page.findings(found) if found else None)


def _as_findings(source: Source) -> list[Finding]:
    return [Finding("note", "", note) for note in notes(source)]
