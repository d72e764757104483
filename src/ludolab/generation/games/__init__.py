"""New games: sampled as in Nielsen et al., or evolved."""
