"""The page of a metagame, and the tables that it shares with the terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from ludolab.evaluation.metagame import Analysis, Sampling, Share, Solving, central
from ludolab.evaluation.metagame_findings import findings, method, verdict
from ludolab.report import charts, page
from ludolab.report.judgement import levels_table
from ludolab.report.sheets import sheet_findings, sheet_section
from ludolab.report.tables import Table
from ludolab.report.text import findings_text, paragraph, paragraphs
from ludolab.solvers.arrays import Reals

_WIDEST_MATRIX, _WIDEST_ESTIMATE = 16, 4  # materials, in a terminal
_MOST_NODES = 30
_MOST_LABELLED_METAS = 40
_FAINT = "#c3c8d4"
_NASH_NOTE = "Nothing beats an opponent who picks by the Nash weights."
_SHARE_NOTE = "A class's share is its mean against all classes, itself included."


def short_names(analysis: Analysis) -> list[str]:
    """Initials where those tell the materials apart, and else their numbers."""
    initials = ["".join(name[0] for name in material) for material in analysis.materials]
    clear = len(set(initials)) == len(initials) and all(len(short) <= 4 for short in initials)
    return initials if clear else [str(number + 1) for number in range(len(initials))]


def _choice_tables(analysis: Analysis) -> list[Table]:
    """How good each class and each material is. If those are the same, one table, the strongest first."""
    choice, names = analysis.choice, _full_names(analysis)
    rates, nash = choice.class_rates, {"Nash weight": choice.nash, "Loss against the mixture": choice.losses}
    if analysis.picks_a_class:
        columns = {"Share of wins": list(rates.values()), **nash}
        table = _shares(_labelled(analysis, "Class"), names, columns, f"{_SHARE_NOTE} {_NASH_NOTE}")
        return [table._replace(rows=sorted(table.rows, key=lambda row: -central(row[1])))]
    by_class: dict[str, Iterable[Share]] = {"Share of wins": rates.values()}
    if isinstance(how := analysis.method, Solving):
        finals = [how.chain_class_rates[name] for name in rates]
        by_class = {"Chain's final strategies": finals, "Optimal play": rates.values()}
    naive = {"Against naive": analysis.chain.values[0].tolist()} if analysis.chain else {}
    note = "A class's share is the mean, over the materials that hold it, against all materials."
    return [
        _shares(_labelled(analysis, "Class"), rates, by_class, note),
        _shares(_labelled(analysis, "Material"), names, {**naive, **nash}, _NASH_NOTE),
    ]


def _shares(
    title: str, names: Iterable[str], columns: Mapping[str, Iterable[Share]], note: str = ""
) -> Table:
    return Table([title, *columns], list(zip(names, *columns.values(), strict=True)), note, ".1%")


def _seat_table(analysis: Analysis) -> Table:
    names = [f"Player {seat + 1}'s wins (a draw is split)" for seat in range(len(analysis.seats))]
    names += [
        "Games drawn",
        "Games that never end" if isinstance(analysis.method, Solving) else "Games cut short",
    ]
    shares = [*analysis.seats, analysis.drawn, analysis.endless]
    if not (analysis.game.model.payoff and analysis.payoffs):
        return _shares(_labelled(analysis, "Outcome"), names, {"Share": shares})
    payoffs = [*(f"{one:.3f}" for one in analysis.payoffs), "", ""]
    rows = list(zip(names, shares, payoffs, strict=True))
    return Table([_labelled(analysis, "Outcome"), "Share", "Mean payoff"], rows, spec=".1%")


def metagame_text(analysis: Analysis) -> str:
    tables, shorts = (
        _choice_tables(analysis) if analysis.materials else [_seat_table(analysis)],
        short_names(analysis),
    )
    if 0 < len(shorts) <= (_WIDEST_MATRIX if isinstance(analysis.method, Solving) else _WIDEST_ESTIMATE):
        rows = [[name, *row] for name, row in zip(shorts, analysis.choice.matrix, strict=True)]
        tables.append(Table([_labelled(analysis, "Row beats column"), *shorts], rows, spec=".0%"))
    if len(analysis.by_skill) > 1:
        tables.append(levels_table(analysis.by_skill))
    return paragraphs(
        findings_text(sheet_findings(analysis.game)),
        paragraph(verdict(analysis)),
        findings_text(findings(analysis)),
        *map(Table.text, tables),
        paragraph(method(analysis)),
    )


def metagame_page(analysis: Analysis) -> str:
    sections = [
        sheet_section(analysis.game),
        page.section("Findings", page.findings(found)) if (found := findings(analysis)) else None,
    ]
    if analysis.materials:
        sections += [
            page.section("What to pick", *map(Table.html, _choice_tables(analysis))),
            page.section("Who beats whom", _counters(analysis), _matrix(analysis)),
        ]
    if chain := analysis.chain:
        title = f"Each {analysis.noun}'s best counter to the meta"
        chart = chain_chart(title, chain.values, chain.metas, short_names(analysis), _full_names(analysis))
        sections.append(page.section("How the meta moves", chart))
    if len(analysis.by_skill) > 1:
        sections.append(page.section("By level of skill", levels_table(analysis.by_skill).html(fold=True)))
    sections.append(page.section("Outcomes", _seat_table(analysis).html()))
    title = _labelled(analysis, f"The metagame of {analysis.game.name}")
    return page.page(title, sections, subtitle=method(analysis), verdict=verdict(analysis))


def _labelled(analysis: Analysis, title: str) -> str:
    return f"{title} (estimate)" if isinstance(analysis.method, Sampling) else title


def _full_names(analysis: Analysis) -> list[str]:
    return [f"{short}: {name}" for short, name in zip(short_names(analysis), analysis.names, strict=True)]


def chain_chart(
    title: str, values: Reals, metas: Sequence[int], shorts: Sequence[str], names: Sequence[str]
) -> Markup:
    """The paper's Figure 1, from a chain's values [round, material] and each round's meta."""
    rounds, distinct = list(range(len(metas))), dict.fromkeys(metas)
    colours = {meta: charts.COLOURS[place % len(charts.COLOURS)] for place, meta in enumerate(distinct)}
    traces: list[charts.Json] = [
        {
            "x": rounds,
            "y": values[:, material],
            "mode": "lines",
            "name": charts.label(name),
            "line": {"color": colours.get(material, _FAINT), "width": 1.5 if material in colours else 1},
            "showlegend": material in colours,
            "hovertext": [f"{charts.label(name)}<br><b>{value:.1%}</b>" for value in values[:, material]],
            "hoverinfo": "text",
        }
        for material, name in sorted(enumerate(names), key=lambda named: named[0] in colours)
    ]
    traces.append(
        {
            "x": rounds,
            "y": values[rounds, metas],
            "mode": "markers+text" if len(rounds) <= _MOST_LABELLED_METAS else "markers",
            "text": [charts.label(shorts[meta]) for meta in metas],
            "textposition": "top center",
            "cliponaxis": False,
            "marker": {"size": 9, "color": [colours[meta] for meta in metas]},
            "showlegend": False,
            "hoverinfo": "skip",
        }
    )
    even = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5}
    layout = {
        "height": 440,
        "xaxis": {
            "title": {"text": "round of countering"},
            "showgrid": False,
            "zeroline": False,
            "dtick": math.ceil(len(rounds) / 12),
        },
        "yaxis": {"tickformat": ".0%"},
        "shapes": [{**even, "line": {"color": charts.MUTED, "width": 1, "dash": "dash"}}],
    }
    caption = (
        "Round 0 counters the naive player, and each later round the meta before it. A dot marks the best "
        "counter, which becomes the meta. Grey lines never do."
    )
    return charts.chart(title, traces, layout, caption)


