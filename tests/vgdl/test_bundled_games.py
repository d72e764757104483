"""The bundled arcade games can be won, but not by idling. Those of Ebner et al. keep to their tables."""

from pathlib import Path

import pytest

import ludolab
from ludolab.api.loading import bundled_games

GAMES = [name for name, file in bundled_games().items() if file.suffix == ".txt"]
ACTIONS = {"U": "UP", "D": "DOWN", "L": "LEFT", "R": "RIGHT", "*": "USE", ".": "NIL"}
# Each line is a game, a level, a seed, and each seat's moves. Agents, searches and an autopilot found them.
WINS = [line.split() for line in Path(__file__).with_name("winning_moves.txt").read_text().splitlines()]


def play(state, *moves):
    for letters in zip(*moves, strict=True):
        if not state.is_over:
            state.step(*(ACTIONS[letter] for letter in letters))
    return state


def places(state, name):
    return [(x, y) for kind, x, y in state.sprites() if kind == name]


@pytest.fixture
def start(tmp_path):
    def on_level(game, *rows):
        (level := tmp_path / "level.txt").write_text("\n".join(rows))
        return ludolab.load(game, level=level).start()

    return on_level


@pytest.mark.parametrize("name", GAMES)
def test_every_level_is_clean_and_can_be_won_but_not_by_idling(name):
    game = ludolab.load(name)
    assert not game.warnings
    wins = {int(level): (int(seed), moves) for won, level, seed, *moves in WINS if won == name}
    assert len(wins) == len(game.levels) >= 3
    for level, (seed, moves) in wins.items():
        assert play(game.levels[level].start(seed), *moves).results[0] == "win", level
    idle = ludolab.simulate(game, "do-nothing", episodes=10 * len(game.levels), max_ticks=2001, workers=1)
    assert set(idle["result_0"]) == {"loss"}


def test_the_whole_fleet_drops_and_turns_when_one_invader_reaches_the_edge(start):
    state = play(start("space-invaders", "..i.i", ".....", ".....", ".....", "A...."), "." * 8)
    assert places(state, "invader") == [(70, 40), (150, 40)]


def test_a_base_takes_two_shots(start):
    state = play(start("space-invaders", "i........", ".........", "........b", "........A"), "*..")
    assert (len(places(state, "base")), len(places(state, "damaged"))) == (0, 1)
    assert not places(play(state, "*.."), "damaged")


def test_the_saucer_crosses_and_disappears(start):
    state = play(start("space-invaders", "h....", "i....", *["....."] * 5, "....A"), "...")
    assert len(places(state, "saucer")) == 1
    assert not places(play(state, "." * 20), "saucer")


def test_a_log_carries_the_frog_and_water_drowns_it(start):
    rows = ("wwwwwP", "~==~~~", ",A,,,,")
    assert places(play(start("frogger", *rows), "U" + "." * 10), "avatar") == [(80, 40)]
    assert play(start("frogger", *rows), "LU").results == ("loss",)


def test_a_turtle_carries_the_frog_until_it_dives(start):
    state = play(start("frogger", "P" + "w" * 11, "~" * 10 + "d~", "," * 10 + "A,"), "U" + "." * 50)
    assert not state.is_over
    assert places(state, "sinking")
    assert play(state, "." * 10).results == ("loss",)


def test_a_filled_pad_sends_out_the_next_frog_and_takes_no_other(start):
    state = play(start("frogger", "PwP", "A,,"), "UU")
    assert (places(state, "home"), places(state, "avatar"), state.scores) == ([(0, 0)], [(0, 40)], (2,))


@pytest.mark.parametrize(
    ("height", "moves", "result"),
    [(0, "", "win"), (0, "RRR", "loss"), (4, "", "loss")],
    ids=["soft", "tilted", "fast"],
)
def test_a_landing_must_be_slow_and_upright(start, height, moves, result):
    state = start("lunar-lander", "A.......", *["........"] * height, "11111111")
    state = play(state, moves + "." * 100)
    assert state.results == (result,)


def test_thrust_burns_fuel_at_the_throttles_rate(start):
    state = play(start("lunar-lander", "....", "....", "A...", "....", "1111"), ".UU")
    before = state.avatars[0].resources["fuel"]
    assert play(state, "." * 5).avatars[0].resources["fuel"] == before - 10
