import zipfile

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table
from sheets.helpers import choices, constants

import ludolab
from ludolab.api.patching import game_files

UNITS = [("Knight", 12, 0.6), ("Archer", 6, 0.85), ("Rogue", 7, 0.65)]


@pytest.fixture
def with_damage(workbook):
    """A workbook whose Damage, in column D, is a formula. `{}` stands for the row."""

    def build(formula):
        rows = [[*unit, formula.format(row)] for row, unit in enumerate(UNITS, 2)]
        path = workbook(Units=[["Name", "Health", "Accuracy", "Damage"], *rows], Tuning=[[2]])
        book = openpyxl.load_workbook(path)
        book.defined_names.add(DefinedName("Mod", attr_text="Tuning!$A$1"))
        book.defined_names.add(DefinedName("HP", attr_text="Units!$B$2:$B$4"))
        book["Units"].add_table(Table(displayName="T", ref="A1:D4"))
        book.save(path)
        return path

    return build


def values(game):
    return {one.name: one.value for one in game.parameters}


@pytest.mark.parametrize(
    "formula",
    [
        "=B{0}*50%",
        "=B{0}/Mod",
        "=MIN(B{0},G{0})/2",
        "=IF(B{0}>0,B{0}/2,1)",
        "=T[[#This Row],[Health]]/2",
        "=INDEX(HP,{0}-1)/2",
        "=VLOOKUP(A{0},A$2:B$4,2,FALSE)/2",
    ],
)
def test_a_formula_follows_its_input_and_the_copy_reads_back(with_damage, tmp_path, formula):
    path = with_damage(formula)
    assert [constants(path)[f"{name}.damage"] for name, *_ in UNITS] == [6, 3, 3.5]
    game = ludolab.load(path, set={"Archer.health": 9})
    assert values(game)["Archer.damage"] == 4.5
    assert choices(game)["Archer.health"] and not choices(game)["Archer.damage"]
    (copy := tmp_path / "copy.xlsx").write_bytes(game_files(game)["units.xlsx"])
    assert constants(copy) == constants(path) | {"Archer.health": 9, "Archer.damage": 4.5}
    assert openpyxl.load_workbook(copy)["Units"]["D3"].value == formula.format(3)
    assert openpyxl.load_workbook(copy, data_only=True)["Units"]["D3"].value == 4.5


def test_balance_judges_each_change_with_what_follows_from_it(with_damage, tmp_path):
    fix = ludolab.balance(with_damage("=B{0}/2"), vary=["health"], tolerance=0.1, evaluations=60)
    assert fix.changes
    after = values(fix.game)
    assert all(after[f"{name}.damage"] == after[f"{name}.health"] / 2 for name, *_ in UNITS)
    rates = ludolab.metagame(fix.save(tmp_path / "out")[1]).minimax_class_rates
    assert rates == pytest.approx(
        {name: fix.result.best.estimates[f"rate.{name}"].value for name in rates}, abs=1e-5
    )


def test_a_column_that_only_feeds_a_formula_may_change_and_a_result_may_be_set_by_hand(sheet):
    path = sheet('Name;HP;Base;Damage\nA;9;1,5;=C2*2\nB;6;1;"=MAX(C3*2;0,5)"\n')
    game = ludolab.load(path, set={"A.base": 2.5, "B.damage": 7})
    assert (values(game)["A.damage"], values(game)["B.damage"]) == (5, 7)
    assert game_files(game)["units.csv"] == b"Name;HP;Base;Damage\nA;9;2,5;=C2*2\nB;6;1;7\n"


def test_a_saved_result_stands_in_for_an_unknown_function_and_locks_what_it_reads(with_damage, tmp_path):
    saved = tmp_path / "saved.xlsx"
    with zipfile.ZipFile(with_damage("=OURMACRO(B{0})")) as old, zipfile.ZipFile(saved, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v />", b"<v>3</v>").replace(b"<v></v>", b"<v>3</v>"))
    game = ludolab.load(saved, set={"Archer.accuracy": 0.5})
    assert values(game)["Knight.damage"] == 3
    assert choices(game)["Knight.accuracy"] and not choices(game)["Knight.health"]
    (copy := tmp_path / "copy.xlsx").write_bytes(game_files(game)["saved.xlsx"])
    assert constants(copy) == constants(saved) | {"Archer.accuracy": 0.5}


@pytest.mark.parametrize("formula", ["=B{0}/0", "=RAND()", "=SUMPRODUCT(F:XFD*F:XFD)", "=D{0}+1"])
def test_a_formula_without_a_result_is_refused_at_its_cell(with_damage, formula):
    assert "cell D2 of 'Units': the formula" in str(ludolab.check(with_damage(formula)))


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("placeholder-results", [4, 2, 3]),
        ("formula-percent", [4, 2, 3]),
        ("formula-empty-cell", [2, 1, 1.5]),
        ("formula-name", [4, 3, 3.5]),
    ],
)
def test_workbooks_that_the_first_release_miscalculated(shared, file, damage):
    found = constants(shared / f"faults/sheets/{file}.xlsx")
    assert [found[f"{name}.damage"] for name, *_ in UNITS] == damage
