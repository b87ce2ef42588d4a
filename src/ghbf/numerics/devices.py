"""Choosing the device, and keeping compiled code between processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import jax
import scipy.linalg  # noqa: F401  (JAX calls its LAPACK, which must be loaded to be limited.)
from jax._src.compilation_cache import decompress_executable
from jax.experimental.compilation_cache import compilation_cache
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from ghbf.errors import InputError


@contextmanager
def on_device(kind: str) -> Iterator[str]:
    """Compute on 'cpu' or 'gpu', with the cache of compiled code. Gives the device's name."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Jobs may share a card.
    _keep_compiled_code()
    try:
        device = jax.devices(kind)[0]
    except RuntimeError:
        raise InputError(
            "compute.device is 'gpu', but JAX finds no GPU. Set it to 'cpu', or, on a machine with an NVIDIA "
            "card and driver, install the extra: pip install '.[cuda]'."
        ) from None
    # On matrices this small, BLAS's threads only wait for each other: ten times as long, if a core is busy.
    with jax.default_device(device), threadpool_limits(1, "blas"):
        yield device.device_kind


def drop_damaged(folder: Path) -> None:
    """JAX never overwrites an entry, even one that it cannot read. Each is checked once after it changes."""
    stamp = folder / "ghbf-checked"
    checked = stamp.stat().st_mtime_ns if stamp.exists() else 0
    stamp.touch()
    for entry in folder.glob("*-cache"):
        with suppress(FileNotFoundError):  # Another process may be doing the same.
            if entry.stat().st_ctime_ns >= checked:
                content = entry.read_bytes()
                try:
                    decompress_executable(content)
                except Exception:  # Which one depends on the compression library that JAX found.
                    entry.unlink()


@cache
def _keep_compiled_code() -> None:
    """In JAX_COMPILATION_CACHE_DIR if set, else in the user's cache; nowhere if that cannot be written."""
    folder = jax.config.jax_compilation_cache_dir or str(user_cache_path("ghbf") / "jax")  # type: ignore[attr-defined]
    if "://" in folder:
        return
    with suppress(OSError):
        Path(folder).mkdir(parents=True, exist_ok=True)
        drop_damaged(Path(folder))
        jax.config.update("jax_compilation_cache_dir", folder)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
        # JAX decides at its first compilation whether there is a cache, and a user's own may have come first.
        compilation_cache.reset_cache()
