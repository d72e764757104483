"""Every row and column is used, is plainly not a stat, or is asked about."""

import json
import pickle
import shlex

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font
from sheets.helpers import constants

import ludolab
from ludolab import Sheet
from ludolab.api.bundled import new_game
from ludolab.api.loading import read_source
from ludolab.sheets import notes
from ludolab.sheets.headings import ROLES, meaning_of

UNITS = "Name,Health,Damage\nKnight,9,4\nArcher,6,2\nRogue,7,3\n"
CLASSES = ["Knight", "Archer", "Rogue"]
ARMY = "Name,Side,Tier,HP,Damage\nAxe,North,1,20,6\nBow,South,1,16,5\nElk,North,2,40,9\nOx,South,2,50,7\n"


def classes(path):
    return list(dict.fromkeys(name.rpartition(".")[0] for name in constants(path)))


def questions(path):
    with pytest.raises(ludolab.SheetQuestions) as asked:
        read_source(path)
    return asked.value


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        *[(heading, "health") for heading in ("MaxHP", "hp_max", "Base Health", "HIT POINTS", "maxhealth")],
        *[(heading, "crit") for heading in ("CritChance", "crit_rate", "Crit (%)", "critchance")],
        *[(heading, "cooldown") for heading in ("Reload (s)", "cooldown_ms", "AttackInterval")],
        *[(heading, "rate") for heading in ("Attack Speed", "Attacks/sec", "Rate of Fire (rpm)")],
        *[(heading, "cost") for heading in ("Cost (wood)", "gold_cost", "Minerals")],
        ("Damage (magic)", "magic"),
        ("Damage per second", "dps"),
        ("MinDamage", "min_damage"),
        ("dmg_max", "max_damage"),
        ("Max Range", "range"),
        ("Speed (m/s)", "speed"),
        *[(heading, None) for heading in ("Mag", "HP per level", "Mana cost", "Heal/s", "Sight range", "AC")],
    ],
)
def test_headings_as_people_write_them(heading, role):
    assert getattr(meaning_of(heading), "role", None) == role


def test_no_heading_has_two_roles():
    words = [word for _, headings in ROLES.values() for word in headings.split()]
    assert len(words) == len(set(words))


@pytest.mark.parametrize(
    ("row", "listed"),
    [
        ("Grand Total,22,9", "Grand Total"),
        ("Average,7.33,3", "Average"),
        ("Total of heroes,22,9", "Total of heroes"),
        ("Gesamt,=SUM(B2:B4),=SUM(C2:C4)", "Gesamt"),
        ("#wyrm,90,30", "#wyrm"),
        ("// wyrm,90,30", "// wyrm"),
        ("Dragons,,", "Dragons"),
        ("Name,Health,Damage", "Name"),
    ],
)
def test_a_row_that_is_plainly_no_class_is_skipped_and_listed(sheet, row, listed):
    path = sheet(f"{UNITS}{row}\n")
    assert classes(path) == CLASSES
    assert any(note.startswith("Ignored rows") and listed in note for note in notes(read_source(path)))


def test_rows_of_types_and_units_are_skipped(sheet):
    assert classes(sheet(UNITS.replace("Knight", "string,int,int\n,points,points\nKnight"))) == CLASSES


@pytest.mark.parametrize("name", ["Max", "Min", "Step", "Lock", "Mean", "Total Recall"])
def test_a_hero_with_the_name_of_a_limit_never_vanishes(sheet, name):
    at_the_end = sheet(f"{UNITS}{name},60,12\n")
    assert [one.answers[0].option[0] for one in questions(at_the_end).questions] in (["row"], ["ignore"])
    assert classes(Sheet(at_the_end, row=f"{name}=class")) == [*CLASSES, name]


def test_a_hero_among_the_others_is_a_class(sheet):
    path = sheet(UNITS.replace("Archer", "Max,60,12\nAverage Joe,8,3\nArcher"))
    assert classes(path) == ["Knight", "Max", "Average Joe", "Archer", "Rogue"]


def test_what_a_workbook_hides_strikes_out_merges_and_puts_aside(workbook):
    rows = [
        ["Name", "HP", "Damage", None, "weight", 0.6],
        ["A", 9, 4],
        ["B", 6],
        ["Old", 99, 9],
        ["Cut", 8, 8],
    ]
    book = openpyxl.load_workbook(path := workbook(Units=rows))
    tab = book["Units"]
    tab.merge_cells("C2:C3")
    tab.row_dimensions[4].hidden, tab["A5"].font = True, Font(strike=True)
    tab["B2"].comment = Comment("too much?", "designer")
    book.save(path)
    assert constants(path) == {"A.hp": 9, "A.damage": 4, "B.hp": 6, "B.damage": 4}
    told = " ".join(notes(read_source(path)))
    assert all(words in told for words in ("(hidden): Old", "(struck through): Cut", "E1 (weight), F1 (0.6)"))


