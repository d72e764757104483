"""The public functions, which `ludolab` exports."""
