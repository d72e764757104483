"""General players, each written once against the forward model."""
