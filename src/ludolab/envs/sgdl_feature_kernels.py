"""Native code that reads an SGDL state's features, each of which is the product of two terms."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import kernel, routine
from ludolab.core.pointers import array_at, view
from ludolab.core.records import I64, Address, Record

ONE, BYTE, SHORT, INT, REAL = range(5)  # formats. ONE reads nothing, and is worth 1.


class Term(Record):
    """A field of the state, for the piece or cell of some index."""

    format: I64
    offset: I64
    stride: I64
    table: Address  # of the 32-bit float that each of the field's values stands for, or 0


class Feature(Record):
    first: Term
    second: Term
    spot: I64  # with no board: the place of the piece that it describes


class Reader(Record):
    """One level, as one seat sees it."""

    occupant: Term  # the index of the piece on a spot, or 0
    features: Address  # those of pieces, those of cells, and then the general ones
    of_pieces: I64
    of_cells: I64
    general: I64
    columns: I64
    rows: I64
    board: Address  # of a 32-bit float for each cell: 1, or 0 in a hole


_FEATURE_BYTES = ctypes.sizeof(Feature)


@kernel
def _read(state: int, term: Term, index: int) -> float:
    address = state + term.offset + term.stride * index
    if term.format == ONE:
        return 1.0
    if term.format == REAL:
        return float(array_at(address, 1, np.float64)[0])
    if term.format == BYTE:
        value = np.int64(array_at(address, 1, np.uint8)[0])
    elif term.format == SHORT:
        value = np.int64(array_at(address, 1, np.uint16)[0])
    else:
        value = np.int64(array_at(address, 1, np.int32)[0])
    return float(array_at(term.table + 4 * int(value), 1, np.float32)[0] if term.table else value)


@kernel
def _feature(reader: Reader, number: int) -> Feature:
    return view(reader.features + _FEATURE_BYTES * number, Feature)


@kernel
def _value(state: int, feature: Feature, index: int) -> float:
    first = _read(state, feature.first, index)
    return first * _read(state, feature.second, index) if first else 0.0


@routine
def read_vector(reader_address: int, state: int, out: NDArray[np.float32]) -> None:
    reader = view(reader_address, Reader)
    for number in range(reader.of_pieces + reader.general):
        feature = _feature(reader, number)
        out[number] = _value(state, feature, int(_read(state, reader.occupant, feature.spot)))


@routine
def read_planes(reader_address: int, state: int, out: NDArray[np.float32]) -> None:
    """Fill in zeros [plane, row, column]: the board, and then each feature."""
    reader = view(reader_address, Reader)
    board = array_at(reader.board, reader.rows * reader.columns, np.float32)
    local = reader.of_pieces + reader.of_cells
    for row in range(reader.rows):
        for column in range(reader.columns):
            cell = row * reader.columns + column
            piece = int(_read(state, reader.occupant, cell))
            out[0, row, column] = board[cell]
            for number in range(0 if piece else reader.of_pieces, local):
                index = piece if number < reader.of_pieces else cell
                out[1 + number, row, column] = _value(state, _feature(reader, number), index)
    for number in range(local, local + reader.general):
        value = _value(state, _feature(reader, number), 0)
        for row in range(reader.rows if value else 0):
            for column in range(reader.columns):
                out[1 + number, row, column] = value * out[0, row, column]
