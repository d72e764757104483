"""SGDL, the strategy game language: text becomes a tree, then typed terms, then machine code."""
