"""Evaluating a game: which episodes to play, which metrics to compute, and what to conclude."""
