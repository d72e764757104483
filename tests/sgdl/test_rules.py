"""What each construct means, on games small enough to work out by hand."""

import ctypes

import pytest

from ludolab.core.events import TALLY_COLUMNS, EventLog
from ludolab.core.game import Ending
from ludolab.core.model import Surroundings

FIELD = """
    board square
    material Tank, Scout or Scout, Scout
    terrain Plain
        toll = 1
    terrain Swamp
        toll = 3
    class Unit
        health = 10
        action wait
    class Tank is Unit
        armour = 2
    class Scout is Unit
        health = 4
    class Rock
    table hurts
              Unit  Tank
        Unit     1     -
        Tank     5     3
    define twice(x) = 2 * x
    define tank = first(own Tank)
    legend
        "T" = material(1) for 1
        "s" = material(2) for 1
        "S" = Swamp for 2, Scout for 2
        "#" = Rock
        "~" = Swamp
    map
        T . . S .
        s ~ # . .
        . . . _ S
"""
VALUES = {
    "1 + 2 * 3 - -4": 11,
    "7 / 2": 3.5,
    "0 / 0 + 0 mod 0": 0,
    "-7 mod 3": 2,
    "min(n for each n: -9..9 where n * n < 10) + 10 * max(n for each n: -9..9 where n * n < 5)": -3 + 20,
    "min(n for each n: 1..9 where n > 9) + max(n for each n: 5..1)": 0,
    "floor(0.29 * 100) + ceil(0.07 * 100) + round(2.5)": 29 + 7 + 3,
    "min(3, 1, 2) + max(0.5, 25%) + abs(-2)": 3.5,
    "twice(twice(tank.health))": 40,
    "tank.armour + first(own Scout).health + Scout.health": 10,
    "first(Scout).class.health + first(neutral piece).health": 4,
    "hurts[Tank, Scout] + 10 * hurts[tank, tank]": 35,
    "hurts[Scout, Scout] + 10 * hurts[Scout, Tank]": 1,
    "count(own Unit) + 10 * count(enemy Unit) + 100 * count(neutral piece) + 1000 * count(piece)": 5122,
    "count(cell) + 100 * count(Swamp) + 1000 * count(enemy Swamp)": 2314,
    "count(cell next to tank) + 10 * count(cell at sides diagonals from cell(3, 2))": 72,
    "count(cell along sides from tank)": 4,
    "count(enemy piece along sides from tank)": 1,
    "first(cell at (2, -1) from tank).column": 3,
    "count(cell within 1 of tank) + 10 * count(Unit within 3 of tank)": 33,
    "count(cell in row 3) + 10 * count(Unit in column 1)": 24,
    "count(cell reached by tank in 2)": 5,
    "count(cell reached by tank in 2 paying toll)": 4,
    "count(cell reached by tank in 99)": 7,
    "distance(tank, nearest(enemy Unit, tank)) + 10 * distance(tank, last(enemy Unit))": 63,
    "sum(health for each Unit) + 100 * max(health for each enemy Unit)": 422,
    "min(health for each Unit) + min(health for each neutral Unit)": 4,
    "sum(n * n for each n: 1..4 where n != 2)": 26,
    "last(n: 1..9 where n mod 4 == 0) + count(5..4)": 8,
    "count(class of Unit) + 10 * count(enemy player) + 100 * opponent.number": 212,
    "line(tank) + line(cell(2, 1))": 2,
    "cell(9, 9).piece.health + cell(4, 3).toll + cell(0, 1).row": 0,
    "columns * rows + players": 17,
}
TRUTHS = [
    "all(health > 3 for each Unit) and not all(health > 4 for each Unit)",
    "tank is own Unit and tank is not Scout and tank.cell is Plain",
    "cell(3, 2).piece is neutral and cell(2, 1).piece is not neutral and cell(2, 1).piece == none",
    "empty(cell(2, 1)) and not empty(cell(4, 3)) and not empty(tank) and not empty(none)",
    "picked(Tank) and not picked(Rock) and material(3) == none",
    "3 in 1..3 and not 3.5 in 1..3",
    "tank < first(own Scout) and tank == cell(1, 1) and tank.class == Tank",
    "cell(4, 1).owner == opponent and player(3) == none and tank.owner == player(1)",
    "chance(1) and not chance(0) and random(3..3) == 3 and random(own Tank) == tank",
    "(false or true) and (1 if false else 2) == 2",
]


@pytest.fixture(scope="module")
def results(build):
    cases = [*VALUES, *(f"1 if {truth} else 0" for truth in TRUTHS)]
    declared = [f"v{index} = 0.0" for index in range(len(cases))]
    setup = "\n".join(["at game start", *(f"    v{index} = {case}" for index, case in enumerate(cases))])
    values = build(FIELD, *declared, setup).start(materials=[0, 1]).attributes()
    return dict(zip([*VALUES, *TRUTHS], values.values(), strict=True))


@pytest.mark.parametrize("expression", [*VALUES, *TRUTHS])
def test_the_value_of(results, expression):
    assert results[expression] == VALUES.get(expression, 1)


