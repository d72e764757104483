"""What a study returns: the paper's claims, each tested, and tables of our figures beside its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

import polars as pl
from markupsafe import Markup

from ludolab.api.results import Report
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.report.tables import table_file
from ludolab.report.text import findings_text, paragraph, text_table


@dataclass(frozen=True)
class Claim:
    """Something that the paper says. `holds` is None where our sample cannot tell."""

    statement: str
    holds: bool | None
    evidence: str

    @classmethod
    def above_zero(cls, statement: str, evidence: str, *figures: Estimate | None) -> Self:
        """It holds if every interval lies above zero, and fails if any lies at or below."""
        known = [figure for figure in figures if figure]
        if any(figure.high <= 0 for figure in known):
            return cls(statement, False, evidence)
        return cls(statement, all(figure and figure.low > 0 for figure in figures) or None, evidence)

    @property
    def finding(self) -> Finding:
        if self.holds is None:
            return Finding("warning", f"Undecided: {self.statement}.", self.evidence)
        if self.holds:
            return Finding("good", f"Reproduced: {self.statement}.", self.evidence)
        return Finding("bad", f"Not reproduced: {self.statement}.", self.evidence)


class Cell(NamedTuple):
    ours: Estimate | float | None
    paper: float | None = None

    def to_json(self) -> dict[str, Any]:
        ours = self.ours.to_json() if isinstance(self.ours, Estimate) else {"value": self.ours}
        return {**ours, "paper": self.paper}


@dataclass(frozen=True)
class Table:
    """Cells by row and column. A column that has published figures is followed by a column of them."""

    title: str
    rows: Mapping[str, Mapping[str, Cell]]
    spec: str | Sequence[str] = ".2f"  # one format, or one for each column
    note: str = ""

    def to_json(self) -> dict[str, Any]:
        return {
            row: {name: cell.to_json() for name, cell in cells.items()} for row, cells in self.rows.items()
        }

    def text(self) -> str:
        columns = [
            [column.title, *(shown(one, column.spec) for one in down)] for column, down in self._columns()
        ]
        header, *rows = zip([self.title, *self.rows], *columns, strict=True)
        return text_table(header, rows)

    def html(self) -> Markup:
        columns, figures = zip(*self._columns(), strict=True)
        return page.table([self.title, *columns], zip(self.rows, *figures, strict=True), self.note)

    def _columns(self) -> Iterator[tuple[page.Column, Sequence[Estimate | float | None]]]:
        for index, name in enumerate(next(iter(self.rows.values()))):
            spec = self.spec if isinstance(self.spec, str) else self.spec[index]
            ours, published = zip(*(cells[name] for cells in self.rows.values()), strict=True)
            yield page.Column(name, spec), ours
            if any(figure is not None for figure in published):
                yield page.Column("paper", spec), published


Block = Table | str  # a chart is `Markup`, and any other text is a paragraph


def shown(figure: Estimate | float | None, spec: str = ".2f") -> str:
    return "-" if figure is None else format(figure, spec)


@dataclass(frozen=True)
class Study(Report):
    name: str
    paper: str
    method: str  # what was played, and how that differs from the paper
    effort: Any  # the study's `Effort`
    seed: int
    claims: Sequence[Claim]
    sections: Mapping[str, Sequence[Block]]  # by heading
    trials: pl.DataFrame = field(compare=False)  # the figures behind the tables

    @property
    def tables(self) -> dict[str, Table]:
        blocks = (block for section in self.sections.values() for block in section)
        return {block.title: block for block in blocks if isinstance(block, Table)}

    @property
    def verdict(self) -> Finding:
        held, failed, undecided = (
            [claim.holds for claim in self.claims].count(x) for x in (True, False, None)
        )
        headline = (
            f"Of {len(self.claims)} claims, {held} reproduced, {failed} not, and {undecided} undecided."
        )
        return Finding("good" if held == len(self.claims) else "note", headline, self.method)

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "study": self.name,
            "paper": self.paper,
            "method": self.method,
            "effort": asdict(self.effort),
            "seed": self.seed,
            "claims": [asdict(claim) for claim in self.claims],
            "tables": {title: table.to_json() for title, table in self.tables.items()},
        }

    def summary(self) -> str:
        parts = [paragraph(self.paper), paragraph(self.verdict)]
        parts.append(findings_text(claim.finding for claim in self.claims))
        parts += [table.text() for table in self.tables.values()]
        return "\n\n".join([*parts, self._small_print()])

    def html(self) -> str:
        sections = [page.section("The paper's claims", page.findings(claim.finding for claim in self.claims))]
        for heading, blocks in self.sections.items():
            drawn = (block.html() if isinstance(block, Table) else block for block in blocks)
            sections.append(page.section(heading, *drawn))
        subtitle = f"{self.paper} {self._small_print()}"
        return page.page(f"Study: {self.name}", sections, subtitle=subtitle, verdict=self.verdict)

    def files(self) -> dict[str, str | bytes]:
        return {**super().files(), "trials.csv": table_file(self.trials)}

    def _small_print(self) -> str:
        cells = (
            cell for table in self.tables.values() for row in table.rows.values() for cell in row.values()
        )
        sampled = any(isinstance(cell.ours, Estimate) for cell in cells)
        return (
            "Columns headed “paper” quote the paper." + f" Intervals are 95%, at seed {self.seed}." * sampled
        )
