"""Bars an action, a class or an opening in any strategy game, by filtering its lists of legal actions."""

import copy
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray

from ludolab.core.features import ANYWHERE, MOST_PARTIES, NO_CLASS, Party
from ludolab.core.game import Game
from ludolab.core.model import Header
from ludolab.core.native import entry, kernel
from ludolab.core.pointers import array_at, call, view
from ludolab.core.records import I64, Address, Record, dtype_of
from ludolab.sgdl.compiler.jit import MachineCode
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import contains

NO_OPTION, EVERY_SEAT = -1, -1
PARTY_BYTES = dtype_of(Party).itemsize
_MOST_DRAWS = 200  # for an action that is not barred; after that there is taken to be none

# A model's functions take no data but the game's own. This code adds the bar and some scratch memory.
_THUNK = """
define i64 @{name}(i64 %game, i64 %state, i64 %seat, i64 %last) {{
  %scratch = alloca [{words} x i64]
  %parties = ptrtoint ptr %scratch to i64
  %filter = inttoptr i64 {filter} to ptr
  %result = call i64 %filter(i64 {bar}, i64 {original}, i64 %state, i64 %seat, i64 %last, i64 %parties)
  ret i64 %result
}}
"""


@dataclass(frozen=True)
class Option:
    """Something that a player may choose during play, and that can be barred."""

    sort: Literal["action", "class", "opening"]
    name: str
    action: int | None = None  # of an opening: the game's first move
    family: str = field(default="", compare=False, repr=False)  # of a class: its parent


class Bar(Record):
    """Which options each action belongs to, and which of them is barred now."""

    game: Address
    list_action: Address
    table: Address  # see `_option_table`
    kinds: I64
    players: I64
    opening: I64  # the option that is an opening, and its action
    opening_action: I64
    barred: I64
    seat: I64  # for whom, or EVERY_SEAT


class Belonging(Record):
    """The options that one action belongs to, or NO_OPTION."""

    action: I64
    kind: I64
    opening: I64


def options_of(game: Game) -> list[Option]:
    """Every action by its name, and every class that players build, buy or play as a card.

    Classes that come only with a material are left out, since drawing materials is an experiment already.
    So are those that one line declares together, such as the ranks of a deck, which differ by design.
    """
    program = cast(SgdlGame, game).program
    options = [Option("action", name) for name in dict.fromkeys(verb.name for verb in program.verbs)]
    fielded = set() if _is_bought(game) else {name for material in game.materials for name in material}
    classes = [rule for rule in game.rules if rule.sort == "creation"]
    lines = Counter(rule.line for rule in classes)
    names = [rule.kind for rule in classes if rule.kind not in fielded and lines[rule.line] == 1]
    declared = cast(SgdlGame, game).analysis.ontology.classes
    parents = {name: declared[name].parent for name in names if name}
    return options + [Option("class", name, family=of.name if of else "") for name, of in parents.items()]


def _is_bought(game: Game) -> bool:
    return any(
        contains(op.Create, verb.body) and any(target.sort == "class" for target in verb.targets)
        for verb in cast(SgdlGame, game).program.verbs
    )


def _option_table(game: Game, options: list[Option]) -> NDArray[np.int32]:
    """[verb, party, kind]: the option of a class in that role. The last party holds the verb's own option.

    Where classes are bought, only buying counts, so that a player may still use the pieces that it is given.
    """
    verbs, numbers = cast(SgdlGame, game).program.verbs, {one: index for index, one in enumerate(options)}
    classes = [numbers.get(Option("class", kind.name), NO_OPTION) for kind in game.kinds]
    table = np.full((len(game.brief_features.verbs), MOST_PARTIES + 1, len(classes) + 1), NO_OPTION, np.int32)
    is_bought = _is_bought(game)
    for index, verb in enumerate(verbs):
        table[index, -1] = numbers.get(Option("action", verb.name), NO_OPTION)
        sorts = [verb.actor] * (verb.actor != "player") + [target.sort for target in verb.targets]
        for party, sort in enumerate(sorts):
            if (sort == "class" and contains(op.Create, verb.body)) if is_bought else sort == "piece":
                table[index, party, :-1] = classes
    return table


