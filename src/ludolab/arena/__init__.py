"""Runs episodes, on threads or a cluster, and returns one table of them."""
