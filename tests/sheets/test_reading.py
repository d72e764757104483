import pickle
import textwrap

import openpyxl
import pytest
from sheets.helpers import choices, constants

import ludolab
from ludolab.api.patching import game_files
from ludolab.core.source import Source
from ludolab.sheets import notes

CLEAN = "name,health,accuracy,damage\nKnight,9,0.5,4\nArcher,6,0.85,2\n"
STATS = {
    **{"Knight.health": 9, "Knight.accuracy": 0.5, "Knight.damage": 4},
    **{"Archer.health": 6, "Archer.accuracy": 0.85, "Archer.damage": 2},
}
RULES = """
    players 2, first by chance
    material 1 of Unit
    limit 40 turns
    bonus = 1 in 0..3  # for every blow

    class Unit
        health in 1..20
        remove when health <= 0
        action attack(target: enemy Unit)
            target.health -= harm[self, target] + bonus

    stats of Unit from "data/units.xlsx"  # kept by the designers
    lose when count(own Unit) == 0
"""


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        "sep=;\nname;health;accuracy;damage\nKnight;9;0,5;4\nArcher;6,0;0,85;2\n",
        'name,health,accuracy,damage\nKnight,9,"0,5",4\nArcher, 6 , 85 %,2',
        "Units, draft 3\nVersion,3\n\nNAME,Health,ACCURACY (%),Damage\n\nMelee\nKnight,9,50%,4\n,,,\n"
        "Archer,6,85%,2\nTotal,15,,6\n",
        'id,role,Unit,health,notes,accuracy,damage\n1,a,Knight,9,"slow; very,\nslow",.5,4\n'
        "2,a,Archer,6,3,.85,=D3-D3+2\n",
    ],
)
def test_sheets_as_people_save_them(sheet, text):
    assert constants(sheet(text)) == STATS


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (CLEAN.replace("0.85", "high"), 3, "cell C3: 'high' is not a number"),
        (CLEAN.replace(",6,", ",,"), 3, "Archer's health must be a number above 0"),
        (CLEAN.replace("0.5", "50"), 3, "cannot tell what chance"),
        ("name,hp,damage,Armour %\nKnight,9,4,25\nArcher,6,2,10%\n", 2, "cannot tell what share"),
        (CLEAN.replace("Archer", "KNIGHT"), 3, "already a row"),
        (CLEAN.replace("Archer", ""), 3, "no name"),
        (CLEAN.replace(",4", ",=D2"), 2, "has no result"),
        (CLEAN.replace(",4", ",=__import__('os')"), 2, "has no result"),
        ("name,hp,atk\nA,9,4\nmin,30,\n", 3, "range would be 30 to 18"),
        ("name;health;damage\nKnight;1.200;4\n", 2, "about 1 or about 1 thousand"),
        ("name,hp,damage,armour\nKnight,20,4,2d6 + 1\nArcher,14,3,1\n", 2, "Write the average, 8."),
        (CLEAN.replace(",4", ",-4"), 2, "cannot be below 0"),
        (CLEAN.replace(",4", ","), 2, "cell D2: Knight's damage is empty"),
        (CLEAN.replace(",9,", ",1,200,"), 2, "longer than the headings"),
        (
            'name,hp,damage,notes\nA,9,4,"slow\nB,6,2,\nC,7,3,"sly"\n',
            2,
            "cell D2: this quote is never closed",
        ),
        ("stat,Knight,Archer\nHP,9,6\ndamage,4,2\n", 0, "Transpose the sheet"),
        ("", 0, "a row of headings"),
    ],
)
def test_a_mistake_is_located(sheet, text, line, words):
    [mistake] = ludolab.check(path := sheet(text)).diagnostics
    assert (mistake.file, mistake.span.line) == (str(path), line)
    assert words in str(mistake)


