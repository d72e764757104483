"""The metrics that a target may name, and the goal that holds when the user names none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ludolab.balancing.goal import Target
from ludolab.balancing.unit_costs import UnitCostExperiment, members
from ludolab.core.game import Game
from ludolab.evaluation.metagame import measured_materials
from ludolab.evaluation.metrics import metrics_of
from ludolab.measures.outcomes import mixed_battles

EXACT_TOLERANCE = 0.015
SAMPLED_TOLERANCE = 0.05
WORTH_TOLERANCE = 0.10
SOLVABLE = ("rate", "side", "floor", "seat", "battle", "stalemates")  # the families that the solver can give
_MOST_FLOORS = 60  # materials; of more, none is likely to beat all the others

# A game that nobody wins is perfectly even, so a fix may not make such games much commoner.
UNDECIDED = Target("undecided", "Games that nobody wins", tolerance=0.05, is_guard=True, is_veto=True)
STALEMATES = replace(UNDECIDED, metric="stalemates", title="Games that nobody wins under optimal play")
MORE_UNDECIDED = 0.1


def family_of(metric: str) -> str:
    return metric.partition(".")[0]


def classes_of(game: Game) -> list[str]:
    """Those that players pick, and whose worth can be measured."""
    return list(dict.fromkeys(chain(*(game.materials[index] for index in measured_materials(game)))))


def default_targets(
    game: Game, experiment: UnitCostExperiment | None, tolerance: float | None, exact: bool
) -> Iterator[Target]:
    """The default goal: no pick, seat or purchase is clearly better than another."""
    even, loose = 1 / game.players, tolerance or WORTH_TOLERANCE
    if game.players == 1:
        yield _share("win_rate", "Win rate", 0.5, loose, ("The game is too hard", "The game is too easy"))
        return
    near = tolerance or (EXACT_TOLERANCE if exact else SAMPLED_TOLERANCE)
    if len(game.materials) > 1:
        yield from _material_targets(game, near, exact)
    for seat in () if game.seats_alike else range(1, 2 if game.players == 2 else game.players + 1):
        problems = f"Player {seat} is at a disadvantage", f"Player {seat} has the advantage"
        yield _share(f"seat.{seat}", f"Player {seat}'s wins", even, near, problems)
    for name in experiment.units if experiment else ():
        problems = f"{name} is not worth its cost", f"{name} is too cheap"
        yield _share(f"worth.{name}", f"Wins when favouring {name}", even, loose, problems, (name,))


def _material_targets(game: Game, near: float, exact: bool) -> Iterator[Target]:
    names = [" + ".join(material) for material in game.materials]
    armies = [tuple(members(game, material)) for material in game.materials]

    def pick(metric: str, name: str, about: Sequence[str]) -> Target:
        problems = f"{name} is too weak", f"{name} is too strong"
        return _share(metric, f"Wins with {name}", 1 / game.players, near, problems, about)

    if battles := mixed_battles(game.materials, game.players):
        mixed = battles[0][0]
        for number, battle in enumerate(battles, 1):
            seat = battle.index(mixed)
            title = f"{names[mixed]} as player {seat + 1} against {names[battle[1 - seat]]}"
            yield Target(
                f"battle.{number}", title, low=0.5, tolerance=2 * near, about=armies[mixed], is_wins=True
            )
    elif game.players == len(names) == 2:
        yield pick("side.1", names[0], armies[0] + armies[1])
    elif game.players == 2 and sum(map(len, armies)) == len({*chain(*armies)}) > len(armies):  # factions
        yield from (pick(f"side.{index + 1}", name, armies[index]) for index, name in enumerate(names))
    else:
        for name in classes_of(game):
            yield pick(f"{'rate' if game.players == 2 else 'share'}.{name}", name, members(game, [name]))
        for index in measured_materials(game) if game.players == 2 and len(names) <= _MOST_FLOORS else ():
            name = names[index]
            yield Target(
                f"floor.{index + 1}",
                f"{name} in its worst matchup",
                high=0.5 if exact else 0.5 + near,
                tolerance=near,
                about=armies[index],
                problems=("", f"{name} beats every other pick"),
                is_guard=True,
                is_wins=True,
            )


def _share(
    metric: str, title: str, even: float, near: float, problems: tuple[str, str], about: Sequence[str] = ()
) -> Target:
    return Target(
        metric, title, even - near, even + near, near, about=tuple(about), problems=problems, is_wins=True
    )


def known_figures(
    game: Game, experiment: UnitCostExperiment | None, exact: bool, agents: list[str]
) -> dict[str, Target]:
    """Each as a target with no bounds yet."""
    known = {
        name: Target(name, measure.title, tolerance=0.02 * ("%" in measure.spec), spec=measure.spec)
        for name, measure in metrics_of(game).items()
    }
    known |= {
        f"{agent}.{name}": replace(target, metric=f"{agent}.{name}", title=f"{target.title} of {agent}")
        for agent in agents
        for name, target in known.items()
    }
    known["skill"] = Target("skill", "Skill", tolerance=0.05, spec=".2f")
    return known | {target.metric: target for target in default_targets(game, experiment, None, exact)}
