"""Generates games, by sampling as in Nielsen et al. or by evolution."""
