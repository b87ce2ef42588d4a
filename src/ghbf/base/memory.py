"""Tuning Python's garbage collector, and giving freed memory back to the system."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000  # Python's default is 700.
_OLDER_GENERATIONS = (10, 10)  # Python's defaults.


def collect_rarely() -> None:
    """Spend less time on garbage collection, and skip most of the last collection at exit.

    This is for the processes that ghbf starts itself. Imports, JAX's tracing and drawing make millions of
    long-lived objects, and each collection walks them.
    """
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, *_OLDER_GENERATIONS)
    atexit.register(gc.freeze)


def release_freed_memory() -> None:
    """Give the system back the memory that is kept for reuse. After a large study's stage that is a lot."""
    import pyarrow as pa  # It is slow to import, and `ghbf --help` imports this module.

    pa.system_memory_pool().release_unused()  # That of the C library, which NumPy and JAX use.
    pa.default_memory_pool().release_unused()  # Arrow's own, which holds the text of tables.
