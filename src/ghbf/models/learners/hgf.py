"""The three-level binary Hierarchical Gaussian Filter (Mathys et al. 2011), each arm on its own."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models.learner import Learner, Offer, Prediction, Trial
from ghbf.models.learners._labels import diagonal_labels, labelled
from ghbf.models.parameters import Parameter, Values

PARAMETERS = (
    Parameter("tonic_volatility", "identity", -3.0, 4.0),  # ω₂
    Parameter("meta_volatility", "identity", -6.0, 0.0),  # ω₃
    Parameter("coupling", "log", 0.0, 0.0),  # κ
    Parameter("initial_tendency", "identity", 0.0, 0.0),  # μ₂
    Parameter("initial_tendency_variance", "log", 0.0, 0.0),  # s₂
    Parameter("initial_volatility", "identity", 1.0, 0.0),  # μ₃
    Parameter("initial_volatility_variance", "log", 0.0, 0.0),  # s₃
)


class Belief(NamedTuple):
    """Each field is (d). The last three say how the last trial went."""

    tendency: jax.Array
    tendency_variance: jax.Array
    volatility: jax.Array
    volatility_variance: jax.Array
    predicted_variance: jax.Array
    shift: jax.Array
    change: jax.Array


def start(values: Values, arms: int) -> Belief:
    return Belief(*(jnp.full(arms, values.get(f"initial_{name}", 0.0), float) for name in Belief._fields))


def _growth(values: Values, belief: Belief, when: Offer | Trial) -> jax.Array:
    return when.interval * jnp.exp(values["coupling"] * belief.volatility + values["tonic_volatility"])


def update(values: Values, belief: Belief, trial: Trial) -> Belief:
    """An arm whose outcome is unseen only diffuses."""
    (tendency, s2, volatility, s3, *_), seen, kappa = belief, trial.seen, values["coupling"]
    p = jax.nn.sigmoid(tendency)
    v = _growth(values, belief, trial)
    predicted = s2 + v
    kept = 1 / (1 + predicted * seen * p * (1 - p))
    s2 = predicted * kept
    shift = s2 * seen * (trial.outcomes - p)
    weight = seen * v / predicted
    error = kept * (1 + shift * (trial.outcomes - p)) - 1  # (s₂ + Δ²) / ŝ₂ − 1, without its division
    s3 = s3 + trial.interval * jnp.exp(values["meta_volatility"])
    s3 = s3 / (1 + s3 * kappa**2 / 2 * weight * (weight + (2 * weight - 1) * error))
    change = s3 * kappa / 2 * weight * error
    return Belief(tendency + shift, s2, volatility + change, s3, predicted, shift, change)


def describe(values: Values, belief: Belief) -> dict[str, jax.Array]:
    return {
        "tendency": belief.tendency,
        "tendency_sd": jnp.sqrt(belief.tendency_variance),
        "tendency_error": belief.shift,
        "predicted_tendency_sd": jnp.sqrt(belief.predicted_variance),
    } | labelled(
        diagonal_labels(len(belief.tendency)),
        volatility=belief.volatility,
        volatility_sd=jnp.sqrt(belief.volatility_variance),
        volatility_error=belief.change,
    )


LEARNER = Learner(
    title="Binary HGF",
    parameters=PARAMETERS,
    start=start,
    predict=lambda values, belief, offer: (belief, Prediction.of_logit(belief.tendency)),
    update=update,
    describe=describe,
    uncertainty=lambda values, belief, offer: jnp.sqrt(
        belief.tendency_variance + _growth(values, belief, offer)
    ),
    healthy=lambda values, belief: belief.volatility_variance > 0,
)
