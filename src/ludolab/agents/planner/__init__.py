"""`planner`: the strongest general agent. It keeps plans and what it has learned from move to move."""

from ludolab.agents.lookahead import allocate
from ludolab.agents.planner import chart, headings, lore, pilot, rollout, solver, strategy, turns
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION
from ludolab.core.player import Mind, Player


def player(game: Game, budget: int) -> Player:
    model = game.model
    if model.idle == NO_ACTION or model.action_count > headings.MAX_ACTIONS:
        # Its plans wait by idling, and are tables by action.
        return turns.player(game, budget)
    steering, solving = rollout.Pilot(), solver.Solver()
    steering.lore.kinds, steering.lore.rules = len(game.kinds), len(game.rules)
    steering.chart.count = chart.cell_count(game)
    tables = {f"lore.{name}": array for name, array in lore.tables(game).items()}
    tables |= {f"chart.{name}": array for name, array in chart.tables(game).items()}
    planner = strategy.Planner(steer=pilot.steer.address, pilot=steering.address, solver=solving.address)
    if model.players == 1 and model.key:
        planner.search, planner.tick_limit = solver.search.address, game.tick_limit or 0
    mind = Mind(choose=strategy.choose.address, budget=budget, memory=planner.address)
    return Player(
        mind, (planner, allocate(steering, game, tables), allocate(solving, game, solver.tables(model)))
    )
