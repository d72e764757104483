"""What the vocabulary says of one word and of its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, Flag, auto
from typing import Any, Literal, Self

from ludolab.core.lazy import lazy

ABSENT = -1  # the value of a sprite or resource parameter that names nothing
LARGEST = 1_000_000_000  # numbers must fit the engine's 32 bits, with room to add two of them


class Type(Enum):
    """What a parameter holds. The comments give its value in a rule set."""

    INTEGER = "a whole number"
    REAL = "a number"
    FLAG = "True or False"
    DIRECTION = "a direction"  # (x, y)
    PHYSICS = "GRID or CONT"  # that word
    COLOUR = "a colour"  # "#rrggbb" or None
    TEXT = "a word"
    SPRITE = "a sprite"  # a type id or ABSENT
    RESOURCE = "a resource"  # an index into the rule set's resources, or ABSENT
    EFFECT = "an effect"  # its name


class Trait(Flag):
    """What an effect does, as far as it can be known without playing."""

    PLAIN = 0
    NEEDS_SECOND = auto()  # does nothing under EOS or TIME
    DRAWS = auto()  # reads `prob`
    CONDITIONAL = auto()  # scores only when its condition holds
    BATCH = auto()  # applied once to all that the first sprite touches
    KILLS_FIRST = auto()
    KILLS_SECOND = auto()
    MOVES_FIRST = auto()
    COPIES_FIRST = auto()
    IGNORES_SPRITES = auto()  # so `addTimer` can run it


@dataclass(frozen=True, slots=True)
class Field:
    """A parameter."""

    name: str
    type: Type
    default: Any
    doc: str
    many: bool = False  # a comma-separated list, held as a tuple
    required: bool = False
    makes: bool = False  # the sprite that it names gets created
    removes: bool = False  # sprites of the type that it names get removed
    bounds: tuple[float, float] = (-LARGEST, LARGEST)
    usual: tuple[float, float] | None = None  # where a generator should draw it; None: leave it alone
    cosmetic: bool = False
    extension: bool = False  # unknown to GVGAI


@dataclass(frozen=True)
class Entry:
    """A sprite class, an effect or a termination."""

    name: str
    doc: str
    fields: Mapping[str, Field] = field(default_factory=dict)
    traits: Trait = Trait.PLAIN
    role: Literal["avatar", "npc", "missile", "resource", "portal", "movable", "terrain"] = "movable"
    actions: tuple[str, ...] = ()  # an avatar's, in GVGAI's order
    extension: bool = False  # unknown to GVGAI

    @lazy
    def defaults(self) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in self.fields.items()}

    @lazy
    def required(self) -> tuple[Field, ...]:
        return tuple(parameter for parameter in self.fields.values() if parameter.required)

    @lazy
    def references(self) -> tuple[Field, ...]:
        """The parameters that name sprites."""
        return tuple(parameter for parameter in self.fields.values() if parameter.type is Type.SPRITE)

    def derive(self, name: str, doc: str, *added: Field, **changes: Any) -> Self:
        """An entry like this one. A keyword gives a parameter a new default, or else changes the entry."""
        fields = {**self.fields, **{parameter.name: parameter for parameter in added}}
        for key in changes.keys() & fields.keys():
            fields[key] = replace(fields[key], default=changes.pop(key))
        return replace(self, name=name, doc=doc, fields=fields, **changes)


def table(*entries: Entry) -> dict[str, Entry]:
    return {entry.name: entry for entry in entries}


def integer(name: str, default: Any, doc: str, **facts: Any) -> Field:
    return Field(name, Type.INTEGER, default, doc, **facts)


def real(name: str, default: Any, doc: str, **facts: Any) -> Field:
    return Field(name, Type.REAL, default, doc, **facts)


def flag(name: str, default: Any, doc: str, **facts: Any) -> Field:
    return Field(name, Type.FLAG, default, doc, **facts)


def sprite(name: str, doc: str, *, required: bool = True, many: bool = False, **facts: Any) -> Field:
    return Field(name, Type.SPRITE, () if many else ABSENT, doc, many, required, **facts)


def resource(name: str, doc: str, *, required: bool = True, many: bool = False, **facts: Any) -> Field:
    return Field(name, Type.RESOURCE, () if many else ABSENT, doc, many, required, **facts)


def unused(name: str, doc: str, **facts: Any) -> Field:
    """A parameter that other engines read for drawing or for the keyboard."""
    return Field(name, Type.TEXT, "", doc, cosmetic=True, **facts)
