"""Plain text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from ludolab.measures.findings import Finding

_WIDTH = 100
_SIGNS = {"good": "+", "warning": "!", "bad": "x", "note": "-"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def paragraph(text: object) -> str:
    return textwrap.fill(str(text), _WIDTH, break_on_hyphens=False)


def paragraphs(*parts: str) -> str:
    """The parts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, parts))


def findings_text(findings: Iterable[Finding]) -> str:
    return "\n".join(
        textwrap.fill(
            str(finding),
            _WIDTH,
            break_on_hyphens=False,
            initial_indent=f"  {_SIGNS[finding.tone]} ",
            subsequent_indent="    ",
        )
        for finding in findings
    )


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns for a summary: the first to the left, the rest to the right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for name, *cells in lines
    )
