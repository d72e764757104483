import json
import math
import re

import numpy as np
import pytest

from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report.charts import bars, heat_map, lines
from ludolab.report.numbers import figure_parts
from ludolab.report.page import Card, Column, cards, findings, folded, listing, page, section, table

NAME = '<b>x</b></script>&lt;"'
RATE = Estimate(0.5, 0.25, 0.625, 40)


def plain_blocks(name):
    return [
        name,
        findings([Finding("bad", name, name)]),
        cards([Card(name, name, note=name)]),
        table([name, Column(name, ".0%")], [[name, RATE]], name),
        folded(name, listing(f"+{name}", diff=True)),
    ]


def figure_of(block):
    return json.loads(re.search(r"json\">(.*)</script>", block).group(1), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("figure", "spec", "parts"),
    [
        (RATE, ".1%", ("50.0%", "25.0% to 62.5%")),
        (-1234.5678, "", ("−1,235", "")),
        (np.float32(0.12345), "", ("0.123", "")),
        (None, ".0%", ("–", "")),
        (math.nan, "", ("–", "")),
        (-0.001, ".0%", ("0%", "")),
        (np.int64(12), "d", ("12", "")),
    ],
)
def test_figures_are_written_with_their_intervals(figure, spec, parts):
    assert figure_parts(figure, spec) == parts


def test_a_page_holds_only_the_scripts_that_it_needs():
    assert "<script" not in page("t", [section("s", *plain_blocks('class="chart" class="film"'))])
    assert "Plotly.newPlot" in page("t", [section("s", folded("more", bars("b", ["a"], {"s": [1]})))])


def test_empty_sections_are_left_out():
    html = page(
        "t", [None, section("Nothing", findings([]), table(["a"], []), None), section("Some", "text")]
    )
    assert re.findall("<h2>(.*)</h2>", html) == ["Some"]


def test_whiskers_reach_the_bounds_and_missing_figures_are_gaps():
    [trace] = figure_of(bars("t", ["a", "a", "b"], {"s": [RATE, None, math.inf]}))["data"]
    assert trace["x"] == [0.5, None, None]
    assert (trace["error_x"]["arrayminus"][0], trace["error_x"]["array"][0]) == (0.25, 0.125)


def test_names_stay_text_in_a_browser(open_page):
    charts = [
        bars(NAME, [NAME], {NAME: [RATE], "other": [0.1]}),
        lines(NAME, [0, 1], {NAME: [RATE, RATE], "other": [0.1]}, x_title=NAME),
        heat_map(NAME, [NAME], [NAME], [[RATE]], centre=0.5),
    ]
    sections = [section(NAME, *plain_blocks(NAME), *charts)]
    tab = open_page(page(NAME, sections, subtitle=NAME, verdict=Finding("good", NAME)))
    tab.wait_for_selector(".heatmaplayer text")
    assert tab.locator("b").count() == 0
    assert tab.locator("h1").text_content() == NAME
    shown = [chart.locator("text").all_text_contents().count(NAME) for chart in tab.locator(".chart").all()]
    assert shown == [2, 2, 2]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380
