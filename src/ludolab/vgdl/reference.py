"""The reference page, from the vocabulary: `python -m ludolab.vgdl.reference > docs/vgdl-reference.md`."""

from collections.abc import Iterable, Mapping

from ludolab.vgdl import dialects, vocabulary
from ludolab.vgdl.vocabulary import ABSENT, COLOURS, DIRECTIONS, Entry, Field, Trait

_INTRODUCTION = """\
# VGDL reference

Every word that ludolab knows. [The language guide](vgdl.md) explains how they fit together.
A dagger (†) marks what GVGAI lacks. This page is generated: `python -m ludolab.vgdl.reference`."""
_NOTES = {
    Trait.NEEDS_SECOND: "Needs B.",
    Trait.CONDITIONAL: "Scores only if its condition holds.",
    Trait.DRAWS: "Reads `prob`.",
}


def page() -> str:
    sections = [
        _INTRODUCTION,
        "## The game line",
        "`BasicGame` or `GameSpace`, then any of these, or `dialect=`.",
        _parameters(vocabulary.GAME.fields.values()),
        "## Parameters of every sprite",
        _parameters(vocabulary.SPRITE_FIELDS.values()),
        f"Directions: {', '.join(DIRECTIONS)}. Colours: {', '.join(COLOURS)}.",
        "## Sprite classes",
        _entries(vocabulary.SPRITES, vocabulary.SPRITE_FIELDS),
        "## Avatar classes",
        _entries(vocabulary.AVATARS, vocabulary.SPRITE_FIELDS),
        "## Parameters of every effect",
        _parameters(vocabulary.EFFECT_FIELDS.values()),
        vocabulary.TIMER.doc,
        _parameters(vocabulary.TIMER.fields.values()),
        "## Effects",
        "A is the rule's first sprite and B its second. Under EOS or TIME there is no B.",
        _entries(vocabulary.EFFECTS, vocabulary.EFFECT_FIELDS),
        "## Terminations",
        _parameters(vocabulary.TERMINATION_FIELDS.values()),
        _entries(vocabulary.TERMINATIONS, vocabulary.TERMINATION_FIELDS),
        "## Words of other dialects",
        _table(("Word", "Read as"), _translations()),
    ]
    return "\n\n".join(sections)


def _parameters(fields: Iterable[Field]) -> str:
    rows = ((_name(field), _type(field), _default(field), field.doc) for field in fields)
    return _table(("Parameter", "Value", "Default", "Meaning"), rows)


def _entries(entries: Mapping[str, Entry], common: Mapping[str, Field]) -> str:
    rows = []
    for entry in entries.values():
        notes = [note for trait, note in _NOTES.items() if trait in entry.traits]
        actions = [f"Actions: {' '.join(entry.actions)}."] if entry.actions else []
        own = [
            f"{_name(field)} ({_type(field)}, {_default(field)}): {field.doc}"
            for field in entry.fields.values()
            if field.name not in common
        ]
        changed = [
            f"`{name}={_default(entry.fields[name])}`"
            for name, field in common.items()
            if entry.fields[name].default != field.default
        ]
        rows.append(
            (_name(entry), " ".join([entry.doc, *notes, *actions]), "<br>".join(own), " ".join(changed))
        )
    return _table(("Name", "What it does", "Its own parameters", "Changed defaults"), rows)


def _translations() -> list[tuple[str, str]]:
    return [
        *(
            (f"`{word}`", f"`{f'{alias.name} {alias.settings}'.strip()}`")
            for word, alias in dialects.ALIASES.items()
        ),
        *((f"`physicstype={word}`", f"`{settings}`") for word, settings in dialects.PHYSICS.items()),
        *((f"`{old}=`", f"`{new}=`") for old, new in dialects.OLD_KEYS.items()),
    ]


def _name(word: Entry | Field) -> str:
    return f"`{word.name}`{'†' * word.extension}"


def _type(field: Field) -> str:
    return field.type.value + " or a list" * field.many


def _default(field: Field) -> str:
    if field.required:
        return "required"
    value = field.default[0] if field.many and field.default else field.default
    if value in (None, "", ()) or (value == ABSENT and field.type.name in ("SPRITE", "RESOURCE")):
        return "none"
    if isinstance(value, tuple):
        return next(name for name, direction in DIRECTIONS.items() if direction == value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows))


if __name__ == "__main__":
    print(page())
