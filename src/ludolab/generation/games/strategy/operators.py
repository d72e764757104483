"""Typed mutation and crossover of SGDL syntax trees.

An operator replaces an expression with one of the same type, or a statement with a statement. The names in it
may not be valid there, so `vary` and `crossover` try again until the checker reports nothing new.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, TypeVar

from ludolab.core.files import Text
from ludolab.core.lazy import lazy
from ludolab.core.source import Source
from ludolab.sgdl import constants, printer, tree
from ludolab.sgdl.language import check
from ludolab.sgdl.parser import parse
from ludolab.sgdl.semantics.analysis import Analysis, analyse
from ludolab.sgdl.traversal import children, rewrite, walk

N = TypeVar("N", bound=tree.Node)
Block = tree.Action | tree.Trigger | tree.Define | tree.If | tree.ForEach | tree.Repeat

_TRIES = 40
_OPERATORS_ALIKE = (("<", "<=", ">", ">=", "==", "!="), ("+", "-", "*"), ("and", "or"), ("+=", "-=", "="))
_WORDS_ALIKE = (*_OPERATORS_ALIKE, ("own", "enemy"), ("min", "max"), ("win", "lose"), ("square", "hex"))
_WORD_FIELDS = ("operator", "side", "function", "command", "verdict", "tiling")
_FIXED = (
    tree.Map,
    tree.Legend,
    tree.Stats,
    tree.Table,
    tree.Attribute,
    tree.Look,
    tree.Players,
    tree.Draft,
    tree.Lineups,
)
_CHANCES = (0.25, 0.5, 0.75, 0.9)
_OFFSETS = [(right, ahead) for right in range(-2, 3) for ahead in range(-2, 3) if right or ahead]


@dataclass(frozen=True)
class CheckedGame:
    """A game's syntax tree, with the types that the checker found."""

    analysis: Analysis
    text: str

    @classmethod
    def of(cls, source: Source) -> "CheckedGame":
        return cls(analyse(source.rules, source.levels[0] if source.levels else None), source.rules.content)

    @property
    def rules(self) -> tree.Rules:
        return self.analysis.rules

    def nodes(self, kind: type[N]) -> list[N]:
        """The nodes of one class in the rules. Constants, maps and looks are left out."""
        return [node for node in _rule_nodes(self.rules) if isinstance(node, kind)]

    def kind(self, expression: tree.Expression) -> str | None:
        return self._sorts.get(id(expression))

    @lazy
    def _sorts(self) -> dict[int, str]:
        return {id(expression): kind for expression, kind in self.analysis.sorts}

    def blocks(self) -> list[Block]:
        return [node for node in _rule_nodes(self.rules) if isinstance(node, Block) and node.body]

    def with_node(self, old: tree.Node, new: tree.Node) -> tree.Rules:
        return rewrite(self.rules, lambda node: new if node is old else node)


def _rule_nodes(node: tree.Node) -> Iterator[tree.Node]:
    yield node
    for child in children(node):
        if not isinstance(child, _FIXED):
            yield from _rule_nodes(child)


def tune(game: CheckedGame, rng: Random) -> tree.Rules:
    """Move a constant within its declared range, more often by a little than by much."""
    ontology = game.analysis.ontology
    constant = rng.choice([one for one in ontology.constants.values() if len(one.choices) > 1])
    others = [one for one in constant.choices if one != constant.literal.value]
    others.sort(key=lambda one: abs(one - constant.literal.value))
    value = others[int(len(others) * rng.random() ** 2)]
    return parse(Text("", constants.patched_text(game.text, ontology, {constant.name: value})))


def nudge_number(game: CheckedGame, rng: Random) -> tree.Rules:
    """Change a whole number that stands in a rule."""
    old = rng.choice([one for one in game.nodes(tree.Literal) if type(one.value) is int])
    step = max(round(abs(old.value) * rng.random() / 2), 1)
    return game.with_node(old, tree.Literal(max(old.value + rng.choice((-step, step)), 0)))


def swap_word(game: CheckedGame, rng: Random) -> tree.Rules:
    """Exchange a word for a similar one: `<` for `>=`, `own` for `enemy`, `win` for `lose`."""
    node, field, alike = rng.choice(
        [
            (node, field, alike)
            for node in game.nodes(tree.Node)
            for field in _WORD_FIELDS
            for alike in _WORDS_ALIKE
            if getattr(node, field, None) in alike
        ]
    )
    changes: dict[str, Any] = {field: rng.choice(alike)}
    return game.with_node(node, replace(node, **changes))


def change_reach(game: CheckedGame, rng: Random) -> tree.Rules:
    """Change where a selection looks: other leaps, rays for leaps, or a radius."""
    old = rng.choice([one for one in game.nodes(tree.Place) if not one.relation.startswith("in ")])
    right, ahead = rng.choice(_OFFSETS)
    pattern = tuple(dict.fromkeys((*old.pattern, (right, ahead), (-right, ahead))))
    choices = [
        tree.Place("next to", old.origin),
        tree.Place("within", old.origin, distance=tree.Literal(rng.randint(1, 3))),
        tree.Place("reached by", old.origin, distance=tree.Literal(rng.randint(2, 4))),
    ]
    if old.pattern:
        choices += [
            replace(old, relation="at" if old.relation == "along" else "along"),
            replace(old, pattern=pattern),
        ] * 2
    return game.with_node(old, rng.choice(choices))


