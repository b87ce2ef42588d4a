"""The paper's response (34)–(37): P(for) = σ(ζₐ (r₁ e − r₀ (1 − e))), for an event of probability e."""

import jax

from ghbf.models.parameters import Values
from ghbf.models.response import INVERSE_TEMPERATURE, Prospects, Response


def expected_rewards(values: Values, prospects: Prospects) -> jax.Array:
    """ζₐ times each option's expected reward, (m)."""
    return values["inverse_temperature"] * prospects.rewards * prospects.chances


RESPONSE = Response(parameters=[INVERSE_TEMPERATURE], utilities=expected_rewards)
