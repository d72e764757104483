"""The goal of a balancing search when the user names no target."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ludolab.balancing.goal import Target
from ludolab.balancing.parameters import Tunable
from ludolab.balancing.unit_costs import members
from ludolab.core.game import Game
from ludolab.evaluation import metrics
from ludolab.evaluation.sides import side_name
from ludolab.measures.outcomes import mixed_battles, teams

EXACT_TOLERANCE = 0.015
_TOLERANCE_A_CLASS = 0.003  # if that comes to more: a long roster would need a change for each class
SAMPLED_TOLERANCE = 0.05
WORTH_TOLERANCE = 0.10
_STARTS = 4  # that must all give the seats unequal numbers of a class, since luck may deal them
_MOST_FLOORS = 60  # materials; with more, none is likely to beat all the others

# A game that nobody wins is perfectly even, so a fix may not make such games much more common.
UNDECIDED = Target("undecided", metrics.UNDECIDED.title, tolerance=0.05, is_guard=True, is_veto=True)
STALEMATES = replace(UNDECIDED, metric="stalemates", title=f"{UNDECIDED.title} under optimal play")
MORE_UNDECIDED = 0.1


def default_targets(
    game: Game, units: Sequence[str], tolerance: float | None, exact: bool
) -> Iterator[Target]:
    """No pick, seat or purchase of one of `units` may be clearly better than another."""
    titles = {name: metric.title for name, metric in metrics.metrics_of(game).items()}
    titles |= {f"worth.{name}": f"Wins when favouring {name}" for name in units}
    suited = min(
        max(_TOLERANCE_A_CLASS * len(metrics.measured_classes(game)), EXACT_TOLERANCE), SAMPLED_TOLERANCE
    )
    near, loose = tolerance or (suited if exact else SAMPLED_TOLERANCE), tolerance or WORTH_TOLERANCE
    sides = teams(game)
    names = [" + ".join(material) for material in game.materials]
    armies = [tuple(members(game, material)) for material in game.materials]

    def even(metric: str, margin: float, problems: tuple[str, str], about: Sequence[str] = ()) -> Target:
        share = 1 / max(len(sides), 2)
        band = share - margin, share + margin
        return Target(
            metric, titles[metric], *band, margin, about=tuple(about), problems=problems, is_wins=True
        )

    def pick(metric: str, name: str, about: Sequence[str]) -> Target:
        return even(metric, near, (f"{name} is too weak", f"{name} is too strong"), about)

    if len(sides) == 1:
        yield even("win_rate", loose, ("The game is too hard", "The game is too easy"))
        return
    if battles := mixed_battles(game.materials, game.players):
        for name in (f"battle.{index + 1}" for index in range(len(battles))):
            yield Target(
                name, titles[name], 0.5, tolerance=2 * near, about=armies[battles[0][0]], is_wins=True
            )
    elif game.players == len(names) == 2:
        yield pick("side.1", names[0], armies[0] + armies[1])
    elif game.players == 2 and sum(map(len, armies)) == len({*chain(*armies)}) > len(armies) > 1:  # factions
        yield from (pick(f"side.{index + 1}", name, armies[index]) for index, name in enumerate(names))
    elif len(names) > 1:
        for name in metrics.measured_classes(game):
            yield pick(f"{'rate' if game.players == 2 else 'share'}.{name}", name, members(game, [name]))
        has_floors = game.players == 2 and len(names) <= _MOST_FLOORS
        for index in metrics.measured_materials(game) if has_floors else ():
            floor = even(
                f"floor.{index + 1}", near, ("", f"{names[index]} beats every other pick"), armies[index]
            )
            yield replace(floor, low=-math.inf, high=0.5, is_guard=True)
    for side in () if game.seats_alike else sides[: 1 if len(sides) == 2 else None]:
        problems = f"{side_name(side)} is at a disadvantage", f"{side_name(side)} has the advantage"
        yield even(f"seat.{side[0] + 1}", near, problems)
    for name in units:
        yield even(f"worth.{name}", loose, (f"{name} is not worth its cost", f"{name} is too cheap"), [name])


def card_target(name: str, limits: tuple[float, float], is_guard: bool) -> Target:
    """What a player may lose when a class is barred, by the limits of `evaluate`."""
    title, problems = f"Wins lost without {name}", (f"{name} is too weak", f"{name} is too strong")
    tolerance = (limits[1] - limits[0]) / 2
    return Target(
        f"loss.{name}", title, *limits, tolerance, about=(name,), problems=problems, is_guard=is_guard
    )


def own_parameters(game: Game, target: Target, params: Sequence[Tunable]) -> list[Tunable]:
    """Those that belong to a target. A class that all seats have alike does not belong to any of them."""
    if metrics.family_of(target.metric) != "seat":
        return [one for one in params if one.concerns(target.about)]
    counts = np.zeros((_STARTS, len(game.kinds), game.players), int)
    for seed in range(_STARTS):
        things = game.start(seed, [0] * game.players if game.materials else None).things()
        owned = things[things["owner"] >= 0]
        np.add.at(counts[seed], (owned["kind"], owned["owner"]), 1)
    is_unequal = (np.ptp(counts, axis=2) > 0).all(axis=0) & (np.ptp(counts, axis=0) == 0).all(axis=1)
    alike = {kind.name for kind, unequal in zip(game.kinds, is_unequal, strict=True) if not unequal}
    return [one for one in params if alike.isdisjoint(one.parts)]
