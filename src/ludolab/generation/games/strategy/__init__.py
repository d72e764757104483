"""Typed variation operators for SGDL rule trees.

rng = random.Random(0)
mutant, operator = vary(ludolab.load("breakthrough").source, rng)
print(mutant.rules.content)
"""

from ludolab.generation.games.strategy.operators import OPERATORS, crossover, vary

__all__ = ["OPERATORS", "crossover", "vary"]