@pytest.mark.parametrize(
    ("odds", "heading", "cell", "way_out"),
    [
        ("hit", "Hit %", "85", "chance(hit / 100)"),
        ("max(aim(self) - 10%, 0)", "hit", "85", "as 85%"),
        ("kept * (1 - cover)", "Hit %", "85", "as 85%"),
        ("hit / 100 * (1 - cover)", "hit", "85%", "as 85,"),
        ("hit", "Hit %", "85%", None),
        ("hit - cover", "hit", "1.1", None),
        ("hit * cover / 100", "Hit %", "85", None),
        ("hit * 1%", "Hit %", "85", None),
        ("hit * cover", "hit", "3", None),
        ("hit / 6", "hit", "3", None),
    ],
)
def test_a_chance_on_another_scale_than_the_rules_assume_is_refused(sheet, odds, heading, cell, way_out):
    units = sheet(f"name,{heading}\nSlug,0\nArcher,{cell}\n")
    rules = f"""
        material 1 of Unit
        cover = 0.2
        define aim(one) = one.hit
        class Unit
            hit = 0.0
            action shoot
                let kept = aim(self)
                if chance({odds})
                    win
        stats of Unit from "units.csv"
    """
    found = ludolab.check(sheet(textwrap.dedent(rules), "mine.sgdl")).diagnostics
    expected = [(str(units), 3, "error", True)] if way_out else []
    assert [(one.file, one.span.line, one.severity, way_out in one.hint) for one in found] == expected


def test_what_is_no_workbook_is_refused(sheet):
    for name in ("units.xlsx", "units.ods"):
        assert "Save it as .xlsx or .csv" in str(ludolab.check(sheet(CLEAN, name)))


def test_the_template_fights_as_it_says(sheet):
    """A kills in one hit, and B in two. Each hits half of the time, and B's speed lets it start."""
    path = sheet("name,health,damage,accuracy,armour,speed\nA,4,9,50,1,1\nB,8,3,50,1,2\n")
    first_to_hit = 1 / 2 / (1 - 1 / 4)
    assert ludolab.metagame(path).to_json()["minimax"][1][0] == pytest.approx(
        first_to_hit * (1 - first_to_hit)
    )


def test_armour_under_a_percent_sign_is_a_share(sheet):
    """A's 60% leaves 4 of B's 10, so B needs two hits, as A does. Taken off each hit, it would leave 1."""
    game = ludolab.load(sheet("name,health,damage,Armour %\nA,8,5,60\nB,10,10,0\n"))
    assert ludolab.metagame(game).minimax[0][1] == pytest.approx(0.5)
    assert choices(game)["A.armour"][-1] == 100


def test_armour_written_in_percent_is_a_share_even_where_it_stops_everything(sheet):
    """Taken off each hit, A's 100% would be 1, and B would still fell it in one."""
    game = ludolab.load(sheet("name,health,damage,Armour\nA,8,5,100%\nB,10,10,0%\n"))
    assert ludolab.metagame(game).minimax[0][1] == pytest.approx(1)


def test_ranges_locks_and_formulas_bind_the_search(sheet):
    text = """name,health,health max,accuracy,damage,locked
        Knight,9,11,0.5,4,
        Archer,6,,0.85,"=ROUND(E4*5/6,0)",accuracy
        Wizard,7,,0.75,3,
        Rogue,7,,0.65,3,yes
        min,8,,,,
        step,,,0.1,,
    """
    game = ludolab.load(sheet(text))
    found = choices(game)
    assert found["Knight.health"] == (8, 9, 10, 11)
    assert found["Wizard.accuracy"] == (0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95)
    assert found["Knight.damage"] == tuple(range(2, 9))
    locked = {name for name, own in found.items() if not own and "Fighter" not in name}
    assert locked == {
        "Archer.accuracy",
        "Archer.damage",
        "Rogue.health",
        "Rogue.accuracy",
        "Rogue.damage",
    }
    assert {one.name: one.value for one in game.parameters}["Archer.damage"] == 3


def test_usual_ranges_end_at_a_sure_chance_and_step_as_the_column_is_written(sheet, run, tmp_path):
    path = sheet("name,HP,damage,Hit %,dodge\nA,1200,20,85,60\nB,450,30,60,\n")
    run("new", tmp_path / "mine", "--from", path)
    for game in (path, tmp_path / "mine.sgdl"):
        found = {name: own for name, own in choices(ludolab.load(game)).items() if name[0] != "B" and own}
        assert found == {
            "A.hp": tuple(range(230, 2401, 10)),
            "A.damage": tuple(range(10, 61)),
            "A.hit": tuple(range(30, 101)),
            "A.dodge": tuple(range(30, 101)),
        }


