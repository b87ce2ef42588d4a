"""Compiling a function, and running it over any number of rows in batches of a fixed size.

The last bits of a vectorised result depend on the size of its batch. With a fixed size, a row's result does
not depend on how many other rows there are, and the function is compiled only once.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental.xla_metadata import set_xla_metadata
from numpy.typing import NDArray

from ghbf.base.stopping import raise_if_stopped

COMPILER_OPTIONS: dict[str, Any] = {
    # XLA is JAX's compiler. Its older code generator takes a quarter less time, and its code is as fast on
    # batches of 32.
    "xla_cpu_use_fusion_emitters": False,
    # Hand no operations to the YNNPACK library. In JAX 0.10.2 it silently gives wrong numbers for a batched
    # matrix product that is followed by a sum: https://github.com/jax-ml/jax/issues/39103.
    "xla_cpu_experimental_ynn_fusion_type": "",
}


def compiled(function: Callable[..., Any], optimised: bool = True, **jit_options: Any) -> Any:
    """`jax.jit` with this package's compiler options. All code in the package is compiled through here.

    The options also cover any `jax.jit` that `function` calls, such as one in a user's model. JAX accepts
    them only on the outermost function, so a function that is compiled here cannot call another.

    Code that is not `optimised` compiles in half the time, and runs several times more slowly.
    """
    options = COMPILER_OPTIONS if optimised else COMPILER_OPTIONS | {"xla_backend_optimization_level": 0}
    return jax.jit(function, compiler_options=options, **jit_options)


def in_one_piece(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function for `compiled`, so that it runs as one piece of machine code on the calling thread.

    Otherwise XLA hands the operations around a loop to other threads, and waking them takes longer than a
    small model does. The function must not sort or call LAPACK, or XLA refuses to compile it.
    """

    def as_one_call(*arguments: Any) -> Any:
        results = jax.jit(function)(*arguments)
        # This marks the call that gave the results as XLA marks a small loop: to be compiled whole.
        return set_xla_metadata(results, xla_cpu_small_call="true", inlineable="false")

    return as_one_call


def in_batches(function: Callable[..., Any], batch_size: int, *arguments: Any) -> Any:
    """Call a vectorised function on `batch_size` rows at a time, and join the results.

    The arguments and the result are NumPy arrays, alone or nested in tuples and dicts, whose first axis
    counts the rows. The last batch is filled up with copies of the last row, and their results are dropped.
    """
    # A search calls this thousands of times, so the containers are taken apart only once.
    arrays, structure = jax.tree.flatten(arguments)
    row_count = len(arrays[0])

    results = []
    for first_row in range(0, row_count, batch_size):
        raise_if_stopped()
        rows = np.minimum(np.arange(first_row, first_row + batch_size), row_count - 1)
        batch = jax.tree.unflatten(structure, [array[rows] for array in arrays])
        results.append(function(*batch))

    def join(*batches: jax.Array) -> NDArray:
        padded = np.concatenate([np.asarray(batch) for batch in batches])
        return padded[:row_count]

    return jax.tree.map(join, *results)
