"""New levels for VGDL games and new maps for SGDL games, judged by playing them."""
