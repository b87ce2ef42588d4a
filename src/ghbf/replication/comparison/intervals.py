"""A statistic with a 95% interval."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_DATASETS = 3


class Estimate(NamedTuple):
    n: int
    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    detail: str = ""


def share(events: pd.Series) -> Estimate:
    """The share of True, with Wilson's interval."""
    if events.empty:
        return Estimate(0)
    interval = stats.binomtest(int(events.sum()), len(events)).proportion_ci(method="wilson")
    return Estimate(len(events), events.mean(), interval.low, interval.high)


def _student(n: int, value: float, error: float, freedom: int) -> Estimate:
    reach = stats.t.ppf(0.975, freedom) * error if n >= FEWEST_DATASETS else np.nan
    return Estimate(n, value, value - reach, value + reach)


def mean(values: pd.Series) -> Estimate:
    """The mean, with Student's interval."""
    return _student(len(values), values.mean(), values.sem(), len(values) - 1)


def jackknife(n: int, value: float, left_out: pd.Series) -> Estimate:
    """A statistic with the interval given by its values when each group of datasets is left out."""
    groups = len(left_out)
    return _student(n, value, np.sqrt((groups - 1) * left_out.var(ddof=0, skipna=False)), groups - 1)
