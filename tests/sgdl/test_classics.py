"""Games unlike the bundled ones, against published counts and brute force."""

import functools
from pathlib import Path

import pytest

import ludolab

GAMES = Path(__file__).with_name("games")


def move_paths(state, depth):
    if depth == 1:
        return len(state.legal_actions())
    paths = 0
    for action in state.legal_actions():
        (child := state.copy()).game.native.step(child.address, action)
        paths += move_paths(child, depth - 1)
    return paths


@functools.cache
def kalah(own, other, lead):
    """The mover's share of wins."""
    if not any(own) or not any(other):
        lead += sum(own) - sum(other)
        return 0.5 if lead == 0 else float(lead > 0)
    shares = []
    for pit in [pit for pit in range(3) if own[pit]]:
        ring = [*own, 0, *other]
        ring[pit] = 0
        for last in [(pit + step + 1) % 7 for step in range(own[pit])]:
            ring[last] += 1
        if last < 3 and ring[last] == 1 and ring[6 - last]:
            ring[3], ring[last], ring[6 - last] = ring[3] + 1 + ring[6 - last], 0, 0
        near, far, ahead = tuple(ring[:3]), tuple(ring[4:]), lead + ring[3]
        shares.append(kalah(near, far, ahead) if last == 3 else 1 - kalah(far, near, -ahead))
    return max(shares)


@pytest.mark.parametrize(
    ("name", "depth", "paths"),
    [
        ("othello", 7, 55_092),
        ("checkers", 6, 36_768),
        ("chess", 4, 197_281),
        ("go", 3, 531_522),
        ("nine-mens-morris", 4, 255_024),
    ],
)
def test_a_classic_has_its_known_move_paths(name, depth, paths):
    assert move_paths(ludolab.load(name).start(), depth) == paths


def test_a_random_game_of_hex_lasts_as_long_as_in_openspiel():
    ticks = ludolab.simulate("hex", "random", episodes=4000, workers=1)["ticks"]
    assert ticks.mean() == pytest.approx(107.5, abs=4 * ticks.std() / 4000**0.5)


def test_reversi_has_its_known_move_paths():
    start = ludolab.load(GAMES / "reversi.sgdl").start()
    assert [move_paths(start, depth) for depth in range(1, 7)] == [4, 12, 56, 244, 1396, 8200]


@pytest.mark.parametrize(("a", "b", "c"), [(3, 4, 5), (1, 2, 3), (2, 4, 6), (0, 1, 9)])
def test_nim_is_won_where_the_heaps_do_not_cancel(a, b, c):
    game = ludolab.load(GAMES / "nim.sgdl", set={"a": a, "b": b, "c": c})
    assert ludolab.metagame(game).value == bool(a ^ b ^ c)


@pytest.mark.parametrize("seeds", [1, 2, 3])
def test_kalah_agrees_with_brute_force(seeds):
    game = ludolab.load(GAMES / "kalah.sgdl", set={"Pit.seeds": seeds})
    assert ludolab.metagame(game).value == kalah((seeds,) * 3, (seeds,) * 3, 0)
