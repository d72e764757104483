"""Parses text into a description. A mistake affects only its own line, so one run finds them all."""

import itertools
import re
from collections.abc import Container

from ludolab.core.diagnostics import InputError, has_errors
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
    in_place_of,
    word,
)
from ludolab.vgdl.embedded_games import game_text
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.sections import GAME_HEADERS, SECTIONS, Line, into_sections, nest, read_lines, tab_width
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, TERMINATIONS

_NAME = r"[^\s,()=]++"
_PIECE = rf"{_NAME}(?!\s*+=)"  # not the key of the next setting
_LIST = rf"{_PIECE}(?:,{_PIECE}|,\s++(?=[-\d]|(?i:true|false)\b){_PIECE})*+"
_TOKEN = re.compile(rf"({_NAME})(?:\s*+(=)\s*+(\([^()=]*+\)|{_LIST})?)?|=")
_MAPS_SPACE = re.compile(r"""(' '|" "|(?i:<?space>?)|)\s*+>[^>]*+$""")


def parse(text: Text | str, dialect: str | None = None) -> Description:
    """Read a game, or raise `InputError` with all its mistakes of syntax."""
    text = Text("<game>", text) if isinstance(text, str) else text
    reporter = WordReporter(text)
    description = read(text.content, reporter, dialect)
    if description is None or has_errors(reporter.diagnostics):
        raise InputError(reporter.diagnostics)
    return description


def read(content: str, reporter: WordReporter, dialect: str | None = None) -> Description | None:
    """Read as much of a game as can be read; None if the text is no game at all."""
    own_text, in_python = game_text(content)
    lines = read_lines(own_text, reporter)
    if not lines:
        return None
    header, settings = _game_line(lines, reporter)
    sections = into_sections(lines, reporter)

    def lines_of(name: str) -> list[Line]:
        return [line for section in sections if section.name == name for line in section.lines]

    sprite_lines = [(line, sprite) for line in lines_of("SpriteSet") if (sprite := _sprite(line, reporter))]
    flat = Description(
        header,
        settings,
        tuple(sprite for _, sprite in sprite_lines),
        tuple(filter(None, [_symbol(line, reporter) for line in lines_of("LevelMapping")])),
        tuple(filter(None, [_interaction(line, reporter) for line in lines_of("InteractionSet")])),
        tuple(filter(None, [_termination(line, reporter) for line in lines_of("TerminationSet")])),
        tuple(filter(None, [_variable(line, reporter) for line in lines_of("ParameterSet")])),
    )
    chosen = dialects.choose(flat, dialect, in_python, reporter)
    tab = tab_width(sections, chosen.tab_widths)
    return flat._replace(
        settings=tuple(setting for setting in settings if setting.key != "dialect"),
        sprites=nest([(line.indent(tab), sprite) for line, sprite in sprite_lines], reporter),
        dialect=chosen.name,
    )


def _game_line(lines: list[Line], reporter: WordReporter) -> tuple[str, Settings]:
    """Take the game line, and anything before it, off the front."""
    starts = (index for index, line in enumerate(lines) if line.text.startswith(GAME_HEADERS + SECTIONS))
    start = next(starts)
    if lines[start].text.startswith(SECTIONS):
        first = lines[0].word()
        reporter.mistake(first, f"a game starts with 'BasicGame', not '{first}'", "Make that the first line.")
        del lines[:start]
        return in_place_of(first, GAME_HEADERS[0]), ()
    if start:
        reporter.mistake(lines[0].word(), "there is text before the game line", "Start a comment with '#'.")
    line = lines[start]
    del lines[: start + 1]
    words, settings = _tokens(line, 0, reporter)
    for extra in words:
        if extra not in GAME_HEADERS:
            reporter.warn(extra, f"'{extra}' on the game line is ignored", "Write parameters as key=value.")
    return line.word(0, len(GAME_HEADERS[0])), settings  # both headers are equally long


def _tokens(line: Line, start: int, reporter: WordReporter) -> tuple[list[Word], Settings]:
    """The bare words and the settings of a line, from some point on. Commas and parentheses are skipped."""
    words, settings = [], []
    number, offset = line.number, len(line.margin) + 1
    for match in _TOKEN.finditer(line.text, start):
        name, equals, value = match.groups()
        key = word(name or "=", number, offset + match.start())
        if value:
            settings.append(Setting(key, word(value, number, offset + match.start(3))))
        elif equals:
            reporter.mistake(key, f"'{key}=' has no value", "Give it one. A '#' starts a comment.")
        elif name:
            words.append(key)
        else:
            reporter.mistake(key, "this '=' has no name before it", "Write parameters as key=value.")
    return words, tuple(settings)


