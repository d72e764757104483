"""Variation operators for VGDL games.

rng = random.Random(0)
draft = mutate(Draft.of(ludolab.load("labyrinth").source), rng)
print(draft.source("my-mutant").rules.content)
"""

from ludolab.generation.games.arcade.crossing import crossover
from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.lexicon import GRID, PAPER, Lexicon
from ludolab.generation.games.arcade.nielsen import mutate, random_game
from ludolab.generation.games.arcade.variation import OPERATORS

__all__ = ["GRID", "OPERATORS", "PAPER", "Draft", "Lexicon", "crossover", "mutate", "random_game"]
