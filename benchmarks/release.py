"""Whole commands beside those of an earlier commit, which gets an environment of its own.

The two versions take turns, so that a drift in the machine's speed affects both alike. Each ratio is the
median over the rounds. The targets are those set against `LAST_RELEASE`.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import small_study
from benchmarks.commands import Cost, time_command
from benchmarks.people import write_people
from benchmarks.timing import report, require_agreement
from ghbf.results.tables import read_table

LAST_RELEASE = "5d9c7cd"
REPOSITORY = Path(__file__).parents[1]
RELEASE_CHECKOUT = Path(__file__).parent / ".release"

ROUNDS = 3
SAME_EVIDENCE = 1e-6
LARGEST_RATIOS = {
    "A small study, cold": 0.6,
    "A small study, warm": 0.5,
    "A small study, less seven trials": 0.4,
    "The refusal of an unknown code": 0.5,
    "The default run": 1.0,
    "1,000 subjects of 1,800 trials": 0.5,
}


class Measured(NamedTuple):
    costs: dict[str, Cost]
    """By the names in LARGEST_RATIOS."""
    log_evidences: pd.Series


Workload = Callable[[Path, Path], Measured]
"""Takes an empty folder to work in, and the Python of the version to time."""


def against_release(commit: str = LAST_RELEASE) -> None:
    their_python = _install(commit)
    _compare(_small_study, their_python, ROUNDS)
    small_study.against_lab_script()
    _compare(_default_run, their_python, ROUNDS)
    _compare(_large_study, their_python, rounds=1)


def _install(commit: str) -> Path:
    """Check out a commit beside the benchmarks, build its environment, and give its Python."""
    if not RELEASE_CHECKOUT.exists():
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, RELEASE_CHECKOUT], check=True)
    subprocess.run(["git", "-C", RELEASE_CHECKOUT, "fetch", "--quiet"], check=True)
    subprocess.run(["git", "-C", RELEASE_CHECKOUT, "checkout", "--quiet", commit], check=True)
    subprocess.run(["make", "-C", RELEASE_CHECKOUT, ".venv/installed"], capture_output=True, check=True)
    return RELEASE_CHECKOUT / ".venv/bin/python"


def _compare(workload: Workload, their_python: Path, rounds: int) -> None:
    def measure(python: Path) -> Measured:
        with tempfile.TemporaryDirectory() as folder:
            return workload(Path(folder), python)

    pairs = [(measure(their_python), measure(Path(sys.executable))) for _ in range(rounds)]
    theirs, ours = pairs[-1]
    for name in ours.costs:
        _report_ratio(name, [(their.costs[name], our.costs[name]) for their, our in pairs])

    their_evidences = theirs.log_evidences
    our_evidences = ours.log_evidences.reindex(their_evidences.index)
    require_agreement("fits that fail in only one", (their_evidences.isna() != our_evidences.isna()).sum(), 0)
    difference = (their_evidences - our_evidences).abs().max()
    require_agreement(f"{their_evidences.count():,} log evidences", difference, SAME_EVIDENCE)


def _report_ratio(name: str, theirs_and_ours: list[tuple[Cost, Cost]]) -> None:
    ratios = [ours.seconds / theirs.seconds for theirs, ours in theirs_and_ours]
    ratio = statistics.median(ratios)
    their_median, our_median = (
        Cost(*np.median(costs, axis=0)) for costs in zip(*theirs_and_ours, strict=True)
    )
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    measured = f"{our_median} against {their_median}, {ratio:.2f} of its time ({spread})"
    report(name, measured, str(LARGEST_RATIOS[name]), ratio <= LARGEST_RATIOS[name])


def _small_study(folder: Path, python: Path) -> Measured:
    """Each run has a new results folder, so only compiled code is reused, and no fit or figure."""
    trials = write_people(folder / "trials.csv", small_study.SUBJECTS, small_study.TRIALS)
    trials.groupby("subject").head(small_study.TRIALS - 7).to_csv(folder / "fewer.csv", index=False)
    miscoded = trials.astype({"choice": str})
    miscoded.loc[1000, "choice"] = "left"
    miscoded.to_csv(folder / "miscoded.csv", index=False)

    fit = partial(time_command, folder, "fit", *small_study.OPTIONS, python=python)
    costs = {
        "A small study, cold": fit("trials.csv", "--out", "cold"),
        "A small study, warm": fit("trials.csv", "--out", "warm"),
        "A small study, less seven trials": fit("fewer.csv", "--out", "fewer"),
        "The refusal of an unknown code": fit("miscoded.csv", "--out", "refused", is_refused=True),
    }
    return Measured(costs, _log_evidences(folder))


def _default_run(folder: Path, python: Path) -> Measured:
    """Each version runs its own default config, so whatever has been added to that counts against ours."""
    return Measured({"The default run": time_command(folder, "run", python=python)}, _log_evidences(folder))


def _large_study(folder: Path, python: Path) -> Measured:
    write_people(folder / "trials.csv", 1000, 1800)
    cost = time_command(folder, "fit", "trials.csv", "--model", "rw", "--out", "out", python=python)
    return Measured({"1,000 subjects of 1,800 trials": cost}, _log_evidences(folder))


def _log_evidences(folder: Path) -> pd.Series:
    """Those of every fits.csv within the folder, by the file and the row."""
    by_file = {str(file.relative_to(folder)): read_table(file) for file in sorted(folder.rglob("fits.csv"))}
    return pd.concat({name: fits["log_evidence"] for name, fits in by_file.items()})