def test_only_the_changed_cells_of_a_csv_file_change(sheet):
    text = '\ufeffUnits;;\r\n\r\n"name";health;accuracy;damage;notes\r\n'
    text += 'Knight; 9 ;0,50;4;"a;\r\nb"\r\nArcher;6;85 %;2;=B4*2'
    game = ludolab.load(
        sheet(text), set={"Knight.health": 12, "Knight.accuracy": 0.6, "Archer.accuracy": 0.875}
    )
    expected = text.replace(" 9 ;0,50", " 12 ;0,60").replace("85 %", "87,5 %")
    assert game_files(game)["units.csv"].decode() == expected


def test_a_setting_for_an_empty_cell_is_not_lost(sheet):
    game = ludolab.load(sheet("name,health,damage,heal\nA,9,4,\nB,6,2,1\n"), set={"A.heal": 2})
    assert constants(sheet(game_files(game)["units.sgdl"], "copy.sgdl"))["A.heal"] == 2


def test_names_stay_text_in_the_sheets_that_are_written(sheet, workbook, tmp_path):
    rows = [["name", "health", "accuracy", "damage"], ["=1+1", 9, 0.5, 4], ["<b>", 6, 0.85, 2]]
    for path in (sheet("".join(",".join(map(str, row)) + "\n" for row in rows)), workbook(Units=rows)):
        copy = tmp_path / f"copy{path.suffix}"
        copy.write_bytes(game_files(ludolab.load(path, set={"=1+1.health": 8}))[path.name])
        assert constants(copy) == constants(path) | {"=1+1.health": 8}
    assert "\n'=1+1,8," in (tmp_path / "copy.csv").read_text()
    assert openpyxl.load_workbook(tmp_path / "copy.xlsx")["Units"]["A2"].data_type == "s"


def test_rules_take_stats_and_tables_from_a_workbook(write, workbook, tmp_path):
    units = [["Name", "Health", "Half"], ["KNIGHT", 9, "=B2/2"], ["Archer", "=3*2", "=B3/2"]]
    harm = [["attacker", "=Units!A2", "archer"], ["Knight", 3, 4], ["Archer", 2, None]]
    path = workbook("data/units.xlsx", Units=units, Harm=harm, Ideas=[["Dragons?"]])
    rules = write("fight.sgdl", RULES.replace("1 of Unit", "1 of Knight, Archer"))
    assert constants(rules) == {
        **{"Knight.health": 9, "Archer.health": 6},
        **{"harm.Knight.Knight": 3, "harm.Knight.Archer": 4, "harm.Archer.Knight": 2},
    }
    game = ludolab.load(rules, set={"harm.Knight.Archer": 5, "bonus": 2})
    assert (choices(game)["Knight.health"], choices(game)["Archer.health"]) == (tuple(range(1, 21)), ())
    assert notes(game.source) == [
        "Ignored columns of units.xlsx: Half.",
        "Ignored tabs of units.xlsx: Ideas.",
    ]

    files = game_files(game)
    assert files["fight.sgdl"] == rules.read_text().replace("data/", "").replace("bonus = 1", "bonus = 2")
    (copy := tmp_path / "copy.xlsx").write_bytes(files["units.xlsx"])
    book = openpyxl.load_workbook(copy)
    assert (book["Harm"]["C2"].value, book["Units"]["C2"].value, book.sheetnames[-1]) == (5, "=B2/2", "Ideas")

    path.unlink()
    assert pickle.loads(pickle.dumps(game)).parameters == game.parameters
    assert type(game)(Source.from_json(game.source.to_json())).parameters == game.parameters
    assert game_files(game) == {"fight.sgdl": game.text()}


def test_a_row_that_the_rules_do_not_know_is_reported_in_the_sheet(write, sheet):
    path = sheet("name,health\nKnight,9\n\nKnihgt,6\n")
    rules = write(
        "a.sgdl",
        'class Knight\n    action rest\n        health += 1\nstats from "units.csv"\nlimit 5 turns\n',
    )
    [mistake] = ludolab.check(rules).diagnostics
    assert (mistake.file, mistake.span.line, mistake.hint) == (str(path), 4, "Did you mean 'Knight'?")


def test_new_writes_the_rules_for_a_sheet(run, sheet, tmp_path):
    assert run("new", tmp_path / "rules" / "mine", "--from", sheet(CLEAN))[0] == 0
    assert constants(tmp_path / "rules" / "mine.sgdl") == STATS
