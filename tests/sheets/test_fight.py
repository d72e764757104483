"""The fight of a bare sheet, against values worked out by hand."""

import random

import numpy as np
import pytest
from sheets.helpers import choices, constants

import ludolab
from ludolab import Sheet
from ludolab.api.bundled import new_game
from ludolab.api.loading import read_source
from ludolab.api.patching import game_files
from ludolab.sheets import unmeasured


def share(path, **options):
    """Of the first class against the second."""
    return ludolab.metagame(path, **options).minimax[0][1]


def harm(path, strikes=3000):
    """The average damage of the first class's first strike on the second."""
    game, total = ludolab.load(path), 0
    for seed in range(strikes):
        state = game.start(seed, materials=[0, 1])
        before = state.scores[0]
        while state.mover != 0 or state.move(state.legal_actions()[0]).verb != "strike":
            state.step(state.legal_actions()[0])
            before = state.scores[0]
        state.step(state.legal_actions()[0])
        total += state.scores[0] - before
    return total / strikes


@pytest.mark.parametrize(
    ("columns", "striker", "target", "average"),
    [
        ("Damage,Attacks", "4,0.4", "1,1", 1.6),
        ("Damage,Armour", "1,0%", "1,60%", 0.4),
        ("Damage", "2d6+1", "1", 8),
        ("Damage", "2-7", "1", 4.5),
        ("Min Damage,Max Damage", "2,7", "1,1", 4.5),
        ("Damage,Armour", "1d4,0", "9,2", (1 + 1 + 1 + 2) / 4),  # as 2.5 less 2, it would be 1
        ("Damage,Crit %,Crit Damage", "10,50,x3", "1,0,x2", 20),
        ("Damage,Crit %", "10,1", "1,0", 10.1),
        ("Damage,Magic Damage,Armour,Magic Resist", "10,8,0,0", "9,0,3,25%", 7 + 6),
        ("Damage,Damage Type,Armour,Magic Resist", "10,Magic,0,0", "9,Blunt,3,1", 9),
        ("DPS,Cooldown", "6,0.5", "1,1", 3),
        ("Damage,Splash", "5,2", "1,0", 4 * 5 * 3),
        ("Damage,Gold,Wood", "5,20,10", "1,50,20", 5 * 4 * 70 / 30),
        ("Damage,Cost", "5,20F 10G", '1,"50 gold, 20 wood"', 5 * 4 * 70 / 30),
    ],
)
def test_a_strike_does_the_right_damage_on_average(sheet, columns, striker, target, average):
    path = sheet(f"Name,HP,Accuracy,{columns}\nA,900,100%,{striker}\nB,900,100%,{target}\n")
    assert harm(path) == pytest.approx(average, rel=0.07)


@pytest.mark.parametrize(
    ("columns", "fast", "slow"),
    [
        ("Damage,Attack Speed", "5,4", "20,0.5"),
        ("Damage,Cooldown (ms)", "5,250", "20,2000"),
        ("Damage,DPS", "5,20", "20,10"),
        ("Damage,Attack Speed,DPS", "5,0.25,20", "20,2,10"),  # the DPS shows that this is a time
    ],
)
def test_rate_of_fire_counts_however_it_is_given(sheet, columns, fast, slow):
    """The rapier's 12 strikes take under 3 seconds, and the maul's three at least 4."""
    assert share(sheet(f"Name,HP,Hit,{columns}\nRapier,60,1,{fast}\nMaul,60,1,{slow}\n")) == 1


@pytest.mark.parametrize(
    ("reach", "speed", "expected"), [("5", 2, 0.5), ("7", 2, 1), ("3", 2, 0), ("5", 4, 0), ("2-20", 8, 0)]
)
def test_range_is_worth_the_strikes_made_while_the_gap_closes(sheet, reach, speed, expected):
    """The bow needs two strikes more than the axe. Two seconds of walking make up for that exactly."""
    path = sheet(f"Name,HP,Hit,Damage,Range,Speed\nBow,3,1,1,{reach},1\nAxe,5,1,1,1,{speed}\n")
    assert share(path) == pytest.approx(expected, abs=0.07)  # strikes at the same moment go by the turn


def test_a_shield_is_as_good_as_health_and_large_numbers_as_small(sheet):
    plain = share(sheet("Name,HP,Damage,Cost\nA,9,1,1\nB,12,3,2\n"))
    assert 0.05 < plain < 0.95
    assert share(sheet("Name,HP,Shield,Damage,Cost\nA,4,5,1,1\nB,12,0,3,2\n")) == pytest.approx(plain)
    assert share(sheet("Name,HP,Damage,Cost\nA,45e7,5e7,1\nB,6e8,15e7,2\n")) == pytest.approx(plain)


def test_a_chart_of_types_is_found_by_its_words_wherever_it_is(sheet, workbook):
    units = [["Name", "HP", "Hit", "Damage", "Attack Type", "Armor Type"]]
    units += [["A", 99, 1, 8, "Pierce", "Heavy"], ["B", 99, 1, 8, "Slash", "Light"]]
    chart = [["", "Light", "Heavy"], ["Slash", 1.25, 0.75], ["Pierce", 1.5, 0.5]]
    own, other = ("".join(",".join(map(str, row)) + "\n" for row in rows) for rows in (units, chart))
    ways = [
        workbook(Units=units, Types=chart),
        workbook("turned.xlsx", Units=units, Types=list(zip(*chart, strict=True))),
        sheet(f"{own}\n{other}", "below.csv"),
        Sheet(sheet(own), chart=sheet(other, "types.csv")),
    ]
    assert [harm(way, 5) for way in ways] == [12] * 4
    assert "Pierce is not in the chart" in str(ludolab.check(workbook(Units=units, Types=[*chart[:2]])))


