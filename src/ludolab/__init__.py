"""A lab for automated game design."""
