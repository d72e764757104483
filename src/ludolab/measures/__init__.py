"""Pure functions from episode tables to figures with intervals, and findings in plain words."""
