"""Datasets as tables with a row a trial."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ghbf.task.options import Options
from ghbf.task.sampling import Datasets


def spread_out(name: str, values: ArrayLike, labels: Iterable[int | str] | None = None) -> dict[str, NDArray]:
    """The last axis of an array as flat columns `<name>_<label>`. The labels default to 1, 2, …."""
    array = np.asarray(values)
    labels = range(1, array.shape[-1] + 1) if labels is None else labels
    return {f"{name}_{label}": array[..., index].ravel() for index, label in enumerate(labels)}


def as_table(datasets: Datasets, options: Options) -> pd.DataFrame:
    count, trials, _ = datasets.outcomes.shape
    return pd.DataFrame(
        {"dataset": np.repeat(datasets.numbers, trials), "trial": np.tile(np.arange(1, trials + 1), count)}
        | spread_out("probability", datasets.probabilities)
        | spread_out("outcome", datasets.outcomes)
        | spread_out("reward", datasets.rewards, options.codes)
    )


def state_names(arms: int) -> list[str]:
    """Of the entries of x₁ and then of x₂, as a filter's beliefs in them are named."""
    cells = zip(*np.triu_indices(arms), strict=True)
    return [f"tendency_{arm + 1}" for arm in range(arms)] + [f"volatility_{i + 1}_{j + 1}" for j, i in cells]


def state_columns(tendency: NDArray, volatility: NDArray) -> dict[str, NDArray]:
    """The true x₁ (N, T, d) and x₂ (N, T, n)."""
    return spread_out(
        "true", np.concatenate([tendency, volatility], axis=-1), state_names(tendency.shape[-1])
    )


def read_rows(paths: Sequence[Path | str], numbers: Sequence[int] | None = None) -> pd.DataFrame:
    """The trials in these Parquet files, or those of the datasets that have these numbers."""
    wanted = None if numbers is None else [("dataset", "in", list(numbers))]
    return pd.concat([pd.read_parquet(path, filters=wanted) for path in paths])


def read_datasets(paths: Sequence[Path | str], numbers: Sequence[int] | None = None) -> Datasets:
    table = read_rows(paths, numbers)
    found = table["dataset"].unique()

    def gathered(name: str) -> NDArray:
        return table.filter(regex=f"^{name}_").to_numpy().reshape(len(found), len(table) // len(found), -1)

    return Datasets(found, gathered("probability"), gathered("outcome"), gathered("reward"))
