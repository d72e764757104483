"""Gives the settings of a line their types."""

import functools
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from ludolab.core.diagnostics import suggest
from ludolab.core.source import Value
from ludolab.vgdl.description import Setting, in_place_of
from ludolab.vgdl.dialects import Dialect
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.suggestions import key_hint, sprite_hint
from ludolab.vgdl.vocabulary import ABSENT, COLOURS, DIRECTIONS, EFFECTS, Entry, Field, Type

Report = Callable[[str, str, str], None]  # a method of `WordReporter`

_DECIMAL = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:[fd]|/({_DECIMAL}))?")  # Java's `0.5f`, Python's `1./3`
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_FLAGS = {"true": True, "false": False}
_NOTHING = ("null", "None")
_UNREAD: Any = object()  # stands for a value that could not be read, so that the default stays


@functools.lru_cache(maxsize=1024)
def literal(text: str) -> Value | None:
    """The number or flag that a text spells, if any."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if match := _NUMBER.fullmatch(text):
        divisor = float(match[2] or 1)
        value = float(match[1]) / divisor if divisor else math.inf
        return value if math.isfinite(value) else None
    return _FLAGS.get(text.lower())


class ValueReader:
    """Reads values against a game's names, and reports those that do not fit."""

    def __init__(
        self,
        type_ids: Mapping[str, int],
        variables: Mapping[str, Value],
        dialect: Dialect,
        reporter: WordReporter,
    ) -> None:
        self.type_ids = type_ids
        self.variables = variables
        self.dialect = dialect
        self.reporter = reporter
        self.resources: dict[str, int] = {}  # numbered as they are met
        self._faultless: dict[
            tuple[int, str], Any
        ] = {}  # by field and text: most lines repeat others' values

    def read(self, entry: Entry, settings: Iterable[Setting], undeclared: Report) -> dict[str, Any]:
        """Every parameter of an entry. Unknown keys are skipped; unknown sprites go to `undeclared`."""
        values = entry.defaults | self.dialect.defaults.get(entry.name, {})
        for key, text in dict(settings).items():
            if field := entry.fields.get(key):
                value = self._faultless.get((id(field), text), _UNREAD)
                if value is _UNREAD:
                    value = self._value(field, text, undeclared)
                if value is not _UNREAD:
                    values[field.name] = value
        return values

    def warn_of_keys(self, owner: str, settings: Iterable[Setting], known: Collection[str]) -> None:
        for key, _ in settings:
            if key not in known:
                message = f"{owner} has no parameter '{key}', so it is ignored"
                self.reporter.warn(key, message, key_hint(key, known))

    def resource(self, name: str) -> int:
        return self.resources.setdefault(str(name), len(self.resources))

    def _value(self, field: Field, text: str, undeclared: Report) -> Any:
        reported = self.reporter.reported
        if field.many:
            value = _without_gaps(
                field, tuple(self._one(field, piece, undeclared) for piece in _pieces(text))
            )
        else:
            value = self._one(field, text, undeclared)
        if self.reporter.reported == reported:
            self._faultless[id(field), text] = value
        return value

    def _one(self, field: Field, text: str, undeclared: Report) -> Any:
        if text in self.variables:
            text = in_place_of(text, str(self.variables[text]))
        match field.type:
            case Type.TEXT:
                return str(text)
            case Type.INTEGER | Type.REAL:
                return self._number(field, text)
            case Type.SPRITE if text in self.type_ids:
                return self.type_ids[text]
            case Type.SPRITE | Type.RESOURCE if text in _NOTHING:
                return ABSENT
            case Type.SPRITE:
                undeclared(text, f"no sprite '{text}' is declared", sprite_hint(text, self.type_ids))
                return ABSENT
            case Type.RESOURCE:
                return self.resource(text)
            case Type.COLOUR:
                return self._colour(text)
            case Type.DIRECTION:
                return self._direction(field, text)
            case Type.FLAG:
                value = literal(text)
                if isinstance(value, bool) or (self.dialect.python and value in (0, 1)):
                    return bool(value)
                return self._misfit(field, text, "Write True or False.")
        choices = EFFECTS if field.type is Type.EFFECT else ("GRID", "CONT")
        return str(text) if text in choices else self._misfit(field, text, suggest(text, choices))

    def _number(self, field: Field, text: str) -> Any:
        value = literal(text)
        if value is None and self.dialect.python and text == "None":
            return _UNREAD
        if value is None or isinstance(value, bool | str):
            if re.fullmatch(r"-?\d+,\d+", text):
                return self._misfit(field, text, f"Write a decimal point: {text.replace(',', '.')}")
            hint = suggest(text, self.variables) or f"Write it like {field.name}=2."
            return self._misfit(field, text, hint)
        low, high = field.bounds
        if not low <= value <= high:
            self.reporter.mistake(
                text, f"{field.name}={text} is out of range", f"Keep it from {low:,g} to {high:,.0f}."
            )
            return _UNREAD
        # Scores may be fractions only in the Python dialects.
        whole = field.type is Type.INTEGER or (
            field.name.startswith("scoreChange") and not self.dialect.python
        )
        if whole and isinstance(value, float) and not self.dialect.python:
            message = f"{field.name}={text} is ignored, as in GVGAI, because it is not a whole number"
            self.reporter.warn(text, message, f"Write {field.name}={round(value)}.")
            return _UNREAD
        return round(value) if field.type is Type.INTEGER else float(value)

    def _colour(self, text: str) -> Any:
        if text in COLOURS:
            return COLOURS[text]
        channels = _tuple(text)
        if len(channels) == 3 and all(0 <= channel <= 255 for channel in channels):
            return "#" + "".join(f"{int(channel):02x}" for channel in channels)
        if text.upper() not in COLOURS:
            self.reporter.warn(text, f"there is no colour '{text}'", suggest(text, COLOURS))
        return COLOURS.get(text.upper())

    def _direction(self, field: Field, text: str) -> Any:
        if direction := DIRECTIONS.get(text) or DIRECTIONS.get(text.removeprefix("D")):
            return direction
        if len(vector := _tuple(text)) == 2 and all(abs(part) <= 1 for part in vector):
            return vector
        return self._misfit(field, text, suggest(text, DIRECTIONS))

    def _misfit(self, field: Field, text: str, hint: str) -> Any:
        report = self.reporter.warn if field.cosmetic else self.reporter.mistake
        report(text, f"'{text}' is not {field.type.value}, which {field.name} must be", hint)
        return _UNREAD


def _pieces(text: str) -> list[str]:
    if "," not in text:
        return [text]
    return [in_place_of(text, match[0], match.start()) for match in re.finditer(r"[^\s,()]+", text)] or [text]


def _without_gaps(field: Field, values: tuple[Any, ...]) -> tuple[Any, ...]:
    """A list with its unread entries as zero or, if they name things, left out."""
    if field.type in (Type.SPRITE, Type.RESOURCE):
        return tuple(value for value in values if value != ABSENT)
    zero = {Type.FLAG: False, Type.REAL: 0.0}.get(field.type, 0)
    return tuple(zero if value is _UNREAD else value for value in values)


def _tuple(text: str) -> tuple[float, ...]:
    """The numbers of `(x, y)` or `(r, g, b)`, or none."""
    parts = [literal(piece) for piece in _pieces(text)]
    return tuple(float(part or 0) for part in parts) if None not in parts else ()


def for_each(count: int, values: tuple[Any, ...]) -> tuple[Any, ...]:
    """A list with one entry for each player or counter; the first stands in for missing ones."""
    return values[:count] + values[:1] * (count - len(values))
