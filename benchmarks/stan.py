"""The same hierarchical posterior by ghbf and by Stan, each from cold, on the same two cores.

It needs the reference data in ../shared, and CMDSTAN set to a CmdStan whose compiler is on the path, such as
conda-forge's. Without them it says so.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray
from arviz_stats.base import array_stats

from benchmarks.timing import agree, once, report

SHARED = Path(__file__).parents[2] / "shared"
COLUMNS = {"outcome_1": "green_outcome", "reward_1": "green_mag", "reward_0": "blue_mag"}
STANS_ORDER = ["learning_rate", "learning_rate[block]", "inverse_temperature", "probability_weight"]
CHAINS, SAMPLES = 4, 2500


def _run(*commands: list[Any], **options: Any) -> np.ndarray:
    """Seconds on the clock and of CPU, for these commands, two at a time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with ThreadPoolExecutor(2) as pool:
        run = pool.map(
            lambda words: subprocess.run(words, check=True, capture_output=True, **options), commands
        )
        wall = once(lambda: list(run))[1]
    return np.array([wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before])


def _by_stan(files: list[Path], scratch: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draws (chains, samples, 8) of the means and deviations, and the times to compile and to sample."""
    tables = list(map(pd.read_csv, files))
    data = {
        "S": len(tables),
        "T": len(tables[0]),
        "choice": [t["choice"].fillna(-1).astype(int).tolist() for t in tables],
    }
    data |= {
        role.replace("outcome_1", "outcome"): [t[name].tolist() for t in tables]
        for role, name in COLUMNS.items()
    }
    data["block"] = [((t["block"] == "volatile") - 0.5).tolist() for t in tables]
    (scratch / "data.json").write_text(json.dumps(data))
    shutil.copy(SHARED / "reference" / "rw_block.stan", scratch)
    compiling = _run(["make", scratch / "rw_block"], cwd=os.environ["CMDSTAN"])
    words = f"./rw_block sample num_samples={SAMPLES} data file=data.json random seed=1"
    sampling = _run(
        *(f"{words} id={n} output file={n}.csv".split() for n in range(1, CHAINS + 1)), cwd=scratch
    )
    chains = [pd.read_csv(scratch / f"{n}.csv", comment="#") for n in range(1, CHAINS + 1)]
    return np.array([chain.filter(regex=r"^(mu|tau)\.") for chain in chains]), compiling, sampling


def against_stan() -> None:
    files = sorted(SHARED.glob("human/volatility/*.csv"))
    if not (files and os.environ.get("CMDSTAN")):
        report("Beside Stan", "the data or CMDSTAN is missing, so not measured")
        return
    with tempfile.TemporaryDirectory() as scratch:
        theirs, compiling, sampling = _by_stan(files, Path(scratch))
        options = (
            f"--model rw --response bet_additive --method mcmc --samples {SAMPLES} --held-out 0 --cores 2"
        ).split()
        options += [f"--column={role}={name}" for role, name in COLUMNS.items()]
        command = [
            sys.executable,
            "-m",
            "ghbf",
            "fit",
            *files,
            *options,
            "--vary=learning_rate ~ block",
            "--out=out",
        ]
        whole = _run(command, cwd=scratch, env=os.environ | {"JAX_COMPILATION_CACHE_DIR": f"{scratch}/cache"})
        tree = xarray.load_datatree(f"{scratch}/out/posterior/rw_bet_additive.nc")
    ours = np.concatenate(
        [tree["posterior"][name].sel(parameter=STANS_ORDER) for name in ("mean", "sd")], axis=2
    )
    least = [array_stats.ess(draws, 0, 1).min() for draws in (ours, theirs)]
    rates = least[0] / whole[1], least[1] / sampling[1]
    report(
        "Stan",
        f"{compiling[0]:.0f} s to compile, {sampling[0]:.0f} s ({sampling[1]:.0f} CPU s) to sample, "
        f"{least[1]:.0f} effective",
    )
    measured = f"{whole[0]:.0f} s ({whole[1]:.0f} CPU s) for the whole command, {least[0]:.0f} effective"
    report("ghbf", measured, "sooner", whole[0] < compiling[0] + sampling[0])
    measured = f"{rates[0]:.1f} against {rates[1]:.1f}, {rates[0] / rates[1]:.1f} times"
    report("  least effective draws per CPU second", measured, "1.5 times", rates[0] >= 1.5 * rates[1])
    r_hat, diverged = array_stats.rhat(ours, 0, 1).max(), int(tree["sample_stats"]["diverging"].sum())
    report("  our R-hat", f"{r_hat:.3f}, with {diverged} divergences", "under 1.01", r_hat < 1.01)
    agree(
        "means, in deviations",
        np.abs((ours - theirs).mean(axis=(0, 1)) / theirs.std(axis=(0, 1))).max(),
        0.15,
    )
