"""`planner`: the strongest general agent. It keeps plans and what it has learned from move to move."""

from ludolab.agents.lookahead import allocate
from ludolab.agents.planner import controller, distance_map, learned_effects, puzzle_search, turns
from ludolab.agents.planner.action_directions import MAX_ACTIONS
from ludolab.agents.planner.rolling_horizon import choose_action
from ludolab.agents.planner.rollout import RollingHorizon
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION
from ludolab.core.player import Mind, Player


def player(game: Game, budget: int) -> Player:
    model = game.model
    if model.idle == NO_ACTION or model.action_count > MAX_ACTIONS:
        # The plans below need an idle action, and keep a table with a row for each action.
        return turns.player(game, budget)
    rolling, puzzle = RollingHorizon(), puzzle_search.PuzzleSearch()
    rolling.effects.kinds, rolling.effects.rules = len(game.kinds), len(game.rules)
    rolling.distances.count = distance_map.cell_count(game)
    tables = {f"effects.{name}": array for name, array in learned_effects.tables(game).items()}
    tables |= {f"distances.{name}": array for name, array in distance_map.tables(game).items()}
    planner = controller.Planner(choose_action.address, rolling.address, puzzle=puzzle.address)
    if model.players == 1 and model.key:
        planner.search, planner.tick_limit = puzzle_search.search.address, game.tick_limit or 0
    mind = Mind(choose=controller.choose.address, budget=budget, memory=planner.address)
    memory = allocate(rolling, game, tables), allocate(puzzle, game, puzzle_search.tables(model))
    return Player(mind, (planner, *memory))
