"""`expert`: a player that learns a strategy game by self-play, from its rules alone."""
