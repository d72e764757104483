"""Text to description. A mistake costs at most its own line, so that one run finds them all."""

import difflib
import re
from collections.abc import Container
from typing import NamedTuple

from ludolab.core.diagnostics import InputError, has_errors, suggest
from ludolab.core.files import Text
from ludolab.vgdl import dialects
from ludolab.vgdl.description import (
    Description,
    Interaction,
    Setting,
    Settings,
    Sprite,
    Symbol,
    Termination,
    Variable,
    Word,
    word,
)
from ludolab.vgdl.embedded import game_block
from ludolab.vgdl.findings import Findings
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, TERMINATIONS

GAME_HEADERS = ("BasicGame", "GameSpace")
SECTIONS = ("SpriteSet", "LevelMapping", "InteractionSet", "TerminationSet", "ParameterSet")
MAX_LINES = 10_000
MAX_LINE_LENGTH = 10_000
MAX_NESTING = 32

_NAME = r"[^\s,()=]++"
_PIECE = rf"{_NAME}(?!\s*+=)"  # not the key of the next setting
_LIST = rf"{_PIECE}(?:,{_PIECE}|,\s++(?=[-\d]|(?i:true|false)\b){_PIECE})*+"
_TOKEN = re.compile(rf"({_NAME})(?:\s*+(=)\s*+(\([^()=]*+\)|{_LIST})?)?|=")
_NAMES = re.compile(r"[^\s,()]+")


class _Line(NamedTuple):
    number: int
    margin: str
    text: str  # without margin, comment or trailing space

    def word(self, start: int = 0, end: int | None = None) -> Word:
        return word(self.text[start:end], self.number, len(self.margin) + start + 1)

    def names(self, start: int, end: int) -> tuple[Word, ...]:
        return tuple(self.word(*match.span()) for match in _NAMES.finditer(self.text, start, end))

    def indent(self, tab: int) -> int:
        return len(self.margin.expandtabs(tab))


class _Section(NamedTuple):
    name: str
    header: _Line
    lines: list[_Line]


def parse(text: Text | str, dialect: str | None = None) -> Description:
    """Read a game, or raise `InputError` with all its mistakes of syntax."""
    text = Text("<game>", text) if isinstance(text, str) else text
    findings = Findings(text)
    description = read(text.content, findings, dialect)
    if description is None or has_errors(findings.diagnostics):
        raise InputError(findings.diagnostics)
    return description


def read(content: str, findings: Findings, dialect: str | None = None) -> Description | None:
    """Read as much of a game as can be read; None if the text is no game at all."""
    block = game_block(content)
    lines = _lines(block.in_place(content) if block else content, findings)
    if not lines:
        return None
    header, settings = _game_line(lines, findings)
    sections = _sections(lines, findings)

    def lines_of(name: str) -> list[_Line]:
        return [line for section in sections if section.name == name for line in section.lines]

    sprite_lines = [(line, sprite) for line in lines_of("SpriteSet") if (sprite := _sprite(line, findings))]
    flat = Description(
        header,
        settings,
        tuple(sprite for _, sprite in sprite_lines),
        tuple(filter(None, [_symbol(line, findings) for line in lines_of("LevelMapping")])),
        tuple(filter(None, [_interaction(line, findings) for line in lines_of("InteractionSet")])),
        tuple(filter(None, [_termination(line, findings) for line in lines_of("TerminationSet")])),
        tuple(filter(None, [_variable(line, findings) for line in lines_of("ParameterSet")])),
    )
    chosen = dialects.choose(flat, dialect, bool(block and block.is_python), findings)
    tab = _tab_width(sections, chosen.tab_widths)
    return flat._replace(
        settings=tuple(setting for setting in settings if setting.key != "dialect"),
        sprites=_nest([(line.indent(tab), sprite) for line, sprite in sprite_lines], findings),
        dialect=chosen.name,
    )


def _lines(content: str, findings: Findings) -> list[_Line]:
    """The lines that say something, or none if they are no game or past the limits."""
    lines = []
    for number, raw in enumerate(content.split("\n"), 1):
        code = raw.partition("#")[0].rstrip()
        if text := code.lstrip():
            line = _Line(number, code[: len(code) - len(text)], text)
            if len(lines) == MAX_LINES or len(code) > MAX_LINE_LENGTH:
                limits = f"{MAX_LINES:,} lines of {MAX_LINE_LENGTH:,} characters"
                findings.refuse(line.word(0, 1), f"a game may have at most {limits}")
                return []
            lines.append(line)
    if not any(line.text.startswith(GAME_HEADERS + SECTIONS) for line in lines):
        hint = "A game starts with a 'BasicGame' line, followed by a 'SpriteSet'."
        findings.refuse(lines[0].word() if lines else word("", 1, 1), "this is not a VGDL game", hint)
        return []
    return lines