def names(state):
    return [state.action_name(action) for action in state.legal_actions()]


def board(state):
    return {piece.name: piece.owner for piece in state.pieces()}


def play(game, *actions):
    state = game.start()
    for action in actions:
        state.step(action)
    return state


def test_a_hex_board_has_six_sides_and_three_lines(build):
    game = build("""
        board hex 4 by 3
        class Stone
        action put(spot: cell next to cell(2, 2))
            create Stone at spot
        score line(cell(2, 2)) + 10 * distance(cell(1, 1), cell(4, 3))
        at game start
            create Stone at cell(2, 2)
    """)
    assert names(game.start()) == ["put b1", "put c1", "put a2", "put c2", "put b3", "put c3"]
    assert play(game, "put b1", "put a2", "put c3").scores[0] == 43


def test_what_cannot_be_done_does_nothing(build):
    game = build("""
        board square 3 by 1
        class Pawn
            health = 2
            action blunder
                let victim = cell(3, 1).piece
                move self to victim
                move self to cell(0, 0)
                create Pawn at victim
                cell(2, 1).piece.health = 9
                remove victim
                remove victim
                move victim to cell(2, 1)
                health += victim.health + cell(2, 1).piece.health
                move self to victim.cell
        at game start
            create Pawn at cell(1, 1)
            create Pawn at cell(3, 1) for 2
    """)
    [pawn] = play(game, "Pawn a1 blunder").pieces()
    assert (pawn.name, pawn.attributes) == ("Pawn c1", {"health": 4})


def test_a_loop_chooses_its_items_first_and_skips_the_removed(build):
    game = build("""
        board square 6 by 1
        class Ball
        action roll
            for each ball: Ball
                move ball to cell(ball.column + 1, 1)
        action fight
            for each ball: Ball
                remove nearest(Ball where it != ball, ball)
        at game start
            for each cell where column mod 2 == 1
                create Ball at it
    """)
    assert list(board(play(game, "roll"))) == ["Ball b1", "Ball d1", "Ball f1"]
    assert list(board(play(game, "fight"))) == ["Ball e1"]


def test_layers_run_in_order_and_at_once_reads_first(build):
    game = build("""
        a = 1
        b = 2
        action swap
            at once
                a = b
                b = a
        action copy
            a = b
            b = a
    """)
    assert play(game, "swap").attributes() == {"a": 2, "b": 1}
    assert play(game, "copy").attributes() == {"a": 2, "b": 2}


@pytest.mark.parametrize("where", ["", " at cell(1, 1)"])
def test_pieces_change_class_and_owner(build, where):
    game = build(
        "board square 2 by 1" if where else "",
        f"""
        class Soldier
            health = 3
            action train
                change self to Veteran
            action desert
                health -= 1
                owner = opponent
        class Veteran is Soldier
            health = 5
        at game start
            create Soldier{where}
        score count(own Veteran) - count(enemy Soldier)
        """,
    )
    [trained], [deserter] = (play(game, action).pieces() for action in game.start().legal_actions())
    assert (trained.kind, trained.owner, trained.attributes) == ("Veteran", 0, {"health": 5})
    assert (deserter.kind, deserter.owner, deserter.attributes) == ("Soldier", 1, {"health": 2})
    assert [play(game, action).scores for action in game.start().legal_actions()] == [(1, -1), (-1, 0)]


def test_each_piece_acts_once_unless_it_goes_again(build):
    game = build("""
        turn each piece once
        material Hen, Fox
        class Hen
            action lay
                create Hen
        class Fox
            action run
                again
            action rest
    """)
    assert names(play(game, "Hen lay", "Fox run")) == ["Fox run", "Fox rest", "end turn"]
    assert play(game, "Hen lay", "Fox rest").mover == 1
    assert "Hen #2 lay" in names(play(game, "Hen lay", "end turn", "end turn"))


def test_a_turn_goes_on_while_its_condition_holds(build):
    game = build("""
        turn while deeds > 0
        limit 3 turns, highest score wins
        player
            deeds = 0
            gold = 0
        action work
            gold += turn
        action nap
            end turn
        at turn start
            deeds = 2
        after each action
            deeds -= 1
        score gold
    """)
    assert [play(game, *moves).mover for moves in (["work"], ["work", "work"], ["nap"])] == [0, 1, 1]
    state = play(game, "work", "work", "work", "work", "end turn")
    assert (state.ending, state.scores, state.results) == (Ending.TIMED_OUT, (2, 4), ("loss", "win"))
    assert play(game, "nap", "nap", "nap").results == ("draw", "draw")


def test_a_player_with_no_action_passes(build):
    game = build("action go\n    when player.number == 1\ndraw when turn == 4")
    assert names(play(game, "go")) == ["pass"]
    assert play(game, "go", "pass", "go").ending == Ending.FINISHED


def test_a_roll_in_a_condition_decides_whether_the_action_succeeds(build):
    game = build("hits = 0\naction try\n    when hits >= 0 and chance(25%)\n    hits += 1")
    state = play(game, *["try"] * 2000)
    assert 440 < state.attributes()["hits"] < 560


