"""How a long computation says how far it has got, without knowing who is listening.

    with part_of_the_work(0.25):    # This block is a quarter of the work around it.
        for index, subject in enumerate(subjects, start=1):
            ...
            report_done(index / len(subjects))

Parts can be nested, and each counts as done when its block ends. The shares are rough, since they serve only
to estimate the time left. With no listener, these calls do nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

Listener = Callable[[float], object]
"""A function that is told each further amount of work that has been done."""


@dataclass
class _Part:
    listener: Listener
    size: float
    """The amount that the listener gets for the whole of this part."""
    share_done: float = 0.0

    def advance(self, further_share: float) -> None:
        """Count a further share as done. The count never goes back, and never passes the whole."""
        share = min(further_share, 1 - self.share_done)
        if share > 0:
            self.share_done += share
            self.listener(share * self.size)


_current_part: ContextVar[_Part | None] = ContextVar("current_part", default=None)


@contextmanager
def listening_to_work(listener: Listener, size: float) -> Iterator[None]:
    """Tell `listener` of the work done within this block, in amounts that add up to `size`."""
    part = _Part(listener, size)
    token = _current_part.set(part)
    try:
        yield
        part.advance(1)
    finally:
        _current_part.reset(token)


@contextmanager
def part_of_the_work(share: float) -> Iterator[None]:
    """Count this block as a share of the work around it. With a share of 0, its reports are ignored."""
    around = _current_part.get()
    if around is None:
        yield
        return
    with listening_to_work(around.advance, share):
        yield


def report_done(share_so_far: float) -> None:
    """Say that this share of the current part is done by now."""
    part = _current_part.get()
    if part is not None:
        part.advance(share_so_far - part.share_done)
