"""Giving Python's call stack room, so that deep calls do not keep asking the system for memory.

CPython 3.11 keeps a thread's calls in chunks of 16 kB. It gets a chunk from the system when a call does not
fit, and gives it back when that call returns. A loop that happens to run at the edge of a chunk does both in
every round. Importing JAX can then take a second longer, and whether it does changes with any edit that
changes the depth of the import. On a Python that keeps its spare chunks, the remedy here does no harm.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

_WORDS_CLAIMED = 2**15
"""256 kB, in words of 8 bytes. CPython doubles a chunk until a call fits with some room to spare, so this
call gets 512 kB. The second half holds all deeper calls."""


def call_with_room(function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, within one large chunk of the call stack."""
    return function(*arguments)


# This does the work: the function claims far more space for its intermediate values than it uses.
call_with_room.__code__ = call_with_room.__code__.replace(co_stacksize=_WORDS_CLAIMED)
