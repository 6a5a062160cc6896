"""Guards on the data, and its description."""
