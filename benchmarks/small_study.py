"""A small hierarchical study with its code already compiled, beside the same fits by `lab_script`."""

import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import lab_script
from benchmarks.commands import time_command
from benchmarks.people import write_people
from benchmarks.timing import report, require_agreement, time_once
from ghbf.results.tables import read_table

SUBJECTS = 24
TRIALS = 120
OPTIONS = ("--model", "rw", "--model", "hgf", "--hierarchical")
ROUNDS = 3


def against_lab_script() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_people(folder / "trials.csv", SUBJECTS, TRIALS)
        fit = partial(time_command, folder, "fit", "trials.csv", *OPTIONS)
        fit("--out", "first")

        seconds = defaultdict(list)
        for index in range(ROUNDS):
            seconds["no figures"].append(fit("--figures", "none", "--out", f"round_{index}").seconds)
            seconds["all fits"].append(_time_script(folder, "all"))
            seconds["main fits"].append(_time_script(folder, "main"))
            seconds["unchanged"].append(fit("--out", "first").seconds)
        by_ghbf = read_table(folder / "first" / "fits.csv")
        by_script = read_table(folder / "by_script.csv")

    ours = median(seconds["no figures"])
    theirs = median(seconds["all fits"])
    report("A small study, warm, with no figures", f"{ours:.1f} s")
    report("  the same fits by NumPy and SciPy", f"{theirs:.1f} s", "slower", ours < theirs)
    report("  only the main fits by NumPy and SciPy", f"{median(seconds['main fits']):.1f} s")
    report("  the whole study again, in its own folder", f"{median(seconds['unchanged']):.1f} s")

    # The HGF's likelihood has several modes for some subjects, and the optimisers can find different ones.
    differences = (by_ghbf["log_evidence"] - by_script["log_evidence"]).abs().groupby(by_ghbf["model"]).max()
    require_agreement("log evidences of rw", differences["rw"], 1e-3)
    report("  largest difference in a log evidence of hgf", f"{differences['hgf']:.2g}")


def _time_script(folder: Path, which_fits: str) -> float:
    command = [sys.executable, lab_script.__file__, "trials.csv", "by_script.csv", which_fits]
    return time_once(partial(subprocess.run, command, cwd=folder, check=True)).seconds
