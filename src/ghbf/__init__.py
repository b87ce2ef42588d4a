"""The General Hierarchical Brownian Filter."""
