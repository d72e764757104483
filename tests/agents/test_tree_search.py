"""The keys by which the tree search shares positions."""

import itertools

import numpy as np

import ludolab
from ludolab.agents.tree import Tree
from ludolab.agents.tree_search import _key_of
from ludolab.core.model import Header, Model
from ludolab.core.native import entry

RULES = """
    players 2
    total = 0
    action keep(amount: 0..1)
        total += amount
        again
    action give(amount: 0..1)
        total += amount
    win when total == 9 and player.number == 1
"""


@entry
def key_of(tree: Tree, model: Model, state: Header) -> int:
    return _key_of(tree, model, state, state.tick)


def test_positions_that_differ_only_in_the_mover_have_different_keys():
    game, keys = ludolab.load(RULES), {}
    words = np.empty(game.model.key_words, np.int64)
    for line in itertools.product(range(4), repeat=4):
        state, total = game.start(), 0
        for index in line:
            action = state.legal_actions()[index]
            total += int(state.action_name(action)[-1])
            state.step(action)
            key = key_of(Tree(key=words.ctypes.data), game.model, state.header)
            keys[state.tick, state.mover, total] = key
    assert len(set(keys.values())) == len(keys) == 2 * (2 + 3 + 4 + 5)
