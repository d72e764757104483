"""Parameters that `--set` and search can change: a ParameterSet's variables, and any `sprite.key`."""

import re
from collections.abc import Mapping

from ludolab.core.diagnostics import InputError, UsageError, suggest
from ludolab.core.files import Text
from ludolab.core.source import Value
from ludolab.vgdl import parser
from ludolab.vgdl.description import (
    GIVEN,
    Description,
    Setting,
    Settings,
    Sprite,
    Variable,
    span_of,
    walk,
    word,
)
from ludolab.vgdl.hierarchy import IMPLICIT
from ludolab.vgdl.printer import sprite_text, to_text
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import Tunable
from ludolab.vgdl.values import literal
from ludolab.vgdl.vocabulary import Type

MAX_CHOICES = 100_000


def tunables(game: Description, reporter: WordReporter) -> tuple[Tunable, ...]:
    variables = [tunable for variable in game.variables if (tunable := _variable(variable, reporter))]
    numbers = {
        f"{sprite.name}.{key}": value
        for sprite in walk(game.sprites)
        for key, text in sprite.settings
        if (value := literal(text)) is not None
    }
    return (*variables, *(Tunable(name, value) for name, value in numbers.items()))


def _variable(variable: Variable, reporter: WordReporter) -> Tunable | None:
    """A variable's choices, and its `value` or else the first of True:False, or the middle of a range."""
    given = dict(variable.settings)
    choices = _choices(given.get("values", ""))
    value = literal(given["value"]) if "value" in given else None
    if "value" in given and value is None:
        reporter.mistake(given["value"], f"'{given['value']}' is not a number, True or False")
    if not choices and ("values" in given or value is None):
        hint = f"Write values=True:False, or values=min:step:max with up to {MAX_CHOICES:,} points."
        reporter.mistake(
            given.get("values", variable.name), f"'{variable.name}' has no range of values", hint
        )
    if value is None and choices:
        value = choices[(len(choices) - 1) // 2]
    return None if value is None else Tunable(str(variable.name), value, choices)


def _choices(text: str) -> tuple[Value, ...]:
    match [literal(part) for part in text.split(":")]:
        case [bool(first), bool(second)]:
            return first, second
        case [int(low) | float(low), int(step) | float(step), int(high) | float(high)] if low <= high:
            steps = 0 if low == high else (high - low) / step if step > 0 else MAX_CHOICES
            if steps < MAX_CHOICES:
                points = (round(low + index * step, 12) for index in range(1 + int(steps)))
                return tuple(map(float if "." in text else round, points))
    return ()


def with_values(game: Description, values: Mapping[str, Value]) -> Description:
    """A description in which some parameters have new values."""
    for name, value in values.items():
        text = _spelt(name, value)
        if any(variable.name == name for variable in game.variables):
            game = game._replace(variables=tuple(_fixed(variable, name, text) for variable in game.variables))
        else:
            owner, _, key = name.rpartition(".")
            game = game._replace(sprites=_with_setting(_declaring(game, owner, name), owner, key, text))
    return game


def rewrite(text: Text, values: Mapping[str, Value], dialect: str | None = None) -> str:
    """A game's text with some parameters changed, and all its comments and layout kept."""
    reporter = WordReporter(text, lenient=True)
    before = parser.read(text.content, reporter, dialect)
    if before is None:
        raise InputError(reporter.diagnostics)
    after = with_values(before, values)
    lines = text.content.split("\n")
    added = after.sprites[: len(after.sprites) - len(before.sprites)]
    old: list[Sprite | Variable] = [*walk(before.sprites), *before.variables]
    new: list[Sprite | Variable] = [*walk(after.sprites[len(added) :]), *after.variables]
    for was, now in zip(old, new, strict=True):
        index = span_of(was.name).line - 1
        lines[index] = _edited(lines[index], was, now.settings)
    if added and not before.sprites:
        return to_text(after)
    for sprite in added:
        first = span_of(before.sprites[0].name)
        lines.insert(first.line - 1, lines[first.line - 1][: first.column - 1] + sprite_text(sprite))
    return "\n".join(lines)


def _edited(line: str, was: Sprite | Variable, settings: Settings) -> str:
    """A line with new values where the old ones stood, and new keys after its last word."""
    old = dict(was.settings)
    new = {key: value for key, value in settings if span_of(value).line == GIVEN}
    words = [*old.values(), *([was.cls] if isinstance(was, Sprite) and was.cls else [])]
    end = max((span_of(text).column - 1 + len(text) for text in words), default=line.find(">") + 1)
    line = (
        line[:end] + "".join(f" {key}={value}" for key, value in new.items() if key not in old) + line[end:]
    )
    for key in sorted(new.keys() & old.keys(), key=lambda key: -span_of(old[key]).column):
        start = span_of(old[key]).column - 1
        line = line[:start] + new[key] + line[start + len(old[key]) :]
    return line


def _spelt(name: str, value: Value) -> str:
    """A value as a file would have it. A whole number fits any number parameter; `2.0` does not."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if not re.fullmatch(r"[^\s#=()]+", text):
        raise UsageError(f"{name} cannot be set to {text!r}: a value is one word")
    return text


def _fixed(variable: Variable, name: str, text: str) -> Variable:
    if variable.name != name:
        return variable
    value, choices = literal(text), _choices(dict(variable.settings).get("values", ""))
    kind = type(choices[0] if choices else value)
    if value is None or not (type(value) is kind or (type(value) is int and kind is float)):
        wanted = {bool: Type.FLAG, int: Type.INTEGER}.get(kind, Type.REAL)
        raise UsageError(f"{name} must be {wanted.value}, not {text}")
    return variable._replace(settings=_put(variable.settings, "value", text))


def _declaring(game: Description, owner: str, name: str) -> tuple[Sprite, ...]:
    """The sprite lines, with one for `owner` even if it is the implicit avatar or wall."""
    if any(sprite.name == owner for sprite in walk(game.sprites)):
        return game.sprites
    for sprite in IMPLICIT:
        if sprite.name == owner:
            return (sprite, *game.sprites)
    known = [tunable.name for tunable in tunables(game, WordReporter(Text("", "")))]
    hint = suggest(name, known) or "Name one as sprite.parameter, such as avatar.speed."
    raise UsageError(f"this game has no parameter '{name}'. {hint}")


def _with_setting(sprites: tuple[Sprite, ...], owner: str, key: str, text: str) -> tuple[Sprite, ...]:
    return tuple(
        sprite._replace(
            settings=_put(sprite.settings, key, text) if sprite.name == owner else sprite.settings,
            children=_with_setting(sprite.children, owner, key, text),
        )
        for sprite in sprites
    )


def _put(settings: Settings, key: str, text: str) -> Settings:
    given = Setting(word(key, GIVEN, 1), word(text, GIVEN, 1))
    return (*(setting for setting in settings if setting.key != key), given)
