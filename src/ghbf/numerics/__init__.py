"""JAX as this package needs it: float64, and loops compiled whole."""

import os

import jax

# XLA's CPU runtime otherwise dispatches each operation of each trial on its own. The flags are read when
# JAX first computes something; if that has already happened, fits are slower and no less right.
_FLAGS = {
    "--xla_backend_extra_options": "xla_cpu_small_while_loop_byte_threshold=100000000",
    "--xla_cpu_prefer_vector_width": "512",
}
_given = os.environ.get("XLA_FLAGS", "")
os.environ["XLA_FLAGS"] = " ".join(
    [_given, *(f"{k}={v}" for k, v in _FLAGS.items() if k not in _given)]
).strip()

jax.config.update("jax_enable_x64", True)
# Every result is needed at once, and handing a call to another thread costs more than a small filter does.
jax.config.update("jax_cpu_enable_async_dispatch", False)
