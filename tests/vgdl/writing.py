"""Small games for tests of the language, written in a line or two."""

import textwrap

from ludolab.core.files import Text
from ludolab.core.source import Source
from ludolab.vgdl import checker

SPRITES = "goal > Immovable; avatar > MovingAvatar"
RULES = "avatar wall > stepBack; goal avatar > killSprite scoreChange=1"
ENDINGS = "SpriteCounter stype=goal limit=0 win=True"
LEVEL = "wwwww\nwA gw\nwwwww\n"


def game(sprites="", rules="", endings=ENDINGS, symbols="", header="BasicGame", base=SPRITES):
    """A walk to a goal, and more lines, which '; ' separates. Further spaces indent a line."""
    sections = {
        "SpriteSet": f"{base}; {sprites}",
        "LevelMapping": f"g > goal; {symbols}",
        "InteractionSet": f"{RULES}; {rules}",
        "TerminationSet": endings,
    }
    text = header + "\n"
    for name, lines in sections.items():
        text += f"    {name}\n" + textwrap.indent(lines.replace("; ", "\n").strip() + "\n", " " * 8)
    return text


def source(text, level=LEVEL, settings=None, **options):
    levels = (Text("level.txt", level),) if level else ()
    return Source("vgdl", "game", Text("game.txt", text), levels, settings or {}, options)


def rule_set(text, level=LEVEL, settings=None, **options):
    return checker.analyse(source(text, level, settings, **options)).rules


def kind(rules, name):
    return next(kind for kind in rules.types if kind.name == name)


def marked(diagnostic):
    """The text above a diagnostic's caret."""
    return diagnostic.quote[diagnostic.span.column - 1 :][: diagnostic.span.length]


def game_files(shared):
    files = sorted([*shared.glob("vgdl/games/*/*.txt"), *shared.glob("vgdl/novel/*.txt")])
    return [file for file in files if "lvl" not in file.name]
