"""Recognises syntax from other languages, such as `//` comments and `->`, which language models often write.

The parser would report several errors for each, and none of them would name the cause.
"""

import re
from typing import NamedTuple

from ludolab.vgdl.description import word
from ludolab.vgdl.embedded_games import WALL_ROW, game_text
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.sections import SECTIONS
from ludolab.vgdl.suggestions import where_levels_go


class _Pattern(NamedTuple):
    pattern: str
    meant: str  # a template for the match; it is padded with spaces, so that columns stay
    message: str
    hint: str


_PATTERNS = (
    _Pattern(r"(?<!\S)//.*", "", "'//' does not start a comment", "Start a comment with '#'."),
    _Pattern(r"(?<=\s)[-=]>", ">", "VGDL has no such arrow", "Write '>' alone."),
    _Pattern(r"^[-*•](?=\s++[^>])", "", "VGDL has no bullets", "Delete it."),
    _Pattern(r"[;{}](?=\s*+$)", "", "VGDL has no semicolons or braces", "Delete it."),
    _Pattern(
        r"""(["'])([^\s"'>]++)\1""", r"\2", "VGDL has no quotation marks", "Write the word without them."
    ),
    _Pattern(
        r"(?<=[\s,(])(\w++):(?=\s)", r"\1=", "a colon does not set a parameter", "Write it as key=value."
    ),
)
_LEVEL_HEADING = re.compile(r"(?!level ?map)(level|map)[ _]?(\d*|description|layout|design):?", re.IGNORECASE)


def without_foreign_syntax(content: str, game_name: str, reporter: WordReporter) -> str:
    """The text as it was meant, line for line. Each correction is reported as an error."""
    lines, in_level = content.split("\n"), False
    for index, line in enumerate(game_text(content)[0].split("\n")):
        if line != lines[index]:  # prose or Python around the game
            continue
        code = line.partition("#")[0]
        text, margin = code.strip(), len(code) - len(code.lstrip())
        if _LEVEL_HEADING.fullmatch(text) or (WALL_ROW.fullmatch(text) and not in_level):
            hint = f"Take it out, and drop any heading. {where_levels_go(game_name)}"
            reporter.refuse(word(text, index + 1, margin + 1), "a level cannot stand among the rules", hint)
            in_level = True
        in_level &= text not in SECTIONS
        lines[index] = "" if in_level else code[:margin] + _corrected(text, index + 1, margin + 1, reporter)
    return "\n".join(lines)


def _corrected(text: str, line: int, column: int, reporter: WordReporter) -> str:
    for pattern, meant, message, hint in _PATTERNS:
        for match in re.finditer(pattern, text):
            reporter.refuse(word(match[0], line, column + match.start()), message, hint)
            text = text[: match.start()] + match.expand(meant).ljust(len(match[0])) + text[match.end() :]
    return text
