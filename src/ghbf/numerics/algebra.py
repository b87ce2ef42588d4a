"""The linear algebra of the filter, on ordinary JAX arrays and on Unrolled ones alike."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_solve, solve_triangular

from ghbf.numerics.unrolled import Unrolled, entrywise

Tensor = Any
"""A vector or matrix: a `jax.Array` or an `Unrolled`."""
MOST_SWEPT = 10
"""Up to this size, a call to LAPACK for each matrix costs more than the arithmetic."""


def each(function: Callable[..., Any], *operands: Tensor) -> Tensor:
    """An elementwise JAX function."""
    return entrywise(function, *operands) if isinstance(operands[0], Unrolled) else function(*operands)


def dense(tensor: Tensor) -> jax.Array:
    return tensor.dense() if isinstance(tensor, Unrolled) else tensor


def largest(vector: Tensor) -> jax.Array:
    """The largest magnitude of an entry."""
    sizes = each(jnp.abs, vector)
    return reduce(jnp.maximum, sizes.entries) if isinstance(sizes, Unrolled) else sizes.max()


def outer(a: Tensor, b: Tensor) -> Tensor:
    return a[:, None] * b[None, :]


def contract(a: Tensor, b: Tensor) -> Tensor:
    """The sum over a's last axis and b's first."""
    return a @ b if isinstance(a, Unrolled) else jnp.tensordot(a, b, 1)


def each_in_turn(step: Callable[[Any, Any], tuple], carried: Any, vector: Tensor) -> tuple[Any, tuple]:
    """`jax.lax.scan` over the indices of a vector. Each step gives a tuple, whose parts are stacked."""
    if not isinstance(vector, Unrolled):
        return jax.lax.scan(step, carried, jnp.arange(len(vector)))
    results = []
    for index in range(len(vector)):
        carried, result = step(carried, index)
        results.append(result)
    return carried, tuple(map(Unrolled.stack, zip(*results, strict=True)))


def solve(matrix: Tensor, right: Tensor) -> Tensor:
    """matrix⁻¹ right, for a positive definite matrix."""
    if isinstance(matrix, Unrolled):
        return inverse(matrix)[0] @ right
    factor = jnp.linalg.cholesky(jax.lax.stop_gradient(matrix))
    return jax.lax.custom_linear_solve(
        lambda x: matrix @ x, right, lambda _, x: cho_solve((factor, True), x), symmetric=True
    )


def diag(vector: Tensor) -> Tensor:
    return vector[:, None] * np.eye(len(vector))


def symmetric(matrix: Tensor) -> Tensor:
    """A matrix that is symmetric on paper, made so to the last bit."""
    return matrix.mirrored() if isinstance(matrix, Unrolled) else (matrix + matrix.mT) / 2


def inverse(matrix: Tensor) -> tuple[Tensor, jax.Array]:
    """The inverse of a symmetric matrix, and whether it is positive definite. Nothing is added to help."""
    if isinstance(matrix, Unrolled):
        return _sweep(matrix.mirrored())
    result = _array_inverse(symmetric(matrix))
    return result, jnp.isfinite(result).all()


def _sweep(matrix: Unrolled) -> tuple[Unrolled, jax.Array]:
    """Gauss–Jordan elimination in place. Its pivots are the squares of Cholesky's diagonal."""
    positive = jnp.array(True)
    for k in range(len(matrix)):
        positive &= matrix[k, k] > 0
        reciprocal = 1 / matrix[k, k]
        column = matrix[:, k] * reciprocal
        entries = (matrix - outer(column, matrix[:, k])).entries
        entries[:, k] = entries[k, :] = column.entries
        entries[k, k] = -reciprocal
        matrix = Unrolled(entries).mirrored()
    return (-1 * matrix).mirrored(), positive


@jax.custom_jvp
def _array_inverse(matrix: jax.Array) -> jax.Array:
    """NaN unless it is positive definite."""
    if len(matrix) > MOST_SWEPT:
        factor = solve_triangular(jnp.linalg.cholesky(matrix), jnp.eye(len(matrix)), lower=True)
        return symmetric(factor.T @ factor)

    def sweep(k: jax.Array, swept: jax.Array) -> jax.Array:
        here, pivot = jnp.arange(len(matrix)) == k, swept[k, k]
        row = jnp.where(here, -1.0, swept[k])
        return jnp.where(here | here[:, None], 0.0, swept) - outer(
            row, row / jnp.where(pivot > 0, pivot, jnp.nan)
        )

    return -symmetric(jax.lax.fori_loop(0, len(matrix), sweep, matrix))


@_array_inverse.defjvp
def _inverse_derivative(primals: tuple[jax.Array], tangents: tuple[jax.Array]) -> tuple[jax.Array, jax.Array]:
    result = _array_inverse(*primals)
    return result, -result @ tangents[0] @ result
