"""Generates tabletop boards: a specification says what is wanted, and a search places the pieces.

It follows Nielsen and Scirea, "Balanced Map Generation using Genetic Algorithms in the Siphon Board-game".
"""
