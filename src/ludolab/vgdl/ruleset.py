"""A game as it is played: flat, typed, and with every default, inheritance and quirk applied.

`values` hold every parameter that the vocabulary lists for an entry (see `vocabulary.Type` for their forms).
A sprite or resource parameter may be ABSENT, or an empty list, even where it is required: lenient mode lets
that through, and then nothing is created, found or counted.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ludolab.core.source import Value
from ludolab.vgdl.vocabulary import Entry

WALL, AVATAR = 0, 1  # type ids
Values = Mapping[str, Any]


class SpriteType(NamedTuple):
    name: str
    entry: Entry  # its class
    values: Values  # `hidden` and `invisible` have an entry for each player
    family: tuple[
        int, ...
    ]  # ancestors from the outermost, itself, descendants: whom its name matches, in order
    ancestors: tuple[int, ...]  # from the outermost, without itself
    singleton: bool  # marked on its own line; `values` has the inherited flag, which means nothing


class Resource(NamedTuple):
    name: str
    limit: int


class Effect(NamedTuple):
    """One line of the InteractionSet. The rules that it gives share its memory."""

    entry: Entry
    values: Values  # scores have an entry for each player, counters for each counter
    text: str
    line: int
    delayed: "Effect | None" = None  # what an `addTimer` runs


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
    text: str
    line: int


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
