"""The back end: typed terms become LLVM IR, and then the forward model of `core`."""
