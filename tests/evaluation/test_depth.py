"""Habits and depth, on games whose best play is known."""

import math

import pytest

import ludolab
from ludolab.agents import agent
from ludolab.arena.tracing import recordings
from ludolab.evaluation.depth import arcade_ladder, measure_depth, steps_of
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.estimates import Estimate

ROOMS = """
BasicGame
    SpriteSet
        key > Immovable
        door > Door
        lava > Immovable
        crate > Passive
        bat > RandomNPC
        avatar > MovingAvatar
        holder > MovingAvatar
    LevelMapping
        k > key
        d > door
        l > lava
        c > crate
        b > bat
    InteractionSet
        avatar wall > stepBack
        holder wall > stepBack
        bat wall > stepBack
        crate avatar > bounceForward
        crate wall > undoAll
        lava crate > killBoth
        avatar lava bat > killSprite
        holder lava > killSprite
        key avatar > killSprite
        avatar key > transformTo stype=holder
        door holder > killSprite
    TerminationSet
        SpriteCounter stype=door limit=0 win=True
        MultiSpriteCounter stype1=avatar stype2=holder limit=0 win=False
"""
SEARCHERS = [agent("mcts@100"), agent("alpha-beta@500")]


def depth_of_level(write, *rows, seed=0):
    write("rooms_lvl0.txt", "\n".join(rows))
    game = ludolab.load(write("rooms.txt", ROOMS))
    return game, measure_depth(game, arcade_ladder(2000), RunOptions(seed, max_ticks=600), work=50_000)


def depth_of_rules(write, rules, seed=0):
    game = ludolab.load(write("game.sgdl", rules))
    return measure_depth(game, SEARCHERS, RunOptions(seed, budget=500), work=300_000)


def test_a_corridor_is_won_by_one_key_and_the_example_shows_it(write):
    game, depth = depth_of_level(write, "wwwwwwwwwwwwwwwwww", "wd      k       Aw", "wwwwwwwwwwwwwwwwww")
    assert (depth.is_trivial, depth.habit, depth.steps.value) == (True, "hold down LEFT", 0)
    assert depth.finding.headline == "It is trivial."
    assert recordings(game, depth.example)[0].actions.tolist() == [game.start().action_id("LEFT")] * 15


def test_a_maze_with_a_key_is_won_by_a_walk_around_the_lava(write):
    _, depth = depth_of_level(write, "wwwwwwwww", "wk l   dw", "w  l ll w", "w      Aw", "wwwwwwwww")
    assert (depth.is_trivial, depth.habit) == (True, "walk to the nearest key, then to each door")


def test_the_solution_of_a_puzzle_is_no_habit(write):
    _, depth = depth_of_level(
        write, "wwwwwwwwww", "w    l   w", "w c  l k w", "w    l   w", "w   Al d w", "wwwwwwwwww"
    )
    assert not depth.is_trivial
    assert depth.steps.low > 0


def test_a_line_that_wins_whatever_the_luck_is_a_habit(write):
    rows = ["wwwwwwwwwwww", "w    l   w w", "w c  l k w w", "w    l   w w", "w   Al d w w", "w wwwwwwww w"]
    _, depth = depth_of_level(write, *rows, "w  b       w", "wwwwwwwwwwww")
    assert depth.is_trivial
    assert depth.habit.startswith("repeat ")


@pytest.mark.parametrize("seed", range(3))
def test_the_best_number_is_named_though_it_is_neither_first_nor_last(write, seed):
    rules = """
        players 2, first by chance
        limit 12 turns, highest score wins
        player
            total = 0
        action say(n: 1..7)
            total += random(0..3) + (6 if n == 4 else 0)
        score total
    """
    depth = depth_of_rules(write, rules, seed)
    assert (depth.is_trivial, depth.habit) == (True, "play `say 4` whenever you can")


def test_a_game_of_pure_luck_has_no_depth_but_no_habit_wins_it(write):
    depth = depth_of_rules(write, "action toss(side: 1..2)\n    if chance(0.2)\n        win\n")
    assert not depth.is_trivial
    assert depth.steps.low == 0


def test_no_habit_masters_nim(write):
    rules = (
        "pile = 14\naction take(n: 1..3)\n    when n <= pile\n    pile -= n\n    if pile == 0\n        win\n"
    )
    depth = depth_of_rules(write, rules)
    assert not depth.is_trivial
    assert depth.steps.low > 0


@pytest.mark.parametrize("name", ["kuhn-poker", "liars-dice"])
def test_a_habit_that_only_weak_players_fail_to_read_is_not_called_mastery(name):
    depth = measure_depth(ludolab.load(name), SEARCHERS[:1], RunOptions(budget=100), work=50_000)
    assert not depth.is_trivial


def test_steps_are_factors_of_three_in_the_odds_up_to_two():
    steps = steps_of(Estimate(0.75, 0.5, 1.0, 10))
    assert all(map(math.isclose, (steps.value, steps.low, steps.high), (1, 0, 2)))


@pytest.mark.parametrize(("name", "habit"), [("onekey", "hold down USE"), ("corridor", "hold down RIGHT")])
def test_known_trivial_games(shared, name, habit):
    game = ludolab.load(shared / "faults" / "verdicts" / f"{name}.txt")
    depth = measure_depth(game, arcade_ladder(200), RunOptions(budget=200), work=20_000)
    assert (depth.is_trivial, depth.habit) == (True, habit)
