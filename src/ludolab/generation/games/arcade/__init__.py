"""Mutation, crossover and random generation of VGDL games."""

from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.operators import OPERATORS, crossover
from ludolab.generation.games.arcade.random_games import mutate, random_game
from ludolab.generation.games.arcade.weights import GRID, PAPER, Lexicon

__all__ = ["GRID", "OPERATORS", "PAPER", "Draft", "Lexicon", "crossover", "mutate", "random_game"]
