"""Comparing a folder's numbers with those of a fresh run."""

from pathlib import Path

import numpy as np
import pandas as pd

from ghbf.base.status import OK
from ghbf.results.folder import Folder
from ghbf.results.tables import read_table

TOLERANCE = 1e-6
"""Numbers agree within this much, plus this share of their size. Text and gaps must be the same."""
_ABOUT_THE_SEARCH = ["evaluations", "largest_gradient"]
SAMPLED = ["sampled_log_evidence", "sampled_standard_error", "effective_draws", "broken_draws", "averaged"]
"""A study of format 1 keyed these draws by a subject's position, so they cannot be drawn again."""


def tables_in(folder: Folder) -> list[str]:
    return [
        path
        for path in folder.records()
        if path.endswith((".csv", ".parquet")) and not path.startswith("inputs/")
    ]


def _read(path: Path, sampled: bool) -> pd.DataFrame:
    table = pd.read_parquet(path) if path.suffix == ".parquet" else read_table(path)
    if not sampled:
        table = table.drop(columns=SAMPLED, errors="ignore")
        table = table[table["variation"] != "sampled_evidence"] if "variation" in table else table
    return table.drop(columns=_ABOUT_THE_SEARCH, errors="ignore").reset_index(drop=True)


def difference(stored_file: Path, fresh_file: Path, sampled: bool = True) -> str | None:
    """The first way in which two tables disagree, if any. Of a failed fit only the status is compared."""
    if not fresh_file.exists():
        return "the fresh run does not make this table"
    stored, fresh = _read(stored_file, sampled), _read(fresh_file, sampled)
    if "claim" in stored:  # A later release may judge more of them.
        fresh = fresh[fresh["claim"].isin(stored["claim"])].reset_index(drop=True)
    if len(stored) != len(fresh) or not set(stored) <= set(fresh):
        return "its rows or columns are not those of the fresh run"
    failed = stored["status"] != OK if "status" in stored else False
    for name in stored:
        old, new = stored[name], fresh[name]
        if pd.api.types.is_float_dtype(old) and pd.api.types.is_numeric_dtype(new):
            same = np.isclose(old, new.astype(float), rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True) | failed
        else:
            same = (old == new).fillna(False) | (old.isna() & new.isna())
        if not same.all():
            row = int(np.argmin(same))
            return f"{name} in row {row + 1} is {old[row]}, and {new[row]} when recomputed"
    return None
