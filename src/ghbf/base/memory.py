"""Python's garbage collector, in the processes that are ghbf's own."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports, tracing and drawing make millions of lasting objects, and each collection walks them."""
    gc.set_threshold(1_000_000, 10, 10)
    atexit.register(gc.freeze)
