"""A list of cards in a sheet, with types, keywords and a column for each deck."""

import pytest

import ludolab
from ludolab.sheets.writing import patched_files

RULES = """
    limit 9 turns
    material Red or Blue
    class Red
    class Blue
    class Card
        red = 0
        blue = 0
    class Spell is Card
    class Minion is Card
        taunt = false
        first_strike = false
        armour = 0
    class Bolt is Spell
    stats of Card from "cards.csv" types "Type" keywords "Keywords" values "Flavour"
    flavours = each of Old, Loud, Quick
    player
        zone hand, seen by owner
    at game start
        for each player
            fill hand with (red if picked(Red) else blue) of Card
    action play(card: Minion in hand where card.cost < 9)
    """
SHEET = """
    Name,Type,Cost,Keywords,Red,Blue,Flavour
    Stone Wall,Minion,2,"Taunt, Armour 2",2,,Old
    Bolt,spell,1,-,1,1,Loud
    Duelist,Minion,3,First Strike.,,3,Quick
    """


def test_types_keywords_and_decks(write):
    write("cards.csv", SHEET)
    state = ludolab.load(write("game.sgdl", RULES)).start(materials=[["Red"], ["Blue"]])
    assert state.captions()[-2:] == [
        "Player 1's hand: Bolt, 2 × Stone Wall",
        "Player 2's hand: Bolt, 3 × Duelist",
    ]
    wall, duelist = (zone.cards[-1].attributes for zone in state.zones())
    assert [(one["taunt"], one["armour"], one["first_strike"]) for one in (wall, duelist)] == [
        (True, 2, False),
        (False, 0, True),
    ]
    assert (wall["flavour"], duelist["flavour"]) == (1, 3)
    assert [state.action_name(action) for action in state.legal_actions()] == ["play Stone Wall"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Taunt", "Tuant", "do not use the keyword 'Tuant'"),
        (SHEET, "Keywords,Cost\nTaunt,1\nArmour 1,2\n", "no column 'Type'|a column of names"),
        ("Loud", "Soft", "no value called 'Soft'"),
        ("spell", "Trap", "no class for the type 'Trap'"),
        ("Keywords", "Text", "no column 'Keywords'"),
        ("Armour 2", "Armour", "'armour' is a whole number elsewhere"),
    ],
)
def test_a_word_that_the_rules_do_not_know_is_an_error(write, old, new, words):
    write("cards.csv", SHEET.replace(old, new))
    with pytest.raises(ludolab.InputError, match=words):
        ludolab.load(write("game.sgdl", RULES))


def test_search_may_change_the_number_of_a_keyword_and_the_copy_of_the_sheet_has_it(write):
    write("cards.csv", SHEET.replace("Armour 2", "Armour 2; Thorns (3)"))
    game = ludolab.load(write("game.sgdl", RULES.replace("armour = 0", "armour = 0\n        thorns = 0")))
    choices = {one.name: one.choices for one in game.parameters}
    assert choices["Stone Wall.armour"] == (1, 2, 3, 4)
    assert choices["Minion.armour"] == choices["Stone Wall.red"] == ()
    files = patched_files(game.with_values({"Stone Wall.armour": 4, "Stone Wall.thorns": 5}))
    assert b'Stone Wall,Minion,2,"Taunt, Armour 4; Thorns (5)",2,,Old' in files["cards.csv"]
