"""The words in checks.csv, the table of posterior predictive checks, and tests for its kinds of row.

Each row holds one statistic of people's behaviour, beside that of a model's simulations. The simulations that
write these words need JAX, and the figures that read them need Matplotlib. This module needs neither.
"""

import re

import pandas as pd

FREE_RUN = "free_run"
"""The `method` by which a model plays the task by itself."""
ONE_STEP = "one_step"
"""The `method` by which a model responds one trial ahead of each person's real history."""

REVERSAL = "reversal"
QUANTILE = re.compile(r"(?P<column>.+)_quantile_(?P<percent>\d+)")
"""The name of a statistic that is a quantile of an observed column, such as 'rt_quantile_90'."""
RT_OF_BETTER = "rt_of_better"
RT_OF_WORSE = "rt_of_worse"

UPDATE = "update"
REPEAT = "repeat"
PREDICTION_ERROR = "prediction_error"
"""The column that places each point of the curve of updates."""

GO = "go"
"""The statistic of the cue 'win' is go_win."""
STAYS = ("stay_rewarded_common", "stay_rewarded_rare", "stay_unrewarded_common", "stay_unrewarded_rare")


def is_one_step(checks: pd.DataFrame) -> bool:
    """Whether these rows look one step ahead. Older tables, with no `method`, never do."""
    return "method" in checks and bool((checks["method"] == ONE_STEP).any())


def is_go(checks: pd.DataFrame) -> pd.Series:
    """True for each row that is a point of a cue's curve in a go/no-go task."""
    return (checks["statistic"].str.partition("_")[0] == GO) & checks["trial"].notna()


def is_stay(checks: pd.DataFrame) -> pd.Series:
    """True for each row that is a share of repeated first choices in a two-step task."""
    return checks["statistic"].isin(STAYS)
