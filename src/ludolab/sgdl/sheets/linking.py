"""Forwards to `ludolab.sheets`, until the last imports of this path are changed."""

from ludolab.sheets.linking import linked

__all__ = ["linked"]
