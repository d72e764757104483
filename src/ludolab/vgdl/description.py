"""The syntax tree of a game file. It is immutable, and its leaves are words.

Values stay text until `resolve` types them. A word from a file knows its position, but compares as a plain
string. So a tree can be built or edited with plain strings and `_replace`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ludolab.core.diagnostics import Span

GIVEN = -1  # the line of a word that came from `--set`, not from the file


class Word(str):
    """A string with its place in a file."""

    __slots__ = ("column", "line")
    line: int
    column: int


def word(text: str, line: int, column: int) -> Word:
    located = Word(text)
    located.line, located.column = line, column
    return located


def span_of(text: str) -> Span:
    """Where a word stood, or the file as a whole for a plain string."""
    return Span(text.line, text.column, max(len(text), 1)) if isinstance(text, Word) else Span()


def in_place_of(original: str, text: str, offset: int = 0) -> str:
    """New text that reports the place of the word that it replaces."""
    return word(text, original.line, original.column + offset) if isinstance(original, Word) else text


class Setting(NamedTuple):
    """`key=value`"""

    key: str
    value: str


Settings = tuple[Setting, ...]


class Sprite(NamedTuple):
    """`name > Class key=value ...`, and the lines indented under it."""

    name: str
    cls: str | None = None
    settings: Settings = ()
    children: tuple["Sprite", ...] = ()


class Symbol(NamedTuple):
    """`character > sprite ...`"""

    character: str
    sprites: tuple[str, ...]


class Interaction(NamedTuple):
    """`first second ... > effect key=value ...`"""

    first: str
    seconds: tuple[str, ...]
    effect: str
    settings: Settings = ()


class Termination(NamedTuple):
    """`Name key=value ...`"""

    name: str
    settings: Settings = ()


class Variable(NamedTuple):
    """`NAME > values=min:step:max ...` in a ParameterSet."""

    name: str
    settings: Settings = ()


class Description(NamedTuple):
    header: str = "BasicGame"
    settings: Settings = ()
    sprites: tuple[Sprite, ...] = ()
    symbols: tuple[Symbol, ...] = ()
    interactions: tuple[Interaction, ...] = ()
    terminations: tuple[Termination, ...] = ()
    variables: tuple[Variable, ...] = ()
    dialect: str = "gvgai"


def walk(sprites: tuple[Sprite, ...]) -> Iterator[Sprite]:
    """Every sprite line, in file order."""
    for sprite in sprites:
        yield sprite
        if sprite.children:
            yield from walk(sprite.children)
