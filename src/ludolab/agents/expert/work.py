"""The work that an expert has done: microseconds as counted and never timed, so the seed fixes them."""

from ludolab.agents.expert.evaluation import Work
from ludolab.core.game import Game

# Microseconds, fitted to the bundled games: a step besides its loops, and an input of each kind.
_STEP_COST, _ACTION_INPUT_COST, _STATE_INPUT_COST = 0.145, 0.0094, 0.004
_BYTE_COST = 4.7e-5  # of a state, in each step
_HIDDEN_FEATURE_COST = 0.003  # in each move: working out what a seat knows takes a pass over all features
_LOOP_WEIGHT = 0.285  # `Game.call_costs` is fitted to loops that test more than most do


def microseconds(game: Game, done: Work) -> float:
    step, legal, score = game.call_costs
    step_cost = _STEP_COST + _BYTE_COST * game.start().header.size
    move_cost = _HIDDEN_FEATURE_COST * len(game.brief_features.names) * bool(game.model.information)
    work = _LOOP_WEIGHT * (done.steps * step + done.listings * legal + done.scores * score)
    work += step_cost * done.steps + move_cost * done.listings + _ACTION_INPUT_COST * done.action_inputs
    return work + _STATE_INPUT_COST * done.state_inputs