def test_one_message_lists_all_that_is_open_and_its_command_goes_on(run, sheet):
    text = "id,Name,HP,Atk,Mag,Luck,Crit,Era,Notes\n"
    text += "1,A,20/26,6,0,3,1,4,x\n2,B,24,5,9,1,0,4,y\n3,C,16,,2,2,1,4,\n"
    status, _, message = run("metagame", path := sheet(text), "--json")
    assert status == 1
    assert all(
        words in message for words in ("cell C2", "cell D4", "1% or 100%", "between classes: Mag, Luck\n")
    )
    status, printed, _ = run(*shlex.split(message.splitlines()[-1])[1:], "--column", "Mag=magic")
    answer = json.loads(printed)
    assert (status, answer["materials"]) == (0, [["A"], ["B"], ["C"]])
    assert "Mag as magic, Crit in percent" in answer["notes"][0]
    assert run("metagame", path, "--take", "last", "--skip", "unreadable", "--ignore", "Mag,Luck,Crit")[
        1
    ].startswith("  - Read 2 classes")


def test_questions_are_data_that_can_cross_processes(sheet):
    asked = pickle.loads(pickle.dumps(questions(sheet("Name,HP,Atk,Mag\nA,9,4,1\nB,6,2,5\n"))))
    [question] = asked.questions
    assert question.answers[0].option == ("ignore", "Mag")
    assert ("column", "Mag=magic") in [answer.option for answer in question.answers]
    assert "ignore=['Mag']" in str(asked)


@pytest.mark.parametrize(
    ("columns", "rows", "words"),
    [
        ("To Hit", ("+2", "+6", "+4"), "a bonus is no percentage"),
        ("To Hit", ("2", "6", "4"), "too low for percentages"),
        ("To Hit", ("3+", "4+", "5+"), "A target for a die"),
        ("Crit", ("x2", "x2", "x3"), "no column gives the chance"),
        ("Crit", ("2", "2", "3"), "or a multiplier"),
        ("Crit %", ("0.5", "0.25", "0"), "in percent, or a share of 1"),
        ("Evasion", ("120", "40", "300"), "no percentage"),
        ("Armour", ("30", "20", "45"), "would stop most"),
        ("Armour", ("iron", "none", "cloth"), "it holds words"),
        ("Attack Speed", ("1500", "900", "1200"), "a rate, or the time between"),
        ("Cooldown,Range", ("1500,1", "900,5", "1200,1"), "no clear unit of time"),
        ("Range,Speed", ("100,1.1", "600,1", "150,1.2"), "different units"),
        ("Range", ("1", "far", "3"), "cell D3: 'far' is not a number"),
        ("Rate of fire,DPS", ("1,4", "2,9", "1,3"), "DPS (it is not what"),
        ("Attack", ("1", "2", "3"), "Attack (Damage is the damage already)"),
        ("Accuracy", ("80%", "n/a", "70%"), "Archer's Accuracy is missing"),
        ("Speed", ("0.8", "1.5", "1"), "the speed of attacks"),
        ("Armour", ("0.5", "1", "0"), "a share or an amount"),
        ("DPS", ("4", "", "3"), "Archer's DPS must be a number above 0"),
        ("Flying", ("yes", "no", "no"), "Flying"),
        ("Flying", ("✓", "", "✓"), "no rule for these columns"),
        ("Shield", ("1.2M", "0.8M", "2M"), "'1.2M' is not a number"),
        ("Shield", ("1.2m", "", ""), "Knight's Shield must be a number"),
        ("Attack Speed", ("+20%", "+5%", "+10%"), "holds bonuses"),
        ("Crit %,Crit Damage", ("20,+150%", "5,+100%", "10,+200%"), "holds bonuses"),
        ("Crit %,Crit Damage", ("20,8", "5,4", "10,6"), "does not look like a multiplier"),
        ("Attack Speed,Heal", ("1,0", ",0", "2,1"), "Archer's Attack Speed must be a number above 0"),
        ("Range,Min Range", ("1,0", "5,6", "2,0"), "Archer's Min Range is above its Range"),
        ("Shield", ("1.200", "800", "950"), "about 1 thousand"),
    ],
)
def test_a_guess_that_could_change_the_answer_is_a_question(sheet, columns, rows, words):
    lines = zip(UNITS.splitlines(), (columns, *rows), strict=True)
    asked = questions(sheet("".join(f"{line},{more}\n" for line, more in lines)))
    assert words in str(asked)
    assert asked.way_on


