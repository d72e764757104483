"""`ludolab.solvers.variants`, under the name that release 0.1 documents."""

from ludolab.solvers.variants import Stalemate, Variants

__all__ = ["Stalemate", "Variants"]
