"""Forwards to `ludolab.sheets`, until the last imports of this path are changed."""

from ludolab.sheets.combat import combat_source

__all__ = ["combat_source"]