def test_players_drop_out_until_one_is_left(build):
    game = build("""
        players 4
        player
            lives = 1
        action shoot(victim: enemy player)
            victim.lives -= 1
        action bomb
            for each player
                lives = 0
        action treaty
            draw
        action triumph
            win
        lose when lives == 0
    """)
    state = play(game, "shoot player 2")
    assert (state.mover, state.results) == (2, ("ongoing", "loss", "ongoing", "ongoing"))
    assert names(state)[:2] == ["shoot player 4", "shoot player 1"]
    for moves, results in [
        (["shoot player 1", "shoot player 3"], "loss loss loss win"),
        (["bomb"], "draw loss draw draw"),
        (["treaty"], "draw loss draw draw"),
        (["triumph"], "loss loss win loss"),
    ]:
        assert play(game, "shoot player 2", *moves).results == tuple(results.split())


def test_removals_follow_one_another_and_notice_moves(build):
    game = build("""
        board square 3 by 1
        class Guard
            remove when not any(King)
        class King
            remove when column == 3
            action stray
                move self to cell(3, 1)
        at game start
            create Guard at cell(1, 1)
            create King at cell(2, 1)
        draw when not any(piece)
    """)
    assert play(game, "King b1 stray").results == ("draw", "draw")


def test_a_level_brings_its_size_and_layers_but_no_new_code(build):
    rules = """
        board hex 9 by 9
        terrain Tile
            fire = 7
        action burn(spot: Tile where spot.fire > 0)
            spot.fire -= 1
    """
    game, other = (build(rules, level=f"_ . .\n . . .\n\nfire:\n_ {fire} .\n0 0 1") for fire in (3, 0))
    assert [cell.attributes["fire"] for cell in play(game, "burn b1").cells()] == [2, 7, 0, 0, 1]
    assert names(other.start()) == ["burn c1", "burn c2"]
    assert other.engine is game.engine
    assert build(rules, level=game.drawing.text(True)).drawing == game.drawing


def test_the_pool_of_pieces_is_reused(build):
    game = build(
        "board square 1 by 1\nclass Fly\naction swat\n    remove first(Fly)\n    create Fly at cell(1, 1)"
    )
    state = play(game, *["swat"] * 50)
    assert (state.ending, board(state)) == (Ending.ONGOING, {"Fly a1": 1})


def test_the_log_tallies_actions_creations_and_rules(build):
    game = build("""
        material Hen, Fox
        class Animal
            fed = true
            remove when not fed  # starved
            action bite(prey: enemy Hen)
                prey.fed = false
        class Hen is Animal
        class Fox is Animal
        lose when not any(own Hen)
    """)
    tally, state = (ctypes.c_int32 * TALLY_COLUMNS * len(game.rules))(), game.start()
    log = EventLog(tally=ctypes.addressof(tally))
    state.header.log = log.address
    game.native.start(state.address)
    state.step("Fox bite enemy Hen")
    assert {(rule.text, rule.sort): row[1:3] for rule, row in zip(game.rules, tally, strict=True)} == {
        ("Hen.bite", "action"): [0, 0],
        ("Fox.bite", "action"): [1, 0],
        ("create Hen", "creation"): [1, 1],
        ("create Fox", "creation"): [1, 1],
        ("Animal: remove when not fed", "rule"): [0, 1],
        ("lose when not any(own Hen)", "rule"): [0, 1],
    }
    assert [game.kinds[kind].name for kind in (log.events[4].own, log.events[4].other)] == ["Fox", "Hen"]


def test_foes_are_what_actions_aim_at(build):
    game = build(FIELD, "action aim(target: enemy Scout)", level="T . # S\ns . . .")
    state, around = game.start(materials=[0, 1]), Surroundings()
    ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(game.model.survey)(
        game.model.game, state.address, 1, around.address
    )
    assert (around.foes, around.foe_distance) == (1, 4)
    assert [(game.kinds[t["kind"]].name, t["owner"], t["x"], t["y"]) for t in state.things()[-4:]] == [
        ("Tank", 0, 0, 0),
        ("Rock", -1, 2, 0),
        ("Scout", 1, 3, 0),
        ("Scout", 0, 0, 1),
    ]


def test_a_game_may_have_a_thousand_classes_and_a_table(build):
    names = [f"U{number}" for number in range(1000)]
    rows = [f"    {name} {number + 1}\n" for number, name in enumerate(names)]
    game = build(
        f"material 1 of {', '.join(names)}",
        "class Unit\n    action hit(foe: enemy Unit)\n        foe.health -= harm[self, foe]",
        "class Light is Unit\nclass Heavy is Unit\ntable harm\n    Light Heavy\n    Light 1 2\n    Heavy 3 4",
        f"stats of Light\n    health\n{''.join(rows[:500])}stats of Heavy\n    health\n{''.join(rows[500:])}",
    )
    state = game.start(materials=[["U999"], ["U299"]])
    state.step("U999 hit enemy U299")
    assert [piece.attributes["health"] for piece in state.pieces()] == [1000, 297]
