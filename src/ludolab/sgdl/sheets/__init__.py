"""Forwards to `ludolab.sheets`, until the last import of this path is changed."""

from ludolab.sheets import notes

__all__ = ["notes"]
