"""What each class of sprite does in its update."""
