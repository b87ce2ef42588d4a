"""Runs in pyhgf's own environment: times its binary HGF on the outcomes in a file, and prints JSON."""

import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
from pyhgf.model import HGF

from benchmarks.timing import timed

jax.config.update("jax_enable_x64", True)


def log_likelihood(omega: jax.Array, outcomes: jax.Array) -> jax.Array:
    hgf = HGF(
        n_levels=3,
        model_type="binary",
        update_type="standard",
        initial_mean={"1": 0.0, "2": 0.0, "3": 1.0},
        initial_precision={"1": 0.0, "2": 1.0, "3": 1.0},
        tonic_volatility={"2": omega[0], "3": omega[1]},
    )
    p = hgf.input_data(input_data=outcomes).node_trajectories[0]["expected_mean"]
    return jnp.log(jnp.where(outcomes == 1, p, 1 - p)).sum()


def main() -> None:
    given, results = np.load(sys.argv[1]), {}
    one = jax.value_and_grad(log_likelihood)
    for count, function, rows in ((1, jax.jit(one), 0), (100, jax.jit(jax.vmap(one)), slice(None))):
        arguments = jnp.asarray(given["omega"][rows]), jnp.asarray(given["outcomes"][rows])
        (value, gradient), *times = timed(lambda f=function, a=arguments: jax.block_until_ready(f(*a)), 300)
        results[count] = [
            np.column_stack([value.reshape(count), gradient.reshape(count, 2)]).tolist(),
            *times,
        ]
    print(json.dumps(results))


if __name__ == "__main__":
    main()
