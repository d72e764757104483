"""Plotly charts in one theme.

Figures are plain dicts: Plotly's classes take longer to import and validate than a report takes to write.
"""

import html
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from ludolab.report.numbers import Figure, bounds, figure_parts
from ludolab.report.page import render

Series = Mapping[str, Sequence[Figure | None]]
Json = dict[str, Any]

INK, MUTED, GRID = "#1b2230", "#5a6475", "#e6e8ee"
# Each series differs from the others in pattern, dash and marker too.
COLOURS = ("#6682ec", "#e58a1f", "#149a86", "#c8467c", "#7a5cc7", "#6b7688", "#4aa8e0", "#8c6d1f")
_PATTERNS = ("", "/", ".", "x", "\\", "-", "+", "|")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_MARKERS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
_SEQUENTIAL = ((0, "#f3f5fd"), (1, "#7690f0"))  # light enough throughout for dark numbers
_DIVERGING = ((0, "#ec9a3c"), (0.5, "#f6f5f2"), (1, "#7690f0"))
_LONGEST_TICK = 26  # characters; the whole name shows on hover
_MOST_MARKERS = 30
_MOST_LABELLED_CELLS = 400


def label(text: object) -> str:
    """Text for Plotly, which would otherwise read tags in it."""
    return html.escape(str(text), quote=False)


def bars(
    title: str,
    categories: Sequence[str],
    series: Series,
    *,
    spec: str = "",
    span: tuple[float, float] | None = None,
    reference: float | None = None,
    caption: str = "",
) -> Markup:
    """Horizontal bars with their intervals: one for each category in each series."""
    traces = []
    for index, (name, figures) in enumerate(series.items()):
        values, lows, highs = _columns(figures)
        whiskers = {
            "array": [high - value for value, high in zip(values, highs, strict=True)],
            "arrayminus": [value - low for value, low in zip(values, lows, strict=True)],
            "visible": any(low < high for low, high in zip(lows, highs, strict=True)),
        }
        pattern = {"shape": _nth(_PATTERNS, index), "fillmode": "overlay", "fgcolor": "#fff", "size": 6}
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": values,
                "y": list(range(len(categories))),
                "error_x": {**whiskers, "color": INK, "thickness": 1.3, "width": 3},
                "marker": {"color": _nth(COLOURS, index), "pattern": pattern, "cornerradius": 3},
                **_hover(name, [f"{category} · {name}" for category in categories], figures, spec),
            }
        )
    layout = {
        "height": 70 + len(categories) * (14 + 18 * len(series)) + 30 * (len(series) > 1),
        "bargap": 0.3,
        "xaxis": {"tickformat": spec, "range": span},
        "yaxis": {**_named_ticks(categories), "autorange": "reversed"},
        "shapes": _reference_line("x", reference),
    }
    return chart(title, traces, layout, caption)


def lines(
    title: str,
    x: Sequence[float],
    series: Series,
    *,
    x_title: str = "",
    spec: str = "",
    span: tuple[float, float] | None = None,
    reference: float | None = None,
    caption: str = "",
) -> Markup:
    """A line for each series, inside the band of its intervals. A series may stop short of the last x."""
    bands, traces = [], []
    for index, (name, figures) in enumerate(series.items()):
        values, lows, highs = _columns(figures)
        colour, steps = _nth(COLOURS, index), [float(step) for step in x[: len(values)]]
        if any(low < high for low, high in zip(lows, highs, strict=True)):
            edge = [*zip(steps, highs, strict=True), *reversed([*zip(steps, lows, strict=True)])]
            xs, ys = zip(*(point for point in edge if math.isfinite(point[1])), strict=True)
            fill = {"fill": "toself", "fillcolor": colour, "opacity": 0.15, "mode": "none"}
            bands.append({"x": xs, "y": ys, "hoverinfo": "skip", "showlegend": False, **fill})
        traces.append(
            {
                "x": steps,
                "y": values,
                "mode": "lines+markers" if len(steps) <= _MOST_MARKERS else "lines",
                "line": {"color": colour, "width": 2.2, "dash": _nth(_DASHES, index)},
                "marker": {"symbol": _nth(_MARKERS, index), "size": 7},
                **_hover(name, [f"{name} · {x_title} {step:g}" for step in steps], figures, spec),
            }
        )
    layout = {
        "showlegend": len(series) > 1,
        "xaxis": {"title": {"text": label(x_title), "font": {"size": 13, "color": MUTED}}, "showgrid": False},
        "yaxis": {"tickformat": spec, "range": span},
        "shapes": _reference_line("y", reference),
    }
    return chart(title, bands + traces, layout, caption)