def _counters(analysis: Analysis) -> Markup | None:
    """The materials in a ring. All arrows would be a thicket, and the matrix below has them."""
    count = len(analysis.materials)
    if count > _MOST_NODES:
        return None
    matrix = analysis.choice.central_matrix
    nash = [central(weight) for weight in analysis.choice.nash]
    xs, ys = ([turn(math.tau * node / count) for node in range(count)] for turn in (math.sin, math.cos))
    sizes = [38 + 26 * weight for weight in nash]
    arrows = [
        {
            "x": xs[loser],
            "y": ys[loser],
            "ax": xs[winner],
            "ay": ys[winner],
            "axref": "x",
            "ayref": "y",
            "standoff": sizes[loser] / 2 + 3,
            "startstandoff": sizes[winner] / 2,
            "text": "",
            "arrowhead": 2,
            "arrowwidth": 2.6 if mixed else 1.4,
            "arrowcolor": charts.COLOURS[0] if mixed else charts.MUTED,
        }
        for winner, loser in np.argwhere(matrix > 0.5 + 1e-9).tolist()
        if (mixed := nash[winner] and nash[loser]) or winner == matrix[:, loser].argmax()
    ]
    nodes = {
        "x": xs,
        "y": ys,
        "mode": "markers+text",
        "text": [charts.label(short) for short in short_names(analysis)],
        "textfont": {"color": ["#fff" if weight else charts.INK for weight in nash]},
        "marker": {
            "size": sizes,
            "opacity": 1,
            "color": [charts.COLOURS[0] if w else charts.GRID for w in nash],
        },
        "hovertext": [charts.label(name) for name in analysis.names],
        "hoverinfo": "text",
    }
    axis = {"visible": False, "range": (-1.2, 1.2)}
    layout = {
        "height": max(400, 20 * count),
        "xaxis": axis,
        "yaxis": {**axis, "scaleanchor": "x"},
        "annotations": arrows,
    }
    caption = (
        f"An arrow runs to each {analysis.noun} from its hardest counter. Those in the Nash mixture are "
        "blue, with all the arrows among them, and sized by their weight."
    )
    return charts.chart(_labelled(analysis, "Counters"), [nodes], layout, caption)


def _matrix(analysis: Analysis) -> Markup:
    how = analysis.method
    play = (
        "Optimal play"
        if isinstance(how, Solving)
        else f"Played by {how.agent or 'the rules alone'}; point at a cell for its interval"
    )
    return charts.heat_map(
        _labelled(analysis, "How often the row beats the column"),
        _full_names(analysis),
        short_names(analysis),
        analysis.choice.matrix,
        spec=".0%",
        centre=0.5,
        caption=f"{play}. A coin gives out the seats, and a draw counts half.",
    )
