"""M1: the General Hierarchical Brownian Filter, which tracks tendency, volatility and correlation."""

from math import log, sqrt

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import logit

from ghbf.models.learners._filter import MOST_UNROLLED_ARMS, Settings, State, Trajectory, cells, run_filter
from ghbf.models.learners.base import Beliefs, Learner, Update, arm_labels, columns, diagonal_labels
from ghbf.models.parameters import IDENTITY, LOG, LOGIT, Gaussian, Parameter, Transform, Values

TOP_VOLATILITY = Transform("logit", upper=sqrt(0.1))


def cell_labels(arms: int) -> tuple[str, ...]:
    """'1_1', '2_1', '2_2', …: the row and column in L of each entry of level 2."""
    return tuple(f"{row + 1}_{column + 1}" for row, column in zip(*cells(arms), strict=True))


def declare(arms: int, level_2: tuple[str, ...]) -> tuple[Parameter, ...]:
    """The parameters for these entries of level 2. The paper's priors are those of its archive."""
    level_1 = arm_labels(arms)
    diagonal = diagonal_labels(arms)
    below = tuple(label for label in level_2 if label not in diagonal)
    w, lam, small, zero = logit(0.25), logit(0.1 / TOP_VOLATILITY.upper), log(0.16), Gaussian(0.0)
    return (
        Parameter("coupling", LOGIT, Gaussian(w), Gaussian(w, 0.01), level_2),
        Parameter("top_volatility", TOP_VOLATILITY, Gaussian(lam), Gaussian(lam, 0.01), level_2),
        Parameter("initial_tendency_variance", LOG, Gaussian(small), Gaussian(small, 0.1), level_1),
        Parameter("initial_volatility", IDENTITY, zero, Gaussian(small, 0.01), diagonal),
        Parameter("initial_covolatility", IDENTITY, zero, Gaussian(0.0, 0.01), below),
        Parameter("initial_volatility_variance", LOG, zero, Gaussian(0.0, 1.0), level_2),
        Parameter("volatility_bias", IDENTITY, Gaussian(-1.0, 4.0, shared=True), zero, diagonal),
        Parameter("covolatility_bias", IDENTITY, Gaussian(0.0, 0.25, shared=True), zero, below),
        Parameter("initial_tendency", IDENTITY, zero, entries=level_1),
        Parameter("slope", LOG, zero, entries=level_1),
    )


def arrange(values: Values, bias: jax.Array, volatility: jax.Array) -> tuple[Settings, State]:
    """The filter's inputs, given b and the first μ₂ in the order of level 2."""
    return (
        Settings(values["coupling"], bias, values["top_volatility"], values["slope"]),
        State(
            values["initial_tendency"],
            values["initial_tendency_variance"],
            volatility,
            values["initial_volatility_variance"],
        ),
    )


def inputs(values: Values, arms: int) -> tuple[Settings, State]:
    """The filter's inputs, with the parameters on and below L's diagonal merged into level 2's order."""
    row, column = cells(arms)
    place = np.argsort(np.argsort(row != column, kind="stable"))

    def level_2(on_diagonal: str, below: str) -> jax.Array:
        entries = [*values[on_diagonal], *values[below]]
        return jnp.stack([entries[index] for index in place])

    bias = level_2("volatility_bias", "covolatility_bias")
    volatility = level_2("initial_volatility", "initial_covolatility")
    return arrange(values, bias, volatility)


def as_beliefs(result: Trajectory, settings: Settings, first: State, level_2: tuple[str, ...]) -> Beliefs:
    """Name the quantities of a trajectory whose covariances have been reduced to their diagonals."""

    def error(after: jax.Array, start: jax.Array) -> jax.Array:
        return jnp.diff(after, axis=0, prepend=start[None])

    state = result.state
    states = columns(
        tendency=state.tendency,
        tendency_sd=jnp.sqrt(state.tendency_covariance),
        tendency_error=error(state.tendency, first.tendency),
        predicted_tendency_sd=jnp.sqrt(result.predicted_covariance),
    ) | columns(
        level_2,
        volatility=state.volatility,
        volatility_sd=jnp.sqrt(state.volatility_covariance),
        volatility_error=error(state.volatility, first.volatility),
    )
    posterior = jax.nn.sigmoid(settings.slope * state.tendency)
    return Beliefs(result.prediction, result.complement, posterior, result.healthy, states)


def run(values: Values, outcomes: jax.Array, intervals: jax.Array, update: Update) -> Beliefs:
    arms = outcomes.shape[1]
    settings, first = inputs(values, arms)
    result = run_filter(settings, first, outcomes, intervals, update)
    variances = jax.tree.map(lambda x: jnp.diagonal(x, axis1=1, axis2=2) if x.ndim == 3 else x, result)
    beliefs = as_beliefs(variances, settings, first, cell_labels(arms))
    sd = jnp.sqrt(variances.predicted_covariance)
    correlations = {
        f"correlation_{j + 1}_{i + 1}": result.predicted_covariance[:, i, j] / (sd[:, i] * sd[:, j])
        for i, j in zip(*cells(arms), strict=True)
        if i != j
    }
    return beliefs._replace(states=beliefs.states | correlations)


LEARNER = Learner(
    title="GHBF",
    parameters=lambda arms: declare(arms, cell_labels(arms)),
    run=run,
    updates=("newton", "stable"),
    lanes=lambda arms: 32 if arms <= MOST_UNROLLED_ARMS else 16 if arms <= 4 else 4,
)
