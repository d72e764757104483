"""The summary of `simulate`."""

import polars as pl

from ludolab.core.game import Game
from ludolab.measures.estimates import mean, proportion
from ludolab.report.text import paragraph, text_table


def episodes_summary(game: Game, episodes: pl.DataFrame) -> str:
    """A table from `simulate`, in a few lines. Episodes that ended in a fault are counted apart."""
    faults = episodes["fault"].drop_nulls().value_counts().sort("fault").rows()
    left_out = [
        f"{count:,} of {len(episodes):,} episodes ended at a fault, and are left out: {text}."
        for text, count in faults
    ]
    episodes = episodes.filter(pl.col("fault").is_null())
    return "\n\n".join([*map(paragraph, left_out), *([_results(game, episodes)] if len(episodes) else [])])


def _results(game: Game, episodes: pl.DataFrame) -> str:
    finished = episodes.filter(pl.col("payoff_0").is_not_null()) if game.model.payoff else episodes.clear()
    rows = [
        [
            f"{seat + 1}: {episodes[f'agent_{seat}'][0]}",
            *(
                f"{proportion(episodes[f'result_{seat}'] == result):.1%}"
                for result in ("win", "draw", "loss")
            ),
            mean(episodes[f"score_{seat}"]),
            *([mean(finished[f"payoff_{seat}"])] if len(finished) else []),
        ]
        for seat in range(game.players)
    ]
    endings = ", ".join(
        f"{count:,} {ending}" for ending, count in episodes["ending"].value_counts().sort("ending").rows()
    )
    heading = f"{game.name}: {len(episodes):,} episodes of {mean(episodes['ticks']):.1f} ticks ({endings})."
    columns = ("player", "won", "drawn", "lost", "score", "payoff")[: len(rows[0])]
    return f"{heading}\n\n{text_table(columns, rows)}"
