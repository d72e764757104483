"""A game's features as a dense array: planes [feature, row, column] on a board, and else a flat vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.features import ANYWHERE, FEATURE_BYTES, Feature
from ludolab.core.game import Game
from ludolab.core.native import routine
from ludolab.core.pointers import call, view
from ludolab.core.records import Buffer

Floats = NDArray[np.float32]
Request = tuple[int, int, int, int, int]  # the function that lists features, and its four arguments


@routine
def _fill_planes(request: Request, board: Floats, out: Floats) -> None:
    """The first plane is the board. A general feature fills its plane."""
    rows, columns = board.shape
    for row in range(rows):
        for column in range(columns):
            out[0, row, column] = board[row, column]
    for index in range(call(request[0], request[1:])):
        feature = view(request[4] + index * FEATURE_BYTES, Feature)
        if feature.place != ANYWHERE:
            out[1 + feature.number, feature.place // columns, feature.place % columns] += feature.value
            continue
        for row in range(rows):
            for column in range(columns):
                out[1 + feature.number, row, column] += feature.value * board[row, column]


@routine
def _fill_vector(request: Request, placed: int, places: int, out: Floats) -> None:
    """Each place's features, and then the general ones."""
    for index in range(call(request[0], request[1:])):
        feature = view(request[4] + index * FEATURE_BYTES, Feature)
        place = places - 1 if feature.place == ANYWHERE else feature.place
        out[place * placed + feature.number] += feature.value


class DenseFeatures:
    """One level's features."""

    def __init__(self, game: Game) -> None:
        self._game, self._features, model = game, game.features, game.model
        self._listed = Buffer(game.features.most * FEATURE_BYTES)
        self._board = np.ones((model.rows, model.columns), np.float32)
        self._board.flat[list(game.holes)] = 0
        by_place = (f"{place} {name}" for place in game.features.places for name in game.features.placed)
        self.names = ("board", *game.features.names) if game.tiling else (*by_place, *game.features.general)

    def fill(self, state: int, seat: int, out: Floats) -> None:
        """Read the state at an address into an array of zeros, which may be larger than they need."""
        features = self._features
        request = features.list_state, self._game.model.game, state, seat, self._listed.address
        if self._game.tiling:
            _fill_planes(request, self._board, out)
        else:
            _fill_vector(request, len(features.placed), len(features.places), out)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._game,)
