"""Variation operators for VGDL games.

rng = random.Random(0)
draft = mutate(Draft.of(ludolab.load("labyrinth").source), rng)
print(draft.source("my-mutant").rules.content)
"""

from ludolab.search.games.arcade.crossing import crossover
from ludolab.search.games.arcade.draft import Draft
from ludolab.search.games.arcade.lexicon import GRID, PAPER, Lexicon
from ludolab.search.games.arcade.nielsen import mutate, random_game
from ludolab.search.games.arcade.variation import OPERATORS

__all__ = ["GRID", "OPERATORS", "PAPER", "Draft", "Lexicon", "crossover", "mutate", "random_game"]
