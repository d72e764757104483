"""Parameters that `--set` and search can change: a ParameterSet's variables, and any `sprite.key`."""

from collections.abc import Mapping

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.files import Text
from ludolab.core.source import Value
from ludolab.vgdl.description import Description, Setting, Settings, Sprite, Variable, walk
from ludolab.vgdl.findings import Findings
from ludolab.vgdl.ruleset import Tunable
from ludolab.vgdl.values import literal

MAX_CHOICES = 100_000


def tunables(game: Description, findings: Findings) -> tuple[Tunable, ...]:
    variables = [tunable for variable in game.variables if (tunable := _variable(variable, findings))]
    numbers = {
        f"{sprite.name}.{key}": value
        for sprite in walk(game.sprites)
        for key, text in sprite.settings
        if (value := literal(text)) is not None
    }
    return (*variables, *(Tunable(name, value) for name, value in numbers.items()))


def _variable(variable: Variable, findings: Findings) -> Tunable | None:
    """A variable's choices, and its `value` or else the first of True:False, or the middle of a range."""
    given = dict(variable.settings)
    choices = _choices(given.get("values", ""))
    value = literal(given["value"]) if "value" in given else None
    if "value" in given and value is None:
        findings.mistake(given["value"], f"'{given['value']}' is not a number, True or False")
    if not choices and ("values" in given or value is None):
        hint = f"Write values=True:False, or values=min:step:max with up to {MAX_CHOICES:,} points."
        findings.mistake(
            given.get("values", variable.name), f"'{variable.name}' has no range of values", hint
        )
    if value is None and choices:
        value = choices[(len(choices) - 1) // 2]
    return None if value is None else Tunable(str(variable.name), value, choices)


def _choices(text: str) -> tuple[Value, ...]:
    match [literal(part) for part in text.split(":")]:
        case [bool(first), bool(second)]:
            return first, second
        case [int(low) | float(low), int(step) | float(step), int(high) | float(high)] if low <= high:
            steps = 0 if low == high else (high - low) / step if step > 0 else MAX_CHOICES
            if steps < MAX_CHOICES:
                points = (round(low + index * step, 12) for index in range(1 + int(steps)))
                return tuple(map(float if "." in text else round, points))
    return ()


def with_values(game: Description, values: Mapping[str, Value]) -> Description:
    """A description in which some parameters have new values."""
    for name, value in values.items():
        text = _spelt(name, value)
        owner, _, key = name.rpartition(".")
        if any(variable.name == name for variable in game.variables):
            if literal(text) is None:
                raise UsageError(f"{name} takes a number, True or False, not '{text}'")
            variables = [
                variable._replace(settings=_put(variable.settings, "value", text))
                if variable.name == name
                else variable
                for variable in game.variables
            ]
            game = game._replace(variables=tuple(variables))
        else:
            game = game._replace(sprites=_with_setting(_declaring(game, owner, name), owner, key, text))
    return game


def _spelt(name: str, value: Value) -> str:
    """A value as a file would have it. A whole number fits any number parameter; `2.0` does not."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if not text or any(character.isspace() or character in "#=" for character in text):
        raise UsageError(f"{name} cannot be set to {text!r}: a value is one word")
    return text


def _declaring(game: Description, owner: str, name: str) -> tuple[Sprite, ...]:
    """The sprite lines, with one for `owner` even if it is the implicit avatar or wall."""
    if any(sprite.name == owner for sprite in walk(game.sprites)):
        return game.sprites
    if owner == "avatar":
        return (*game.sprites, Sprite(owner, "MovingAvatar"))
    if owner == "wall":
        return (Sprite(owner, "Immovable", (Setting("solid", "True"),)), *game.sprites)
    known = [tunable.name for tunable in tunables(game, Findings(Text("", "")))]
    hint = suggest(name, known) or "Name one as sprite.parameter, such as avatar.speed."
    raise UsageError(f"this game has no parameter '{name}'. {hint}")


def _with_setting(sprites: tuple[Sprite, ...], owner: str, key: str, text: str) -> tuple[Sprite, ...]:
    return tuple(
        sprite._replace(
            settings=_put(sprite.settings, key, text) if sprite.name == owner else sprite.settings,
            children=_with_setting(sprite.children, owner, key, text),
        )
        for sprite in sprites
    )


def _put(settings: Settings, key: str, text: str) -> Settings:
    return (*(setting for setting in settings if setting.key != key), Setting(key, text))
