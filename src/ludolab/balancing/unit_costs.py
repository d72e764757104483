"""Is each unit worth its cost? A randomised trial, made by rewriting the rules.

What an agent chooses to buy says more about the agent than about the prices. So here each player is dealt a
favourite class, and may buy only what it is ordered to: the favourite half of the time, and any class
otherwise. A unit that is too cheap wins for those who favour it. In a second form of the trial the
favourite is never ordered, which shows what a side cannot do without.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.outcomes import by_seat, win_shares
from ludolab.sgdl import parser, printer, tree
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.traversal import rewrite, walk

EXCLUDING = {"trial_shuns": True}  # the values that give the second form

# An order lapses after a few turns, in case it can never be afforded.
_RULES = """
class TrialPiece
    trial_lot = 0
    trial_drafted = false
trial_shuns = false
player
    trial_favourite = 0
    trial_order = 0
define trial_draw(barred) = random(class of TrialPiece where {offered} and it.trial_lot != barred).trial_lot
define trial_reorder
    if trial_shuns
        trial_order = trial_draw(trial_favourite)
    else
        trial_order = trial_favourite if chance(50%) else trial_draw(0)
at game start
    for each player
        trial_favourite = trial_draw(0)
        do trial_reorder
at turn start
    if chance(20%)
        do trial_reorder
"""


@dataclass(frozen=True)
class UnitCostExperiment:
    trial: SgdlGame
    units: tuple[str, ...]
    prices: frozenset[str]  # the attributes that purchases read

    @classmethod
    def of(cls, game: Game) -> Self | None:
        """None unless the game sells several classes: by actions that create a piece and pay for it."""
        if not isinstance(game, SgdlGame):
            return None
        rules = game.analysis.rules
        sales = {node: sold for node in walk(rules) if (sold := _sold(node))}
        units = tuple(dict.fromkeys(name for sale in sales.items() for name in _classes(game, *sale)))
        if len(units) < 2:
            return None
        paid = [part for action in sales for payment in _payments(action) for part in walk(payment)]
        prices = frozenset(part.name for part in paid if isinstance(part, tree.Member))
        text = Text(game.source.rules.file, printer.to_text(_trial_rules(game, sales, units)))
        return cls(SgdlGame(replace(game.source, rules=text)), units, prices)

    def worth(self, trial: SgdlGame, episodes: pl.DataFrame) -> dict[str, Estimate]:
        """Each class's share of wins as the favourite, corrected for the effects of seat and material."""
        seats = range(trial.players)
        materials = by_seat(episodes, "material").rows() or [()] * len(episodes)
        starts = map(
            lambda level, seed, fielded: trial.levels[level].start(seed, fielded),
            *(episodes["level"], episodes["seed"], materials),
        )
        lots = np.array([[start.attributes(seat)["trial_favourite"] for seat in seats] for start in starts])
        shares = win_shares(episodes)
        edges = shares - shares.mean(axis=0)
        fielded = np.array(materials)
        for material in np.unique(fielded):
            edges[fielded == material] -= edges[fielded == material].mean()
        found = {}
        for lot, name in enumerate(self.units, 1):
            raw, edge = proportion(shares[lots == lot]), edges[lots == lot]
            found[name] = raw.scaled(1, 1 / trial.players + float(edge.sum()) / max(len(edge), 1) - raw.value)
        return found


def members(game: Game, names: Iterable[str]) -> list[str]:
    """The classes that some names stand for: a faction's name stands for its units."""
    assert isinstance(game, SgdlGame)
    ontology = game.analysis.ontology
    family = {index for name in names for index in ontology.classes[name].family}
    return [kind.name for kind in ontology.concrete(family)]


def _payments(action: tree.Node) -> list[tree.Expression]:
    return [node.value for node in walk(action) if isinstance(node, tree.Assign) and node.operator == "-="]


def _sold(node: tree.Node) -> tree.Expression | None:
    """What an action sells: a class, or the name of a target that is one."""
    if not isinstance(node, tree.Action) or not _payments(node):
        return None
    chosen = {tree.Name(target.name or "") for target in node.targets if target.classes}
    made = (part.kind for part in walk(node) if isinstance(part, tree.Create))
    return next((kind for kind in made if kind in chosen or isinstance(kind, tree.ClassName)), None)


def _classes(game: SgdlGame, action: tree.Node, sold: tree.Expression) -> list[str]:
    assert isinstance(action, tree.Action)
    if isinstance(sold, tree.ClassName):
        return [sold.name]
    [noun] = [target.noun for target in action.targets if tree.Name(target.name or "") == sold]
    return members(game, [noun.name]) if isinstance(noun, tree.ClassName) else []


def _trial_rules(
    game: SgdlGame, sales: dict[tree.Node, tree.Expression], units: tuple[str, ...]
) -> tree.Rules:
    def order_only(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Action) or node not in sales:
            return node
        ordered = tree.When(
            tree.Binary(tree.Member(sales[node], "trial_lot"), "==", tree.Name("trial_order"))
        )
        return replace(node, body=(ordered, *node.body, tree.Do("trial_reorder")))

    def adopted(node: tree.Declaration) -> tree.Declaration:
        is_root = isinstance(node, tree.ClassDefinition) and node.keyword == "class" and not node.parent
        return replace(node, parent=tree.ClassName("TrialPiece")) if is_root else node  # type: ignore[call-arg]

    drafted = {name for material in game.materials for name in members(game, material)}
    offered = "it.trial_lot > 0" + " and (picked(it) or not it.trial_drafted)" * bool(drafted)
    added = parser.parse(Text("trial", _RULES.format(offered=offered))).declarations
    lots = tuple(
        tree.Row(tree.ClassName(name), (tree.Literal(lot), tree.Literal(name in drafted)))
        for lot, name in enumerate(units, 1)
    )
    numbering = tree.Stats(None, None, (tree.Name("trial_lot"), tree.Name("trial_drafted")), lots)
    own = map(adopted, rewrite(game.analysis.rules, order_only).declarations)
    return tree.Rules((*added, *own, numbering))
