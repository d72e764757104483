"""Judging a game: which episodes to play, and what to conclude from them."""
