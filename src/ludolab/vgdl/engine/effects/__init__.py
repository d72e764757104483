"""What each effect does. An effect is an entry (game, state, rule, first, second) that returns an outcome.

An effect may write to a sprite only if `catalogue` says that it alters it, for scenery is shared.
"""
