"""Exact solvers for two-player, turn-based games with chance. They enumerate through the forward model."""
