"""Balancing: the smallest change to a game's constants that meets a goal, and unit sets from scratch."""
