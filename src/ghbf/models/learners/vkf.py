"""The binary volatile Kalman filter (Piray and Daw 2020), each arm on its own. It ignores intervals."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models.learner import Learner, Prediction, Trial
from ghbf.models.parameters import Parameter, Values

PARAMETERS = (
    Parameter("volatility_learning_rate", "logit", -1.5, 1.0),  # λ
    Parameter("initial_volatility", "log", -1.5, 1.0),  # v₀
    Parameter("observation_noise", "log", -1.5, 1.0),  # ω
)


class Belief(NamedTuple):
    """Each field is (d)."""

    mean: jax.Array
    variance: jax.Array
    volatility: jax.Array
    shift: jax.Array


def start(values: Values, arms: int) -> Belief:
    zero = jnp.zeros(arms)
    return Belief(zero, zero + values["observation_noise"], zero + values["initial_volatility"], zero)


def update(values: Values, belief: Belief, trial: Trial) -> Belief:
    """An arm whose outcome is unseen only diffuses."""
    (mean, variance, volatility, _), seen = belief, trial.seen
    predicted = variance + volatility
    gain = seen * predicted / (predicted + values["observation_noise"])
    shift = seen * jnp.sqrt(predicted) * (trial.outcomes - jax.nn.sigmoid(mean))
    updated = (1 - gain) * predicted
    error = shift**2 + updated + variance - 2 * (1 - gain) * variance - volatility
    return Belief(
        mean + shift, updated, volatility + values["volatility_learning_rate"] * seen * error, shift
    )


def describe(values: Values, belief: Belief) -> dict[str, jax.Array]:
    return {
        "tendency": belief.mean,
        "tendency_sd": jnp.sqrt(belief.variance),
        "tendency_error": belief.shift,
        "process_variance": belief.volatility,
    }


LEARNER = Learner(
    title="Volatile Kalman filter",
    parameters=PARAMETERS,
    start=start,
    predict=lambda values, belief, offer: (belief, Prediction.of_logit(belief.mean)),
    update=update,
    describe=describe,
    uncertainty=lambda values, belief, offer: jnp.sqrt(belief.variance + belief.volatility),
    healthy=lambda values, belief: belief.volatility >= 0,
)
