"""The binary volatile Kalman filter (Piray and Daw 2020), each arm on its own. It ignores intervals."""

import jax
import jax.numpy as jnp

from ghbf.models.learners.base import Beliefs, Learner, Update, columns, over_trials, split_unseen
from ghbf.models.parameters import LOG, LOGIT, Gaussian, Parameter, Values

PARAMETERS = (
    Parameter("volatility_learning_rate", LOGIT, Gaussian(-1.5, 1.0)),  # λ
    Parameter("initial_volatility", LOG, Gaussian(-1.5, 1.0)),  # v₀
    Parameter("observation_noise", LOG, Gaussian(-1.5, 1.0)),  # ω
)


def run(values: Values, outcomes: jax.Array, intervals: jax.Array, update: Update) -> Beliefs:
    """Filter outcomes (T, d). An arm whose outcome is unseen only diffuses."""
    rate, noise = values["volatility_learning_rate"], values["observation_noise"]

    def step(state: tuple, trial: tuple) -> tuple:
        (mean, variance, volatility), (outcome, seen) = state, trial
        predicted = variance + volatility
        gain = seen * predicted / (predicted + noise)
        shift = seen * jnp.sqrt(predicted) * (outcome - jax.nn.sigmoid(mean))
        updated = (1 - gain) * predicted
        error = shift**2 + updated + variance - 2 * (1 - gain) * variance - volatility
        state = mean + shift, updated, volatility + rate * seen * error
        return state, (mean, shift, *state)

    zero = jnp.zeros(outcomes.shape[1])
    first = zero, zero + noise, zero + values["initial_volatility"]
    before, shift, mean, variance, volatility = over_trials(step, first, split_unseen(outcomes))
    healthy = ((volatility >= 0) & jnp.isfinite(mean + variance + volatility)).all(axis=1)
    states = columns(
        tendency=mean, tendency_sd=jnp.sqrt(variance), tendency_error=shift, process_variance=volatility
    )
    return Beliefs(jax.nn.sigmoid(before), jax.nn.sigmoid(-before), jax.nn.sigmoid(mean), healthy, states)


LEARNER = Learner(title="Volatile Kalman filter", parameters=lambda arms: PARAMETERS, run=run)
