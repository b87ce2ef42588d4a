"""Writing and reading result tables."""

import csv
from pathlib import Path

import pandas as pd

from ghbf.base.status import OK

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
"""In predictions.csv, the model and response of the sum over all models."""
_TEXT = (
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


def write_table(table: pd.DataFrame, path: Path, append: bool = False) -> None:
    """A CSV with every digit. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(include="str")
    safe = {name: text[name].str.replace(r"^([=+\-@\t\r'])", r"'\1", regex=True) for name in text}
    # Python's writer quotes only the line ending that it uses itself, but readers end a row at either.
    returns = any(column.str.contains("\r", regex=False).any() for column in safe.values())
    table.assign(**safe).to_csv(
        path,
        index=False,
        mode="a" if append else "w",
        header=not append,
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if returns else csv.QUOTE_MINIMAL,
    )


def read_table(path: Path | str) -> pd.DataFrame:
    """The inverse of `write_table`. Only an empty cell is missing, so a subject named NA or 007 stays so."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT, "str"),
        keep_default_na=False,
        na_values=[""],
    )
    return table.assign(
        **{name: column.str.removeprefix("'") for name, column in table.select_dtypes("str").items()}
    )


def model_names(table: pd.DataFrame) -> pd.Series:
    return table["model"] + "/" + table["response"]


def ok_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["status"] == OK]
