"""Puzzles are graded by their solutions."""

import pytest

import ludolab
from ludolab.core.progress import Progress
from ludolab.generation.levels.puzzles import is_puzzle, shortened
from ludolab.generation.levels.shortest_solution import shortest_solution
from ludolab.generation.playback import ActionScript, play_back


@pytest.mark.parametrize(("level", "moves"), [(0, 18), (1, 40), (3, 58)])
def test_shortest_solutions_are_those_of_a_separate_solver(level, moves):
    game = ludolab.load("bridges").levels[level]
    win, fewest = shortest_solution(game, 0, Progress())
    assert (win.moves, fewest, play_back(game, win).results) == (moves, moves, ("win",))


def test_a_level_with_too_many_positions_gets_a_true_lower_bound():
    win, fewest = shortest_solution(ludolab.load("bridges").levels[2], 0, Progress())
    assert win is None and 15 < fewest <= 49


def test_a_detour_is_cut_out(corridor):
    left, right = map(corridor.start().action_id, ("LEFT", "RIGHT"))
    win = ActionScript(0, 0, (), (right, right, left, 0, right, right, right, right))
    assert shortened(corridor, win).actions == (right,) * 5


def test_only_a_still_world_that_no_habit_wins_is_a_puzzle(corridor):
    names = ("bridges", "ice-rink", "laser-vault", "labyrinth")
    assert [is_puzzle(ludolab.load(name)) for name in names] == [True, True, False, False]
    assert not is_puzzle(corridor)


def test_a_higher_difficulty_gives_longer_solutions():
    def moves(difficulty):
        made = ludolab.generate("level", "bridges", difficulty=difficulty, count=1, workers=1)
        assert made.levels[0].on_target
        return made.levels[0].verdict.figures["moves"].value

    assert moves(0.35) < 20 and moves(0.8) >= 35
