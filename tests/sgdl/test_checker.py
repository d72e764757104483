import subprocess
import sys

import pytest

import ludolab
from ludolab.core.diagnostics import InputError
from ludolab.core.files import Text
from ludolab.sgdl.checker import check
from ludolab.sgdl.loading import read_source
from ludolab.sgdl.parser import parse
from ludolab.sgdl.printer import to_text

BASE = """
    board square 3 by 3
    limit 9 turns
    gold = 0
    class Unit
        health = 3
        action wait
    at game start
        create Unit at cell(1, 1)
"""
MISTAKES = [  # the first is on the line marked with "#!"
    ("clas Tank #!", "Did you mean 'class'?"),
    ("Class Tank #!", "Did you mean 'class'?"),
    ("class tank #!", "starts with a capital"),
    ("class Tank: #!\n    health = 1", "takes no colon"),
    ("class Tank is Unt #!", "Did you mean 'Unit'?"),
    ("class Unit #!", "declared twice"),
    ("class A is B #!\nclass B", "declare B before A"),
    ("class A is Unit\n    health = true #!", "is a whole number elsewhere"),
    (
        "class A\n    action go\n        gold = speed #!\nclass B is A\n    speed = 1\nclass C is A",
        "C follows",
    ),
    ('class A\n    look "#ffffff" swrd #!', "Did you mean 'sword'?"),
    ("limit = 3 #!", "a word of the language"),
    ("limit 5 turns #!", "already said on line 2"),
    ("speed = 3 in 5..1 #!", "from low to high"),
    ("speed = 0,5 #!", "a decimal point"),
    ("speed = 99999999999 #!", "too large"),
    ("players 9 #!", "from 1 to 8"),
    ("action go\n    if chance(50) #!\n        win", "Write 50%"),
    ("material 3 different of Unit #!", "from 1 to 1"),
    ("win when gold = 3 #!", "Compare with '=='"),
    ("win when gold > #!", "ends too soon"),
    ("win when gold #!", "a whole number, not true or false"),
    ("win when glod > 1 #!", "Did you mean 'gold'?"),
    ("win when chance(0.5) #!", "cannot depend on chance"),
    ("win when cell(1, 1) is Unit #!", "Add '.piece'"),
    ("win when picked(Unit) #!", "needs material"),
    ("score self.health #!", "no 'self' here"),
    ("score none.health #!", "has no attributes"),
    ("score sum(gold) #!", "needs a selection"),
    ("score distance(1) #!", "takes a cell and a cell"),
    ("action go\n    gold = 1 / 2 #!", "floor"),
    ("action go(foe: enemy Unit)\n    health -= 1 #!", "Write foe.health"),
    ("action go(foe: enemy Unit)\n    foe.helth -= 1 #!", "Did you mean 'health'?"),
    ("action go(foe: enemy Unit)\n    foe.row = 1 #!", "use 'move'"),
    ("action go(enemy Unit) #!", "needs a name"),
    ("action go(n: 1..gold) #!", "plain numbers"),
    ("action go(a: 1..9999, b: 1..9999, c: 1..99) #!", "2 billion"),
    ("action go\n    create Unit #!", "say where"),
    ("action go\n    gold = 1\n    when gold > 0 #!", "top of an action"),
    ("action go\n    else #!\n        win", "follows no 'if'"),
    ("action go\n    if true #!\n    win", "needs a block"),
    ("action go\n    win\n        lose #!", "indented too far"),
    ("action go\n    win\n  lose #!", "matches no block"),
    ("at turn end\n    again #!", "belongs in an action"),
    ("define f = f + 1 #!\nscore f", "depends on itself"),
    ("define f(x) = x\nscore f #!", "takes 1 values, not 0"),
    ("stats\n    health\n    Unit 1 2 #!", "2 values for 1 columns"),
    ("game nim #!", "named after its file"),
    ('game "Dice Race" #!', "named after its file"),
    ("Here is the game: #!", "make it a comment"),
    ("class A\n    pass #!", "may be empty"),
    ("class A extends Unit #!", "Name is Parent"),
    ("unit Tank #!", "begin with one of: action"),
    ("// a note #!", "starts with '#'"),
    ("board square 3x3 #!", "board square 8 by 6"),
    ("heaps = [3, 4, 5] #!", "no lists"),
    ("speed = gold + 1 #!", "a plain number"),
    ("setup #!\n    gold = 1", "at game start"),
    ("map #!\n. . .", "Indent them"),
    ("class A\n    define f = 1 #!", "belongs at the top level"),
    ("score sum(own Unit.health) #!", "for each own Unit"),
    ("win when player == 1 #!", "player(1)"),
    ("win when first(piece) == null #!", "Write 'none'"),
    ("action go(spot: my cell) #!", "A selection reads"),
    ("action go\n    for each u in own Unit #!\n        win", "with a colon"),
    ("action go\n    gold == 2 #!", "Set a value with '='"),
    ("action go\n    gold = random(1, 6) #!", "random(1..6)"),
    ("action go\n    while gold > 0 #!\n        win", "repeat"),
    ("action go\n    heal(gold) #!", "do heal(gold)"),
    ("action go\n    let x = 1\n    x += 1 #!", "keeps its value"),
    ("action go\n    when gold > 0\n        win #!", "line up the consequences"),
    ("score " + "-" * 50 + "1 #!", "nests more than 40"),
]


