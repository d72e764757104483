import pytest
from vgdl.writing import game, kind, rule_set

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text
from ludolab.vgdl.tuning import rewrite

SPACE = game(
    "bat > RandomNPC (speed=PACE, cooldown=2)  # quick;   pup >", "bat bat > stepBack enabled=ON"
) + (
    "    ParameterSet\n"
    "        PACE > values=0.1:0.2:0.95 string=Pace  # cells\n"
    "        ON > values=True:False\n"
    "        WAIT > values=1:2:6 value=4\n"
)


def test_a_variable_takes_its_value_or_else_a_stated_default():
    assert rule_set(SPACE).tunables == (
        ("PACE", 0.5, (0.1, 0.3, 0.5, 0.7, 0.9)),
        ("ON", True, (True, False)),
        ("WAIT", 4, (1, 3, 5)),
        ("bat.cooldown", 2, ()),
    )


def test_settings_reach_variables_and_any_sprite_parameter():
    rules = rule_set(SPACE, settings={"PACE": 7, "ON": False, "bat.cons": 3.0, "wall.color": "RED"})
    pup = kind(rules, "pup").values
    assert (pup["speed"], pup["cons"], len(rules.collisions)) == (7, 3, 2)
    assert kind(rules, "wall").values["color"] == "#ef5350"


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("PASE", 1, "PACE"),
        ("WAIT", 1.5, "whole number"),
        ("ON", 2, "True or False"),
        ("bat.sped", 1, "'speed'"),
        ("bat.speed", "fast", "not a number"),
        ("bat.cooldown", 2.5, "whole number"),
        ("bat.img", "two words", "one word"),
    ],
)
def test_a_setting_that_does_not_fit_is_a_usage_error(name, value, said):
    with pytest.raises(UsageError, match=said):
        rule_set(SPACE, settings={name: value})


def test_rewriting_changes_only_the_values():
    values = {
        "PACE": 0.3,
        "WAIT": 5,
        "bat.cooldown": 10,
        "bat.cons": 1,
        "pup.speed": 0.2,
        "wall.solid": False,
    }
    text = rewrite(Text("game.txt", SPACE), values)
    assert set(text.split("\n")) - set(SPACE.split("\n")) == {
        "        wall > Immovable color=DARKGRAY solid=False",
        "        bat > RandomNPC (speed=PACE, cooldown=10 cons=1)  # quick",
        "          pup > speed=0.2",
        "        PACE > values=0.1:0.2:0.95 string=Pace value=0.3  # cells",
        "        WAIT > values=1:2:6 value=5",
    }
    written, given = rule_set(text), rule_set(SPACE, settings=values)
    assert [kind.values for kind in written.types] == [kind.values for kind in given.types]
