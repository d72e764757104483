"""What every other package shares: the forward model, random streams, diagnostics and native code."""