@pytest.mark.parametrize(("lines", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_is_located_and_explained(source_of, lines, words):
    first = check(source_of(BASE, lines))[0]
    assert (first.severity, first.quote[-2:]) == ("error", "#!")
    assert words in f"{first.message} {first.hint}"


def test_all_mistakes_come_in_one_run_and_none_brings_on_another(source_of, build):
    lines = "class Tank iss Unit\n    armour = 1\nwin when count(Tank) > glod\naction go(\nscore true"
    assert [found.span.line for found in check(source_of(BASE, lines))] == [9, 11, 12, 13]
    with pytest.raises(InputError) as raised:
        build(BASE, lines)
    assert len(raised.value.diagnostics) == 4


def test_helpers_cannot_blow_up(source_of):
    doubling = [f"define f{n + 1} = f{n} + f{n}" for n in range(40)]
    [found] = check(source_of(BASE, "define f0 = gold", *doubling, "score f40"))
    assert "over 30,000 terms" in found.message


def test_a_level_is_checked_under_its_own_name(source_of):
    found = check(source_of(BASE, level=". . x\n. .\n\n. . ."))
    assert [(one.file, one.span.line, one.span.column) for one in found] == [
        ("level.txt", 1, 5),
        ("level.txt", 2, 1),
    ]


def test_classes_that_nothing_creates_get_a_warning(source_of):
    rules = "class Unit\n    action wait\nlose when not any(own Unit)"
    assert [found.message for found in check(source_of(rules))] == ["no piece ever comes into play"]
    assert not check(source_of(rules, "material 1 of Unit"))


def test_warnings(source_of):
    found = check(source_of("action go\ndefine spare = 1\naction bet(n: 1..2 where turn > 1)"))
    assert [(one.severity, one.span.line) for one in found] == [("warning", line) for line in (0, 2, 3)]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("luck = 50 #!\naction go\n    when chance(luck)\n    luck -= 1", "Write 50%"),
        ("action go\n    create Unit at cell(0, 1) #!", "count from 1"),
        (
            "action go\n    let x = 1\n    if gold > 0\n        let x = 2 #!\n    gold = x",
            "old one is unchanged",
        ),
    ],
)
def test_what_is_legal_but_surely_not_meant_gets_a_warning(source_of, lines, words):
    [found] = check(source_of(BASE, lines))
    assert (found.severity, found.quote[-2:]) == ("warning", "#!")
    assert words in f"{found.message} {found.hint}"


