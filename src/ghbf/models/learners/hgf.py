"""The three-level binary Hierarchical Gaussian Filter (Mathys et al. 2011), each arm on its own."""

import jax
import jax.numpy as jnp

from ghbf.models.learners.base import (
    Beliefs,
    Learner,
    Update,
    columns,
    diagonal_labels,
    over_trials,
    split_unseen,
)
from ghbf.models.parameters import IDENTITY, LOG, Gaussian, Parameter, Values

PARAMETERS = (
    Parameter("tonic_volatility", IDENTITY, Gaussian(-3.0, 4.0)),  # ω₂
    Parameter("meta_volatility", IDENTITY, Gaussian(-6.0)),  # ω₃
    Parameter("coupling", LOG, Gaussian(0.0)),  # κ
    Parameter("initial_tendency", IDENTITY, Gaussian(0.0)),  # μ₂
    Parameter("initial_tendency_variance", LOG, Gaussian(0.0)),  # s₂
    Parameter("initial_volatility", IDENTITY, Gaussian(1.0)),  # μ₃
    Parameter("initial_volatility_variance", LOG, Gaussian(0.0)),  # s₃
)
_STATE = ("tendency", "tendency_variance", "volatility", "volatility_variance")


def run(values: Values, outcomes: jax.Array, intervals: jax.Array, update: Update) -> Beliefs:
    """Filter outcomes (T, d). An arm whose outcome is unseen only diffuses."""
    kappa, diffusion = values["coupling"], jnp.exp(values["meta_volatility"])

    def step(state: tuple, trial: tuple) -> tuple:
        (tendency, s2, volatility, s3), (outcome, seen, interval) = state, trial
        p = jax.nn.sigmoid(tendency)
        v = interval * jnp.exp(kappa * volatility + values["tonic_volatility"])
        predicted = s2 + v
        kept = 1 / (1 + predicted * seen * p * (1 - p))
        s2 = predicted * kept
        shift = s2 * seen * (outcome - p)
        weight = seen * v / predicted
        error = kept * (1 + shift * (outcome - p)) - 1  # (s₂ + Δ²) / ŝ₂ − 1, without its division
        s3 = s3 + interval * diffusion
        s3 = s3 / (1 + s3 * kappa**2 / 2 * weight * (weight + (2 * weight - 1) * error))
        change = s3 * kappa / 2 * weight * error
        state = tendency + shift, s2, volatility + change, s3
        return state, (tendency, predicted, shift, change, *state)

    first = tuple(jnp.broadcast_to(values[f"initial_{name}"], outcomes.shape[1:]) for name in _STATE)
    steps = over_trials(step, first, (*split_unseen(outcomes), intervals))
    before, predicted, shift, change, tendency, s2, volatility, s3 = steps
    healthy = ((s3 > 0) & jnp.isfinite(tendency + s2 + volatility + s3)).all(axis=1)
    states = columns(
        tendency=tendency,
        tendency_sd=jnp.sqrt(s2),
        tendency_error=shift,
        predicted_tendency_sd=jnp.sqrt(predicted),
    ) | columns(
        diagonal_labels(outcomes.shape[1]),
        volatility=volatility,
        volatility_sd=jnp.sqrt(s3),
        volatility_error=change,
    )
    return Beliefs(jax.nn.sigmoid(before), jax.nn.sigmoid(-before), jax.nn.sigmoid(tendency), healthy, states)


LEARNER = Learner(title="Binary HGF", parameters=lambda arms: PARAMETERS, run=run)
