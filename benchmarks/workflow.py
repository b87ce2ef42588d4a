"""Whole runs of the replication on two cores, from an empty folder and an empty cache of compiled code."""

import statistics
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.commands import Cost, time_command
from benchmarks.timing import report
from ghbf.results.tables import read_table

WARM_REPEATS = 5


def _time_run(folder: str, *arguments: str) -> Cost:
    return time_command(Path(folder), "run", *arguments)


def _by_analysis(folder: str, table: str) -> pd.DataFrame:
    return read_table(Path(folder, "results", table)).set_index("analysis")


def _report_cold_run(what: str, folder: str, cost: Cost, most_seconds: int) -> None:
    failed = _by_analysis(folder, "summary.csv")["n_failed"].to_dict()
    is_met = cost.seconds <= most_seconds and cost.gigabytes < 2
    report(what, f"{cost}, failed datasets {failed}", f"{most_seconds} s and 2 GB", is_met)


def default_run() -> None:
    """The default run from cold. Then the same with nothing to do, and with one figure to draw again."""
    with tempfile.TemporaryDirectory() as folder:
        _report_cold_run("The default run", folder, _time_run(folder), most_seconds=180)

        idle = statistics.median(_time_run(folder).seconds for _ in range(WARM_REPEATS))
        report("  nothing to do", f"{idle:.1f} s", "3 s", idle <= 3)

        figure = "corrected/figures/figure_06.png"
        redrawings = []
        for _ in range(WARM_REPEATS):
            Path(folder, "results", figure).unlink()
            redrawings.append(_time_run(folder, figure).seconds)
        redrawing = statistics.median(redrawings)
        report("  one figure", f"{redrawing:.1f} s", "8 s", redrawing <= 8)


def many_datasets() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cost = _time_run(folder, "tables", "--set", "n_datasets=10000")
        _report_cold_run("10,000 datasets to tables, both analyses", folder, cost, most_seconds=600)
