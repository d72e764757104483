"""Forwards to `ludolab.sheets`, until the last imports of this path are changed."""

from ludolab.sheets import SUFFIXES, notes

__all__ = ["SUFFIXES", "notes"]
