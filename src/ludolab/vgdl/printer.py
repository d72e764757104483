"""Prints a description as text. Parsing the text gives the same description back."""

from collections.abc import Iterator

from ludolab.vgdl import dialects
from ludolab.vgdl.description import Description, Interaction, Setting, Settings, Sprite, Termination

_INDENT = "    "


def to_text(game: Description) -> str:
    settings = game.settings
    if dialects.detect(game).name != game.dialect:
        settings += (Setting("dialect", game.dialect),)
    sections = {
        "SpriteSet": list(_sprite_lines(game.sprites)),
        "LevelMapping": [" ".join((symbol.character, ">", *symbol.sprites)) for symbol in game.symbols],
        "InteractionSet": [rule_text(rule) for rule in game.interactions],
        "TerminationSet": [termination_text(termination) for termination in game.terminations],
        "ParameterSet": [_line(f"{name} >", given) for name, given in game.variables],
    }
    paragraphs = [
        f"{_INDENT}{name}\n" + "".join(f"{_INDENT * 2}{line}\n" for line in lines)
        for name, lines in sections.items()
        if lines
    ]
    return _line(game.header, settings) + "\n" + "\n".join(paragraphs)


def sprite_text(sprite: Sprite) -> str:
    return _line(f"{sprite.name} > {sprite.cls or ''}".rstrip(), sprite.settings)


def rule_text(rule: Interaction) -> str:
    return _line(f"{rule.first} {' '.join(rule.seconds)} > {rule.effect}", rule.settings)


def termination_text(termination: Termination) -> str:
    return _line(termination.name, termination.settings)


def _sprite_lines(sprites: tuple[Sprite, ...]) -> Iterator[str]:
    for sprite in sprites:
        yield sprite_text(sprite)
        yield from (_INDENT + line for line in _sprite_lines(sprite.children))


def _line(start: str, settings: Settings) -> str:
    return " ".join([start, *(f"{key}={value}" for key, value in settings)])
