"""Pages of new games and of new levels, each with a replay."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from ludolab.agents import agent
from ludolab.arena.episodes import Series, play
from ludolab.arena.tracing import recordings
from ludolab.core.game import Game
from ludolab.generation.candidates import Verdict
from ludolab.generation.games.evolution import Milestone
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report.charts import lines
from ludolab.report.film import replay_player
from ludolab.report.page import Column, Section, folded, listing, page, section, side_by_side, table

MOST_SHOWN = 10
_GLIMPSE_TICKS = 80
_MOST_REASONS = 12
_COUNTS = ("moves", "ticks", "mechanics", "length")

Rejections = Sequence[tuple[str, int]]


class Exhibit(NamedTuple):
    name: str
    note: str
    game: Game
    verdict: Verdict


def games_page(
    headline: str,
    exhibits: Sequence[Exhibit],
    history: Sequence[Milestone],
    rejections: Rejections,
    seed: int,
) -> str:
    sections = [
        section("Confirmed on fresh seeds", _figures(exhibits, with_fitness=True)),
        *(
            section(one.name, side_by_side(_replay(one, ""), listing(one.game.source.rules.content)))
            for one in exhibits
        ),
        section("The search", _course(history)),
        _rejected(rejections),
    ]
    return page("New games", sections, subtitle=f"Seed {seed}", verdict=_verdict(headline))


def levels_page(headline: str, exhibits: Sequence[Exhibit], rejections: Rejections, seed: int) -> str:
    source = exhibits[0].game.source
    sections = [
        section("Levels", side_by_side(*(_replay(one, one.name) for one in exhibits))),
        section("Confirmed on fresh seeds", _figures(exhibits, with_fitness=False)),
        _rejected(rejections),
        section("", folded("The rules", listing(source.rules.content))),
    ]
    title = f"New levels for {source.name}"
    return page(title, sections, subtitle=f"Seed {seed}", verdict=_verdict(headline))


def _verdict(headline: str) -> Finding:
    first, _, rest = headline.partition(". ")
    return Finding("note", first.removesuffix(".") + ".", rest)


def _replay(exhibit: Exhibit, title: str) -> Markup:
    game, verdict = exhibit.game, exhibit.verdict
    if verdict.script:
        players = " and ".join(dict.fromkeys(verdict.agents))
        return replay_player(verdict.script.on(game), title, f"Played by {players}. {exhibit.note}")
    played = play(
        [Series(game, (agent("random"),) * game.players, 1)], max_ticks=_GLIMPSE_TICKS, actions=True
    )
    return replay_player(recordings(game, played)[0], title, f"A glimpse of random play. {exhibit.note}")


def _figures(exhibits: Sequence[Exhibit], with_fitness: bool) -> Markup | None:
    def cells(verdict: Verdict) -> dict[str, Estimate | float | None]:
        figures = {name: one if one.samples else one.value for name, one in verdict.figures.items()}
        return {"fitness": verdict.fitness, **figures} if with_fitness else dict(figures)

    if not exhibits[0].verdict.figures:
        return None
    columns = [
        Column(name.replace("_", " ").capitalize(), ".0f" if name in _COUNTS else ".2f")
        for name in cells(exhibits[0].verdict)
    ]
    return table(["", *columns], [[one.name, *cells(one.verdict).values()] for one in exhibits])


def _course(history: Sequence[Milestone]) -> Markup | None:
    if not history:
        return None
    counts = [mark.candidates for mark in history]
    fitness = {"Best": [mark.best for mark in history], "Median": [mark.median for mark in history]}
    caption = "From a few short episodes each, so the best is flattered."
    return side_by_side(
        lines("Fitness in the archive", counts, fitness, x_title="Candidates", spec=".2f", caption=caption),
        lines(
            "Sorts of game found",
            counts,
            {"Cells filled": [mark.elites for mark in history]},
            x_title="Candidates",
            spec=".0f",
            caption="The archive keeps the best game for each combination of descriptors.",
        ),
    )


def _rejected(rejections: Rejections) -> Section | None:
    if not rejections:
        return None
    caption = "The table of candidates has each one, with its text."
    return section(
        "Why others were rejected",
        table(["Reason", Column("Times", ",.0f")], rejections[:_MOST_REASONS], caption),
    )
