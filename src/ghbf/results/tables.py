"""Writing and reading result tables as CSV files."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ghbf.base.status import OK
from ghbf.results.quick_csv import is_plain, write_rows

FIT_COLUMNS = [
    "model",
    "update",
    "response",
    "status",
    "n_free",
    "log_likelihood",
    "log_joint",
    "log_evidence",
]
PARAMETER_COLUMNS = ["model", "response", "parameter", "estimate", "lower", "upper"]
AVERAGE = "average"
"""In predictions.csv, the `model` and `response` of the evidence-weighted average of all models."""

_FEWEST_ROWS_FOR_ARROW = 1000

_TEXT_COLUMNS = (
    "subject",
    "sequence",
    "analysis",
    "extends",
    "model",
    "model_1",
    "model_2",
    "fold_left_out",
    "title",
    "term",
    "predictor",
)
"""The columns that hold names, which stay text even if every name looks like a number."""

# A spreadsheet runs a cell that starts with one of these characters as a formula, unless an apostrophe comes
# first. The apostrophe is among them so that the guard can be undone exactly.
_FORMULA_START = r"([=+\-@\t\r'])"
_NEEDS_GUARD = f"^{_FORMULA_START}"
_GUARDED = f"^'{_FORMULA_START}"


def write_table(table: pd.DataFrame, path: Path, append: bool = False, threads: int = 1) -> None:
    """Write a table as CSV, with every digit of its numbers.

    A cell or column name that a spreadsheet would run as a formula gets a leading apostrophe.

    Args:
        table: The table. Its index is not written.
        path: The file.
        append: Whether to add the rows to the end of the file, with no header.
        threads: How many threads may work on a large table.
    """
    guarded = _replace_in_text(table, _NEEDS_GUARD, r"'\1")
    # Python's writer quotes only the line ending that it uses itself, but readers also end a row at "\r".
    quoting = csv.QUOTE_NONNUMERIC if _holds_carriage_return(table) else csv.QUOTE_MINIMAL
    is_quick = len(table) >= _FEWEST_ROWS_FOR_ARROW and quoting == csv.QUOTE_MINIMAL and is_plain(guarded)
    by_pandas = guarded.head(0) if is_quick else guarded
    by_pandas.to_csv(
        path,
        index=False,
        mode="a" if append else "w",
        header=not append,
        lineterminator="\n",
        quoting=quoting,
    )
    if is_quick:
        with Path(path).open("ab") as file:
            write_rows(guarded, file, threads)


def read_table(path: Path | str, dtypes: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read a table that ghbf wrote.

    Only an empty cell is missing, and names stay text, so a subject called NA or 007 keeps that name.

    Args:
        path: The CSV file.
        dtypes: The pandas dtype of any columns whose type is known, by name. The rest are inferred.

    Returns:
        The table, without the apostrophes that guard it from spreadsheets.
    """
    known_dtypes = dict.fromkeys(_TEXT_COLUMNS, "str") | dict(dtypes or {})
    by_guarded_name = {re.sub(_NEEDS_GUARD, r"'\1", name): dtype for name, dtype in known_dtypes.items()}
    guarded = pd.read_csv(
        path,
        dtype=by_guarded_name,
        keep_default_na=False,
        na_values=[""],
    )
    return _replace_in_text(guarded, _GUARDED, r"\1")


def _replace_in_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    """A copy of the table, with a regular expression replaced in its text cells and its column names."""
    replaced = table.copy(deep=False)
    for name, column in table.select_dtypes(include="str").items():
        replaced[name] = column.str.replace(pattern, replacement, regex=True)
    return replaced.rename(columns=lambda name: re.sub(pattern, replacement, str(name)))


def _holds_carriage_return(table: pd.DataFrame) -> bool:
    if any("\r" in str(name) for name in table.columns):
        return True
    text = table.select_dtypes(include="str")
    return any(column.str.contains("\r", regex=False).any() for _, column in text.items())


def model_names(table: pd.DataFrame) -> pd.Series:
    """Name the model of each row by its learner and its response, such as 'rw/bet'.

    Args:
        table: A table with the columns `model` and `response`.

    Returns:
        A name for each row.
    """
    return table["model"] + "/" + table["response"]


def rows_of_model(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Pick one model's rows.

    Args:
        table: A table with the columns `model` and `response`.
        name: The model's name, such as 'rw/bet'.

    Returns:
        Its rows, which may be none.
    """
    return table if table.empty else table[model_names(table) == name]


def ok_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the fits that failed.

    Args:
        table: A table with a `status` column.

    Returns:
        The rows whose status is `ok`.
    """
    return table[table["status"] == OK]
