import gzip
import json

import pytest
from vgdl.writing import ENDINGS, LEVEL, game, game_files, kind, marked, rule_set, source

from ludolab.core.diagnostics import has_errors
from ludolab.vgdl.checker import analyse, check
from ludolab.vgdl.loading import read_source

BROKEN_IN_GVGAI = {"gridphysics/invest", "2player/towerdefense", "2player/dragonattack"}
TWO = {"header": "BasicGame no_players=2", "symbols": "B > avatar"}

# A game, the word under the caret, and part of what is said.
ERRORS = [
    (game("bat > RandomNpc"), "RandomNpc", "Did you mean 'RandomNPC'?"),
    (game("bat > Chaser stype=avater"), "avater", "Did you mean 'avatar'?"),
    (game("bat > Chaser", symbols="b > bat"), "bat", "needs stype="),
    (game("bat > Missile orientation=up"), "up", "Did you mean 'UP'?"),
    (game("bat > Missile speed=slow cooldown=2"), "slow", "like speed=2"),
    (game("bat > Missile speed=0,5"), "0,5", "decimal point"),
    (game("bat > Missile speed= color=RED"), "speed", "has no value"),
    (game("bat > Missile color=#ff0000"), "color", "starts a comment"),
    (game("bat > Missile fast"), "fast", "key=value"),
    (game("bat > Passive mass=0"), "0", "out of range"),
    (game("bat Passive", "bat wall > stepBack"), "Passive", "'>' is missing"),
    (game("bat wall > stepBack"), "wall", "InteractionSet"),
    (game(rules="goal > killSprite"), ">", "two sprites"),
    (game(rules="goal wall >"), ">", "an effect"),
    (game(rules="goal wall > transformTo"), "transformTo", "needs stype="),
    (game(rules="goal wall > destroy"), "destroy", "killSprite"),
    (game(rules="goal wall > addTimer ftype=kilAll"), "kilAll", "killAll"),
    (game(endings="TimeOut limit=9 win=True"), "TimeOut", "Did you mean 'Timeout'?"),
    (game(endings="Timeout limit=9 win=True,Flase"), "Flase", "True or False"),
    (game(header="BasicGame no_players=3"), "3", "from 1 to 2"),
    (game(header="BasicGame dialect=pyvgdl"), "pyvgdl", "py-vgdl"),
    (game().replace("InteractionSet", "interactionset"), "interactionset", "InteractionSet"),
    (game().replace("BasicGame", "Basicgame"), "Basicgame", "BasicGame"),
    (game() + "    ParameterSet\n        X > values=1:0:5\n", "1:0:5", "min:step:max"),
    (game("bat > Passive // flies"), "// flies", "with '#'"),
    (game("bat -> Passive"), "->", "'>' alone"),
    (game(symbols="- x > wall"), "-", "bullets"),
    (game().replace("stepBack", "stepBack;"), ";", "semicolons"),
    (game('bat > Chaser stype="goal"'), '"goal"', "quotation marks"),
    (game("bat > Passive speed: 2"), "speed:", "colon"),
    (game() + "Level 1:\n" + LEVEL, "Level 1:", "game_lvl0.txt"),
    (game() + "\n" + LEVEL, "wwwww", "fenced block of its own"),
    (game(symbols="' ' > goal"), "' ' > goal", "a space cannot be mapped"),
    (game("door > Portal stype=way_out"), "way_out", "declare it"),
    (game().replace("\n", "\\n"), "\\n", "one line"),
    (game(symbols="wall > x"), "wall", "x > wall"),
    (game("bat > Enemy"), "Enemy", "'RandomNPC'"),
    (game("bat > Wall"), "Wall", "'Immovable'"),
    (game(rules="goal wall > addScore"), "addScore", "scoreChange=1"),
    (game(rules="goal wall > killSprite if hurt"), "if", "not a parameter"),
    (game(endings="AvatarDead"), "AvatarDead", "stype=avatar"),
    ("players 2\nclass Piece\n", "players 2", ".sgdl"),
]
WARNINGS = [
    (game(rules="wall avatar > stepBack"), "wall", "avatar wall > stepBack"),
    (game(base="goal > Immovable; hero > MovingAvatar"), "hero", "'A > hero'"),
    (game("thing > Immovable;   bat > RandomNPC"), "RandomNPC", "ancestor's, Immovable"),
    (game("bat > Passive; bat > Resource"), "bat", "already declared on line 5"),
    (game("bat > Passive sped=1"), "sped", "Did you mean 'speed'?"),
    (game("bat > Passive lives=3"), "lives", "'healthPoints'"),
    (game(rules="goal wall > killSprite reward=3"), "reward", "'scoreChange'"),
    (game("bat > RandomNPC cooldown=2.5"), "2.5", "not a whole number"),
    (game("bat > Missile", symbols="b > bat"), "bat", "no orientation"),
    (game("bat > RandomNPC speed=0.001"), "bat", "under one pixel"),
    (game("bat >;   small > Passive", symbols="b > bat"), "bat", "no class"),
    (game("bat > RandomNPC;   small >", symbols="b > bat"), "bat", "never move"),
    (game("bat > AlternateChaser stype1=goal stype2=avatar"), "bat", "never flees"),
    (game(rules="wall avatar > killSprite prob=0.5"), "prob", "every time"),
    (game(rules="avatar EOS > killBoth"), "killBoth", "second sprite"),
    (game(rules="avatar goal > collectResource"), "avatar", "not a Resource"),
    (game(rules="avatar goal > changeResource resource=gold"), "resource", "gold > Resource"),
    (game(rules="avatar goal > teleportToExit"), "teleportToExit", "no exit"),
    (game(rules="avatar goal > shieldFrom stype=wall ftype=stepBack"), "shieldFrom", "stops nothing"),
    (game(rules="avatar goal > subtractHealthPoints scoreChange=1"), "subtractHealthPoints", "killing hit"),
    (game(rules="avatar goal > addTimer timer=5 ftype=killSprite"), "addTimer", "no sprite"),
    (game(rules="goal TIME > spawn stype=wall timer=0 repeating=True"), "spawn", "every tick"),
    (game("bat > Passive;   small >", "goal wall > killAll stype=bat"), "killAll", "children"),
    (game(rules="avatar goal > stepBack; avatar wall > killSprite"), "avatar", "runs before"),
    (game(rules="avatar EOS > reverseDirection; avatar EOS > stepBack"), "reverseDirection", "2 times"),
    (game(endings=f"{ENDINGS}; Timeout limit=50"), "Timeout", "no win="),
    (game(endings=f"{ENDINGS}; Timeout limit=5000 win=True"), "Timeout", "never reached"),
    (game(endings=""), "BasicGame", "cannot end"),
    (game(endings="SpriteCounter stype=goal win=False"), "SpriteCounter", "cannot be won"),
    (game(endings="SpriteCounter stype=wall win=True"), "SpriteCounter", "cannot end"),
    (
        game(endings="SpriteCounter stype=wall win=True; Timeout limit=9 win=False"),
        "SpriteCounter",
        "below 12",
    ),
    (
        game(rules="avatar wall > stepBack", endings="SpriteCounter stype=wall win=True"),
        "SpriteCounter",
        "below",
    ),
    (game(endings="SpriteCounterMore stype=goal limit=2 win=True"), "SpriteCounterMore", "never pass 1"),
    (game("bat > Passive", endings="SpriteCounter stype=bat win=True"), "SpriteCounter", "first tick"),
]


