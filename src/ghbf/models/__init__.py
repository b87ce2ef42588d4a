"""Learners, responses and their parameters, and the one loop that runs them over trials."""

import ghbf.numerics  # noqa: F401  (switches JAX to float64)