def drop_statement(game: CheckedGame, rng: Random) -> tree.Rules:
    block = rng.choice([one for one in game.blocks() if len(one.body) > 1])
    gone = rng.randrange(len(block.body))
    return game.with_node(block, replace(block, body=block.body[:gone] + block.body[gone + 1 :]))


def add_condition(game: CheckedGame, rng: Random) -> tree.Rules:
    """Make a statement depend on chance, or on a condition from elsewhere in the game."""
    old = rng.choice([one for one in game.nodes(tree.Statement) if not isinstance(one, tree.When | tree.Let)])
    return game.with_node(old, tree.If(_condition(game, rng), (old,)))


def add_extra_turn(game: CheckedGame, rng: Random) -> tree.Rules:
    """Let an action earn another move."""
    action = rng.choice(game.nodes(tree.Action))
    bonus = tree.If(_condition(game, rng), (tree.Order("again"),))
    return game.with_node(action, replace(action, body=(*action.body, bonus)))


def graft_expression(game: CheckedGame, rng: Random, donor: CheckedGame | None = None) -> tree.Rules:
    """Replace an expression with one of the same type, from this game or from a donor."""
    donor, old = donor or game, rng.choice(game.nodes(tree.Expression))
    kind = game.kind(old)
    alike = [one for one in donor.nodes(tree.Expression) if kind and donor.kind(one) == kind]
    return game.with_node(old, rng.choice(alike))


def graft_statement(game: CheckedGame, rng: Random, donor: CheckedGame | None = None) -> tree.Rules:
    """Add a statement from elsewhere in this game, or from a donor."""
    block = rng.choice(game.blocks())
    new = rng.choice([one for one in (donor or game).nodes(tree.Statement) if one not in block.body])
    conditions = sum(isinstance(one, tree.When) for one in block.body)
    place = conditions if isinstance(new, tree.When) else rng.randint(conditions, len(block.body))
    return game.with_node(block, replace(block, body=(*block.body[:place], new, *block.body[place:])))


def graft_declaration(game: CheckedGame, rng: Random, donor: CheckedGame | None = None) -> tree.Rules:
    """Copy an action, class, table, trigger or ending from a donor. It replaces one of the same name."""
    theirs = [one for one in walk((donor or game).rules) if isinstance(one, tree.Declaration)]
    ours = [one for one in walk(game.rules) if isinstance(one, tree.Declaration)]
    new = rng.choice([one for one in theirs if one not in ours])
    name = getattr(new, "name", None)
    if alike := [one for one in ours if type(one) is type(new) and getattr(one, "name", None) == name]:
        return game.with_node(rng.choice(alike), new)
    homes = game.nodes(tree.ClassDefinition)
    if isinstance(new, tree.Action) and homes and new not in (donor or game).rules.declarations:
        home = rng.choice(homes)
        return game.with_node(home, replace(home, body=(*home.body, new)))
    return replace(game.rules, declarations=(*game.rules.declarations, new))


def _condition(game: CheckedGame, rng: Random) -> tree.Expression:
    flags = [one for one in game.nodes(tree.Expression) if game.kind(one) == "flag"]
    luck = tree.Call("chance", (tree.Literal(rng.choice(_CHANCES), percent=True),))
    return rng.choice(flags) if flags and rng.random() < 0.5 else luck


Operator = Callable[[CheckedGame, Random], tree.Rules]
OPERATORS: dict[Operator, float] = {
    tune: 5,
    nudge_number: 2,
    swap_word: 2,
    change_reach: 2,
    drop_statement: 1,
    add_condition: 1,
    add_extra_turn: 0.7,
    graft_expression: 2,
    graft_statement: 1.5,
}
"""The mutations, and the weight of each. One that finds nothing to work on raises `IndexError`."""


def vary(source: Source, rng: Random, operators: Sequence[Operator] = tuple(OPERATORS)) -> tuple[Source, str]:
    """A mutant that passes the checker, and the name of the operator that made it."""
    game, before = CheckedGame.of(source), {found.message for found in check(source)}
    for _ in range(_TRIES):
        [operator] = rng.choices(operators, [OPERATORS.get(one, 1) for one in operators])
        try:
            rules = operator(game, rng)
        except IndexError:
            continue
        child = with_rules(source, rules)
        if (
            rules != game.rules
            and not _is_vacuous(rules)
            and all(found.message in before for found in check(child))
        ):
            return child, getattr(operator, "__name__", "crossover")
    return source, "nothing"


def with_rules(source: Source, rules: tree.Rules) -> Source:
    return replace(source, rules=Text(source.rules.file, printer.to_text(rules)))


def _is_vacuous(rules: tree.Rules) -> bool:
    """Whether some expression compares a value with itself, or subtracts it from itself."""
    pairs = (node for node in walk(rules) if isinstance(node, tree.Binary) and node.operator not in "+*")
    return any(node.left == node.right for node in pairs)


def crossover(source: Source, donor: Source, rng: Random) -> Source:
    """The first game with a declaration, a statement or an expression of the second."""
    grafts = (graft_declaration, graft_declaration, graft_statement, graft_expression)
    return vary(source, rng, [functools.partial(graft, donor=CheckedGame.of(donor)) for graft in grafts])[0]
