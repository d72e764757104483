"""The syntax of a board specification: headings, each followed by lines of a setting's name and its values.

Indentation and letter case mean nothing, and `,` `;` `:` `=` separate words as a space does.
"""

import contextlib
import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from ludolab.core.diagnostics import Reporter, Span, suggest

T = TypeVar("T")

HEADINGS = ("board", "layer", "lock", "require", "prefer", "play")
MAX_WORDS = 100_000
MAX_NUMBER = 1_000_000

_COMMENT = re.compile(r"^\s*#.*|#(?![0-9a-fA-F]{6}\b).*")  # but not a colour
_WORD = re.compile(r'"([^"]*)"|([^\s,;:=]+)')


class SpecError(Exception):
    """A mistake that ends the reading of its block. Reading goes on with the next block."""

    def __init__(self, word: "Word", message: str, hint: str = "") -> None:
        super().__init__(word.span, message, hint)


@contextlib.contextmanager
def reported(reporter: Reporter) -> Iterator[None]:
    try:
        yield
    except SpecError as error:
        reporter.error(*error.args)


@dataclass(frozen=True, slots=True)
class Word:
    written: str
    span: Span

    @property
    def text(self) -> str:
        return self.written.lower()

    @property
    def quoted(self) -> str:
        return repr(self.written[:40])

    def name(self) -> str:
        if not re.fullmatch(r"\w[\w-]{0,23}", self.text) or self.text in (*HEADINGS, "none"):
            hint = "Use up to 24 letters, digits and hyphens, and no word of the format itself."
            raise SpecError(self, f"{self.quoted} cannot be a name", hint)
        return self.text

    def among(self, choices: Collection[str], what: str) -> str:
        if self.text not in choices:
            raise SpecError(self, f"there is no {what} {self.quoted}", suggest(self.text[:40], choices))
        return self.text

    def number(self, most: float = MAX_NUMBER) -> float:
        try:
            value = float(self.text.removesuffix("%")) / (100 if self.text.endswith("%") else 1)
        except ValueError:
            value = math.nan
        if not 0 <= value <= most:
            raise SpecError(self, f"expected a number from 0 to {most:,}, not {self.quoted}")
        return value

    def whole(self, most: int = MAX_NUMBER) -> int:
        if not self.number(most).is_integer():
            raise SpecError(self, f"expected a whole number, not {self.quoted}")
        return int(self.number(most))

    def bounds(self, most: int) -> tuple[int, int]:
        """A range such as 0..6, or one number."""
        low, dots, high = self.text.partition("..")
        ends = [Word(end, self.span).whole(most) for end in (low, high if dots else low)]
        if ends[0] > ends[1]:
            raise SpecError(self, f"the range {self.quoted} runs backwards", "Put the lower number first.")
        return ends[0], ends[1]


@dataclass(frozen=True, slots=True)
class Line:
    head: Word
    values: list[Word]

    def one(self) -> Word:
        if len(self.values) != 1:
            hint = "Write a decimal as 0.25, and a range as 1..3." if self.values else ""
            raise SpecError(self.head, f"{self.head.quoted} takes one value, not {len(self.values)}", hint)
        return self.values[0]

    def some(self) -> list[Word]:
        if not self.values:
            raise SpecError(self.head, f"{self.head.quoted} needs a value after it")
        return self.values

    def pairs(self, key: Callable[[Word], str], value: Callable[[Word], T]) -> dict[str, T]:
        """Names, each followed by its value."""
        found: dict[str, T] = {}
        words = iter(self.some())
        for word in words:
            if (name := key(word)) in found:
                raise SpecError(word, f"{word.quoted} is given twice")
            if (following := next(words, None)) is None:
                raise SpecError(word, f"{word.quoted} needs a value after it", "Write a decimal as 0.25.")
            found[name] = value(following)
        return found


@dataclass(slots=True)
class Block:
    heading: Line
    lines: list[Line] = field(default_factory=list)

    def allow(self, *names: str) -> None:
        """Refuse any other setting, and any that is given twice."""
        seen = set()
        for line in self.lines:
            if line.head.text not in names:
                hint = suggest(line.head.text[:40], (*names, *HEADINGS))
                raise SpecError(line.head, f"{line.head.quoted} means nothing here", hint)
            if line.head.text in seen:
                raise SpecError(line.head, f"{line.head.quoted} is given twice", "Put it all on one line.")
            seen.add(line.head.text)

    def get(self, name: str) -> Line | None:
        return next((line for line in self.lines if line.head.text == name), None)

    def need(self, name: str, example: str) -> Line:
        if line := self.get(name):
            return line
        raise SpecError(self.heading.head, f"this needs a line for '{name}'", f"Such as: {name} {example}")


def read_blocks(reporter: Reporter) -> list[Block]:
    blocks: list[Block] = []
    count = 0
    for number, text in enumerate(reporter.lines, 1):
        words = []
        for found in _WORD.finditer(_COMMENT.sub("", text)):
            words.append(Word(found[2] or found[1], Span(number, found.start() + 1, len(found[0]))))
            if (count := count + 1) > MAX_WORDS:
                reporter.error(Span(number), f"a specification holds at most {MAX_WORDS:,} words")
                return blocks
        if not words:
            continue
        line = Line(words[0], words[1:])
        if line.head.text in HEADINGS:
            blocks.append(Block(line))
        elif blocks:
            blocks[-1].lines.append(line)
        else:
            hint = "A specification starts with `board hex` or `board square`; a comment starts with #."
            reporter.error(line.head.span, f"expected a heading, not {line.head.quoted}", hint)
            break
    return blocks
