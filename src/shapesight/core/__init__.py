"""The types that every stage shares, and the machinery under the kernels."""