def test_mistakes_behind_a_habit_are_found_in_the_same_run():
    arrow, effect = check(source(game(rules="goal wall -> kilSprite")))
    assert (marked(arrow), marked(effect)) == ("->", "kilSprite")
    assert "->" in effect.quote


def test_a_habit_that_gvgai_plays_through_is_no_error():
    assert not has_errors(check(source(game(rules="//goal wall > killSprite"))))


def test_a_fence_around_a_level_is_not_part_of_it():
    fenced = analyse(source(game(), f"```text\n{LEVEL}```\n"))
    assert (fenced.levels[0].rows, fenced.warnings) == (tuple(LEVEL.splitlines()), ())


def test_a_sound_game_has_no_findings():
    assert check(source(game())) == ()


@pytest.mark.parametrize(
    ("severity", "text", "word", "said"),
    [("error", *case) for case in ERRORS] + [("warning", *case) for case in WARNINGS],
    ids=[said for _, _, said in ERRORS + WARNINGS],
)
def test_one_fault_gives_one_finding_at_its_word(severity, text, word, said):
    (found,) = check(source(text))
    assert (found.severity, marked(found)) == (severity, word)
    assert said in found.to_json()["message"]


@pytest.mark.parametrize(
    ("text", "level", "severity", "word", "said"),
    [
        (game(), "wwwww\nwA?gw\n", "warning", "?", "not in the LevelMapping"),
        (game(), "wwww\nwAg ww\n", "warning", "ww", "cut off"),
        (game(), "wwwww\nwAgw\n", "warning", "w", "shorter"),
        (game(), "w w w\nw A g\n", "warning", " ", "each space is a cell"),
        (game(), "# Level 1\n" + LEVEL, "error", "# Level 1", "title"),
        (game(rules="avatar EOS > stepBack"), "Ag\n\n", "warning", "", "blank lines"),
        (game(), "Ag  \nww\n", "warning", "  ", "widen"),
        (game(), "AAg\n", "warning", "AAg", "2 avatars"),
        (game(), "w g\n", "error", "w g", "Place 'A'"),
        (game(), "A#g\n", "error", "#", "another character"),
        (game(), "\n \n", "error", "", "empty"),
        (game(), "LevelMapping\n  b > goal\nLevelDescription\nAb", "error", "LevelMapping", "into the game"),
        (game(), "Ag" * 600, "error", "A", "at most"),
        (game(symbols="e > eel"), "Aeg\n", "error", "e", "'eel'"),
    ],
)
def test_faults_of_a_level_are_reported_in_the_level(text, level, severity, word, said):
    (found,) = (found for found in check(source(text, level)) if found.file == "level.txt")
    assert (found.severity, marked(found)) == (severity, word)
    assert said in str(found)


