"""Splits a game file into lines and sections, and nests its sprites by their indentation."""

import difflib
import re
from typing import NamedTuple

from ludolab.core.diagnostics import suggest
from ludolab.vgdl.description import Sprite, Word, word
from ludolab.vgdl.reporter import WordReporter

GAME_HEADERS = ("BasicGame", "GameSpace")
SECTIONS = ("SpriteSet", "LevelMapping", "InteractionSet", "TerminationSet", "ParameterSet")
MAX_LINES = 10_000
MAX_LINE_LENGTH = 10_000
MAX_NESTING = 32
_NAMES = re.compile(r"[^\s,()]+")


class Line(NamedTuple):
    number: int
    margin: str
    text: str  # without margin, comment or trailing space

    def word(self, start: int = 0, end: int | None = None) -> Word:
        return word(self.text[start:end], self.number, len(self.margin) + start + 1)

    def names(self, start: int, end: int) -> tuple[Word, ...]:
        number, offset, matches = self.number, len(self.margin) + 1, _NAMES.finditer(self.text, start, end)
        return tuple([word(match[0], number, offset + match.start()) for match in matches])

    def indent(self, tab: int) -> int:
        return len(self.margin.expandtabs(tab))


class Section(NamedTuple):
    name: str
    header: Line
    lines: list[Line]


def read_lines(content: str, reporter: WordReporter) -> list[Line]:
    """The lines that are not blank or comments. Empty if the text is not a game, or is past the limits."""
    lines: list[Line] = []
    for number, raw in enumerate(content.split("\n"), 1):
        code = raw.partition("#")[0].rstrip()
        if text := code.lstrip():
            line = Line(number, code[: len(code) - len(text)], text)
            if len(lines) == MAX_LINES or len(code) > MAX_LINE_LENGTH:
                limits = f"{MAX_LINES:,} lines of {MAX_LINE_LENGTH:,} characters"
                reporter.refuse(line.word(0, 1), f"a game may have at most {limits}")
                return []
            lines.append(line)
    if not any(line.text.startswith((*GAME_HEADERS, "SpriteSet")) for line in lines):
        first = lines[0].word() if lines else word("", 1, 1)
        reporter.refuse(first, "this is not a VGDL game", _what_it_may_be(lines, reporter.file))
        return []
    if len(lines) == 1 and (escape := lines[0].text.find("\\n")) >= 0:
        message = "this game is all on one line, with '\\n' where its lines should end"
        reporter.refuse(lines[0].word(escape, escape + 2), message, "Decode the string before saving it.")
        return []
    return lines


def _what_it_may_be(lines: list[Line], file: str) -> str:
    if any(line.text.startswith(("players ", "class ", "board ")) for line in lines):
        return "It looks like SGDL, whose rules go in a file named *.sgdl."
    if re.search(r"(lvl|level)_?[0-9]*\.txt$", file, re.IGNORECASE):
        return "It looks like a level: name its game instead, and choose the level with --level."
    return "A game starts with a 'BasicGame' line, followed by a 'SpriteSet'."


def into_sections(lines: list[Line], reporter: WordReporter) -> list[Section]:
    """Group lines by header. A header is known by its name, however it is indented."""
    sections: list[Section] = []
    for line in lines:
        if name := line.text if line.text in SECTIONS else _misspelt_header(line, reporter):
            sections.append(Section(name, line, []))
        elif line.text.startswith(GAME_HEADERS) and ">" not in line.text:
            reporter.mistake(line.word(), "a second game starts here", "Keep one game in a file.")
            break
        elif sections:
            sections[-1].lines.append(line)
        else:
            reporter.mistake(line.word(), "this line is in no section", "Put 'SpriteSet' on a line above it.")
            sections.append(Section("SpriteSet", line, [line]))
    for name, header, body in sections:
        if name not in SECTIONS:
            report = reporter.mistake if body else reporter.warn
            report(header.word(), f"there is no section '{name}'", f"Choose from: {', '.join(SECTIONS)}.")
    return sections


def _misspelt_header(line: Line, reporter: WordReporter) -> str | None:
    if ">" in line.text or "=" in line.text or len(line.text) > 40:
        return None
    if line.text.rstrip(": ") in SECTIONS:
        return line.text.rstrip(": ")
    by_lower_case = {name.lower(): name for name in SECTIONS}
    if close := difflib.get_close_matches(line.text.lower(), by_lower_case, n=1, cutoff=0.8):
        reporter.mistake(line.word(), f"there is no section '{line.text}'", suggest(line.text, SECTIONS))
        return by_lower_case[close[0]]
    return line.text if line.text.isalpha() and line.text.endswith("Set") else None


def tab_width(sections: list[Section], widths: tuple[int, ...]) -> int:
    """The first tab width that leaves the fewest lines out of place. No single width suits every file."""

    def misplaced(tab: int) -> int:
        count = 0
        for name, header, lines in sections:
            indents = [line.indent(tab) for line in lines]
            count += header.indent(tab) > sections[0].header.indent(tab)
            count += sum(indent <= header.indent(tab) for indent in indents)
            count += name != "SpriteSet" and sum(indent > indents[0] for indent in indents)
        return count

    has_tabs = any("\t" in line.margin for section in sections for line in section.lines)
    return min(widths, key=misplaced) if has_tabs else widths[0]


def nest(lines: list[tuple[int, Sprite]], reporter: WordReporter) -> tuple[Sprite, ...]:
    """Give each sprite to the nearest earlier one that is indented less."""
    pending = lines[::-1]

    def children(parent_indent: int, depth: int) -> tuple[Sprite, ...]:
        found = []
        while pending and pending[-1][0] > parent_indent:
            indent, sprite = pending.pop()
            if pending and pending[-1][0] > indent:
                if depth < MAX_NESTING:
                    sprite = sprite._replace(children=children(indent, depth + 1))
                else:
                    reporter.refuse(pending[-1][1].name, f"sprites may nest at most {MAX_NESTING} deep")
                    pending.clear()
            found.append(sprite)
        return tuple(found)

    return children(-1, 1)
