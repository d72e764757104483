"""The variation operators, under the name that release 0.1 documents. They live in `generation.games`."""

from ludolab.generation.games import arcade, strategy

__all__ = ["arcade", "strategy"]
