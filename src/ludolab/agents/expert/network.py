"""The network: one hidden layer over sparse inputs, with a value for each seat and a logit for each action.

Every weight is found by a hash of names from the rules, so the weights of one game also fit an edit of it.
A *row* is a vector of weights: from an input to the hidden layer, or from that layer to an output. A
*scalar* is a weight from an input straight to an output. Training is Adagrad, with one sum for each of them.

A state that comes up again and again also gets a scalar of its own, in the *table*. That corrects what the
rest of the network cannot express, so a small game is learned almost exactly.
"""

import ctypes

import numpy as np

from ludolab.core.model import HISTORY_FACTOR, MAX_PLAYERS
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import array_at, prefetch, view
from ludolab.core.records import F32, I32, Address, Record
from ludolab.core.streams import Stream, uniform
from ludolab.core.vectors import VECTOR_BYTES, WIDTH, Vector, add, dot, load, scaled, store, where_positive

ROWS, SCALES = 2**16, 2**12
TABLE = 2**19  # the scalars from this one on form the table
SCALARS = 2 * TABLE
CACHE_LINE = 64  # bytes. A row takes two.
_MOST_VOTES = 100
FIRST_SUM = 1.0  # of squared gradients: keeps the first steps small
_FIRST_WEIGHTS = 0.1  # the size of a row's weights when it is first trained


class Network(Record):
    rows: Address
    scalars: Address
    scales: Address  # the usual size of each number that goes in
    signatures: Address  # for each scalar of the table, 32 bits of the hash of the state that owns it
    # Only while it is trained:
    votes: Address  # for each signature: how much more often its state was met than others of that slot
    row_sums: Address  # of squared gradients
    scalar_sums: Address
    stream: Stream


class Rates(Record):
    """How fast an output learns."""

    rows: F32
    scalars: F32


class Input(Record):
    index: I32  # a `slot`
    value: F32


INPUT_BYTES = ctypes.sizeof(Input)


@inlined
def mix(key: int, part: int) -> int:
    """A hash of a key and one more part."""
    return (key ^ key >> 29 ^ part) * HISTORY_FACTOR


@inlined
def slot(key: int) -> int:
    """The bits of a hash that pick its row, its scalar and its scale."""
    return key >> 40 & TABLE - 1


@inlined
def input_at(inputs: int, index: int) -> Input:
    return view(inputs + index * INPUT_BYTES, Input)


@inlined
def row_address(network: Network, index: int) -> int:
    return network.rows + (index & ROWS - 1) * VECTOR_BYTES


@inlined
def prefetch_row(network: Network, index: int) -> None:
    """The rows are too many for the cache, so a hidden layer would spend its time waiting for them."""
    prefetch(row_address(network, index))
    prefetch(row_address(network, index) + CACHE_LINE)


@inlined
def scalar(network: Network, index: int) -> float:
    return array_at(network.scalars, SCALARS, np.float32)[index]  # type: ignore[no-any-return]


@inlined
def table_index(key: int, outputs: int) -> int:
    """Where a state's scalars would be. An output's shift picks among eight that lie together."""
    return TABLE + (slot(key) & (-MAX_PLAYERS if outputs > 1 else -1))


@inlined
def is_in_table(network: Network, key: int, outputs: int) -> bool:
    signature = array_at(network.signatures, SCALARS, np.int32)[table_index(key, outputs)]
    return signature == np.int32(key >> 8) | 1  # type: ignore[no-any-return]


@inlined
def vote_for(network: Network, key: int, outputs: int) -> None:
    """A state takes a slot once it has been met more often than the slot's owner (Boyer and Moore's vote)."""
    votes, index = array_at(network.votes, SCALARS, np.int8), table_index(key, outputs)
    if is_in_table(network, key, outputs):
        votes[index] = min(votes[index] + 1, _MOST_VOTES)
    elif votes[index]:
        votes[index] -= 1
    else:
        array_at(network.signatures, SCALARS, np.int32)[index] = np.int32(key >> 8) | 1
        for shift in range(outputs):
            array_at(network.scalars, SCALARS, np.float32)[index + shift] = 0
            array_at(network.scalar_sums, SCALARS, np.float32)[index + shift] = 0


@inlined
def hidden_layer(network: Network, inputs: int, count: int) -> Vector:
    """The first input is the bias."""
    total = load(row_address(network, input_at(inputs, 0).index))
    for index in range(1, count):
        one = input_at(inputs, index)
        total = add(total, scaled(load(row_address(network, one.index)), one.value))
    return where_positive(total, total)


@inlined
def output(network: Network, hidden: Vector, inputs: int, rows: int, count: int, shift: int) -> float:
    """Every one of these inputs has a scalar, and the first `rows` of them also read the hidden layer.

    Outputs that share inputs have different shifts, and so different scalars.
    """
    total = np.float32(0)
    for index in range(rows):
        total += dot(hidden, load(row_address(network, input_at(inputs, index).index)))
    for index in range(count):
        one = input_at(inputs, index)
        total += scalar(network, one.index ^ shift) * one.value
    return total  # type: ignore[return-value]


@kernel
def _begin_row(network: Network, index: int) -> None:
    """Rows stay 0 until they are trained, so that what was never seen adds no noise."""
    weights = array_at(row_address(network, index), WIDTH, np.float32)
    for lane in range(WIDTH):
        weights[lane] += _FIRST_WEIGHTS * (2 * uniform(network.stream) - 1)


@inlined
def _train_row(
    network: Network, index: int, direction: Vector, factor: float, size: float, rate: float
) -> None:
    """Move a row by `factor * direction`, where `size` is the direction's mean square."""
    sums, address = array_at(network.row_sums, ROWS, np.float32), row_address(network, index)
    if not sums[index & ROWS - 1]:
        _begin_row(network, index)
        sums[index & ROWS - 1] = FIRST_SUM
    sums[index & ROWS - 1] += factor * factor * size
    store(address, add(load(address), scaled(direction, rate * factor / np.sqrt(sums[index & ROWS - 1]))))


@inlined
def train_output(
    network: Network,
    hidden: Vector,
    inputs: int,
    rows: int,
    count: int,
    shift: int,
    error: float,
    rates: Rates,
    back: Vector,
) -> Vector:
    """Raise an `output` in proportion to its error. Returns `back`, plus the error of the hidden layer."""
    size = dot(hidden, hidden) / WIDTH
    for index in range(rows):
        row = input_at(inputs, index).index
        back = add(back, scaled(load(row_address(network, row)), error))
        _train_row(network, row, hidden, error, size, rates.rows)
    weights, sums = (
        array_at(network.scalars, SCALARS, np.float32),
        array_at(network.scalar_sums, SCALARS, np.float32),
    )
    for index in range(count):
        one = input_at(inputs, index)
        gradient = error * one.value
        sums[one.index ^ shift] += gradient * gradient
        weights[one.index ^ shift] += rates.scalars * gradient / np.sqrt(sums[one.index ^ shift] + FIRST_SUM)
    return back


@inlined
def train_hidden_layer(
    network: Network, hidden: Vector, error: Vector, inputs: int, count: int, rate: float
) -> None:
    error = where_positive(hidden, error)
    size = dot(error, error)
    for index in range(count):
        one = input_at(inputs, index)
        _train_row(network, one.index, error, one.value, size, rate)
