"""A bet that adds probability and reward: P(for) = σ(ζₐ (m (2e − 1) + (1 − m)(r₁ − r₀)))."""

import jax

from ghbf.models.parameters import Parameter, Values
from ghbf.models.response import INVERSE_TEMPERATURE, Prospects, Response


def utilities(values: Values, prospects: Prospects) -> jax.Array:
    """ζₐ times a weighted sum of each option's chance and reward, (2)."""
    weight = values["probability_weight"]
    return values["inverse_temperature"] * (weight * prospects.chances + (1 - weight) * prospects.rewards)


RESPONSE = Response(
    parameters=[INVERSE_TEMPERATURE, Parameter("probability_weight", "logit", 0.0, 1.5**2)],
    utilities=utilities,
)
