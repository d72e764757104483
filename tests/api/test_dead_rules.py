"""`check` warns of rules and actions that cannot matter."""

import pytest

import ludolab
from ludolab.api.loading import bundled_games

RACE = """limit 9 turns, highest score wins
player
    points = 0
    steps = 0
score points
action run(far: 1..2)
    points += far
"""


def warnings(path):
    return [(one.span.line, one.message) for one in ludolab.check(path).diagnostics]


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        ("action rest", []),
        ("action rest\n    again", []),
        ("action train\n    steps += 1\n    if steps > 2\n        points += 5", []),
        ("action train\n    steps += 1\naction leap\n    when steps > 0\n    points += 5", []),
        ("action point(way: 1..2)", [(8, "'point' does nothing")]),
        (
            "action hop\n    steps += steps + 1",
            [(8, "'hop' does nothing"), (9, "nothing depends on 'steps'")],
        ),
        ("action hop\n    points *= 1", [(8, "'hop' does nothing"), (9, "leaves 'points' as it is")]),
        ("action hop\n    when points < points\n    points = 9", [(8, "'hop' is never legal")]),
        ("at turn end\n    if 1 > 2 and points > 0\n        points = 0", [(10, "never runs")]),
    ],
)
def test_strategy_games(write, lines, found):
    given = warnings(write("race.sgdl", f"{RACE}{lines}\n"))
    assert [line for line, _ in given] == [line for line, _ in found]
    assert all(words in message for (_, words), (_, message) in zip(found, given, strict=True))


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (["goal rock > killSprite"], "its sprites never move, so they never meet"),
        (["avatar ghost > killSprite"], "there is never a 'ghost'"),
        (["goal rock > killSprite", "rock avatar > bounceForward"], None),
        (["avatar ghost > killSprite", "rock avatar > transformTo stype=ghost"], None),
        (["avatar rock > killSprite"], None),  # another level may have rocks
    ],
)
def test_arcade_games(arcade, rules, reason):
    game = arcade(
        "wwww\nwAgw\nwwww",
        sprites=["goal > Immovable", "rock > Immovable", "ghost > RandomNPC"],
        mapping=["g > goal", "r > rock"],
        rules=["goal avatar > killSprite", *rules],
        endings=["SpriteCounter stype=goal win=True"],
    )
    said = [one.message.partition("can never fire: ")[2] for one in game.warnings]
    assert list(filter(None, said)) == [reason] * bool(reason)


def test_where_something_is_hidden_an_idle_action_may_be_a_signal(write):
    rules = RACE.replace("steps = 0", "steps = 0\n    zone hand, seen by owner") + "action hint(way: 1..2)\n"
    assert not warnings(write("race.sgdl", rules))


def test_no_bundled_game_has_a_dead_rule():
    assert not ludolab.check(list(bundled_games())).diagnostics
