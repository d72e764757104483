"""Search: estimated metagames, balancing, and the generation of games, levels and boards."""
