"""Step sizes, loop lengths and kernels that the oracle agents share."""
