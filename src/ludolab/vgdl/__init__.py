"""VGDL, the language of arcade games: from text to a checked rule set, and the engine that plays it."""
