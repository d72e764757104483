"""The metrics of a simulator, for `balance` and `compare`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ludolab.external.playing import Sample
from ludolab.solvers.arrays import Reals

DRAWS = "draw_rate"


class SideMetric(NamedTuple):
    title: str
    results: Callable[[Sample], Reals]  # its value in each match that it concerns
    per_round: int  # how many such matches a round has
    sides: tuple[str, ...] = ()


def metrics_of_sides(names: Sequence[str], *, with_matchups: bool) -> dict[str, SideMetric]:
    """A matchup is named once, with its sides in the order of `names`."""
    others, everyone = len(names) - 1, len(names) * (len(names) - 1)
    found = {
        f"side.{name}": SideMetric(
            f"Wins with {name}", partial(Sample.of_side, side=side), 2 * others, (name,)
        )
        for side, name in enumerate(names)
    }
    for (side, name), (other, rival) in combinations(enumerate(names), 2) if with_matchups else ():
        results = partial(Sample.of_pair, side=side, other=other)
        title = f"Wins with {name} against {rival}"
        found[f"matchup.{name}.{rival}"] = SideMetric(title, results, 2, (name, rival))
    return found | {
        "seat.1": SideMetric("Wins as side_a", lambda sample: sample.of_side_a, everyone),
        DRAWS: SideMetric("Draws", lambda sample: np.asarray(sample.of_side_a == 0.5, float), everyone),
    }
