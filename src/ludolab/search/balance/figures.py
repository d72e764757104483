"""The figures that a target may name, and the goal that holds when the user names none."""

from collections.abc import Iterator
from dataclasses import replace

from ludolab.core.game import Game
from ludolab.evaluation.catalogue import measures_of
from ludolab.measures.outcomes import mixed_battles
from ludolab.search.balance.goal import Target
from ludolab.search.balance.shopping import Shop, members

EXACT_TOLERANCE = 0.015
SAMPLED_TOLERANCE = 0.05
WORTH_TOLERANCE = 0.10
SOLVABLE = ("rate", "side", "floor", "seat", "battle")  # the families of figures that the solver can give
_MOST_FLOORS = 60  # materials; of more, none is likely to beat all the others

# A game that nobody wins is perfectly even, so a fix may not make such games much commoner.
UNDECIDED = Target("undecided", "Games that nobody wins", tolerance=0.05, is_guard=True)
MORE_UNDECIDED = 0.1


def family_of(figure: str) -> str:
    return figure.partition(".")[0]


def has_factions(game: Game) -> bool:
    """Whether players pick a whole side, rather than classes."""
    names = [name for material in game.materials for name in members(game, material)]
    shares_nothing = len(names) == len(set(names))
    return len(game.materials) == 2 or (shares_nothing and len(names) > len(game.materials))


def even_targets(game: Game, shop: Shop | None, tolerance: float | None, exact: bool) -> Iterator[Target]:
    """The default goal: no pick, seat or purchase is clearly better than another."""
    if game.players == 1:
        yield Target.around("win_rate", "Win rate", 0.5, tolerance or WORTH_TOLERANCE)
        return
    even, near = 1 / game.players, tolerance or (EXACT_TOLERANCE if exact else SAMPLED_TOLERANCE)
    if len(game.materials) > 1:
        yield from _material_targets(game, near, exact)
    if not game.seats_alike:
        for seat in range(1, 2 if game.players == 2 else game.players + 1):
            yield Target.around(f"seat.{seat}", f"Player {seat}'s wins", even, near)
    for name in shop.goods if shop else ():
        yield Target.around(
            f"worth.{name}", f"Wins when favouring {name}", even, tolerance or WORTH_TOLERANCE, name
        )


def _material_targets(game: Game, near: float, exact: bool) -> Iterator[Target]:
    names = [" + ".join(material) for material in game.materials]
    armies = [tuple(members(game, material)) for material in game.materials]
    classes = dict.fromkeys(name for material in game.materials for name in material)
    if battles := mixed_battles(game.materials, game.players):
        mixed = battles[0][0]
        for number, battle in enumerate(battles, 1):
            seat = battle.index(mixed)
            title = f"{names[mixed]} as player {seat + 1} against {names[battle[1 - seat]]}"
            yield Target(f"battle.{number}", title, low=0.5, tolerance=2 * near, about=armies[mixed])
    elif game.players > 2:
        for name in classes:
            yield Target.around(
                f"share.{name}", f"Wins with {name}", 1 / game.players, near, *members(game, [name])
            )
    elif has_factions(game):
        for index in range(1 if len(names) == 2 else len(names)):
            about = armies[0] + armies[1] if len(names) == 2 else armies[index]
            yield Target.around(f"side.{index + 1}", f"Wins of {names[index]}", 0.5, near, *about)
    else:
        for name in classes:
            yield Target.around(f"rate.{name}", f"Wins with {name}", 0.5, near, name)
        for index, name in enumerate(names if len(names) <= _MOST_FLOORS else ()):
            title, most = f"{name} in its worst matchup", 0.5 if exact else 0.5 + near
            yield Target(
                f"floor.{index + 1}", title, high=most, tolerance=near, about=armies[index], is_guard=True
            )


def known_figures(game: Game, shop: Shop | None, exact: bool, agents: list[str]) -> dict[str, Target]:
    """Each as a target with no bounds yet."""
    known = {
        name: Target(name, measure.title, tolerance=0.02 * ("%" in measure.spec), spec=measure.spec)
        for name, measure in measures_of(game).items()
    }
    known |= {
        f"{agent}.{name}": replace(target, figure=f"{agent}.{name}", title=f"{target.title} of {agent}")
        for agent in agents
        for name, target in known.items()
    }
    known["skill"] = Target("skill", "Skill", tolerance=0.05, spec=".2f")
    return known | {target.figure: target for target in even_targets(game, shop, None, exact)}
