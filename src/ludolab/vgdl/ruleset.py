"""A game as it is played: flat, typed, and with every default, inheritance and quirk applied.

`values` hold every parameter that the vocabulary lists for an entry (see `vocabulary.Type` for their forms).
A sprite or resource parameter may be ABSENT, or an empty list, even where it is required: lenient mode lets
that through, and then nothing is created, found or counted.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ludolab.core.source import Value
from ludolab.vgdl.description import Interaction, Sprite, Termination, span_of
from ludolab.vgdl.printer import rule_text, termination_text
from ludolab.vgdl.vocabulary import ABSENT, Entry, Field

WALL, AVATAR = 0, 1  # type ids
LAST_TICK = 2000  # whoever has not won by then loses
Values = Mapping[str, Any]


class SpriteType(NamedTuple):
    name: str
    entry: Entry  # its class
    values: Values  # `hidden` and `invisible` have an entry for each player
    family: tuple[int, ...]  # whom its name matches: ancestors from the outermost, itself, descendants
    ancestors: tuple[int, ...]  # from the outermost, without itself
    singleton: bool  # marked on its own line; `values` has the inherited flag, which means nothing
    written: Sprite


class Resource(NamedTuple):
    name: str
    limit: int


class Effect(NamedTuple):
    """One line of the InteractionSet. The rules that it gives share its memory."""

    entry: Entry
    values: Values  # scores have an entry for each player, counters for each counter
    written: Interaction
    delayed: "Effect | None" = None  # what an `addTimer` runs

    @property
    def text(self) -> str:
        return rule_text(self.written)

    @property
    def line(self) -> int:
        return span_of(self.written.first).line


class Collision(NamedTuple):
    first: int  # type ids
    second: int
    effect: int  # an index into `RuleSet.effects`


class Trigger(NamedTuple):
    """An EOS or TIME rule."""

    type: int
    effect: int


class Ending(NamedTuple):
    entry: Entry
    values: Values  # `win` has an entry for each player
    types: tuple[int, ...]  # all that it counts
    written: Termination

    @property
    def text(self) -> str:
        return termination_text(self.written)

    @property
    def line(self) -> int:
        return span_of(self.written.name).line


class Tunable(NamedTuple):
    """A variable of the ParameterSet, or a number on a sprite line, as `sprite.key`."""

    name: str
    value: Value
    choices: tuple[Value, ...] = ()


class RuleSet(NamedTuple):
    dialect: str
    players: int
    counters: int
    square_size: int  # 0: by the size of the level
    obstacles: tuple[int, ...]
    types: tuple[SpriteType, ...]  # by id
    z_order: tuple[int, ...]  # from back to front
    resources: tuple[Resource, ...]
    symbols: Mapping[str, tuple[int, ...]]  # what each level character creates
    effects: tuple[Effect, ...]  # in file order
    collisions: tuple[Collision, ...]  # in running order, each as often as it repeats, without disabled ones
    edges: tuple[Trigger, ...]  # likewise, with k lines for a type giving each of its effects k turns
    timers: tuple[Trigger, ...]  # in file order; their values include those of `vocabulary.TIMER`
    endings: tuple[Ending, ...]
    tunables: tuple[Tunable, ...]


def named_by(values: Values, field: Field) -> tuple[int, ...]:
    """The ids in a sprite or resource parameter, be it one or a list."""
    value = values[field.name]
    return value if field.many else () if value == ABSENT else (value,)


def made_by(maker: SpriteType | Effect, types: tuple[SpriteType, ...]) -> list[int]:
    """The types that a sprite or an effect may create, apart from clones."""
    entry, values = maker.entry, maker.values
    if not entry.references and entry.name != "addTimer":
        return []
    made = [n for field in entry.references if field.makes for n in named_by(values, field)]
    if entry.name == "transformToRandomChild" and values["stype"] != ABSENT:
        made += [n for n in types[values["stype"]].family if n != values["stype"]]
    if isinstance(maker, Effect) and maker.delayed:
        made += made_by(maker.delayed, types)
    return made
