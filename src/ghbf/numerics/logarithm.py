"""A logarithm that the processor can compute for several numbers at once.

XLA, the compiler behind JAX, calls the C library for each logarithm, one number at a time. That took half the
time of a simple model's likelihood. A polynomial needs only arithmetic, which XLA does for a whole batch.
"""

import jax

_TERMS = 17
"""On [0, 1] the first term that is left out is below 2e-18 of the sum."""


@jax.custom_jvp
def log1p_of_fraction(x: jax.Array) -> jax.Array:
    """ln(1 + x) for x from 0 to 1, accurate to rounding. It is wrong for a larger x.

    With s = x / (2 + x), which is at most ⅓, ln(1 + x) = 2 artanh(s) = 2 (s + s³/3 + s⁵/5 + …).
    """
    s = x / (2 + x)
    s_squared = s * s
    series: jax.Array | float = 0.0
    for term in reversed(range(_TERMS)):
        series = series * s_squared + 1 / (2 * term + 1)
    return 2 * s * series


@log1p_of_fraction.defjvp
def _derivative(primals: tuple[jax.Array], tangents: tuple[jax.Array]) -> tuple[jax.Array, jax.Array]:
    """JAX passes x in `primals`, and its small change in `tangents`."""
    (x,) = primals
    (change,) = tangents
    return log1p_of_fraction(x), change / (1 + x)
