"""The paper's response (34)–(37): P(for) = σ(ζₐ (r₁ e − r₀ (1 − e))), for an event of probability e."""

import jax

from ghbf.models.parameters import Values
from ghbf.models.responses.base import INVERSE_TEMPERATURE, Response


def expected_rewards(values: Values, chances: jax.Array, rewards: jax.Array) -> jax.Array:
    """ζₐ times each option's expected reward, (T, m)."""
    return values["inverse_temperature"][0] * rewards * chances


RESPONSE = Response((INVERSE_TEMPERATURE,), expected_rewards)
