"""M2: Rescorla–Wagner (44), each arm on its own. It ignores intervals."""

import jax.numpy as jnp

from ghbf.models.learner import Learner, Prediction, Trial
from ghbf.models.parameters import Parameter, Values


def update(values: Values, belief: Prediction, trial: Trial) -> Prediction:
    """From 0.5, p ← p + α (u − p) after each seen outcome. The belief is the prediction itself."""
    (p, complement), rate = belief, values["learning_rate"] * trial.seen
    return Prediction(p + rate * (trial.outcomes - p), complement + rate * (1 - trial.outcomes - complement))


LEARNER = Learner(
    title="Rescorla–Wagner",
    parameters=[Parameter("learning_rate", "logit", -1.0, 1.5**2)],
    start=lambda values, arms: Prediction(jnp.full(arms, 0.5, float), jnp.full(arms, 0.5, float)),
    predict=lambda values, belief, offer: (belief, belief),
    update=update,
)
