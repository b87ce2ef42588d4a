"""Whole commands on two cores, with an empty folder and an empty cache of compiled code."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import once, report
from ghbf.results.tables import read_table


def _cold_run(what: str, target: str, config: str, limit: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "config.yaml").write_text(config)
        command = [sys.executable, "-m", "ghbf", "run", target, "--config", "config.yaml", "--cores", "2"]
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": f"{scratch}/cache"}
        _, seconds = once(
            lambda: subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=True)
        )
        failed = (
            read_table(Path(scratch, "results", "summary.csv")).set_index("analysis")["n_failed"].to_dict()
        )
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    measured = f"{seconds:.0f} s, at most {memory:.2f} GB a process, failed datasets {failed}"
    report(what, measured, f"{limit} s and 2 GB", seconds <= limit and memory < 2)


def default_run() -> None:
    _cold_run("The default run", "all", "", 180)


def many_datasets() -> None:
    _cold_run("10,000 datasets to tables, both analyses", "tables", "n_datasets: 10000", 600)
