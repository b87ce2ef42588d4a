"""Timing, and the lines that the benchmarks print. The script in pyhgf's environment uses this too."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timed(NamedTuple):
    answer: Any
    warm: float
    """The median of the repeats, in seconds."""
    compilation: float
    """What the first call took beyond that."""


def once(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def timed(work: Callable[[], Any], repeats: int = 5) -> Timed:
    answer, first = once(work)
    warm = statistics.median(once(work)[1] for _ in range(repeats))
    return Timed(answer, warm, max(first - warm, 0.0))


def report(what: str, measured: str, target: str = "", met: bool = True) -> None:
    verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"{what}: {measured}{verdict}", flush=True)


def agree(what: str, gap: float, tolerance: float) -> None:
    """A timing means nothing if the answers differ, so that ends the run."""
    report(f"  agreement, {what}", f"{gap:.1e}", f"within {tolerance:g}", gap <= tolerance)
    if not gap <= tolerance:
        raise SystemExit(1)
