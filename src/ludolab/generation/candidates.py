"""Candidate games and levels, the results of their trials, and the table of all trials."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ludolab.core.faults import FaultError
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.core.streams import child_seed
from ludolab.generation.playback import ActionScript
from ludolab.measures.estimates import Estimate
from ludolab.search.loop import Outcome, Search

ERROR = "error: "  # the prefix of the reason when a trial raised an exception
EXPLODES = "explodes: too many sprites"
_ROWS_AT_A_TIME = 1000
_COLUMNS = {
    **dict.fromkeys(("name", "stage", "operator", "parents"), pl.String),
    "seed": pl.Int64,
    "fitness": pl.Float64,
    **dict.fromkeys(("rejected", "rules", "level"), pl.String),
}


class Rejected(Exception):
    """Raised with the reason by any stage of a trial, so that the more costly stages are skipped."""


@dataclass(frozen=True)
class Candidate:
    source: Source
    operator: str  # what made it
    parents: tuple[str, ...]
    seed: int  # for the episodes that evaluate it

    @property
    def name(self) -> str:
        return self.source.name


@dataclass(frozen=True)
class TrialResult:
    """The result of evaluating one candidate. Stored searches hold these fields by name."""

    rejected: str | None = None
    fitness: float | None = None
    figures: dict[str, Estimate] = field(default_factory=dict)
    place: Sequence[float] = ()  # its descriptors, each from 0 to 1
    script: ActionScript | None = None  # its best episode
    agents: Sequence[str] = ()  # the agents that played that episode
    successor: Source | None = None  # the polished game, if this trial polished it
    gain: Estimate | None = None  # in fitness over its origin, from later trials; never stored

    @classmethod
    def of(cls, outcome: Outcome[Any]) -> "TrialResult":
        """Read a result from the JSON that a search stores."""
        if outcome.failure:
            return cls(f"{ERROR}{outcome.failure}")
        data = outcome.value
        figures = {name: Estimate.from_json(figure) for name, figure in data["figures"].items()}
        script = data["script"] and ActionScript(*data["script"])
        successor = data["successor"] and Source.from_json(data["successor"])
        return cls(**data | {"figures": figures, "script": script, "successor": successor})


Evaluator = Callable[[Candidate, Progress], TrialResult]
Evaluated = tuple[Candidate, TrialResult]


def run_trials(
    search: Search, stage: str, evaluator: Evaluator, candidates: Sequence[Candidate], needed: int
) -> list[Evaluated]:
    """Evaluate a batch. When the time is up and `needed` candidates have passed, the rest are skipped."""

    def enough(outcomes: list[Outcome[Candidate]]) -> bool:
        return sum(not TrialResult.of(one).rejected for one in outcomes) >= needed

    outcomes = search.evaluate(stage, functools.partial(_run_trial, evaluator), candidates, enough)
    return [(outcome.candidate, TrialResult.of(outcome)) for outcome in outcomes]


def passed(trials: Iterable[Evaluated]) -> list[Evaluated]:
    return [(candidate, result) for candidate, result in trials if not result.rejected]


def _run_trial(evaluator: Evaluator, candidate: Candidate, progress: Progress) -> TrialResult:
    try:
        return evaluator(candidate, progress.muted())
    except Rejected as reason:
        return TrialResult(str(reason))
    except FaultError as error:
        return TrialResult("a rule cannot be carried out" if error.diagnostics[0].span.line else EXPLODES)


def fingerprint(source: Source) -> str:
    """A hash of a game's rules and levels, as six hexadecimal digits."""
    texts = (text.content for text in (source.rules, *source.levels))
    return f"{child_seed(0, *texts):016x}"[-6:]


def short_seed(seed: int, *labels: str) -> int:
    """A child seed that is small enough for a spreadsheet to hold exactly."""
    return child_seed(seed, *labels) >> 16


def candidate_table(history: Iterable[Outcome[Any]]) -> pl.DataFrame:
    """A row for each trial, with a column for each figure and descriptor."""
    rows, parts = map(_row, history), [pl.DataFrame(schema=_COLUMNS)]
    while some := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
        parts.append(pl.DataFrame(some, schema_overrides=_COLUMNS, infer_schema_length=None))
    table = pl.concat(parts, how="diagonal")
    return table.select(pl.exclude("rules", "level"), "rules", "level")


def _row(outcome: Outcome[Any]) -> dict[str, Any]:
    candidate, result = outcome.candidate, TrialResult.of(outcome)
    source = candidate["source"]
    return {
        "name": source["name"],
        "stage": outcome.stage.lower(),
        "operator": candidate["operator"],
        "parents": " ".join(candidate["parents"]),
        "seed": candidate["seed"],
        "fitness": result.fitness,
        "rejected": result.rejected,
        "rules": source["rules"]["content"],
        "level": source["levels"][0]["content"] if source["levels"] else None,
        **{name: float(figure.value) for name, figure in result.figures.items()},
        **{f"descriptor_{number}": float(value) for number, value in enumerate(result.place)},
    }


def rejections(candidates: pl.DataFrame) -> list[tuple[str, int]]:
    """The reasons for rejection with their counts, commonest first. Names and numbers are ignored."""
    reason = pl.col("rejected")
    kind = reason.str.replace_all(r"'[^']*'", "X").str.replace_all(r"\b\d+\b", "N")
    kinds = candidates.select(pl.when(reason.str.starts_with(ERROR)).then(reason).otherwise(kind))["rejected"]
    counts = kinds.drop_nulls().value_counts().sort("count", "rejected", descending=[True, False])
    return counts.rows()
