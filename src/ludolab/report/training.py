"""The summary and the page of `train`."""

from ludolab.agents.expert.agent import LEVELS
from ludolab.evaluation.training import VARIETY_EPISODES, TrainingRecord
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report import charts, page
from ludolab.report.text import findings_text, paragraph, text_table

_LARGE_GAIN = 0.1  # of wins


def headline(record: TrainingRecord) -> Finding:
    episodes, _ = record.curve[-1]
    return Finding(
        "good",
        f"The expert learned {record.game.name} from {episodes:,} games against itself.",
        f"Its method was {record.expert.method}.",
    )


def _findings(record: TrainingRecord) -> list[Finding]:
    (_, before), (_, last) = record.curve[-2:]
    found = [
        Finding("note", f"{record.variety:.0%} of {VARIETY_EPISODES} games against itself were distinct.")
    ]
    if (last - before).low > 0:
        found.append(Finding("warning", "It was still improving.", "More --effort would make it stronger."))
    if gain := record.gain:
        words = f"A learner that trained only to beat it gained {gain:.1%} of the wins."
        if gain.low > _LARGE_GAIN:
            found.append(
                Finding("warning", words, "So it has weaknesses. More --effort would make it stronger.")
            )
        else:
            found.append(Finding("note", words, "A better learner might gain more."))
    return found


def _share_title(record: TrainingRecord) -> str:
    return "Share of wins" + " against the expert" * (record.game.players > 1)


def _rows(record: TrainingRecord) -> list[tuple[str, str, Estimate]]:
    """The lower levels are the first checkpoints, unless they came with a warm start."""
    names = ["start", *LEVELS[:-1]] if not record.expert.warm_started else ["start"]
    names += [""] * (len(record.curve) - len(names))
    return [
        (f"{episodes:,}", name, share) for name, (episodes, share) in zip(names, record.curve, strict=True)
    ]


def summary(record: TrainingRecord) -> str:
    rows = [(episodes, name, f"{share:.0%}") for episodes, name, share in _rows(record)]
    table = text_table(("Games learned from", "Level", _share_title(record)), rows)
    return "\n\n".join([paragraph(headline(record)), findings_text(_findings(record)), table])


def training_page(record: TrainingRecord) -> str:
    episodes, shares = zip(*record.curve, strict=True)
    title, even = _share_title(record), 1 / record.game.players if record.game.players > 1 else None
    curve = charts.lines(
        title,
        episodes,
        {"checkpoint": shares},
        x_title="Games learned from",
        spec=".0%",
        span=(0, 1),
        reference=even,
    )
    columns: list[str | page.Column] = ["Games learned from", "Level", page.Column(title, ".0%")]
    sections = [
        page.section("Findings", page.findings(_findings(record))),
        page.section(
            "The learning curve", curve, page.table(columns, _rows(record), "All play with no search.")
        ),
    ]
    subtitle = f"Training an expert · Seed {record.seed} · Effort: {record.effort}"
    return page.page(record.game.name, sections, subtitle=subtitle, verdict=headline(record))
