"""Choosing the device, and keeping compiled code between processes."""

import os

import jax
from platformdirs import user_cache_path

from ghbf.errors import InputError


def use_device(device: str) -> str:
    """Compute on 'cpu' or 'gpu' from now on, and return that device's name. Call it before computing."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Jobs may share a card.
    jax.config.update("jax_platforms", "cpu" if device == "cpu" else "")
    try:
        return jax.devices(device)[0].device_kind
    except RuntimeError:
        raise InputError(
            "compute.device is 'gpu', but JAX finds no GPU. Set it to 'cpu', or, on a machine with an NVIDIA "
            "card and driver, install the extra: pip install '.[cuda]'."
        ) from None


def keep_compiled_code() -> None:
    """Turn on JAX's persistent cache: in JAX_COMPILATION_CACHE_DIR if set, else in the user's cache."""
    if not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("ghbf") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
