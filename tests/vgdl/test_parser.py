import random

import pytest
from vgdl.writing import LEVEL, game, game_files, kind, rule_set, source

from ludolab.core.diagnostics import InputError
from ludolab.core.files import read_text
from ludolab.vgdl import checker, dialects, sections, vocabulary
from ludolab.vgdl.description import Description, Interaction, Setting, Sprite, Symbol, Termination, Variable
from ludolab.vgdl.parser import parse
from ludolab.vgdl.printer import to_text

ENTRIES = [*vocabulary.CLASSES.values(), *vocabulary.EFFECTS.values(), *vocabulary.TERMINATIONS.values()]
KEYS = sorted({key for entry in ENTRIES for key in entry.fields})
NAMES = ["avatar", "wall", "goal", "cog", "émeu"]
VALUES = [*NAMES, "0", "-1", "0.5", "1e99", "True", "1,-1", "cog,goal", "UP", "(0, 1)", "1./0", "null", "X"]


def random_description(rng):
    def several(make, most=4):
        return tuple(make() for _ in range(rng.randrange(most)))

    def settings():
        return several(lambda: Setting(rng.choice(KEYS), rng.choice(VALUES)))

    def sprite(depth=0):
        children = several(lambda: sprite(depth + 1), 3 - depth)
        return Sprite(rng.choice(NAMES), rng.choice([None, *vocabulary.CLASSES]), settings(), children)

    def rule():
        seconds = tuple(rng.sample([*NAMES, "EOS", "TIME"], rng.randint(1, 2)))
        return Interaction(rng.choice(NAMES), seconds, rng.choice(list(vocabulary.EFFECTS)), settings())

    return Description(
        rng.choice(sections.GAME_HEADERS),
        settings(),
        several(sprite, 6),
        several(lambda: Symbol(rng.choice("g>=(,'A."), several(lambda: rng.choice(NAMES)))),
        several(rule, 8),
        several(lambda: Termination(rng.choice(list(vocabulary.TERMINATIONS)), settings())),
        several(lambda: Variable("X", (Setting("values", "1:2:9"),)), 2),
        rng.choice(list(dialects.DIALECTS)),
    )


def test_printing_then_parsing_gives_any_description_back():
    rng = random.Random(0)
    for _ in range(300):
        description = random_description(rng)
        assert parse(to_text(description)) == description


def test_printing_then_parsing_gives_every_gvgai_game_back(shared):
    for file in game_files(shared):
        description = parse(read_text(file))
        assert parse(to_text(description)) == description, file


def damaged(text, rng):
    scraps = [*"\n\t #>=,()'\0٣²", '"""', "```\n", "BasicGame", *sections.SECTIONS, *VALUES, "ftype=addTimer"]
    for _ in range(rng.randrange(6)):
        start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(["", *scraps]) + text[start + rng.choice([0, 0, 1, 8, 60]) :]
    return text


@pytest.mark.parametrize("lenient", [False, True])
def test_no_text_crashes_the_checker_and_every_finding_is_located(lenient):
    rng = random.Random(lenient)
    for _ in range(600):
        text = damaged(to_text(random_description(rng)), rng)
        for found in checker.check(source(text, damaged(LEVEL, rng), lenient=lenient)):
            assert 1 <= found.span.line <= text.count("\n") + 1 or found.file == "level.txt", text
            assert found.message in str(found)


@pytest.mark.parametrize(
    "line",
    [
        "shot > Missile speed=0.5 orientation=UP",
        "shot > Missile (speed=0.5, orientation=UP)",
        "shot>Missile(speed=0.5,orientation=UP)",
        "shot > speed = .5, Missile orientation=(0, -1)",
        "shot > Missile speed=9 speed=1./2 orientation=DUP  # the last of a repeated key counts",
    ],
)
def test_parameters_may_be_written_in_many_ways(line):
    shot = kind(rule_set(game(line)), "shot")
    assert (shot.entry.name, shot.values["speed"], shot.values["orientation"]) == ("Missile", 0.5, (0, -1))


@pytest.mark.parametrize("settings", ["scoreChange=1,-2, repeat=3", "(scoreChange=1, -2,repeat=3)"])
def test_a_comma_continues_a_list_unless_a_key_follows(settings):
    text = game(rules=f"goal wall > killSprite {settings}", header="BasicGame no_players=2")
    values = rule_set(text, level=None).effects[-1].values
    assert (values["scoreChange"], values["repeat"]) == ((1, -2), 3)


def test_punctuation_is_an_ordinary_level_character():
    symbols = parse(game(symbols="( > goal; , > goal; > > goal; => goal wall")).symbols[1:]
    assert symbols == (("(", ("goal",)), (",", ("goal",)), (">", ("goal",)), ("=", ("goal", "wall")))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (game("; ".join(f"{' ' * n}s{n} >" for n in range(2000))), "nest at most"),
        (game("; ".join(f"s{n} > Passive" for n in range(600))), "sprite types"),
        (game(rules="; ".join(["goal wall > stepBack repeat=100"] * 300)), "rules in a tick"),
        (game(rules="; ".join(["goal EOS > stepBack"] * 300)), "rules in a tick"),
        (game() + "x y z\n" * 5_000, "stopped here"),
        (game() + "x\n" * 20_000, "lines"),
        (game("goal > " + "a=1," * 10_000), "characters"),
        ("\n" * 100_000 + "'''", "not a VGDL game"),
    ],
    ids=lambda value: value[:20],
)
def test_games_past_a_limit_are_refused(text, limit):
    with pytest.raises(InputError, match=limit):
        rule_set(text)
