"""Statistics over datasets, each with a 95% confidence interval."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

FEWEST_DATASETS = 3
"""With fewer datasets than this, a mean or a standard deviation gets no interval."""
_UPPER_QUANTILE = 0.975


class Estimate(NamedTuple):
    """A statistic of `n` datasets, with its 95% interval. What could not be computed is NaN."""

    n: int
    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    detail: str = ""
    """Any further numbers behind the value, in words."""


def share(events: pd.Series) -> Estimate:
    """The share of the events that are True, with Wilson's interval."""
    if events.empty:
        return Estimate(n=0)

    from scipy.stats import binomtest  # It is slow to import, and the jobs that fit import this module too.

    test = binomtest(int(events.sum()), len(events))
    interval = test.proportion_ci(method="wilson")
    return Estimate(n=len(events), value=events.mean(), lower=interval.low, upper=interval.high)


def mean(values: pd.Series) -> Estimate:
    """The mean of the values, with Student's t interval."""
    n = len(values)
    return _t_interval(n, values.mean(), standard_error=values.sem(), degrees_of_freedom=n - 1)


def jackknife(n: int, value: float, left_out: pd.Series) -> Estimate:
    """Give a statistic of `n` datasets its jackknife interval.

    `left_out` holds the statistic recomputed without each dataset in turn, or without each fold of datasets.
    """
    replicates = len(left_out)
    variance = (replicates - 1) * left_out.var(ddof=0, skipna=False)
    return _t_interval(n, value, standard_error=np.sqrt(variance), degrees_of_freedom=replicates - 1)


def _t_interval(n: int, value: float, standard_error: float, degrees_of_freedom: int) -> Estimate:
    if n < FEWEST_DATASETS:
        return Estimate(n, value)
    half_width = stdtrit(degrees_of_freedom, _UPPER_QUANTILE) * standard_error
    return Estimate(n, value, lower=value - half_width, upper=value + half_width)
