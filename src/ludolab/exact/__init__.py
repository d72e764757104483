"""The name that release 0.1 documents for `ludolab.solvers`."""
