"""Mutation and crossover of SGDL games."""

from ludolab.generation.games.strategy.operators import OPERATORS, crossover, vary

__all__ = ["OPERATORS", "crossover", "vary"]
