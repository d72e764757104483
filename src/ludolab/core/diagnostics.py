"""Errors as data: where, what, and the way out."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

_QUOTED_COLUMNS = 120


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one line. Lines and columns count from 1; line 0 means the file as a whole."""

    line: int = 0
    column: int = 1
    length: int = 1


@dataclass(frozen=True, slots=True)
class Diagnostic:
    severity: Literal["error", "warning"]
    message: str
    file: str
    span: Span = Span()
    hint: str = ""
    quote: str = ""  # the line itself, so that showing a diagnostic never needs the file again

    def __str__(self) -> str:
        where = f"{self.file}:{self.span.line}:{self.span.column}" if self.span.line else self.file
        lines = [f"{where}: {self.severity}: {self.message}"]
        if self.quote:
            first = max(0, self.span.column - _QUOTED_COLUMNS)
            shown = self.quote[first : first + 2 * _QUOTED_COLUMNS]
            shown = "".join(character if character.isprintable() else " " for character in shown)
            caret = " " * (self.span.column - 1 - first) + "^" * min(self.span.length, _QUOTED_COLUMNS)
            lines += [f"    {shown}", f"    {caret}"]
        if self.hint:
            lines.append(f"    {self.hint}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, str | int]:
        return {
            "file": self.file,
            "line": self.span.line,
            "column": self.span.column,
            "length": self.span.length,
            "severity": self.severity,
            "message": f"{self.message}. {self.hint}" if self.hint else self.message,
            "hint": self.hint,
        }


class LudolabError(Exception):
    """Anything that is the user's to fix. The command line shows it without a traceback."""


class UsageError(LudolabError, ValueError):
    """An argument or option is wrong."""


class InputError(LudolabError, ValueError):
    """A file has mistakes. Carries all of them."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def file_error(file: object, message: str, hint: str = "", line: int = 0) -> InputError:
    """The error for a file with a single thing wrong."""
    return InputError([Diagnostic("error", message, str(file), Span(line), hint)])


class Reporter:
    """Collects the diagnostics of one file."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.lines = text.split("\n")
        self.diagnostics: list[Diagnostic] = []

    def error(self, span: Span, message: str, hint: str = "") -> None:
        self._add("error", span, message, hint)

    def warning(self, span: Span, message: str, hint: str = "") -> None:
        self._add("warning", span, message, hint)

    def _add(self, severity: Literal["error", "warning"], span: Span, message: str, hint: str) -> None:
        quote = self.lines[span.line - 1] if 0 < span.line <= len(self.lines) else ""
        self.diagnostics.append(Diagnostic(severity, message, self.file, span, hint, quote))


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice or, failing that, the first few."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    names = list(by_lower_case.values())
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}" if names else ""
