"""Offline HTML pages, put together from blocks.

A block is a piece of `Markup`. Wherever one is expected, a plain `str` stays text, whatever it holds.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ludolab import __version__
from ludolab.measures.findings import Finding
from ludolab.report.numbers import Figure, figure_parts

Cell = str | Figure | None
_MOST_OPEN_ROWS = 12

# A page holds a script only if it holds the script's marker. Escaping keeps users' text from forging one.
_SCRIPTS = {
    'class="chart"': (("plotly", "package_data/plotly.min.js"), ("ludolab.report", "static/charts.js")),
    'class="film"': tuple(
        ("ludolab.report", f"static/{name}.js")
        for name in ("tip", "panels", "board-marks", "board", "move-log", "player")
    ),
}


@dataclass(frozen=True, slots=True)
class Card:
    """A headline figure. `spec` is a format such as ".0%"."""

    label: str
    value: Cell
    spec: str = ""
    note: str = ""


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    spec: str = ""


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: tuple[Markup, ...]


def page(
    title: str, sections: Iterable[Section | None], *, subtitle: str = "", verdict: Finding | None = None
) -> str:
    """One file that needs nothing else. Sections that are None or empty are left out."""
    shown = [part for part in sections if part and part.blocks]
    blocks = [block for part in shown for block in part.blocks]
    scripts = [
        _asset(*script)
        for marker, needed in _SCRIPTS.items()
        if any(marker in block for block in blocks)
        for script in needed
    ]
    style = _asset("ludolab.report", "static/style.css")
    template = _templates().get_template("page.html")
    return template.render(
        title=title, subtitle=subtitle, verdict=verdict, sections=shown, style=style, scripts=scripts
    )


def section(title: str, *blocks: str | None) -> Section:
    """A titled run of blocks. Plain text becomes a paragraph, and None or an empty block is skipped."""
    return Section(title, _as_blocks(blocks))


def findings(items: Iterable[Finding]) -> Markup:
    return _block("findings", list(items))


def cards(items: Iterable[Card]) -> Markup:
    return _block("cards", list(items))


def table(
    columns: Sequence[str | Column], rows: Iterable[Sequence[Cell]], caption: str = "", *, fold: bool = False
) -> Markup:
    """Numbers align right, and an estimate shows its interval. The first cell names its row.

    With `fold`, a long table stays hidden until the reader asks.
    """
    heads = [Column(column) if isinstance(column, str) else column for column in columns]
    body = list(rows)
    numeric = [any(not isinstance(row[i], str | None) for row in body) for i in range(len(heads))]
    block = _block("table", heads, body, numeric, caption)
    return folded(f"The table ({len(body):,} rows)", block) if len(body) > _MOST_OPEN_ROWS and fold else block


def listing(text: str, *, diff: bool = False) -> Markup:
    """Text in a fixed-width font. In a diff, added and removed lines stand out."""
    return _block("listing", text.splitlines(), diff)


def folded(summary: str, *blocks: str | None) -> Markup:
    """Blocks that stay hidden until the reader asks."""
    return _block("folded", summary, _as_blocks(blocks))


def titled(title: str, block: Markup) -> Markup:
    """A block under a heading of its own, or nothing if the block is empty."""
    return block and Markup("<div><h2>{}</h2>{}</div>").format(title, block)


def side_by_side(*blocks: str | None) -> Markup:
    """Blocks in columns where there is room, and stacked where there is not."""
    return _block("side_by_side", _as_blocks(blocks))


def render(template: str, **context: Any) -> Markup:
    """A block from a template of its own, in `templates/`."""
    return Markup(_templates().get_template(template).render(context))


def _as_blocks(blocks: Iterable[str | None]) -> tuple[Markup, ...]:
    return tuple(b if isinstance(b, Markup) else Markup("<p>{}</p>").format(b) for b in blocks if b)


def _block(macro: str, *arguments: Any) -> Markup:
    return Markup(getattr(_templates().get_template("blocks.html").module, macro)(*arguments).strip())


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ludolab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals["release"] = __version__
    environment.filters["figure_parts"] = figure_parts
    return environment


@functools.cache
def _asset(package: str, path: str) -> Markup:
    return Markup(files(package).joinpath(path).read_text(encoding="utf-8"))
