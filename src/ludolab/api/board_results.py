"""What `generate_board` returns."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from markupsafe import Markup

from ludolab.api.loading import PathLike
from ludolab.api.results import Report, findings_text, paragraph, text_table
from ludolab.api.saving import Files, OutputFolder
from ludolab.core.lazy import lazy
from ludolab.generation.boards.fairness import Trial, level_text
from ludolab.generation.boards.genetic import Genetic
from ludolab.generation.boards.runs import Found, Job
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.report.boards import board_figure, board_svg, population_charts, runs_chart
from ludolab.report.charts import bars

_WINS = "first seat wins"
_NEAR = 0.03  # of the wins: a smaller miss is not worth a warning, however certain
_MOST_TILES_DRAWN = 10_000  # on the page, over all boards


@dataclass(frozen=True, repr=False)
class Boards(Report):
    """Distinct boards, best first. Where none meets the constraints, it holds the nearest miss."""

    job: Job
    boards: tuple[Found, ...]
    asked: int
    evaluations: int
    failures: int  # evaluations in which a user's heuristic raised an exception
    first_failure: str
    trial: Trial | None
    episodes: int  # played in all
    first_number: int = 1

    @property
    def fitness(self) -> float:
        return max(one.fitness for one in self.boards)

    @property
    def method(self) -> str:
        return "genetic" if isinstance(self.job.method, Genetic) else "annealing"

    def findings(self) -> list[Finding]:
        """The verdict, then anything else worth knowing."""
        found, count = [self._verdict()], len(self.boards)
        if self.boards[0].is_legal and count < self.asked:
            detail = "The specification may allow no more: lock fewer tiles, or loosen a constraint."
            found.append(
                Finding("warning", f"Only {count} of {self.asked} boards could be made distinct.", detail)
            )
        if self.failures:
            headline = f"A heuristic failed on {self.failures:,} boards, which were given a fitness of 0."
            found.append(Finding("warning", headline, f"The first failure was {self.first_failure}"))
        return found

    def _verdict(self) -> Finding:
        best, spec = self.boards[0], self.job.spec
        effort = f"{self.evaluations:,} evaluations by the {self.method} search"
        if not best.is_legal:
            broken = ", ".join(
                f"{one.name} ({best.scores[one.name]:.3f} of {one.enough:g})"
                for one in spec.criteria
                if one.weight is None and best.scores[one.name] < one.enough
            )
            detail = (
                f"After {effort}, the nearest board still breaks: {broken}. The constraints may be "
                "impossible: loosen one or turn it into a `prefer`, or else allow more evaluations."
            )
            return Finding("bad", "No board meets the constraints.", detail)
        boards = f"{len(self.boards)} distinct boards" if len(self.boards) > 1 else "1 board"
        if not self.trial:
            detail = f"It took {effort}. Meeting the constraints scores 1, and the heuristics up to 1 more."
            return Finding("good", f"{boards}, with a best fitness of {self.fitness:.3f}.", detail)
        wanted, shares = self.trial.wanted, [one.first_seat for one in self.boards if one.first_seat]
        missed = sum(not (s.low <= wanted <= s.high or abs(s.value - wanted) <= _NEAR) for s in shares)
        low, high = (f"{end(share.value for share in shares):.0%}" for end in (min, max))
        wins = low if low == high else f"{low} to {high}"
        detail = (
            f"The aim was {wanted:.0%}{f', which {missed} missed by more than chance' * bool(missed)}. "
            f"Each figure is from {self.trial.episodes:,} fresh games of {self.trial.game.name} between "
            f"{self.trial.agent.name} agents; other players may find the boards otherwise. "
            f"It took {self.episodes:,} games and {effort}."
        )
        return Finding(
            "warning" if missed else "good", f"{boards} on which the first seat wins {wins}.", detail
        )

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "specification": self.job.spec.name,
            "method": self.method,
            "fitness": self.fitness,
            "evaluations": self.evaluations,
            "constraints_met": self.boards[0].is_legal,
            "findings": [asdict(finding) for finding in self.findings()],
            "wanted_share": self.trial.wanted if self.trial else None,
            "episodes": self.episodes,
            "boards": [{**_board_json(one), "curve": asdict(one.curve)} for one in self.boards],
        }

    def summary(self) -> str:
        verdict, *others = self.findings()
        header, rows = self._table()
        specs = [".1%" if title == _WINS else ".3f" for title in header[1:]]
        table = text_table(header, ([name, *map(format, cells, specs)] for name, *cells in rows))
        return "\n\n".join(filter(None, [paragraph(verdict), table, findings_text(others)]))

    def html(self) -> str:
        verdict, *others = self.findings()
        (first, *header), rows = self._table()
        columns = [page.Column(title, ".1%" if title == _WINS else ".3f") for title in header]
        drawn = _MOST_TILES_DRAWN // len(self.job.spec.grid.tiles)
        pictures = map(board_figure, self._pictures[:drawn], self._titles(), map(_caption, self.boards))
        left_out = "There are too many tiles to draw them all here: each board is saved as an SVG file."
        sections = [
            page.section("", page.findings(others)),
            page.section("Boards", page.side_by_side(*pictures), left_out * (drawn < len(self.boards))),
            page.section("Scores", page.table([first, *columns], rows), self._shares_chart()),
            page.section("The search", self._search_charts()),
            page.section("Specification", page.listing(self.job.spec.text.content)),
        ]
        return page.page(f"Boards for {self.job.spec.name}", sections, verdict=verdict)

    def board_files(self) -> dict[str, str]:
        """Each board as data and as a picture and, where it was played on, as a level of the game."""
        return {
            f"{self.job.spec.name}-{number}.{suffix}": text
            for number, texts in enumerate(self._texts, self.first_number)
            for suffix, text in texts.items()
        }

    @lazy
    def _pictures(self) -> list[Markup]:
        return [board_svg(one.board) for one in self.boards]

    @lazy
    def _texts(self) -> list[dict[str, str]]:
        """Each board's files, by suffix."""
        return [
            {"json": json.dumps(_board_json(one), indent=1), "svg": str(picture)}
            | ({"txt": level_text(self.trial.game, one.board)} if self.trial else {})
            for one, picture in zip(self.boards, self._pictures, strict=True)
        ]

    def files(self) -> dict[str, str | bytes]:
        return {**self.board_files(), **super().files()}

    def numbered_for(self, folder: PathLike) -> Self:
        """The same boards, numbered so as to replace none that are in a folder already."""
        output, numbered = OutputFolder(folder), self
        while not output.accepts(numbered.board_files()):
            numbered = replace(numbered, first_number=numbered.first_number + len(self.boards))
        return numbered

    def files_for(self, folder: OutputFolder) -> Files:
        return self.numbered_for(folder.path).files()

    def _table(self) -> tuple[list[str], list[list[Any]]]:
        played = self.boards[0].first_seat is not None
        met = {one.name for one in self.job.spec.criteria if one.weight is None and self.boards[0].is_legal}
        shown = [name for name in self.boards[0].scores if name not in met]
        header = ["board", *[_WINS] * played, "fitness", *shown]
        rows = [
            [str(number), *[one.first_seat] * played, one.fitness, *map(one.scores.get, shown)]
            for number, one in enumerate(self.boards, self.first_number)
        ]
        return header, rows

    def _titles(self) -> list[str]:
        return [f"Board {self.first_number + index}" for index in range(len(self.boards))]

    def _search_charts(self) -> str:
        if isinstance(self.job.method, Genetic):
            return population_charts(self.boards[0].curve, self.job.method.population)
        caption = "These runs came before the boards were retouched by play." if self.trial else ""
        return runs_chart(dict(zip(self._titles(), (one.curve for one in self.boards), strict=True)), caption)

    def _shares_chart(self) -> str | None:
        if not self.trial or not self.boards[0].first_seat:
            return None
        series = {"First seat": [one.first_seat for one in self.boards]}
        caption = "A draw counts half. The whiskers are 95% intervals, and the dashed line is the aim."
        title = "The first seat's share of wins"
        return bars(
            title,
            self._titles(),
            series,
            spec=".0%",
            span=(0, 1),
            reference=self.trial.wanted,
            caption=caption,
        )


def _board_json(found: Found) -> dict[str, Any]:
    share = found.first_seat.to_json() if found.first_seat else None
    return {"fitness": found.fitness, "scores": found.scores, "first_seat": share, **found.board.to_json()}


def _caption(found: Found) -> str:
    wins = f" The first seat wins {found.first_seat:.0%}." if found.first_seat else ""
    return f"Fitness {found.fitness:.3f}.{wins}"