def heat_map(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Iterable[Iterable[Figure | None]],
    *,
    spec: str = "",
    centre: float | None = None,
    caption: str = "",
) -> Markup:
    """A matrix with its numbers written in. Given a centre, its two sides take two hues."""
    cells = [list(row) for row in values]
    labelled = len(rows) * len(columns) <= _MOST_LABELLED_CELLS
    trace = {
        "type": "heatmap",
        "z": [_columns(row)[0] for row in cells],
        "text": [[label(figure_parts(cell, spec)[0]) for cell in row] for row in cells],
        "texttemplate": "%{text}" if labelled else "",
        "hovertext": [
            _hover(name, [f"{name} · {column}" for column in columns], row, spec)["hovertext"]
            for name, row in zip(rows, cells, strict=True)
        ],
        "hoverinfo": "text",
        "textfont": {"color": INK},
        "colorscale": _SEQUENTIAL if centre is None else _DIVERGING,
        "zmid": centre,
        "showscale": not labelled,
        "xgap": 2,
        "ygap": 2,
    }
    layout = {
        "height": min(130 + 36 * len(rows), 900),
        "xaxis": {**_named_ticks(columns), "side": "top"},
        "yaxis": {**_named_ticks(rows), "autorange": "reversed"},
    }
    return chart(title, [trace], layout, caption)


def chart(title: str, traces: Sequence[Json], layout: Json, caption: str = "") -> Markup:
    """Any Plotly figure, in our theme. Pass every name that a user chose through `label`."""
    axis = {"gridcolor": GRID, "zerolinecolor": "#c3c8d4", "automargin": True, "fixedrange": True}
    theme = {
        "font": {"family": "system-ui, 'Segoe UI', 'Liberation Sans', sans-serif", "size": 13, "color": INK},
        "colorway": COLOURS,
        "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {"color": "#fff"}},
        "xaxis": axis,
        "yaxis": {**axis, "ticklabelstandoff": 6},
    }
    figure = {"data": traces, "layout": {"height": 320, "template": {"layout": theme}, **layout}}
    # JSON has no NaN or infinity, and Plotly draws a null as a gap.
    plain = json.loads(
        json.dumps(figure, default=lambda array: array.tolist()), parse_constant=lambda _: None
    )
    return render("chart.html", title=title, figure=plain, caption=caption)


def _columns(figures: Iterable[Figure | None]) -> tuple[list[float], list[float], list[float]]:
    triples = [bounds(figure) for figure in figures]
    return [t[0] for t in triples], [t[1] for t in triples], [t[2] for t in triples]


def _hover(name: str, points: Sequence[str], figures: Sequence[Figure | None], spec: str) -> Json:
    parts = (figure_parts(figure, spec) for figure in figures)
    texts = [
        f"{label(point)}<br><b>{value}</b>" + (f" ({interval})" if interval else "")
        for point, (value, interval) in zip(points, parts, strict=True)
    ]
    return {"name": label(name), "hovertext": texts, "hoverinfo": "text"}


def _named_ticks(names: Sequence[str]) -> Json:
    """An axis of numbers that shows names, so that equal names stay apart and "10" stays a name."""
    short = [name if len(name) <= _LONGEST_TICK else name[: _LONGEST_TICK - 1] + "…" for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) for name in short]}
    return {**ticks, "ticks": "", "showgrid": False, "zeroline": False}


def _reference_line(axis: str, at: float | None) -> list[Json]:
    across = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
    return (
        [] if at is None else [{"type": "line", "line": {"color": MUTED, "width": 1, "dash": "dash"}, **ends}]
    )


def _nth(choices: Sequence[str], index: int) -> str:
    return choices[index % len(choices)]
