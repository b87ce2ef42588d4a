"""A bet that adds probability and reward: P(for) = σ(ζₐ (m s (2e − 1) + (1 − m)(r₁ − r₀))).

s is the sign of r₁ + r₀, the slope of the bet's expected advantage by e: a likely loss is to be avoided.
"""

import jax
import jax.numpy as jnp

from ghbf.models.parameters import Parameter, Values
from ghbf.models.response import INVERSE_TEMPERATURE, Prospects, Response


def utilities(values: Values, prospects: Prospects) -> jax.Array:
    """ζₐ times a weighted sum of each option's chance and reward, (2)."""
    weight, chances = values["probability_weight"], jnp.sign(prospects.rewards.sum()) * prospects.chances
    return values["inverse_temperature"] * (weight * chances + (1 - weight) * prospects.rewards)


RESPONSE = Response(
    parameters=[INVERSE_TEMPERATURE, Parameter("probability_weight", "logit", 0.0, 1.5**2)],
    utilities=utilities,
)
