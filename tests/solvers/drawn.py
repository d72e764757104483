"""An engine whose game is any graph that a test draws, and that graph's value by brute force."""

import ctypes
from itertools import product
from typing import Annotated

import numpy as np

from ludolab.core.chance import COMPUTED, happens
from ludolab.core.game import Game, State
from ludolab.core.model import DRAW, FINISHED, LOSS, NO_ACTION, WIN, Header, Model
from ludolab.core.native import entry, kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import F64, I64, Record
from ludolab.core.streams import Stream, below

WON, LOST, DRAWN = -WIN, -LOSS, -DRAW  # targets that end the game, as seat 0 sees it
MOST_MOVES = 4


class Node(Record):
    mover: I64
    count: I64
    odds: Annotated[list[F64], MOST_MOVES]
    hit: Annotated[list[I64], MOST_MOVES]
    miss: Annotated[list[I64], MOST_MOVES]


class Token(Record):
    header: Header
    at: I64


NODE_BYTES, TOKEN_BYTES = ctypes.sizeof(Node), ctypes.sizeof(Token)


@kernel
def node(nodes, at):
    return view(nodes + at * NODE_BYTES, Node)


@kernel
def arrive(nodes, state, at):
    state.at, header = at, state.header
    header.mover = node(nodes, at).mover if at >= 0 else 0
    header.ending, header.results[0] = FINISHED * (at < 0), max(-at, 0)
    header.results[1] = LOSS if at == WON else WIN if at == LOST else header.results[0]


@entry
def start(nodes: int, state: Token) -> None:
    state.header.size, state.header.tick = TOKEN_BYTES, 0
    arrive(nodes, state, 0)


@entry
def legal(nodes: int, state: Token, seat: int, out: int) -> int:
    for move in range(MOST_MOVES):
        array_at(out, MOST_MOVES, np.int32)[move] = move
    return node(nodes, state.at).count


@entry
def sample(nodes: int, state: Token, seat: int, stream: Stream) -> int:
    return below(stream, node(nodes, state.at).count)


@entry
def step(nodes: int, state: Token, move: int) -> None:
    here = node(nodes, state.at)
    state.header.tick += 1
    arrive(
        nodes, state, here.hit[move] if happens(state.header, here.odds[move], COMPUTED) else here.miss[move]
    )


@entry
def key(nodes: int, state: Token, seat: int, out: int) -> int:
    array_at(out, 1, np.int64)[0] = state.at
    return 1


@entry
def score(nodes: int, state: Token, seat: int) -> float:
    return 0.0


class TokenState(State):
    def action_name(self, action):
        return str(action)


class Drawn(Game):
    """`nodes` lists (mover, moves), and a move is (odds, where a hit leads, where a miss does)."""

    name, kinds, rules, levels = "drawn", (), (), property(lambda self: (self,))

    def __init__(self, nodes):
        self.nodes = (Node * len(nodes))(
            *(Node(m, len(moves), *zip(*moves, strict=True)) for m, moves in nodes)
        )
        self.model = Model(ctypes.addressof(self.nodes), 2, TOKEN_BYTES, MOST_MOVES, MOST_MOVES, NO_ACTION)
        for function in (start, legal, sample, step, key, score):
            setattr(self.model, function.function.__name__, function.address)
        self.model.key_words = 1

    def new_state(self):
        return TokenState(self)


def random_nodes(seed, size, certain):
    """`certain` is the share of moves without chance: the higher, the more ways to play for ever."""
    rng = np.random.default_rng(seed)

    def target():
        return (WON, LOST, DRAWN)[rng.integers(3)] if rng.random() < 0.2 else int(rng.integers(size))

    def move():
        return (1.0 if rng.random() < certain else (0.05, 0.3, 0.5, 0.9)[rng.integers(4)], target(), target())

    return [(int(rng.integers(2)), [move() for _ in range(rng.integers(1, 4))]) for _ in range(size)]


def every_profile(nodes):
    """[a move for each node]: the chances from node 0 of each ending, after 2**40 steps."""
    size = len(nodes)
    profiles = np.array(list(product(*(range(len(moves)) for _, moves in nodes))))
    chains = np.zeros((len(profiles), size + 3, size + 3))
    chains[:, [WON, LOST, DRAWN], [WON, LOST, DRAWN]] = 1
    for at, (_, moves) in enumerate(nodes):
        for move, (odds, hit, miss) in enumerate(moves):
            chains[profiles[:, at] == move, at, hit] += odds
            chains[profiles[:, at] == move, at, miss] += 1 - odds
    for _ in range(40):
        chains = chains @ chains
        chains /= chains.sum(axis=2, keepdims=True)
    return chains[:, 0, size:].reshape(*(len(moves) for _, moves in nodes), 3)
