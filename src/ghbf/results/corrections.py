"""How tables have changed since earlier releases, and what of an older table can still be compared.

A *correction* changed numbers that were wrong. An *addition* only gave a table more rows. After either kind
of change, add an entry to `CORRECTIONS` or `MAY_GAIN_ROWS`. Without one, `ghbf audit --recompute` reports a
mismatch in every older folder.

An older table is recognised by its content. So a correction should also add a column to its table, such as
one that names the new method.
"""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd


class Correction(NamedTuple):
    """A change to numbers that an earlier release got wrong."""

    file_name: str
    """Without its folder, such as 'checks.csv'."""
    is_needed: Callable[[pd.DataFrame, pd.DataFrame], bool]
    """Takes the stored table and a fresh one, and says whether the stored one has the old numbers."""
    unaffected_part: Callable[[pd.DataFrame], pd.DataFrame]
    """Takes either table, and gives the cells that the correction left as they were."""
    notice: str
    """What the audit tells the user."""


def _has_narrow_intervals(stored: pd.DataFrame, fresh: pd.DataFrame) -> bool:
    """The correction added the column `interval`. It did not concern MCMC, which alone fills in `r_hat`."""
    return not stored.empty and "interval" not in stored and bool(stored["r_hat"].isna().all())


def _means_and_slopes(population: pd.DataFrame) -> pd.DataFrame:
    rows = population[population["predictor"] != "sd"]
    return rows.drop(columns=["sd", "lower", "upper"])


def _has_miscalibrated_checks(stored: pd.DataFrame, fresh: pd.DataFrame) -> bool:
    """The correction added the column `method`. It did not concern studies whose models still play freely."""
    return "method" not in stored and bool((fresh["method"] != "free_run").any())


def _nothing(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame()


CORRECTIONS = (
    Correction(
        "population.csv",
        _has_narrow_intervals,
        _means_and_slopes,
        "The release that wrote population.csv gave intervals from Laplace-EM that were too narrow, and "
        "standard deviations that were too small. Its columns sd, lower and upper, and its rows whose "
        "predictor is sd, have been corrected since, and are not compared. Fit the study again to get the "
        "corrected values.",
    ),
    Correction(
        "checks.csv",
        _has_miscalibrated_checks,
        _nothing,
        "The release that wrote checks.csv made up the outcomes that subjects did not see, which could "
        "reject a true model. The checks have been corrected since, and are not compared. Fit the study "
        "again to get them.",
    ),
)

MAY_GAIN_ROWS = (["claim"], ["condition", "statistic"])
"""A later release may judge more claims, or make more predictive checks. Each entry lists the columns that
together name such a row, and applies to any table that has them."""


class Comparable(NamedTuple):
    """The parts of a stored table and of a fresh one that should agree."""

    stored: pd.DataFrame
    fresh: pd.DataFrame
    notices: list[str]
    """Those of the corrections for which something was left out."""


def comparable_parts(file_name: str, stored: pd.DataFrame, fresh: pd.DataFrame) -> Comparable:
    """Leave out of two versions of a table whatever has been corrected or added since the stored one."""
    notices = []
    for correction in CORRECTIONS:
        if correction.file_name == file_name and correction.is_needed(stored, fresh):
            stored = correction.unaffected_part(stored)
            fresh = correction.unaffected_part(fresh)
            notices.append(correction.notice)

    for columns in MAY_GAIN_ROWS:
        if set(columns) <= set(stored.columns):
            stored_rows = pd.MultiIndex.from_frame(stored[columns])
            fresh_rows = pd.MultiIndex.from_frame(fresh[columns])
            fresh = fresh[fresh_rows.isin(stored_rows)]
    return Comparable(stored.reset_index(drop=True), fresh.reset_index(drop=True), notices)
