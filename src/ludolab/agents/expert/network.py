"""The network: one hidden layer over sparse inputs, with a value for each seat and a logit for each action.

Every weight is found by a hash of names from the rules, so the weights of one game also fit an edit of it.
A *row* is a vector of weights: from an input to the hidden layer, or from that layer to an output. A
*scalar* is a weight from an input straight to an output. Training is Adagrad, with one sum for each of them.
"""

import ctypes

import numpy as np

from ludolab.core.model import HISTORY_FACTOR
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import F32, I32, Address, Record
from ludolab.core.streams import Stream, uniform
from ludolab.core.vectors import VECTOR_BYTES, WIDTH, Vector, add, dot, load, scaled, store, where_positive

ROWS, SCALARS, SCALES = 2**16, 2**19, 2**12
FIRST_SUM = 1.0  # of squared gradients: keeps the first steps small
_FIRST_WEIGHTS = 0.1  # the size of a row's weights when it is first trained


class Network(Record):
    rows: Address
    scalars: Address
    scales: Address  # the usual size of each number that goes in
    # Only while it is trained:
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
    return key >> 40 & SCALARS - 1


@inlined
def input_at(inputs: int, index: int) -> Input:
    return view(inputs + index * INPUT_BYTES, Input)


@inlined
def row_address(network: Network, index: int) -> int:
    return network.rows + (index & ROWS - 1) * VECTOR_BYTES


@inlined
def scalar(network: Network, index: int) -> float:
    return array_at(network.scalars, SCALARS, np.float32)[index]  # type: ignore[no-any-return]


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
