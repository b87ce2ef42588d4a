"""Level 1 of the `stable` update: the mode of its concave energy, with exact derivatives."""

import jax
import jax.numpy as jnp

from ghbf.numerics.algebra import Tensor, diag, each, inverse, largest

# Newton's method squares its error, so a last step below this leaves far less than 1e-10.
LAST_STEP = 1e-7
MOST_STEPS = 500


def _gradient(shift: Tensor, logit: Tensor, slope: Tensor, outcome: Tensor, precision: Tensor) -> Tensor:
    return slope * (outcome - each(jax.nn.sigmoid, logit + slope * shift)) - precision @ shift


def _covariance(shift: Tensor, logit: Tensor, slope: Tensor, precision: Tensor) -> Tensor:
    q = each(jax.nn.sigmoid, logit + slope * shift)
    return inverse(precision + diag(slope * slope * q * (1 - q)))[0]


@jax.custom_jvp
def _solve(logit: Tensor, slope: Tensor, outcome: Tensor, precision: Tensor) -> tuple[Tensor, jax.Array]:
    def improve(carried: tuple) -> tuple:
        shift, _, count = carried
        newton = _covariance(shift, logit, slope, precision) @ _gradient(
            shift, logit, slope, outcome, precision
        )
        size = largest(slope * newton)
        # The logistic curvature changes by at most a factor e per unit of logit. So a step of up to 1, or
        # of 1 + ln t where Newton asks for t, always raises the energy.
        excess = jnp.maximum(size, 1.0)
        return shift + (1 + jnp.log(excess)) / excess * newton, size, count + 1

    def unfinished(carried: tuple) -> jax.Array:
        return (carried[1] > LAST_STEP) & (carried[2] < MOST_STEPS)

    shift, size, _ = jax.lax.while_loop(unfinished, improve, (each(jnp.zeros_like, logit), jnp.inf, 0))
    return shift, jnp.asarray(size)


@_solve.defjvp
def _implicit_derivative(primals: tuple, tangents: tuple) -> tuple[tuple, tuple]:
    """The gradient stays zero at the mode, so it moves by the covariance times the gradient's change."""
    logit, slope, _, precision = primals
    shift, size = _solve(*primals)
    _, change = jax.jvp(lambda *inputs: _gradient(shift, *inputs), primals, tangents)
    return (shift, size), (_covariance(shift, logit, slope, precision) @ change, jnp.zeros_like(size))


def level_1_mode(
    logit: Tensor, slope: Tensor, outcome: Tensor, precision: Tensor
) -> tuple[Tensor, jax.Array]:
    """The δ (d) that maximises ln Bern(u; σ(logit + slope ⊙ δ)) − ½ δᵀΠδ, and whether it was found."""
    shift, last_step = _solve(logit, slope, outcome, precision)
    return shift, last_step <= LAST_STEP
