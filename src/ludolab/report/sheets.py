"""What a report says of a game that comes from a spreadsheet."""

from ludolab.core.game import Game
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.sheets import notes


def sheet_findings(game: Game) -> list[Finding]:
    return [Finding("note", "", note) for note in notes(game.source)]


def sheet_section(game: Game) -> page.Section:
    found = sheet_findings(game)
    return page.section("How the sheet was read", page.findings(found) if found else None)
