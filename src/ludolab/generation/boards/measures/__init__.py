"""What can be asked of a board. Each measure gives a score from 0 to 1, and never reads a whole board.

It is called with its own record, its own table (0 if it needs none) and the changes since its last call.
From these it updates the sums that it keeps, which start as those of an empty board. The sums are whole
numbers, so a board has the same score by whatever way it is reached.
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
# What the annealer climbs in place of a measure that is too flat to show the way.
SURROGATES = {"even-corners": neighbours.even_corners_surrogate}
