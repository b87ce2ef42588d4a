"""Whole commands on two cores, from an empty folder and an empty cache of compiled code."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import agree, once, report
from ghbf.base.settings import read_settings
from ghbf.results.tables import read_table

RELEASE = "95aafef"
RELEASE_HOME = Path(__file__).parent / ".release"
DEFAULT = Path(__file__).parents[1] / "config" / "default.yaml"
ROUNDS = 3


def _run(scratch: str, *arguments: str, python: str | Path = sys.executable) -> float:
    command = [python, "-m", "ghbf", "run", *arguments, "--cores", "2"]
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "XLA_FLAGS")}
    environment = inherited | {"JAX_COMPILATION_CACHE_DIR": f"{scratch}/cache"}
    return once(
        lambda: subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=True)
    )[1]


def _report_cold(what: str, scratch: str, seconds: float, limit: int) -> None:
    failed = read_table(Path(scratch, "results", "summary.csv")).set_index("analysis")["n_failed"].to_dict()
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    measured = f"{seconds:.0f} s, at most {memory:.2f} GB a process, failed datasets {failed}"
    report(what, measured, f"{limit} s and 2 GB", seconds <= limit and memory < 2)


def default_run() -> None:
    """Cold, and then warm: with nothing to do, and with one figure to draw again."""
    with tempfile.TemporaryDirectory() as scratch:
        _report_cold("The default run", scratch, _run(scratch), 180)
        idle = statistics.median(_run(scratch) for _ in range(5))
        report("  nothing to do", f"{idle:.1f} s", "3 s", idle <= 3)
        figure, times = "corrected/figures/figure_06.png", []
        for _ in range(5):
            Path(scratch, "results", figure).unlink()
            times.append(_run(scratch, figure))
        report("  one figure", f"{statistics.median(times):.1f} s", "8 s", statistics.median(times) <= 8)


def against_release() -> None:
    """The release's own analyses and figures, by each in turn. It is installed from the history."""
    if not RELEASE_HOME.exists():
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], RELEASE_HOME], check=True)
    subprocess.run(["git", "-C", RELEASE_HOME, "checkout", "--quiet", RELEASE], check=True)
    subprocess.run(["make", "-C", RELEASE_HOME, ".venv/installed"], capture_output=True, check=True)
    theirs, ours = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
            theirs.append(_run(old, python=RELEASE_HOME / ".venv/bin/python"))
            stored = Path(old, "results", "config.yaml")
            added = read_settings(DEFAULT)["robustness"].keys() - read_settings(stored)["robustness"].keys()
            dropped = ["sweeps", "tracking", *(f"robustness.{name}" for name in added)]
            ours.append(_run(new, "--config", str(stored), *(f"--set={key}=null" for key in dropped)))
            tables = [
                read_table(Path(one, "results/robustness.csv")).set_index("analysis") for one in (old, new)
            ]
    ratios = [one / other for one, other in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    measured = (
        f"{statistics.median(ours):.0f} s against {statistics.median(theirs):.0f} s, {ratio:.2f} of its time"
    )
    report(
        f"Beside release {RELEASE}",
        f"{measured} ({min(ratios):.2f} to {max(ratios):.2f})",
        "0.6",
        ratio <= 0.6,
    )
    agree(
        "every analysis's headline numbers", (tables[0] - tables[1]).abs().max(axis=None, skipna=False), 1e-6
    )


def many_datasets() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seconds = _run(scratch, "tables", "--set", "n_datasets=10000")
        _report_cold("10,000 datasets to tables, both analyses", scratch, seconds, 600)
