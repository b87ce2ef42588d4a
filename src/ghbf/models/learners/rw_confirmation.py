"""Rescorla–Wagner with one rate for news that confirms the choice, and one for news against it."""

import jax
import jax.numpy as jnp

from ghbf.models.learner import Trial
from ghbf.models.learners._delta import delta_rule, learning_rate
from ghbf.models.parameters import Values


def rate(values: Values, trial: Trial, errors: jax.Array) -> jax.Array:
    """A chosen win and a forgone loss confirm. With no choice, the rate is the mean of the two."""
    backed = trial.chosen[-len(errors) :] == 1  # With one arm, the last option is the bet for its outcome.
    confirming, disconfirming = values["confirming_rate"], values["disconfirming_rate"]
    either = jnp.where(backed == (errors > 0), confirming, disconfirming)
    return jnp.where(trial.chosen.any(), either, (confirming + disconfirming) / 2)


LEARNER = delta_rule(
    "Rescorla–Wagner, by confirmation",
    [learning_rate("confirming_rate"), learning_rate("disconfirming_rate")],
    rate,
    needs_choice=True,
)
