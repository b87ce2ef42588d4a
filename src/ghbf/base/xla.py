"""The flags with which XLA compiles a loop over trials whole, in place of dispatching each operation."""

import os

FLAGS = {
    "--xla_backend_extra_options": "xla_cpu_small_while_loop_byte_threshold=100000000",
    "--xla_cpu_prefer_vector_width": "512",
}


def set_flags() -> None:
    """XLA reads them when JAX first computes. If it already has, fits are slower and no less right."""
    given = os.environ.get("XLA_FLAGS", "")
    missing = (f"{name}={value}" for name, value in FLAGS.items() if name not in given)
    os.environ["XLA_FLAGS"] = " ".join([given, *missing]).strip()
