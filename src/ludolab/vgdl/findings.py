"""Collects what is wrong with a game file, strictly or leniently."""

from ludolab.core.diagnostics import InputError, Reporter, UsageError
from ludolab.core.files import Text
from ludolab.vgdl.description import GIVEN, span_of

MAX_FINDINGS = 2000


class Findings(Reporter):
    """A reporter that is told the offending word, and says nothing twice."""

    def __init__(self, text: Text, lenient: bool = False) -> None:
        super().__init__(text.file, text.content)
        self.lenient = lenient
        self.abandoned_at: int | None = None  # the line from which GVGAI would read no further
        self.told = 0  # findings so far, repeats included
        self._said: set[tuple[object, str]] = set()

    def refuse(self, word: str, message: str, hint: str = "") -> None:
        """Something from which there is no recovering."""
        if self._is_new(word, message, hint):
            self.error(span_of(word), message, hint)

    def warn(self, word: str, message: str, hint: str = "") -> None:
        if self._is_new(word, message, hint):
            self.warning(span_of(word), message, hint)

    def mistake(self, word: str, message: str, hint: str = "") -> None:
        """An error, or in lenient mode a warning. Either way the caller recovers, to find the next."""
        (self.warn if self.lenient else self.refuse)(word, message, hint)

    def abandon(self, word: str, message: str, hint: str = "") -> None:
        """A mistake at which GVGAI stops reading the file, and so does lenient mode."""
        line = span_of(word).line
        if self.lenient and line > 0:
            self.abandoned_at = min(line, self.abandoned_at or line)
            message += "; as in GVGAI, the file is ignored from here on"
        self.mistake(word, message, hint)

    def _is_new(self, word: str, message: str, hint: str) -> bool:
        if span_of(word).line == GIVEN:
            raise UsageError(f"cannot set that: {message.removesuffix(', so it is ignored')}. {hint}")
        self.told += 1
        known = len(self._said)
        if known == MAX_FINDINGS:
            self.error(span_of(word), f"stopped here, after {MAX_FINDINGS:,} errors and warnings")
            raise InputError(self.diagnostics)
        self._said.add((span_of(word), message))
        return len(self._said) > known