@pytest.mark.parametrize(
    ("habit", "plain"),
    [
        ("action go()\n    do rest()", "action go\n    do rest"),
        ("define rest()\n    win", "define rest\n    win"),
        ("score 1 -\n    2 *\n    3", "score 1 - 2 * 3"),
        ("score min(\n    1,\n    2\n)", "score min(1, 2)"),
        ("win when gold > 1\n    and gold < 3", "win when gold > 1 and gold < 3"),
    ],
)
def test_harmless_habits_read_as_the_plain_form(habit, plain):
    assert parse(Text("habit", habit)) == parse(Text("plain", plain))


def test_a_bundled_game_is_clean_and_prints_as_it_parses(bundled):
    rules = parse(bundled.source.rules)
    assert not bundled.warnings
    assert rules.description
    assert parse(Text("printed", to_text(rules))) == rules


def test_a_file_as_windows_saves_it(bundled, tmp_path):
    text = bundled.source.rules.content.replace("    ", "\t").replace("\n", " \r\n")
    (tmp_path / "saved.sgdl").write_text(text, encoding="utf-8-sig", newline="")
    source = read_source(tmp_path / "saved.sgdl")
    assert not check(source)
    assert type(bundled)(source).program == bundled.program


def test_levels_are_found_beside_the_game_in_order(write):
    for name in ("war_lvl10.txt", "war_lvl2.txt", "war_lvlx.txt", "wars_lvl0.txt"):
        write(name, ".")
    found = read_source(write("war.sgdl", BASE)).levels
    assert [level.file[-9:] for level in found] == ["_lvl2.txt", "lvl10.txt"]


def test_the_command_line_takes_a_level_by_path_or_number(write, run):
    game, good, bad = write("war.sgdl", BASE), write("war_lvl0.txt", ". ."), write("war_lvl3.txt", "x")
    statuses = [run("check", game, "--level", level)[0] for level in (good, 0, bad, 3, 1)]
    assert statuses == [0, 0, 1, 1, 2]


def test_checking_loads_no_compiler():
    code = "import sys, ludolab.sgdl.checker; sys.exit('numba' in sys.modules or 'llvmlite' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_row_of_water_is_no_markdown_fence():
    rules = Text("lake", 'board square\nterrain Lake\nlegend\n    "~" = Lake\nmap\n    ~~~\naction wait\n')
    assert read_source(rules).rules == rules


def test_a_percentage_without_its_sign_is_noticed_beside_a_default_of_zero():
    classes = (
        "material A or B\nclass A\n    hit = 0\n    action go\n        if chance(hit)\n            win\n"
    )
    [found] = ludolab.check(f"{classes}class B is A\n    hit = 85\n").diagnostics
    assert "Write 85%" in found.hint


@pytest.mark.parametrize("line", ["draw 2", "draw(2)", "draw card from deck"])
def test_drawing_cards_is_not_mistaken_for_a_tie(source_of, line):
    [error] = check(source_of(f"action go\n    {line}"))
    assert "ends the game in a tie" in error.hint
    assert "deal 2 from deck to hand" in error.hint


@pytest.mark.parametrize("name", ["Рыцарь", "Ίππος", "Łucznik", "Écuyer"])
def test_a_class_may_start_with_a_capital_of_any_alphabet(source_of, name):
    attribute = name.lower()
    source = source_of(BASE.replace("Unit", name).replace("health", attribute))
    assert not [found for found in check(source) if found.severity == "error"]
    rules = parse(source.rules)
    assert parse(Text("printed.sgdl", to_text(rules))) == rules
    [refusal, *_] = check(source_of(BASE, f"class {attribute}"))
    assert "starts with a capital" in refusal.hint


def test_a_game_of_the_first_release_may_start_an_attribute_with_such_a_capital(source_of):
    source = source_of(BASE.replace("gold", "Золото").replace("Unit", '"Рыцарь"'), "score Золото")
    assert not [found for found in check(source) if found.severity == "error"]
