"""Priors, MAP fits, Laplace evidence, prediction and group priors: pure functions on arrays."""
