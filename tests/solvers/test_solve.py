"""The solver against brute force, on graphs drawn at random and by hand."""

from fractions import Fraction

import numpy as np
import pytest
from solvers.drawn import DRAWN, LOST, WON, Drawn, every_profile, random_nodes

import ludolab
from ludolab.core.progress import Cancelled, Progress
from ludolab.solvers.limits import StateBudget, TooLarge
from ludolab.solvers.matchups import enumerate_matchups
from ludolab.solvers.optimal import optimum
from ludolab.solvers.solve import FREE, NAIVE, solve

ONLY = (0, 0)


def solved(nodes):
    return optimum(enumerate_matchups(Drawn(nodes), workers=1), workers=1)


def true_value(nodes):
    chances = every_profile(nodes)
    minimiser = tuple(at for at, (mover, _) in enumerate(nodes) if mover == 1)
    return (0.5 + (chances[..., WON] - chances[..., LOST]) / 2).min(axis=minimiser).max()


@pytest.mark.parametrize("certain", [0.0, 0.5, 0.9])
def test_optimal_play_matches_brute_force(certain):
    for seed in range(120):
        nodes = random_nodes(seed, 7, certain)
        truth, matchups = true_value(nodes), enumerate_matchups(Drawn(nodes), workers=1)
        best = optimum(matchups, workers=1)
        assert best.values[ONLY] == pytest.approx(truth, abs=1e-9), seed
        assert best.error < 1e-9, seed
        for seat in (0, 1):  # no reply gains against the strategy, so it does not dawdle in a won position
            plan = matchups.plan((ONLY, seat), best.strategy.table, FREE)
            reply = solve(matchups.graphs[ONLY], plan, progress=Progress())
            assert reply.value == pytest.approx(truth, abs=1e-8), seed


def test_loose_bounds_still_hold_the_value():
    for seed in range(60):
        nodes = random_nodes(seed, 7, 0.2)
        rough = solve(enumerate_matchups(Drawn(nodes)).graphs[ONLY], tolerance=0.5, progress=Progress())
        assert rough.low - 1e-12 <= true_value(nodes) <= rough.high + 1e-12 <= rough.low + 0.5


def test_the_naive_player_draws_among_moves_alike():
    nodes = [(1, [(1.0, WON, 0), (1.0, LOST, 0), (1.0, 1, 0)]), (0, [(0.1, WON, LOST), (0.5, 0, WON)])]
    matchups = enumerate_matchups(Drawn(nodes))
    reply = solve(matchups.graphs[ONLY], matchups.plan((ONLY, 0), FREE, NAIVE), progress=Progress())
    assert reply.value == pytest.approx(0.6, abs=1e-12)  # v = (1 + 0 + (v + 1) / 2) / 3


def test_endless_play_is_a_draw_and_is_told_apart_from_one():
    stand_off = [(0, [(0.4, WON, LOST), (1.0, 3, 0)]), (1, [(0.6, WON, LOST), (1.0, 2, 0)])]
    best = solved([(0, [(0.3, 2, 1)]), (0, [(0.5, WON, DRAWN)]), *stand_off])
    assert (best.values[ONLY], best.drawn[ONLY], best.endless[ONLY]) == pytest.approx((0.675, 0.35, 0.3))


def test_a_game_that_lasts_1e20_turns_is_solved_to_full_precision():
    """A walk that is pulled to the middle, a little more from one side, and ends at either edge."""
    ups = [0.99] * 10 + [0.5] + [0.011] * 10
    nodes = [(0, [(up, at + 2 if at < 20 else WON, at if at else LOST)]) for at, up in enumerate(ups)]
    resistances = np.cumprod([Fraction(1), *((1 - Fraction(up)) / Fraction(up) for up in ups)])
    best = solved([(0, [(1.0, 11, 0)]), *nodes])
    assert best.values[ONLY] == pytest.approx(float(sum(resistances[:11]) / sum(resistances)), abs=1e-13)
    assert best.error < 1e-13


def test_a_long_tangled_walk_matches_its_linear_equations():
    """Sweeps would crawl, and elimination links so many states that it ends in a full matrix."""
    draw, count = np.random.default_rng(0), 400
    steps = [(draw.uniform(0.2, 0.8), int(draw.integers(count)), (at + 1) % count) for at in range(count)]
    steps[100], steps[300] = (1e-4, WON, 101), (2e-4, LOST, 301)
    equations, wins = np.eye(count), np.zeros(count)
    for at, (odds, taken, other) in enumerate(steps):
        equations[at, other] -= 1 - odds
        if taken >= 0:
            equations[at, taken] -= odds
    wins[100] = 1e-4
    best = solved([(0, [step]) for step in steps])
    assert best.values[ONLY] == pytest.approx(np.linalg.solve(equations, wins)[0], abs=1e-9)
    assert best.error < 1e-12


def test_a_large_tangled_graph_gets_tight_bounds():
    best = solved([(0, [(0.5, 1, 2)]), *random_nodes(3, 20_000, 0.3)[1:]])
    assert best.error < 1e-10


def test_the_limit_on_states_is_exact():
    line = Drawn([(at % 2, [(1.0, at + 1 if at < 9 else WON, 0)]) for at in range(10)])
    assert enumerate_matchups(line, max_states=11).graphs[ONLY].positions == 11
    with pytest.raises(TooLarge, match="limit of 10 positions"):
        enumerate_matchups(line, max_states=10)


def test_random_games_refuse_a_huge_game_early_but_not_one_that_just_fits():
    StateBudget(ludolab.load("tic-tac-toe"), 5478).claim(ONLY, 5000, 0, Progress())  # all of its positions
    with pytest.raises(TooLarge):
        StateBudget(ludolab.load("connect-four"), 250_000).claim(ONLY, 5000, 0, Progress())


def test_a_cancelled_solve_gives_no_value():
    graph, progress = enumerate_matchups(Drawn(random_nodes(0, 7, 0.0))).graphs[ONLY], Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        solve(graph, progress=progress)


def test_the_solved_agent_names_a_way_out_of_a_game_that_it_cannot_play():
    with pytest.raises(ludolab.LudolabError, match=r"needs two, so .* Choose another agent"):
        ludolab.simulate("hearts", "solved")
