"""The nodes of a search tree, and the table that finds a position again by its key."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.lookahead import Scratch, raw_memory
from ludolab.core.game import Game
from ludolab.core.model import HISTORY_FACTOR, MAX_PLAYERS
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import F32, F64, I32, I64, Address, Record, dtype_of

MAX_NODES = 1 << 22
LONGEST_PATH = 4096  # nodes of one simulation
POSITION = -1  # the seat of a node that stands for a position, and not for an action
UNKNOWN, ESTIMATED, PROVEN = range(3)  # what the evaluator has said of a node


class Node(Record):
    child: Address  # the newest: the rest are its siblings
    sibling: Address  # or, for a position, the next in its bucket of the table
    key: I64  # of a position
    label: I32  # an action under PUCT, or its place in the legal list under UCT
    seat: I32  # for whom it is valued
    children: I32
    visits: I32
    status: I32
    mean: F32  # from 0 for a loss to 1 for a win
    bonus: F32  # added to each undecided value
    doubt: F32  # 1 / sqrt(visits)
    prior: F32


class Details(Record):
    """What a search with priors also keeps of a node. Values are for each seat, from 0 to 1."""

    state: Address  # of a position
    estimate: Annotated[list[F32], MAX_PLAYERS]  # before any search
    proven: Annotated[list[F32], MAX_PLAYERS]


NODE_BYTES, DETAILS_BYTES = dtype_of(Node).itemsize, dtype_of(Details).itemsize


class Tree(Record):
    """An agent's memory begins with this, and its evaluator finds the rest behind it."""

    # The evaluator: an entry (mind, model, state at the tip, depth, most steps) that fills in `values`, and
    # returns the steps that it took. If it gives priors, it also adds every child of the tip.
    evaluate: Address
    has_priors: I64
    exploration: F64
    horizon: I64  # the most steps of a simulation
    scratch: Scratch
    key: Address
    nodes: Address
    capacity: I64
    size: I64  # set it to 0 to begin a new tree
    buckets: Address  # the index of each one's newest position
    bucket_count: I64
    details: Address
    states: Address
    state_capacity: I64  # bytes
    state_size: I64
    # The current simulation:
    path: Address
    length: I64
    tip: Address  # the last node of the path
    left_tree: I64  # 1 once it has reached a new node
    values: Annotated[list[F64], MAX_PLAYERS]


def tree_arrays(tree: Tree, game: Game, nodes: int, state_bytes: int = 0) -> dict[str, NDArray[Any]]:
    """Size a tree, and return the arrays for its fields to point at."""
    tree.capacity, tree.state_capacity = min(nodes, MAX_NODES), state_bytes
    tree.bucket_count = 1 << (tree.capacity // 8).bit_length()
    return {
        "nodes": raw_memory(tree.capacity * NODE_BYTES),
        "details": raw_memory(tree.capacity * DETAILS_BYTES * tree.has_priors),
        "states": raw_memory(state_bytes),
        "buckets": np.zeros(tree.bucket_count, np.int32),
        "path": np.empty(LONGEST_PATH, np.int64),
        "key": np.empty(game.model.key_words, np.int64),
    }


@inlined
def details_of(tree: Tree, node: int) -> Details:
    return view(tree.details + (node - tree.nodes) // NODE_BYTES * DETAILS_BYTES, Details)


@inlined
def on_path(tree: Tree, index: int) -> int:
    return array_at(tree.path, LONGEST_PATH, np.int64)[index]  # type: ignore[no-any-return]


@inlined
def enter(tree: Tree, node: int) -> None:
    """Add a node to the path. The tip stays where it is if the tree had no room for the node."""
    if node and tree.length < LONGEST_PATH:
        array_at(tree.path, LONGEST_PATH, np.int64)[tree.length] = tree.tip = node
        tree.length += 1


@inlined
def _add_node(tree: Tree, seat: int, sibling: int) -> int:
    address = tree.nodes + tree.size * NODE_BYTES
    node = view(address, Node)
    node.seat, node.sibling, node.status = seat, sibling, UNKNOWN
    node.child = node.children = node.visits = 0
    node.mean = node.bonus = 0.0
    tree.size += 1
    return address


@inlined
def add_child(tree: Tree, label: int, seat: int, prior: float) -> int:
    """The address of a new action at the tip, or 0 if the tree is full."""
    if tree.size == tree.capacity:
        return 0
    parent = view(tree.tip, Node)
    parent.child = _add_node(tree, seat, parent.child)
    parent.children += 1
    view(parent.child, Node).label, view(parent.child, Node).prior = label, prior
    return parent.child


@inlined
def _bucket(tree: Tree, key: int) -> int:
    return key * HISTORY_FACTOR >> 40 & tree.bucket_count - 1


@kernel
def find_position(tree: Tree, key: int) -> int:
    """The address of the position with this key, which is added if it is new, or 0 if the tree is full."""
    buckets, bucket = array_at(tree.buckets, tree.bucket_count, np.int32), _bucket(tree, key)
    first: int = tree.nodes + buckets[bucket] * NODE_BYTES
    # The table is never emptied, so a bucket may still point to where an earlier tree had a position.
    node = view(first, Node)
    if buckets[bucket] >= tree.size or node.seat != POSITION or _bucket(tree, node.key) != bucket:
        first = 0
    address = first
    while address and view(address, Node).key != key:
        address = view(address, Node).sibling
    if not address and tree.size < tree.capacity:
        buckets[bucket] = tree.size
        address = _add_node(tree, POSITION, first)
        view(address, Node).key = key
    return address
