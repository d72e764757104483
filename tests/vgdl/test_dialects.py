import pytest
from vgdl.writing import game, kind, rule_set, source

from ludolab.core.diagnostics import UsageError
from ludolab.vgdl import dialects
from ludolab.vgdl.game import VgdlGame
from ludolab.vgdl.parser import parse
from ludolab.vgdl.vocabulary import CLASSES, DIRECTIONS, EFFECTS, TERMINATIONS

PYTHON = {"dialect": "py-vgdl"}


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        (game(), "gvgai"),
        (game(endings="MultiSpriteCounter stype1=goal stype2=null win=TRUE"), "gvgai-2014"),
        (game("nest > SpawnPoint stype=goal delay=4"), "py-vgdl"),
        (game("ball > Missile physicstype=GravityPhysics"), "py-vgdl"),
        (game(rules="avatar ANY > stepBack"), "py-vgdl-2"),
        (game("ANY > Passive", "avatar ANY > stepBack"), "gvgai"),
        (game(rules="avatar goal > changeScore value=1"), "tsividis"),
        (game(rules="avatar goal > nothing; avatar TIME > killSprite"), "gvgai"),
        (game(rules="avatar goal > nothing", header="BasicGame dialect=gvgai"), "gvgai"),
        (f'rules = """\n{game()}"""', "py-vgdl"),
    ],
)
def test_a_marker_chooses_the_dialect_unless_one_is_asked_for(text, dialect):
    assert parse(text).dialect == dialect
    assert parse(text, dialect="gvgai-2014").dialect == "gvgai-2014"


def test_an_unknown_dialect_is_a_usage_error():
    with pytest.raises(UsageError, match="py-vgdl"):
        parse(game(), dialect="klingon")


def test_every_dialect_speaks_only_of_words_that_exist():
    entries = CLASSES | EFFECTS | TERMINATIONS
    for dialect in dialects.DIALECTS.values():
        assert all(
            defaults.keys() <= entries[name].fields.keys() for name, defaults in dialect.defaults.items()
        )
        assert all(key in entries[name].fields for (name, _), key in dialect.keys.items())
    for word, alias in dialects.ALIASES.items():
        entry = entries[alias.name]
        given = tuple((key, "1") for key in alias.keys)
        assert {
            key for key, _ in dialects.translate(word, entry, given, dialects.GVGAI)
        } <= entry.fields.keys()


def test_each_dialect_keeps_its_own_defaults():
    text = game("thing > Immovable;   shot > Missile; dart > Missile", endings="SpriteCounter stype=goal")
    today, python = rule_set(text), rule_set(text, **PYTHON)
    assert (today.endings[0].values["win"], python.endings[0].values["win"]) == ((False,), (True,))
    assert (kind(today, "shot").entry.name, kind(python, "shot").entry.name) == ("Immovable", "Missile")
    assert kind(today, "dart").values["orientation"] == DIRECTIONS["NONE"]
    assert kind(python, "dart").values["orientation"] == DIRECTIONS["RIGHT"]


def test_gvgai_groups_rules_by_pair_and_python_runs_them_as_written():
    text = game(rules="avatar wall > killSprite repeat=2; goal wall > stepBack enabled=False")
    assert [rule.effect for rule in rule_set(text).collisions] == [0, 2, 2, 1]
    assert [rule.effect for rule in rule_set(text, **PYTHON).collisions] == [0, 1, 2, 2]


def test_a_group_declared_twice_keeps_its_first_children_only_in_python():
    text = game("ghost > Passive;   red >; ghost > Passive;   pink >")
    for options, members in (({}, {"ghost", "pink"}), (PYTHON, {"ghost", "red", "pink"})):
        rules = rule_set(text, **options)
        assert {rules.types[n].name for n in kind(rules, "ghost").family} == members


def test_a_second_keyboard_makes_a_second_player():
    text = game(
        "bat > VerticalAvatar;   avatar > alternate_keys=True;   other >",
        symbols="B > other",
        base="goal > Door",
    )
    rules = rule_set(text, "AgB", **PYTHON)
    assert (rules.players, rules.endings[0].values["win"]) == (2, (False, True))  # `avatar` sits last


def play(text, level, actions, **options):
    state = VgdlGame(source(text, level, **options)).start()
    for action in actions.split():
        state.step(action)
    return state


@pytest.mark.parametrize(("dialect", "column"), [("gvgai", 1), ("gvgai-2014", 0), ("py-vgdl", 0)])
def test_only_today_does_turning_cost_a_tick(dialect, column):
    text = game(base="goal > Door; avatar > OrientedAvatar", header="BasicGame square_size=1")
    assert ("avatar", column, 0) in play(text, " Ag", "LEFT", dialect=dialect).sprites()


def test_python_resources_need_no_declaration_and_are_clamped():

    stacked = game(rules="avatar wall > changeResource resource=air value=5", symbols="B > wall avatar")
    assert play(stacked, "Bg", "NIL", **PYTHON).avatars[0].resources == {"air": 2}


def test_spending_is_a_negative_change():
    effect = rule_set(game("coin > Resource", "avatar goal > SpendResource target=coin amount=3")).effects[-1]
    assert (effect.entry.name, effect.values["value"]) == ("changeResource", -3)


@pytest.mark.parametrize("effect", ["changeScore", "scoreChange"])
def test_tsividis_has_two_names_for_the_effect_that_only_scores(effect):
    rules = f"acorn avatar > {effect} value=3; acorn avatar > killSprite"
    text = game("acorn > Immovable", rules, "SpriteCounter stype=goal win=True bonus=5", "c > acorn")
    assert parse(text).dialect == "tsividis"
    assert list(play(text, "Acg", "RIGHT").scores) == [3]
