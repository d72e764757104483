"""The measures of a board. Each gives a score from 0 to 1, and is computed incrementally.

A measure is called with its record, its table (or 0) and the changes since its last call. From these it
updates its sums, which start as those of an empty board. The sums are integers, so a board's score does not
depend on the order of the changes.
"""

from typing import Any

from ludolab.core.native import Entry
from ludolab.generation.boards.measures import neighbours, tiles

NATIVE: dict[str, Entry[Any, float]] = {
    "apart": neighbours.apart,
    "count": tiles.count,
    "even": neighbours.even,
    "even-corners": neighbours.even_corners,
    "fair-worth": tiles.fair_worth,
    "mono": tiles.mono,
    "on-target": tiles.on_target,
    "shares": tiles.shares,
    "stock": tiles.stock,
    "symmetry": tiles.symmetry,
    "unlike": tiles.unlike,
}
# Smooth versions that annealing maximises in place of a measure that most moves do not change.
SURROGATES = {"even-corners": neighbours.even_corners_surrogate}
