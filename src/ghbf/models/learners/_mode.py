"""Level 1 of the `stable` update: the mode of its concave energy, with exact derivatives."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from ghbf.numerics.algebra import Tensor, diag, each, inverse, largest

# Newton's method squares its error, so a last step below this leaves far less than 1e-10.
LAST_STEP = 1e-7
MOST_STEPS = 500


class Family(NamedTuple):
    """A log likelihood of the shift δ (d). Each function takes δ, the logits, their slopes by δ, and u."""

    gradient: Callable[..., Tensor]
    curvature: Callable[..., Tensor]
    reach: Callable[..., jax.Array]
    """The largest change that δ makes to any log odds."""


def _bernoulli_curvature(shift: Tensor, logit: Tensor, slope: Tensor, _: Tensor) -> Tensor:
    q = each(jax.nn.sigmoid, logit + slope * shift)
    return diag(slope * slope * q * (1 - q))


BERNOULLI = Family(
    lambda shift, logit, slope, outcome: slope * (outcome - each(jax.nn.sigmoid, logit + slope * shift)),
    _bernoulli_curvature,
    lambda shift, logit, slope, outcome: largest(slope * shift),
)


def _gradient(family: Family, shift: Tensor, given: tuple, precision: Tensor) -> Tensor:
    return family.gradient(shift, *given) - precision @ shift


def covariance_at(family: Family, shift: Tensor, given: tuple, precision: Tensor) -> Tensor:
    return inverse(precision + family.curvature(shift, *given))[0]


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _solve(family: Family, given: tuple, precision: Tensor) -> tuple[Tensor, jax.Array]:
    def improve(carried: tuple) -> tuple:
        shift, _, count = carried
        newton = covariance_at(family, shift, given, precision) @ _gradient(family, shift, given, precision)
        size = family.reach(newton, *given)
        # The curvature changes by at most a factor e per unit of log odds. So a step of up to 1, or
        # of 1 + ln t where Newton asks for t, always raises the energy.
        excess = jnp.maximum(size, 1.0)
        return shift + (1 + jnp.log(excess)) / excess * newton, size, count + 1

    def unfinished(carried: tuple) -> jax.Array:
        return (carried[1] > LAST_STEP) & (carried[2] < MOST_STEPS)

    shift, size, _ = jax.lax.while_loop(unfinished, improve, (each(jnp.zeros_like, precision[0]), jnp.inf, 0))
    return shift, jnp.asarray(size)


@_solve.defjvp
def _implicit_derivative(family: Family, primals: tuple, tangents: tuple) -> tuple[tuple, tuple]:
    """The gradient stays zero at the mode, so it moves by the covariance times the gradient's change."""
    shift, size = _solve(family, *primals)
    _, change = jax.jvp(partial(_gradient, family, shift), primals, tangents)
    return (shift, size), (covariance_at(family, shift, *primals) @ change, jnp.zeros_like(size))


def level_1_mode(
    logit: Tensor, slope: Tensor, outcome: Tensor, precision: Tensor, family: Family = BERNOULLI
) -> tuple[Tensor, jax.Array]:
    """The δ (d) that maximises ln p(u | logit + slope δ) − ½ δᵀΠδ, and whether it was found."""
    shift, last_step = _solve(family, (logit, slope, outcome), precision)
    return shift, last_step <= LAST_STEP
