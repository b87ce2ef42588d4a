"""A bet that adds probability and reward: P(for) = σ(ζₐ (m (2e − 1) + (1 − m)(r₁ − r₀)))."""

import jax

from ghbf.models.parameters import LOGIT, Gaussian, Parameter, Values
from ghbf.models.responses.base import INVERSE_TEMPERATURE, Response


def utilities(values: Values, chances: jax.Array, rewards: jax.Array) -> jax.Array:
    """ζₐ times a weighted sum of each option's chance and reward, (T, 2)."""
    weight = values["probability_weight"][0]
    return values["inverse_temperature"][0] * (weight * chances + (1 - weight) * rewards)


RESPONSE = Response(
    (INVERSE_TEMPERATURE, Parameter("probability_weight", LOGIT, Gaussian(0.0, 1.5**2))), utilities
)
