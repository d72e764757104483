"""Collects the errors and warnings of a game file, in strict or lenient mode."""

from ludolab.core.diagnostics import InputError, Reporter, UsageError
from ludolab.core.files import Text
from ludolab.vgdl.description import GIVEN, span_of

MAX_DIAGNOSTICS = 2000


class WordReporter(Reporter):
    """A reporter that takes the position from the offending word, and drops repeated messages."""

    def __init__(self, text: Text, lenient: bool = False) -> None:
        super().__init__(text.file, text.content)
        self.lenient = lenient
        self.abandoned_at: int | None = None  # the line from which GVGAI would read no further
        self.reported = 0  # diagnostics so far, repeats included
        self._seen: set[tuple[object, str]] = set()

    def refuse(self, word: str, message: str, hint: str = "") -> None:
        """An error, even in lenient mode."""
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
        self.reported += 1
        known = len(self._seen)
        if known == MAX_DIAGNOSTICS:
            self.error(span_of(word), f"stopped here, after {MAX_DIAGNOSTICS:,} errors and warnings")
            raise InputError(self.diagnostics)
        self._seen.add((span_of(word), message))
        return len(self._seen) > known