def test_a_goal_that_nothing_removes_is_seen_without_a_level():
    (found,) = check(source(game(endings="SpriteCounter stype=wall win=True"), level=None))
    assert "cannot be won" in found.message


@pytest.mark.parametrize(
    ("odds", "level", "warned"), [(0.1, "An", True), (1, "An", False), (0.1, "Ang", False)]
)
def test_counting_what_has_yet_to_spawn(odds, level, warned):
    found = check(source(game(f"nest > SpawnPoint stype=goal prob={odds}", symbols="n > nest"), level))
    assert ["holds from the start" in one.message for one in found] == [True] * warned


def test_a_short_win_list_warns_in_a_two_player_game():
    (found,) = check(source(game(**TWO), "ABg"))
    assert "second player" in found.message


def test_all_mistakes_come_in_one_run_in_file_order():
    text = game("bat > Bat speed=x; owl > Chaser stype=rat", "bat owl eat; owl bat > eat", "Never win=True")
    assert [marked(found) for found in check(source(text))] == ["Bat", "x", "rat", "owl", "eat", "Never"]


@pytest.mark.parametrize(
    ("text", "level"),
    [
        (game("bat > Flicker", symbols="b > bat", endings="SpriteCounter stype=bat win=True"), "Ab"),
        (
            game("bat > Passive timeToLive=3", symbols="b > bat", endings="SpriteCounter stype=bat win=True"),
            "Ab",
        ),
        (
            game(
                rules="wall goal > killSprite",
                symbols="b > wall goal",
                endings="SpriteCounter stype=wall win=True",
            ),
            "Ab",
        ),
        (
            game(
                rules="avatar goal > transformTo stype=wall",
                endings="SpriteCounterMore stype=wall limit=1 win=True",
            ),
            "Ag",
        ),
        (
            game(
                "bat > Passive",
                "bat avatar > bounceForward; wall bat > killSprite",
                "SpriteCounter stype=wall win=True",
                "b > bat",
            ),
            "Abw",
        ),
    ],
)
def test_a_roundabout_way_to_win_raises_no_alarm(text, level):
    assert check(source(text, level)) == ()


def test_lenient_mode_recovers_as_gvgai_does():
    text = game("bat > Missile speed=slow", "bat wall stepBack; bat goal > stepBack; bat bat > explode")
    assert not has_errors(check(source(text, lenient=True)))
    rules = rule_set(text, lenient=True)
    assert kind(rules, "bat").values["speed"] == 1
    assert rules.effects[-1].text == "bat goal > stepBack"
    assert rules.endings == ()


def test_gvgai_games_load_as_gvgai_unless_they_are_broken(shared):
    for file in game_files(shared):
        broken = f"{file.parent.name}/{file.stem}" in BROKEN_IN_GVGAI
        assert analyse(read_source(file, lenient=broken)).rules.dialect == "gvgai", file
        assert not broken or has_errors(check(read_source(file)))


def test_no_recorded_episode_contradicts_a_warning(shared):
    warned = 0
    for trace in shared.glob("vgdl/**/*.jsonl.gz"):
        folder = trace.parent if trace.parent.name == "novel" else shared / "vgdl/games" / trace.parent.name
        name, level = trace.name.rsplit("_", 1)[0].rsplit("_lvl", 1)
        found = check(read_source(folder / f"{name}.txt", folder / f"{name}_lvl{level}.txt", lenient=True))
        said = " ".join(one.message for one in found)
        if "cannot be won" in said or "cannot end" in said or "first tick" in said:
            warned += 1
            last = json.loads(gzip.decompress(trace.read_bytes()).splitlines()[-1])
            assert "cannot be won" not in said or "win" not in last["result"], trace
            assert "cannot end" not in said or "ongoing" in last["result"] or last["tick"] == 2001, trace
            assert "first tick" not in said or last["tick"] == 1, trace
    assert warned > 10


def test_an_empty_line_is_a_row_only_after_the_first():
    (level,) = analyse(source(game(), f"\n{LEVEL}\n")).levels
    assert (level.width, level.height, level.block) == (5, 4, 160)
