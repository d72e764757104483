"""Statistics: pure functions from tables of episodes to estimates with intervals."""
