"""Each arcade agent's idea, shown on a game made to need it."""

import pytest
from agents.toys import Seat, play
from vgdl import writing

from ludolab.agents import agent
from ludolab.arena.building import build

PIT = {"sprites": "pit > Immovable", "rules": "avatar pit > killSprite", "symbols": "p > pit"}
DEATH = f"{writing.ENDINGS}; SpriteCounter stype=avatar limit=0 win=False"
FLY = {"sprites": "fly > RandomNPC", "rules": "fly wall > stepBack", "symbols": "f > fly"}  # only adds chance
MAZE = """
    wwwwwwwwwwwww
    wA    w     w
    wwwww w www w
    w     w   w w
    w wwwwwww w w
    w         wgw
    wwwwwwwwwwwww
"""


def game_of(level, *parts, endings=DEATH, **options):
    lines = {key: "; ".join(part[key] for part in parts if key in part) for key in PIT}
    rows = "".join(row.strip() + "\n" for row in level.strip().splitlines())
    return build(writing.source(writing.game(**lines, endings=endings, **options), rows))


def episode(name, game, seed=0, ticks=300):
    return play(game, [agent(name).player(game, 2000)], seed, ticks)[0]


def wins(name, game, episodes=5, ticks=300):
    return sum(episode(name, game, seed, ticks).results == ("win",) for seed in range(episodes))


@pytest.mark.parametrize(
    "name", ["one-step-score", "ga", "mcts", "explorer", "aggressive", "alpha-beta", "planner"]
)
def test_whoever_looks_ahead_keeps_out_of_pits(name):
    game = game_of("wwwww\nwpppw\nwpA w\nwpppw\nwwwww\nwgwww", PIT)
    assert wins("random", game) == 0
    assert episode("random", game).is_over
    assert not episode(name, game, ticks=50).is_over


def test_do_nothing_idles():
    game = game_of(MAZE)
    assert play(game, [agent("do-nothing").player(game, 1)], ticks=5)[1] == [[game.model.idle]] * 5


def test_one_step_heuristic_walks_straight_to_a_door():
    game = game_of(
        "wwwwwwww\nwA     w\nw      w\nw     gw\nwwwwwwww", base="goal > Door; avatar > MovingAvatar"
    )
    state = episode("one-step-heuristic", game)
    assert (state.results, state.tick) == (("win",), 7)


def test_mcts_sees_ten_ticks_ahead_and_no_further():
    def first_moves(distance):
        game = game_of(
            "w" + " " * 20 + "A" + " " * (distance - 1) + "gw",
            base="goal > Immovable; avatar > HorizontalAvatar",
        )
        state = game.start()
        return {
            state.action_name(Seat(agent("mcts").player(game, 50_000), 0, seed).choose(state))
            for seed in range(8)
        }

    assert first_moves(10) == {"RIGHT"}
    assert first_moves(11) == {"LEFT", "RIGHT"}


def test_boredom_leads_explorer_through_a_maze():
    assert (wins("explorer", game_of(MAZE), ticks=100), wins("mcts", game_of(MAZE), ticks=100)) == (5, 0)


def test_the_planner_takes_the_shortest_way_through_a_maze():
    assert episode("planner", game_of(MAZE)).tick == 35


def test_the_planner_fetches_a_key_that_gives_no_points_in_a_game_of_chance():
    lock = {
        "sprites": "key > Resource limit=1; door > Immovable",
        "rules": "key avatar > collectResource; door avatar > killIfOtherHasMore resource=key limit=1; "
        "avatar door > stepBack",
        "symbols": "k > key; d > door",
    }
    level = """
        wwwwwwwwwwwwwwwwwwwwwwwwwwwwww
        wk                  A   d   gw
        wwwwwwwwwwwwwwwwwwwwwwwwwwwwww
        w  f   wwwwwwwwwwwwwwwwwwwwwww
        wwwwwwwwwwwwwwwwwwwwwwwwwwwwww
    """
    assert wins("planner", game_of(level, lock, FLY), ticks=80) == 5


def test_the_planner_solves_a_puzzle_that_greed_spoils():
    crates = {
        "sprites": "crate > Passive; hole > Immovable",
        "rules": "crate avatar > bounceForward; crate wall crate > undoAll; "
        "crate hole > killSprite scoreChange=1",
        "symbols": "c > crate; h > hole",
    }
    level = """
        wwwwwwwwww
        w   ww   w
        w c    c w
        w wwAw w w
        w c  w   w
        w    w  hw
        wwwwwwwwww
    """
    game = game_of(level, crates, endings="SpriteCounter stype=crate limit=0 win=True")
    assert (wins("planner", game, 1), wins("mcts", game, 1)) == (1, 0)


def test_the_planner_outlives_monsters_that_catch_a_careless_player():
    monsters = {**FLY, "rules": "fly wall > stepBack; avatar fly > killSprite"}
    level = "wwwwwwwww\nwA      w\nw    f  w\nw       w\nw  f   fw\nwwwwwwwww\nwgwwwwwww"
    game = game_of(level, monsters, endings=f"{DEATH}; Timeout limit=100 win=True")
    assert wins("planner", game) == 5
    assert wins("random", game) < 3