def _last_word(words: list[Word], known: Container[str], reporter: WordReporter) -> Word | None:
    """The class or effect of a line: as in GVGAI, the last word that is not a setting."""
    for extra, following in itertools.pairwise(words):
        if extra in known and words[-1] not in known:
            reporter.mistake(following, f"'{following}' is not a parameter", "Write parameters as key=value.")
            return words[-1] if reporter.lenient else extra
        hint = "Give each effect a line of its own." if extra in EFFECTS else "Keep one of the two."
        reporter.warn(extra, f"'{extra}' is ignored: '{words[-1]}' comes after it", hint)
    return words[-1] if words else None


def _missing_arrow(line: Line, form: str, known: Container[str], reporter: WordReporter) -> None:
    """Report a line without '>'. It is a termination in the wrong section, or else a typing mistake."""
    names = line.names(0, len(line.text)) or (line.word(),)
    if names[0] in TERMINATIONS:
        hint = "Put a 'TerminationSet' header on the line above."
        reporter.mistake(names[0], f"the termination '{names[0]}' is outside the TerminationSet", hint)
    else:
        place = next((name for name in names[1:] if name in known), names[min(1, len(names) - 1)])
        reporter.mistake(place, f"a '>' is missing near '{place}'", f"Write it as: {form}")


def _sprite(line: Line, reporter: WordReporter) -> Sprite | None:
    arrow = line.text.find(">")
    if arrow < 0:
        _missing_arrow(line, "name > Class key=value", CLASSES, reporter)
    # A line without its arrow still declares the name, so that the rules for it are not reported too.
    names = line.names(0, arrow) if arrow >= 0 else line.names(0, len(line.text))[:1]
    if not names or "=" in names[0] or (arrow < 0 and names[0] in TERMINATIONS):
        reporter.mistake(line.word(0, 1), "a sprite line starts with a name", "Write it as: name > Class")
        return None
    if len(names) > 1:
        hint = "Give each sprite a one-word name and a line of its own; rules go under 'InteractionSet'."
        reporter.mistake(names[1], f"'{names[1]}' is a second name before the '>'", hint)
        return None
    start = arrow + 1 if arrow >= 0 else line.text.find(names[0]) + len(names[0])
    words, settings = _tokens(line, start, reporter)
    return Sprite(names[0], _last_word(words, CLASSES, reporter), settings)


def _symbol(line: Line, reporter: WordReporter) -> Symbol | None:
    arrow = line.text.find(">", 1)
    if _MAPS_SPACE.match(line.text):
        hint = "Delete this line, or map another character, such as '.', and use that in the levels."
        reporter.mistake(line.word(), "a space cannot be mapped: it is always an empty cell", hint)
        return None
    if arrow < 0:
        _missing_arrow(line, "c > sprite", {}, reporter)
        return None
    key = line.word(0, len(line.text[:arrow].rstrip()))
    names = line.names(arrow + 1, len(line.text))
    if len(key) > 1:
        message = f"a level key is one character, not '{key}'"
        if list(map(len, names)) == [1] and not reporter.lenient:
            reporter.mistake(key, message, f"Write it the other way round: {names[0]} > {key}")
            return Symbol(names[0], line.names(0, arrow))
        reporter.mistake(
            key, message, f"Write '{key[0]}', or another single character, here and in the levels."
        )
    return Symbol(line.word(0, 1), names)


def _interaction(line: Line, reporter: WordReporter) -> Interaction | None:
    form = "first second > effect key=value"
    arrow = line.text.find(">")
    if arrow < 0:
        _missing_arrow(line, form, EFFECTS, reporter)
        return None
    names = line.names(0, arrow)
    words, settings = _tokens(line, arrow + 1, reporter)
    effect = _last_word(words, EFFECTS, reporter)
    if len(names) < 2 or effect is None:
        lack = "an effect after" if effect is None else "two sprites before"
        reporter.mistake(line.word(arrow, arrow + 1), f"a rule needs {lack} the '>'", f"Write it as: {form}")
        return None
    return Interaction(names[0], names[1:], effect, settings)


def _termination(line: Line, reporter: WordReporter) -> Termination | None:
    words, settings = _tokens(line, 0, reporter)
    if not words or ">" in line.text:
        hint = "Write it as: SpriteCounter stype=name limit=0 win=True. Rules go under 'InteractionSet'."
        reporter.mistake(line.word(), "this is not a termination", hint)
        return None
    for extra in words[1:]:
        reporter.mistake(extra, f"'{extra}' is not a parameter", "Write parameters as key=value.")
    return Termination(words[0], settings)


def _variable(line: Line, reporter: WordReporter) -> Variable | None:
    arrow = line.text.find(">")
    names = line.names(0, max(arrow, 0))
    if len(names) != 1:
        reporter.mistake(line.word(), "this is not a parameter", "Write it as: NAME > values=min:step:max")
        return None
    return Variable(names[0], _tokens(line, arrow + 1, reporter)[1])
