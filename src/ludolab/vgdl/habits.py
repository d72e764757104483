"""Habits from other languages, such as `//` comments and `->`, which language models often bring along.

Left to the parser, each would draw several errors, none of which names the cause.
"""

import re
from typing import NamedTuple

from ludolab.vgdl.description import word
from ludolab.vgdl.embedded import WALL_ROW, game_text
from ludolab.vgdl.findings import Findings
from ludolab.vgdl.hints import where_levels_go
from ludolab.vgdl.layout import SECTIONS


class _Habit(NamedTuple):
    pattern: str
    meant: str  # a template for the match; it is padded with spaces, so that columns stay
    message: str
    hint: str


_HABITS = (
    _Habit(r"(?<!\S)//.*", "", "'//' does not start a comment", "Start a comment with '#'."),
    _Habit(r"(?<=\s)[-=]>", ">", "VGDL has no such arrow", "Write '>' alone."),
    _Habit(r"^[-*•](?=\s++[^>])", "", "VGDL has no bullets", "Delete it."),
    _Habit(r"[;{}](?=\s*+$)", "", "VGDL has no semicolons or braces", "Delete it."),
    _Habit(r"""(["'])([^\s"'>]++)\1""", r"\2", "VGDL has no quotation marks", "Write the word without them."),
    _Habit(r"(?<=[\s,(])(\w++):(?=\s)", r"\1=", "a colon does not set a parameter", "Write it as key=value."),
)
_LEVEL_HEADING = re.compile(r"(?!level ?map)(level|map)[ _]?(\d*|description|layout|design):?", re.IGNORECASE)


def without_habits(content: str, game_name: str, findings: Findings) -> str:
    """The text as it was meant, line for line. Each habit is reported as an error."""
    lines, in_level = content.split("\n"), False
    for index, line in enumerate(game_text(content)[0].split("\n")):
        if line != lines[index]:  # prose or Python around the game
            continue
        code = line.partition("#")[0]
        text, margin = code.strip(), len(code) - len(code.lstrip())
        if _LEVEL_HEADING.fullmatch(text) or (WALL_ROW.fullmatch(text) and not in_level):
            hint = f"Take it out, and drop any heading. {where_levels_go(game_name)}"
            findings.refuse(word(text, index + 1, margin + 1), "a level cannot stand among the rules", hint)
            in_level = True
        in_level &= text not in SECTIONS
        lines[index] = "" if in_level else code[:margin] + _mended(text, index + 1, margin + 1, findings)
    return "\n".join(lines)


def _mended(text: str, line: int, column: int, findings: Findings) -> str:
    for pattern, meant, message, hint in _HABITS:
        for match in re.finditer(pattern, text):
            findings.refuse(word(match[0], line, column + match.start()), message, hint)
            text = text[: match.start()] + match.expand(meant).ljust(len(match[0])) + text[match.end() :]
    return text
