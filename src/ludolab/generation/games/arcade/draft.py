"""A VGDL game in the form that the operators edit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ludolab.core.files import Text
from ludolab.core.lazy import lazy
from ludolab.core.source import Source
from ludolab.vgdl import dialects, printer
from ludolab.vgdl.checker import analyse
from ludolab.vgdl.description import Description, Setting, Settings, Sprite, walk
from ludolab.vgdl.hierarchy import Hierarchy
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.vocabulary import CLASSES, Entry

PRESET_SYMBOLS = {"w": ("wall",), "A": ("avatar",)}
EDGE = "EOS"


@dataclass(frozen=True)
class Draft:
    """A game's rules and its levels, each as rows of equal length. Operators return a new draft."""

    rules: Description
    levels: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, source: Source) -> Self:
        """Read a game, with its settings written into the rules. Raises `InputError` if it has mistakes."""
        checked = analyse(source)
        return cls(checked.description, tuple(level.rows for level in checked.levels))

    def source(self, name: str = "draft") -> Source:
        """The game as text, ready for `arena.building.build`."""
        levels = (Text(f"{name}_lvl{n}.txt", "\n".join(rows) + "\n") for n, rows in enumerate(self.levels))
        return Source("vgdl", name, Text(f"{name}.txt", printer.to_text(self.rules)), tuple(levels))

    def with_rules(self, **parts: Any) -> Self:
        return replace(self, rules=self.rules._replace(**parts))

    def without_rule(self, number: int) -> Self:
        rules = self.rules.interactions
        return self.with_rules(interactions=rules[:number] + rules[number + 1 :])

    @lazy
    def symbols(self) -> dict[str, tuple[str, ...]]:
        """What each character of a level stands for."""
        return PRESET_SYMBOLS | dict(self.rules.symbols)

    @lazy
    def placed(self) -> set[str]:
        """The sprites that some level starts with."""
        characters = {character for rows in self.levels for row in rows for character in row}
        return {name for character in characters for name in self.symbols.get(character, ())}

    @property
    def counted(self) -> set[str]:
        """The words in the settings of the game and its endings, which include the sprites that they name."""
        return named_in(self.rules.settings).union(
            *(named_in(one.settings) for one in self.rules.terminations)
        )

    @lazy
    def index(self) -> "SpriteIndex":
        return SpriteIndex(self.rules, self.placed)


class SpriteIndex:
    """The sprites of a game with their classes and roles, in the order of the file."""

    def __init__(self, rules: Description, placed: Iterable[str] = ()) -> None:
        hierarchy = Hierarchy(rules.sprites, dialects.named(rules.dialect), WordReporter(Text("", "")))
        present = {sprite.name for sprite in walk(rules.sprites)}.union(placed)
        lines = {name: hierarchy.definitions[n] for name, n in hierarchy.ids.items() if name in present}
        self.names = list(lines)
        self.entries: dict[str, Entry] = {
            name: dialects.entry_for(line.cls or "", CLASSES)
            or CLASSES["MovingAvatar" if name == "avatar" else "Immovable"]
            for name, line in lines.items()
        }
        self.settings = {name: dict(line.settings) for name, line in lines.items()}  # with inherited ones
        self.leaves = {  # the types that a name stands for
            name: [heir.line.name for heir in (line, *line.below) if not heir.below]
            for name, line in lines.items()
        }
        types = [name for name in lines if self.leaves[name] == [name]]
        self.avatars = [name for name in types if self.entries[name].role == "avatar"]
        self.things = [name for name in types if name not in self.avatars]
        self.resources = [name for name in self.things if self.entries[name].role == "resource"]
        given = dict(rules.settings).get("no_players", "1")
        self.players = int(given) if given.isdecimal() else 1

    def has_avatar(self, name: str) -> bool:
        return any(leaf in self.avatars for leaf in self.leaves.get(name, ()))

    def moves(self, name: str) -> bool:
        """Whether the sprite moves by itself."""
        return any(
            self.entries[leaf].role in ("avatar", "npc", "missile") for leaf in self.leaves.get(name, ())
        )

    def group_of(self, types: list[str]) -> str:
        """The name of the group that has exactly these types or, if there is none, the first type."""
        return next((name for name in self.names if self.leaves[name] == types), types[0])

    def is_directed(self, name: str) -> bool:
        """Whether the sprite has an orientation that an effect could change."""
        return name in self.leaves and all(
            "orientation" in self.settings[leaf]
            or self.entries[leaf].defaults["is_oriented"]
            or any(self.entries[leaf].defaults["orientation"])
            for leaf in self.leaves[name]
        )

    @property
    def weapons(self) -> list[str]:
        """The sprites that the avatars fire."""
        fired = (self.settings[avatar].get("stype", "").split(",") for avatar in self.avatars)
        return [name for names in fired for name in names if name in self.names]


def named_in(settings: Settings) -> set[str]:
    """The words in the values of some settings, which include the sprites that they name."""
    return {piece for _, value in settings for piece in value.split(",")}


def as_settings(values: Mapping[str, str]) -> Settings:
    return tuple(Setting(*pair) for pair in values.items())


def with_setting(settings: Settings, key: str, value: str) -> Settings:
    """Change one setting in its place, or add it."""
    return as_settings({**dict(settings), key: value})


def with_sprite(sprites: tuple[Sprite, ...], name: str, new: Sprite | None) -> tuple[Sprite, ...]:
    """Replace one line of a SpriteSet, or remove it if `new` is None."""
    edited = (
        new if sprite.name == name else sprite._replace(children=with_sprite(sprite.children, name, new))
        for sprite in sprites
    )
    return tuple(sprite for sprite in edited if sprite)
