"""Procedural generation of games, levels and boards."""
