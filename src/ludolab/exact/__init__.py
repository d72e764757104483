"""The exact solver: two-player, turn-based games with chance, enumerated through the forward model."""