@pytest.mark.parametrize(
    ("columns", "cells", "words"),
    [
        ("Min Damage,Max Damage,Heal", "3,,0", "B's Min Damage is above its Max Damage"),
        ("Damage,DPS,Heal", "0,5,8", "B has a DPS above 0, but its hits do no damage"),
    ],
)
def test_cells_that_contradict_each_other_are_refused(sheet, columns, cells, words):
    assert words in str(questions(sheet(f"Name,HP,{columns}\nA,30,4,8,0\nB,30,{cells}\n")))


def test_a_healer_is_told_by_one_hit_and_not_by_its_dps(sheet):
    path = sheet("Name,HP,Damage,DPS,Heal\nAxe,30,4,8,0\nMedic,30,2,7,8\n")
    assert "is a healer: Medic" in " ".join(notes(read_source(path)))


def test_a_comma_in_a_number_is_noticed_even_where_the_row_still_fits(sheet):
    path = sheet("Name,Health,Damage,Notes\nKnight,1,200,40\nArcher,800,60,far\nRogue,950,50,3\n")
    assert [one.line for one in questions(path).questions] == [2]


def test_a_missing_column_is_asked_for_among_all_the_headings(sheet):
    headings = [f"Stat {letter}" for letter in "ABCDEFGHIJKLMNOP"]
    path = sheet(f"Name,HP,{','.join(headings)}\nA,9{',1' * 16}\nB,6{',2' * 16}\n")
    assert ", ".join(headings) in str(questions(path))
    assert constants(Sheet(path, ignore=headings, column={"Stat P": "damage"}))["B.stat_p"] == 2


def test_other_tables_are_accounted_for(workbook):
    north, south = (
        [["Name", "HP", "Damage"], [name, 9, 4], [f"Big {name}", 20, 5]] for name in ("Elk", "Ox")
    )
    path = workbook(North=north, South=south, Upkeep=[["Item", "Coins"], ["Hay", 2], ["Oats", 3]])
    assert [one.answers[0].option for one in questions(path).questions] == [
        ("tab", "North"),
        ("ignore", "Upkeep"),
    ]
    assert classes(Sheet(path, tab="south", ignore="Upkeep")) == ["Ox", "Big Ox"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"where": "Tier=1"}, ["Axe", "Bow"]),
        ({"where": ["side=north", "Tier>=1"]}, ["Axe", "Elk"]),
        ({"where": ["HP<45", "Side!=South"], "ignore": "Tier"}, ["Axe", "Elk"]),
        ({"only": "ox, B*", "ignore": "Tier"}, ["Bow", "Ox"]),
        ({"ignore": "Tier,Bow"}, ["Axe", "Elk", "Ox"]),
    ],
)
def test_some_classes_can_be_picked_and_the_rules_for_them_handed_over(sheet, tmp_path, options, kept):
    picked = Sheet(sheet(ARMY), **options)
    [rules] = new_game(tmp_path / "mine", picked)
    assert classes(picked) == classes(rules) == kept


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ignore", "Teir"], "Did you mean 'Tier'?"),
        (["--only", "Axx"], "Did you mean 'Axe'?"),
        (["--where", "Side=Nrth"], "Did you mean 'North'?"),
        (["--where", "Tier"], "takes a test"),
        (["--column", "Tier=luck"], "The roles are"),
        (["--take", "both"], "first or last"),
    ],
)
def test_a_wrong_option_is_wrong_usage(run, sheet, flags, words):
    status, _, message = run("check", sheet(ARMY), *flags)
    assert (status, words in message) == (2, True)


def test_a_thousand_rows_load_and_a_command_that_cannot_take_them_says_how_to_pick(run, sheet):
    path = sheet(
        "Name,Side,HP,Damage\n" + "".join(f"U{n},S{n % 20},{9 + n % 7},{2 + n % 3}\n" for n in range(1000))
    )
    assert len(classes(path)) == 1000
    assert run("metagame", path)[2].splitlines()[-1].endswith("--where Side=s0")


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("unclosed-quote.csv", "cell D3"),
        ("extra-cell.csv", "longer than the headings"),
        ("blank-damage.csv", "cell C3"),
        ("thousands-point.tsv", "cell B2"),
        ("to-hit-bonus.csv", "no percentage"),
        ("crit-multiplier.csv", "Crit"),
        ("negative-damage.csv", "cell C2"),
        ("three-mistakes.csv", "3 errors"),
        ("many-headings.csv", "Ground Hit, Air Hit"),
    ],
)
def test_sheets_that_the_first_release_misread_are_refused(shared, file, words):
    checked = ludolab.check(shared / "faults/sheets" / file)
    assert not checked.ok
    assert words in str(checked)
