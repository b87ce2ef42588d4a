"""The mean and deviation of belief trajectories over datasets (40), gathered a chunk at a time."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FOLDS = 10
"""Datasets are dealt by number into this many folds, for a jackknife of the mean deviation."""


def moments(numbers: NDArray, beliefs: NDArray, truth: NDArray) -> pd.DataFrame:
    """Sums over the datasets of each fold, of beliefs and true probabilities (N, T, d)."""
    _, trials, arms = beliefs.shape
    parts = []
    for fold in range(FOLDS):
        mine = numbers % FOLDS == fold
        sums = {"total": beliefs[mine], "squares": beliefs[mine] ** 2, "truth": truth[mine]}
        parts.append(
            pd.DataFrame({"n": mine.sum()} | {name: x.sum(axis=0).ravel() for name, x in sums.items()})
        )
    index = pd.MultiIndex.from_product([range(FOLDS), range(1, trials + 1), range(1, arms + 1)])
    return pd.concat(parts).set_axis(index).rename_axis(["fold", "trial", "arm"])


def mean_and_sd(sums: pd.DataFrame) -> pd.DataFrame:
    """For each trial and arm: n, the mean truth, and the mean and deviation (n − 1) of the beliefs."""
    total = sums.groupby(["trial", "arm"]).sum()
    n = total["n"].where(total["n"] > 0)
    # Identical beliefs can leave this sum of squares a rounding error below zero.
    squares = (total["squares"] - total["total"] ** 2 / n).abs()
    sd = np.sqrt(squares / (n - 1).where(n > 1))
    return pd.DataFrame({"n": total["n"], "truth": total["truth"] / n, "mean": total["total"] / n, "sd": sd})


def mean_deviations(sums: pd.DataFrame) -> pd.DataFrame:
    """The deviation averaged over trials and arms: of all datasets, and with each fold left out."""
    folds = sums.index.get_level_values("fold")
    parts = {"none": sums} | {str(fold): sums[folds != fold] for fold in range(FOLDS)}
    tables = {name: mean_and_sd(part) for name, part in parts.items()}
    return pd.DataFrame(
        [
            {"fold_left_out": name, "n": t["n"].iloc[0], "mean_sd": t["sd"].mean()}
            for name, t in tables.items()
        ]
    )
