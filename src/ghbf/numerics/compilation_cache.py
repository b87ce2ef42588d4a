"""Keeping compiled code on disk, so that the next process need not compile it again.

JAX reads, writes and evicts the entries. This module chooses the folder and its size, and removes the entries
that JAX cannot recover from. An entry is a file `<key>-cache`. In a cache of limited size JAX also records
the entry's last use in `<key>-atime`, and holds a lock on `.lockfile`, so several processes can share it.

`stored_programs` adds entries in the same form. They count toward the same size, and JAX evicts them too.
"""

import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import jax
import pyarrow as pa
from filelock import FileLock
from jax.experimental.compilation_cache import compilation_cache
from platformdirs import user_cache_path

from ghbf.base.whole_files import draft_of

MAX_CACHE_BYTES = 500_000_000
MIN_COMPILE_SECONDS = 0.1
"""A program that compiles faster than this is not worth a file."""
LOCK_TIMEOUT_SECONDS = 10
UNLIMITED = -1
"""JAX's default for the size of the cache."""
ZSTANDARD_SIGNATURE = b"\x28\xb5\x2f\xfd"


@cache
def enable_compilation_cache() -> None:
    """Turn the cache on, once in each process. If its folder cannot be written, go on without it.

    The folder is JAX_COMPILATION_CACHE_DIR if that is set. Other programs may use it too, so its size is left
    to the user. Otherwise it is a folder of our own in the user's cache, and its size is limited.
    """
    users_folder = jax.config.values["jax_compilation_cache_dir"]
    if users_folder and "://" in users_folder:
        return  # A remote folder is left entirely to JAX.

    with suppress(OSError):
        folder = Path(users_folder) if users_folder else user_cache_path("ghbf") / "jax"
        folder.mkdir(parents=True, exist_ok=True)
        remove_damaged_entries(folder)
        if not users_folder:
            limit_size(folder)

        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", MIN_COMPILE_SECONDS)
        # JAX decides at its first compilation whether there is a cache. The user's code may have come first.
        compilation_cache.reset_cache()


def limit_size(folder: Path) -> None:
    """Have JAX evict the least recently used entries. A size that the user has set is kept."""
    # One entry without a record of its last use would make every later write fail. Such an entry is left by a
    # process that was killed while it wrote, or that ran without a limit.
    with FileLock(folder / ".lockfile", timeout=LOCK_TIMEOUT_SECONDS):
        for entry in folder.glob("*-cache"):
            if not _record_of_last_use(entry).exists():
                entry.unlink(missing_ok=True)

    if jax.config.values["jax_compilation_cache_max_size"] == UNLIMITED:
        jax.config.update("jax_compilation_cache_max_size", MAX_CACHE_BYTES)


def remove_damaged_entries(folder: Path) -> None:
    """Remove the entries that cannot be read. JAX would warn of each on every run, and never replace it.

    Only the entries that have changed since the last check are read.
    """
    stamp = folder / "ghbf-checked"
    last_check = stamp.stat().st_mtime_ns if stamp.exists() else 0
    stamp.touch()

    for entry in folder.glob("*-cache"):
        with suppress(FileNotFoundError):  # Another process may have removed it first.
            has_changed = entry.stat().st_ctime_ns >= last_check
            if has_changed and not _decompresses(entry.read_bytes()):
                entry.unlink()


def _decompresses(content: bytes) -> bool:
    """JAX compresses an entry with Zstandard where Python has it, and otherwise with zlib."""
    try:
        if content.startswith(ZSTANDARD_SIGNATURE):
            pa.input_stream(pa.py_buffer(content), compression="zstd").read()
        else:
            zlib.decompress(content)
    except (OSError, zlib.error):
        return False
    return True


def takes_entries() -> bool:
    """Whether the cache is on, and in a local folder. `read_entry` and `write_entry` require that."""
    folder = jax.config.values["jax_compilation_cache_dir"]
    is_local = bool(folder) and "://" not in folder
    is_on = jax.config.values["jax_enable_compilation_cache"]
    has_room = jax.config.values["jax_compilation_cache_max_size"] != 0
    return is_local and is_on and has_room


def read_entry(key: str) -> bytes | None:
    """What `write_entry` stored under this key, or None if that is absent or damaged."""
    entry = _entry(key)
    try:
        content = zlib.decompress(entry.read_bytes())
    except (OSError, zlib.error):
        return None
    with suppress(OSError):  # A cache that cannot be written is still of use.
        _record_use(entry)
    return content


def write_entry(key: str, content: bytes) -> None:
    """Store an entry whole or not at all. If the cache cannot be written, go on without it."""
    entry = _entry(key)
    with suppress(OSError), draft_of(entry) as draft:
        draft.write_bytes(zlib.compress(content))
        _record_use(entry)  # Before the entry appears, since JAX fails on one that has no record of its use.


def _entry(key: str) -> Path:
    return Path(jax.config.values["jax_compilation_cache_dir"], f"{key}-cache")


def _record_use(entry: Path) -> None:
    _record_of_last_use(entry).write_bytes(time.time_ns().to_bytes(8, "little"))


def _record_of_last_use(entry: Path) -> Path:
    return entry.with_name(entry.name.removesuffix("-cache") + "-atime")