def test_a_chart_of_classes_still_works_when_only_some_are_picked(workbook):
    units = [["Name", "HP", "Hit", "Damage"], *([name, 99, 1, 8] for name in "ABC")]
    chart = [["", *"ABC"], ["A", 1, 0.5, 2], ["B", 1, 1, 1], ["C", 1, 1, 1]]
    assert harm(Sheet(workbook(Units=units, Counters=chart), only="A,C"), 5) == 16


def test_a_healer_is_judged_beside_the_squad_that_it_supports(sheet):
    def worth(heal, cost):
        return share(sheet(f"Name,HP,Damage,Heal,Cost\nMonk,20,0,{heal},{cost}\nPike,60,4,0,50\n"))

    assert worth(1, 50) < 0.2
    assert worth(1, 50) < worth(6, 50) < worth(6, 25)
    assert worth(20, 25) > 0.8


def test_a_class_whose_worth_cannot_be_measured_is_said_to_be_so_and_left_alone(sheet, tmp_path):
    rows = "Axe,60,9,50\nBow,40,8,80\nElk,90,10,100\nCleric,30,2,120\nCart,80,0,40\nWolf,30,6,n/a\n"
    game = ludolab.load(sheet(f"Name,HP,Damage,Cost\n{rows}"))
    assert set(unmeasured(game.source)) == {"Cleric", "Cart", "Wolf"}
    assert not game.warnings
    [rules] = new_game(tmp_path / "mine", tmp_path / "units.csv")
    assert unmeasured(read_source(rules)).keys() == unmeasured(game.source).keys()
    assert "Cleric is too weak" not in ludolab.metagame(game).summary()
    fix = ludolab.balance(game, tolerance=0.1)
    assert fix.met
    assert {name.partition(".")[0] for name in fix.changes} <= {"Axe", "Bow", "Elk"}
    assert all(price % 10 == 0 for price in choices(game)["Axe.cost"])


def test_playing_a_fight_out_agrees_with_solving_it(sheet):
    game = ludolab.load(sheet("Name,HP,Damage,Hit\nA,9,4,50\nB,6,2,85\nC,7,3,65\n"))
    solved, played = ludolab.metagame(game), ludolab.metagame(game, exact=False)
    assert (solved.exact, played.to_json()["estimate"]["agent"]) == (True, None)
    assert played.minimax == pytest.approx(solved.minimax, abs=0.02)
    assert np.array_equal(played.minimax, ludolab.metagame(game, exact=False, workers=1).minimax)


def test_dice_spans_and_repeated_figures_are_written_back_in_their_style(sheet):
    path = sheet("Name,HP,Max HP,Damage,Range\nA,20,20,2d6+1,2-7\nB,14/18,14,3-6,1\n")
    changes = {"A.hp": 25, "A.damage": 6, "A.range": 8, "B.damage": 5.5, "B.hp": 15}
    game = ludolab.load(Sheet(path, take="first"), set=changes)
    assert (
        game_files(game)["units.csv"] == b"Name,HP,Max HP,Damage,Range\nA,25,25,2d6-1,2-8\nB,15/18,15,4-7,1\n"
    )
    assert choices(game)["B.damage"][:2] == (2.5, 3.5)
    game = ludolab.load(
        sheet("Name,HP,Damage,Rate of fire,DPS\nA,60,20,0.5,10\nB,60,5,4,20\n"), set={"A.damage": 30}
    )
    assert constants(sheet(game_files(game)["units.csv"].decode()))["A.damage"] == 30


CELLS = {
    "Shield": (0, 5),
    "Regen": (0, 0.5),
    "Magic Damage": (0, 3, "1d4"),
    "Magic Resist": (0, 1),
    "Attacks": (1, 1.5, "1d3"),
    "Cooldown": (1, 1.5),
    "Accuracy": (60, 95),
    "Dodge": ("0%", "20%"),
    "Crit": (0.1, 0),
    "Crit Multiplier": (1.5, 2),
    "Armour": (0, 1),
    "Heal": (0, 0, 1, 12),
    "Splash": (0, 1),
    "Range": (1, 5, "2-7", "melee"),
    "Speed": (1, 3, 0),
    "Initiative": (1, 2),
    "Cost": (20, 50),
    "Squad Size": (1, 3),
}


@pytest.mark.parametrize("seed", range(12))
def test_any_set_of_columns_makes_rules_that_can_be_played(sheet, seed):
    draw = random.Random(seed)
    columns = {"HP": (20, 35, "3d8+9"), "Damage": (4, 7, "2d4")} | dict(draw.sample(sorted(CELLS.items()), 9))
    rows = "".join(
        f"U{n},{','.join(str(draw.choice(cells)) for cells in columns.values())}\n" for n in range(5)
    )
    path = sheet(f"Name,{','.join(columns)}\n{rows}")
    try:
        read_source(path)
    except ludolab.SheetQuestions as asked:
        path = Sheet(path).with_options(one.default for one in asked.questions)
    game = ludolab.load(path)
    assert not game.warnings
    assert set(ludolab.simulate(game, "random", episodes=100)["ending"]) <= {"finished", "cut short"}


def test_a_class_that_takes_no_part_does_not_let_rates_fall_to_zero(sheet):
    game = ludolab.load(sheet("Name,HP,Damage,Attack Speed\nWall,300,0,0\nAxe,90,12,1\nBow,50,7,2\n"))
    assert min(choices(game)["Axe.attack_speed"]) > 0