def _game_line(lines: list[_Line], findings: Findings) -> tuple[str, Settings]:
    """Take the game line, and anything before it, off the front."""
    starts = (index for index, line in enumerate(lines) if line.text.startswith(GAME_HEADERS + SECTIONS))
    start = next(starts)
    if lines[start].text.startswith(SECTIONS):
        first = lines[0].word()
        findings.mistake(first, f"a game starts with 'BasicGame', not '{first}'", "Make that the first line.")
        del lines[:start]
        return GAME_HEADERS[0], ()
    if start:
        findings.mistake(lines[0].word(), "there is text before the game line", "Start a comment with '#'.")
    line = lines[start]
    del lines[: start + 1]
    words, settings = _tokens(line, 0, findings)
    for extra in words:
        if extra not in GAME_HEADERS:
            findings.warn(extra, f"'{extra}' on the game line is ignored", "Write parameters as key=value.")
    return (words[0] if words and words[0] in GAME_HEADERS else GAME_HEADERS[0]), settings


def _sections(lines: list[_Line], findings: Findings) -> list[_Section]:
    """Group lines by header. A header is known by its name, however it is indented."""
    sections: list[_Section] = []
    for line in lines:
        if name := line.text if line.text in SECTIONS else _misspelt_header(line, findings):
            sections.append(_Section(name, line, []))
        elif line.text.startswith(GAME_HEADERS) and ">" not in line.text:
            findings.mistake(line.word(), "a second game starts here", "Keep one game in a file.")
            break
        elif sections:
            sections[-1].lines.append(line)
        else:
            findings.mistake(line.word(), "this line is in no section", "Put 'SpriteSet' on a line above it.")
            sections.append(_Section("SpriteSet", line, [line]))
    for name, header, body in sections:
        if name not in SECTIONS:
            report = findings.mistake if body else findings.warn
            report(header.word(), f"there is no section '{name}'", f"Choose from: {', '.join(SECTIONS)}.")
    return sections


def _misspelt_header(line: _Line, findings: Findings) -> str | None:
    if ">" in line.text or "=" in line.text or len(line.text) > 40:
        return None
    if line.text.rstrip(": ") in SECTIONS:
        return line.text.rstrip(": ")
    by_lower_case = {name.lower(): name for name in SECTIONS}
    if close := difflib.get_close_matches(line.text.lower(), by_lower_case, n=1, cutoff=0.8):
        findings.mistake(line.word(), f"there is no section '{line.text}'", suggest(line.text, SECTIONS))
        return by_lower_case[close[0]]
    return line.text if line.text.isalpha() and line.text.endswith("Set") else None


def _tab_width(sections: list[_Section], widths: tuple[int, ...]) -> int:
    """The first of the widths that leaves the fewest lines out of place. No one width reads every file."""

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


def _nest(lines: list[tuple[int, Sprite]], findings: Findings) -> tuple[Sprite, ...]:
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
                    findings.refuse(pending[-1][1].name, f"sprites may nest at most {MAX_NESTING} deep")
                    pending.clear()
            found.append(sprite)
        return tuple(found)

    return children(-1, 1)


def _tokens(line: _Line, start: int, findings: Findings) -> tuple[list[Word], Settings]:
    """The bare words and the settings of a line, from some point on. Commas and parentheses are skipped."""
    words, settings = [], []
    number, offset = line.number, len(line.margin) + 1
    for match in _TOKEN.finditer(line.text, start):
        name, equals, value = match.groups()
        key = word(name or "=", number, offset + match.start())
        if value:
            settings.append(Setting(key, word(value, number, offset + match.start(3))))
        elif equals:
            findings.mistake(key, f"'{key}=' has no value", "Give it one. A '#' starts a comment.")
        elif name:
            words.append(key)
        else:
            findings.mistake(key, "this '=' has no name before it", "Write parameters as key=value.")
    return words, tuple(settings)


