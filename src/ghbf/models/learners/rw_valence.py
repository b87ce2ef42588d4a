"""Rescorla–Wagner with one rate after an outcome that is better than expected, and one after a worse."""

import jax.numpy as jnp

from ghbf.models.learners._delta import delta_rule, learning_rate

LEARNER = delta_rule(
    "Rescorla–Wagner, by valence",
    [learning_rate("positive_rate"), learning_rate("negative_rate")],
    lambda values, trial, errors: jnp.where(errors > 0, values["positive_rate"], values["negative_rate"]),
)
