"""M2: Rescorla–Wagner (44), each arm on its own. It ignores intervals."""

from dataclasses import replace

import jax.numpy as jnp

from ghbf.models.learner import Learner, Prediction, Trial
from ghbf.models.parameters import Parameter, Values


def update(values: Values, belief: Prediction, trial: Trial) -> Prediction:
    """From even chances, p ← p + α (u − p) after each seen outcome. The belief is the prediction."""
    (p, complement), rate = belief, values["learning_rate"] * trial.seen
    return Prediction(p + rate * (trial.outcomes - p), complement + rate * (1 - trial.outcomes - complement))


def evenly(chance: float, arms: int) -> Prediction:
    return Prediction(jnp.full(arms, chance, float), jnp.full(arms, 1 - chance, float))


BINARY = Learner(
    title="Rescorla–Wagner",
    parameters=[Parameter("learning_rate", "logit", -1.0, 1.5**2)],
    start=lambda values, arms: evenly(0.5, arms),
    predict=lambda values, belief, offer: (belief, belief),
    update=update,
)
CATEGORY = replace(BINARY, start=lambda values, arms: evenly(1 / arms, arms))
LEARNER = replace(BINARY, forms={"category": CATEGORY})
