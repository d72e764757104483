"""The goal of a balancing search when the user names no target."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ludolab.balancing.goal import Target
from ludolab.balancing.unit_costs import members
from ludolab.core.game import Game
from ludolab.evaluation import metrics
from ludolab.measures.outcomes import mixed_battles

EXACT_TOLERANCE = 0.015
SAMPLED_TOLERANCE = 0.05
WORTH_TOLERANCE = 0.10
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
    near, loose = tolerance or (EXACT_TOLERANCE if exact else SAMPLED_TOLERANCE), tolerance or WORTH_TOLERANCE
    names = [" + ".join(material) for material in game.materials]
    armies = [tuple(members(game, material)) for material in game.materials]

    def even(metric: str, margin: float, problems: tuple[str, str], about: Sequence[str] = ()) -> Target:
        share = 1 / max(game.players, 2)
        band = share - margin, share + margin
        return Target(
            metric, titles[metric], *band, margin, about=tuple(about), problems=problems, is_wins=True
        )

    def pick(metric: str, name: str, about: Sequence[str]) -> Target:
        return even(metric, near, (f"{name} is too weak", f"{name} is too strong"), about)

    if game.players == 1:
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
            yield replace(floor, low=-math.inf, high=0.5 if exact else floor.high, is_guard=True)
    for seat in () if game.seats_alike else range(1, 2 if game.players == 2 else game.players + 1):
        problems = f"Player {seat} is at a disadvantage", f"Player {seat} has the advantage"
        yield even(f"seat.{seat}", near, problems)
    for name in units:
        yield even(f"worth.{name}", loose, (f"{name} is not worth its cost", f"{name} is too cheap"), [name])
