"""Pure functions from arrays to estimates and intervals. `alpha` is always the chance of missing on one side."""
