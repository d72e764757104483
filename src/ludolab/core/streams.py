"""Random streams (SplitMix64). A stream is one word, so it is copied along with whatever holds it."""

import hashlib

import numpy as np

from ludolab.core.native import kernel
from ludolab.core.records import U64, Record


class Stream(Record):
    state: U64


def child_seed(seed: int, *labels: int | str) -> int:
    """A seed for one named purpose, independent of its parent's and its siblings'."""
    digest = hashlib.blake2b("/".join(map(str, (seed, *labels))).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


@kernel
def bits(stream: Stream) -> np.uint64:
    """The next 64 random bits."""
    word = np.uint64(stream.state) + np.uint64(0x9E3779B97F4A7C15)
    stream.state = word  # type: ignore[assignment]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def below(stream: Stream, count: int) -> int:
    """A uniform integer from 0 to count - 1, for counts below 2**31."""
    return np.int64(bits(stream) >> np.uint64(32)) * count >> 32  # type: ignore[return-value]


@kernel
def uniform(stream: Stream) -> float:
    """A uniform real in [0, 1)."""
    return float(bits(stream) >> np.uint64(11)) * 2.0**-53


@kernel
def split(parent: Stream, child: Stream) -> None:
    """Seed one stream from another."""
    child.state = bits(parent)  # type: ignore[assignment]