@kernel
def find_options(bar: Bar, state: Header, action: int, parties: int, found: Belonging) -> None:
    """`parties` is scratch memory. An enemy's piece, or one that stands on a board, belongs to no option."""
    for party in range(MOST_PARTIES):
        view(parties + party * PARTY_BYTES, Party).kind = NO_CLASS
    verb = call(bar.list_action, (bar.game, state, action, parties))
    size = (MOST_PARTIES + 1) * bar.kinds
    row = array_at(bar.table + 4 * size * verb, size, np.int32)
    found.action, found.kind = row[MOST_PARTIES * bar.kinds], NO_OPTION
    found.opening = bar.opening if state.tick == 0 and action == bar.opening_action else NO_OPTION
    for party in range(MOST_PARTIES):
        one = view(parties + party * PARTY_BYTES, Party)
        is_own = one.side == 0 or one.side == bar.players
        if found.kind == NO_OPTION and one.kind != NO_CLASS and is_own and one.cell == ANYWHERE:
            found.kind = row[party * bar.kinds + one.kind]


@kernel
def _is_barred(bar: Bar, state: Header, action: int, scratch: int) -> bool:
    found = view(scratch + MOST_PARTIES * PARTY_BYTES, Belonging)
    find_options(bar, state, action, scratch, found)
    return bar.barred == found.action or bar.barred == found.kind or bar.barred == found.opening


@kernel
def _applies(bar: Bar, state: Header, seat: int) -> bool:
    return bar.barred != NO_OPTION and seat == state.mover and (bar.seat == seat or bar.seat == EVERY_SEAT)


@entry
def _list(bar: Bar, original: int, state: Header, seat: int, out: int, scratch: int) -> int:
    """A forced move is never barred."""
    count, kept = call(original, (bar.game, state, seat, out)), 0
    actions = array_at(out, count, np.int32)
    for index in range(count if _applies(bar, state, seat) else 0):
        if not _is_barred(bar, state, actions[index], scratch):
            actions[kept] = actions[index]
            kept += 1
    return kept or count


@entry
def _sample(bar: Bar, original: int, state: Header, seat: int, stream: int, scratch: int) -> int:
    action = call(original, (bar.game, state, seat, stream))
    for _ in range(_MOST_DRAWS if _applies(bar, state, seat) else 0):
        if not _is_barred(bar, state, action, scratch):
            break
        action = call(original, (bar.game, state, seat, stream))
    return action


class BarredModel:
    """A game's forward model in which `bar.barred` is not legal for `bar.seat`. Both may be changed."""

    def __init__(self, game: Game, options: list[Option]) -> None:
        table, original = _option_table(game, options), game.model
        openings = [(index, one.action) for index, one in enumerate(options) if one.action is not None]
        self.bar = bar = Bar(
            original.game, game.brief_features.list_action, table.ctypes.data, table.shape[2]
        )
        bar.players, bar.barred, bar.seat = game.players, NO_OPTION, EVERY_SEAT
        bar.opening, bar.opening_action = openings[0] if openings else (NO_OPTION, -1)
        filters = {"legal": _list.address, "sample": _sample.address}
        filters |= {"naive": _list.address} if original.naive else {}
        words = (MOST_PARTIES * PARTY_BYTES + dtype_of(Belonging).itemsize) // 8 + 1
        text = "".join(
            _THUNK.format(
                name=name, words=words, filter=one, bar=bar.address, original=getattr(original, name)
            )
            for name, one in filters.items()
        )
        self._code, self.model = MachineCode(text, keeps=(table, game)), copy.copy(original)
        for name in filters:
            setattr(self.model, name, self._code.address(name))


def without(game: Game, option: Option) -> Game:
    """The same game with an option barred for every player. It cannot be sent to another process."""
    barred, twin = BarredModel(game, [option]), object.__new__(type(game))
    barred.bar.barred = 0
    # The comment sets it apart in the cache of trained experts.
    rules = replace(game.source.rules, content=f"{game.source.rules.content}\n# without {option}")
    levels = tuple(without(level, option) for level in game.levels) if len(game.levels) > 1 else (twin,)
    vars(twin).update(vars(game), call_costs=game.call_costs, step_cost=game.step_cost, levels=levels)
    vars(twin).update(model=barred.model, source=replace(game.source, rules=rules), _barred=barred)
    vars(twin).pop("native", None)
    return twin
