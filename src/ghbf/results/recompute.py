"""Checking a stored table against the same table from a fresh run, for `ghbf audit --recompute`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from ghbf.base.status import OK
from ghbf.results.corrections import comparable_parts
from ghbf.results.folder import Folder
from ghbf.results.tables import read_table

TOLERANCE = 1e-6
"""Two numbers agree if they differ by at most this much, plus this share of their size."""

_SEARCH_COLUMNS = ["evaluations", "largest_gradient"]
"""These describe the optimiser's path, which the last bits of arithmetic change. They are not compared."""
_SAMPLED_COLUMNS = [
    "sampled_log_evidence",
    "sampled_standard_error",
    "effective_draws",
    "broken_draws",
    "averaged",
]
"""These come from random draws, so they are compared only if a fresh run makes the same draws."""
MOST_STANDARD_ERRORS = 5
"""Two estimates from different draws agree if they differ by at most so many Monte Carlo errors."""
OTHER_DRAWS = (
    "Rounding led the fresh run to other random draws for some subjects. Their sampled evidences agree "
    "within Monte Carlo error, and the other sampled columns are not compared."
)


class Comparison(NamedTuple):
    """What came of comparing a stored table with a fresh one."""

    difference: str | None
    """The first way in which they disagree, in words, or None if they agree."""
    notices: list[str]
    """What was not compared because it has been corrected since, for the user."""


def tables_in(folder: Folder) -> list[str]:
    """The paths of a folder's computed tables, which leaves out the copies of its inputs."""
    tables = [path for path in folder.records() if path.endswith((".csv", ".parquet"))]
    return [path for path in tables if not path.startswith("inputs/")]


def draws_are_repeatable(folder: Folder) -> bool:
    """Whether a fresh run makes the same random draws. Format 1 seeded subjects by their position."""
    return folder.version() > 1 or folder.kind() != "fit"


def agrees_on_other_draws(stored_root: Path, fresh_root: Path) -> bool:
    """Whether two runs of a study drew differently, but found the same sampled evidences within their errors.

    The draws are made along the posterior's principal axes. A change in the last bit of a covariance, as on
    another processor, can reverse an axis, and the same seed then gives other draws.
    """
    files = [root / "diagnostics.csv" for root in (stored_root, fresh_root)]
    if not all(file.is_file() for file in files):
        return False
    stored, fresh = map(read_table, files)
    if len(stored) != len(fresh) or "sampled_log_evidence" not in stored:
        return False

    stored_evidence = pd.to_numeric(stored["sampled_log_evidence"], errors="coerce")
    fresh_evidence = fresh["sampled_log_evidence"]
    is_same = np.isclose(stored_evidence, fresh_evidence, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
    error_of_difference = np.sqrt(2) * fresh["sampled_standard_error"]
    is_near = (stored_evidence - fresh_evidence).abs() <= MOST_STANDARD_ERRORS * error_of_difference
    return bool(not is_same.all() and (is_same | is_near).all())


def compare(stored_file: Path, fresh_file: Path, compare_draws: bool = True) -> Comparison:
    """Compare two versions of a table. Without `compare_draws`, the results of sampling are left out."""
    if not fresh_file.exists():
        return Comparison("the fresh run does not make this table", notices=[])
    stored = _read_repeatable(stored_file, compare_draws)
    fresh = _read_repeatable(fresh_file, compare_draws)
    parts = comparable_parts(stored_file.name, stored, fresh)
    return Comparison(_first_difference(parts.stored, parts.fresh), parts.notices)


def _first_difference(stored: pd.DataFrame, fresh: pd.DataFrame) -> str | None:
    """The fresh table may have more columns, because a later release may add some."""
    if len(stored) != len(fresh) or not set(stored.columns) <= set(fresh.columns):
        return "its rows or columns are not those of the fresh run"

    failed = _is_of_a_failed_fit(stored)
    for column in stored.columns:
        agrees = _cells_agree(stored[column], fresh[column], failed)
        if not agrees.all():
            row = int(np.argmin(agrees))
            stored_cell = stored[column][row]
            fresh_cell = fresh[column][row]
            return f"{column} in row {row + 1} is {stored_cell}, and {fresh_cell} when recomputed"
    return None


def _read_repeatable(file: Path, compare_draws: bool) -> pd.DataFrame:
    table = pd.read_parquet(file) if file.suffix == ".parquet" else read_table(file)
    table = table.drop(columns=_SEARCH_COLUMNS, errors="ignore")
    if not compare_draws:
        table = table.drop(columns=_SAMPLED_COLUMNS, errors="ignore")
        if "variation" in table:
            table = table[table["variation"] != "sampled_evidence"]
    return table


def _is_of_a_failed_fit(table: pd.DataFrame) -> pd.Series:
    """For each row. The tables of subjects' parameters have no status, but a failed fit has no interval."""
    if "status" in table:
        return table["status"] != OK
    if {"subject", "parameter"} <= set(table.columns):
        for column in ("lower", "xi_sd"):
            if column in table:
                return table[column].isna()
    return pd.Series(False, index=table.index)


def _cells_agree(stored: pd.Series, fresh: pd.Series, failed: pd.Series) -> pd.Series:
    """Compare one column. The real numbers of a failed fit are wherever its search stopped, so they pass."""
    if is_float_dtype(stored) and is_numeric_dtype(fresh):
        close = np.isclose(stored, fresh.astype(float), rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
        return failed | close
    equal = (stored == fresh).fillna(False)
    both_empty = stored.isna() & fresh.isna()
    return equal | both_empty
