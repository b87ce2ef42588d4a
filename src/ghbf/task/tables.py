"""Datasets as tables with a row a trial."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ghbf.task.options import Options
from ghbf.task.sampling import Datasets


def spread_out(name: str, values: ArrayLike, labels: Iterable[int] | None = None) -> dict[str, NDArray]:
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


def read_datasets(paths: Sequence[Path | str], numbers: Sequence[int] | None = None) -> Datasets:
    """The datasets in these Parquet files, or those of them that have these numbers."""
    wanted = None if numbers is None else [("dataset", "in", list(numbers))]
    table = pd.concat([pd.read_parquet(path, filters=wanted) for path in paths])
    found = table["dataset"].unique()

    def gathered(name: str) -> NDArray:
        return table.filter(regex=f"^{name}_").to_numpy().reshape(len(found), len(table) // len(found), -1)

    return Datasets(found, gathered("probability"), gathered("outcome"), gathered("reward"))
