"""Gives each sprite type its final class and values."""

from ludolab.vgdl import dialects
from ludolab.vgdl.dialects import entry_for
from ludolab.vgdl.hierarchy import Definition, Hierarchy
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import AVATAR, WALL, RuleSet, SpriteType, made_by, named_by
from ludolab.vgdl.values import ValueReader, for_each
from ludolab.vgdl.vocabulary import ABSENT, CLASSES, DIRECTIONS, Field


def sprite_types(hierarchy: Hierarchy, reader: ValueReader, players: int) -> tuple[SpriteType, ...]:
    for definition in hierarchy.lines:
        _check_keys(definition, reader)
    return tuple(_type(n, definition, reader, players) for n, definition in enumerate(hierarchy.definitions))


def _type(type_id: int, definition: Definition, reader: ValueReader, players: int) -> SpriteType:
    name, cls = definition.line.name, definition.cls or ""
    entry = entry_for(cls, CLASSES) or CLASSES["MovingAvatar" if type_id == AVATAR else "Immovable"]
    settings = dialects.translate(cls, entry, definition.settings, reader.dialect)
    values = reader.read(entry, settings, reader.reporter.mistake)

    values["cooldown"] = max(1, values["cooldown"])
    values["is_oriented"] |= values["orientation"] != DIRECTIONS["NONE"]
    values["maxHealthPoints"] = values["maxHealthPoints"] or values["healthPoints"]
    values["healthPoints"] = min(values["healthPoints"], values["maxHealthPoints"])
    for key in ("hidden", "invisible"):
        values[key] = for_each(players, values[key])
    if reader.dialect.python and values["shrinkfactor"] < 1:
        values["shrinkfactor"] = 1 - values["shrinkfactor"]
    if reader.dialect.python and entry.name == "Passive" and values["physicstype"] == "GRID":
        values["is_static"] = True  # so that `killIfSlow` reads the other sprite's speed

    if values.get("spawnCooldown", 1) < 1:
        values["spawnCooldown"] = values["cooldown"]
    if values.get("resource_name") == ABSENT:
        values["resource_name"] = reader.resource(name)
    if values.get("spawnBehind") == ABSENT:
        values["spawnBehind"] = WALL
    if values.get("stype") == ABSENT:
        values["stype"] = {"Spreader": type_id, "AStarChaser": AVATAR}.get(cls, ABSENT)
    singleton = values["singleton"] and any(key == "singleton" for key, _ in definition.line.settings)
    return SpriteType(
        str(name), entry, values, tuple(definition.family), definition.ancestors, singleton, definition.line
    )


def _check_keys(definition: Definition, reader: ValueReader) -> None:
    """A key is fine if the line's class knows it, or that of any sprite that inherits it."""
    unknown = list(definition.line.settings)
    known: dict[str, Field] = {}
    for heir in (definition, *definition.below):
        cls = heir.cls or "Passive"
        entry = entry_for(cls, CLASSES)
        if entry is None:
            return
        unknown = [
            setting
            for setting in unknown
            if setting.key not in entry.fields
            and dialects.translate(cls, entry, (setting,), reader.dialect)[-1].key not in entry.fields
        ]
        if not unknown:
            return
        known.update(entry.fields)
    reader.warn_of_keys(definition.cls or f"'{definition.line.name}'", unknown, known)


def check_complete(hierarchy: Hierarchy, rules: RuleSet, reporter: WordReporter) -> None:
    """Report types that can be created but lack a required value. A group may leave it to its children."""
    created = {n for made in rules.symbols.values() for n in made}
    created.update(n for maker in rules.types for n in made_by(maker, rules.types))
    created.update(n for maker in rules.effects for n in made_by(maker, rules.types))
    # The Python engines allow a shooter with no missile, and a chaser with no target.
    report = reporter.warn if dialects.named(rules.dialect).python else reporter.mistake
    for type_id in sorted(created):
        kind, definition = rules.types[type_id], hierarchy.definitions[type_id]
        if type_id == AVATAR and definition.below:  # 'A' is mapped even where only its children are placed
            continue
        if definition.cls is None and type_id != AVATAR:
            message = f"'{kind.name}' can be created but has no class, so it is an Immovable"
            reporter.warn(
                kind.written.name, message, "Give it a class, or create one of its children instead."
            )
        elif type_id not in rules.z_order and not kind.values["is_static"] and kind.entry.role != "avatar":
            message = f"'{kind.name}' has children, so as in GVGAI its own sprites never move or act"
            reporter.warn(kind.written.name, message, "Give it one more child, and create that instead.")
        for field in kind.entry.required:
            if not named_by(kind.values, field) and not any(
                key == field.name for key, _ in definition.settings
            ):
                message = f"{definition.cls} needs {field.name}=, {field.doc}"
                report(kind.written.name, message, f"Add {field.name}=NAME to '{kind.name}'.")