def _last_word(words: list[Word], known: Container[str], findings: Findings) -> Word | None:
    """The class or effect of a line: as in GVGAI, the last word that is not a setting."""
    for extra in words[:-1]:
        if extra in known and words[-1] not in known:
            findings.mistake(words[-1], f"'{words[-1]}' is not a parameter", "Write parameters as key=value.")
            return words[-1] if findings.lenient else extra
        findings.warn(extra, f"'{extra}' is ignored: '{words[-1]}' comes after it", "Keep one of the two.")
    return words[-1] if words else None


def _missing_arrow(line: _Line, form: str, known: Container[str], findings: Findings) -> None:
    """Report a line without '>': a termination gone astray, or else a slip."""
    names = line.names(0, len(line.text)) or (line.word(),)
    if names[0] in TERMINATIONS:
        hint = "Put a 'TerminationSet' header on the line above."
        findings.mistake(names[0], f"the termination '{names[0]}' is outside the TerminationSet", hint)
    else:
        place = next((name for name in names[1:] if name in known), names[min(1, len(names) - 1)])
        findings.mistake(place, f"a '>' is missing near '{place}'", f"Write it as: {form}")


def _sprite(line: _Line, findings: Findings) -> Sprite | None:
    arrow = line.text.find(">")
    if arrow < 0:
        _missing_arrow(line, "name > Class key=value", CLASSES, findings)
    # A line without its arrow still declares the name, so that the rules for it are not reported too.
    names = line.names(0, arrow) if arrow >= 0 else line.names(0, len(line.text))[:1]
    if not names or "=" in names[0] or (arrow < 0 and names[0] in TERMINATIONS):
        findings.mistake(line.word(0, 1), "a sprite line starts with a name", "Write it as: name > Class")
        return None
    if len(names) > 1:
        hint = "Give each sprite a one-word name and a line of its own; rules go under 'InteractionSet'."
        findings.mistake(names[1], f"'{names[1]}' is a second name before the '>'", hint)
        return None
    start = arrow + 1 if arrow >= 0 else line.text.find(names[0]) + len(names[0])
    words, settings = _tokens(line, start, findings)
    return Sprite(names[0], _last_word(words, CLASSES, findings), settings)


def _symbol(line: _Line, findings: Findings) -> Symbol | None:
    arrow = line.text.find(">", 1)
    if arrow < 0:
        _missing_arrow(line, "c > sprite", {}, findings)
        return None
    key = line.word(0, len(line.text[:arrow].rstrip()))
    if len(key) > 1:
        hint = f"Write '{key[0]}', or another single character, here and in the levels."
        findings.mistake(key, f"a level key is one character, not '{key}'", hint)
    return Symbol(line.word(0, 1), line.names(arrow + 1, len(line.text)))


def _interaction(line: _Line, findings: Findings) -> Interaction | None:
    form = "first second > effect key=value"
    arrow = line.text.find(">")
    if arrow < 0:
        _missing_arrow(line, form, EFFECTS, findings)
        return None
    names = line.names(0, arrow)
    words, settings = _tokens(line, arrow + 1, findings)
    effect = _last_word(words, EFFECTS, findings)
    if len(names) < 2 or effect is None:
        lack = "an effect after" if effect is None else "two sprites before"
        findings.mistake(line.word(arrow, arrow + 1), f"a rule needs {lack} the '>'", f"Write it as: {form}")
        return None
    return Interaction(names[0], names[1:], effect, settings)


def _termination(line: _Line, findings: Findings) -> Termination | None:
    words, settings = _tokens(line, 0, findings)
    if not words or ">" in line.text:
        hint = "Write it as: SpriteCounter stype=name limit=0 win=True. Rules go under 'InteractionSet'."
        findings.mistake(line.word(), "this is not a termination", hint)
        return None
    for extra in words[1:]:
        findings.mistake(extra, f"'{extra}' is not a parameter", "Write parameters as key=value.")
    return Termination(words[0], settings)


def _variable(line: _Line, findings: Findings) -> Variable | None:
    arrow = line.text.find(">")
    names = line.names(0, max(arrow, 0))
    if len(names) != 1:
        findings.mistake(line.word(), "this is not a parameter", "Write it as: NAME > values=min:step:max")
        return None
    return Variable(names[0], _tokens(line, arrow + 1, findings)[1])
