"""The compile machinery: kernels, state rows, portable arithmetic and the cache."""
