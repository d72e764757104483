from random import Random

import pytest

from ludolab.api.loading import read_source
from ludolab.generation.games.strategy import OPERATORS, crossover, vary
from ludolab.sgdl.checker import check
from ludolab.sgdl.parser import parse


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_operator_gives_a_different_game_that_checks(operator):
    parent = read_source("crps")
    child, name = vary(parent, Random(0), [operator])
    assert name == operator.__name__
    assert parse(child.rules) != parse(parent.rules)
    assert not check(child)


def test_an_operator_with_nothing_to_work_on_changes_nothing():
    parent = read_source("tic-tac-toe")
    tune = next(iter(OPERATORS))  # it has no constant with a range
    assert vary(parent, Random(0), [tune]) == (parent, "nothing")


def test_crossover_brings_in_only_what_the_donor_has():
    parent, donor, rng = read_source("tic-tac-toe"), read_source("connect-four"), Random(0)
    known = set((parent.rules.content + donor.rules.content).replace("(", " ").replace(")", " ").split())
    for _ in range(4):
        child = crossover(parent, donor, rng)
        assert parse(child.rules) != parse(parent.rules) and not check(child)
        assert set(child.rules.content.replace("(", " ").replace(")", " ").split()) <= known
