"""Writing the rows of a large, plain table with Arrow, which is several times quicker than pandas.

The bytes are the same that pandas would write. A table is plain if it holds only numbers, and text that needs
no quotation marks.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ghbf.base.work_done import report_done

_ROWS_AT_ONCE = 50_000
_NEEDS_QUOTES = r'[,"\r\n]'
_SMALLEST_WITHOUT_EXPONENT = 1e-4
_LARGEST_WITHOUT_EXPONENT = 1e9
"""Between these, neither Arrow nor Python writes an exponent. Outside them their spellings differ."""


def is_plain(table: pd.DataFrame) -> bool:
    """Whether `write_rows` can write this table."""
    if len(table.columns) < 2:  # A row whose only cell is empty needs quotation marks.
        return False
    for _, column in table.items():
        is_number = column.dtype == np.float64 or pd.api.types.is_integer_dtype(column.dtype)
        is_text = isinstance(column.dtype, pd.StringDtype)
        if not (is_number or (is_text and not column.str.contains(_NEEDS_QUOTES).any())):
            return False
    return True


def write_rows(table: pd.DataFrame, file: BinaryIO, threads: int = 1) -> None:
    """Add a plain table's rows, with no header, to an open file. The threads each spell out some columns."""
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with ThreadPoolExecutor(threads) as executor:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            report_done(start / len(table))
            rows = table.iloc[start : start + _ROWS_AT_ONCE]
            columns = list(executor.map(_cells_of, [column for _, column in rows.items()]))
            pyarrow.csv.write_csv(pa.table(columns, names=list(table.columns)), file, options)


def _cells_of(column: pd.Series) -> pa.Array:
    if column.dtype == np.float64:
        return _as_python_writes(column.to_numpy())
    return pa.array(column)


def _as_python_writes(numbers: np.ndarray) -> pa.Array:
    """Floats as text, with the fewest digits that give each one back. NaN becomes an empty cell."""
    text = pa.array(numbers, from_pandas=True).cast(pa.string())

    # Arrow writes 1.0 as 1, which would be read back as an integer.
    is_whole = numbers == np.floor(numbers)
    text = pc.if_else(is_whole, pc.binary_join_element_wise(text, ".0", ""), text)

    size = np.abs(numbers)
    is_extreme = (size > _LARGEST_WITHOUT_EXPONENT) | ((size > 0) & (size < _SMALLEST_WITHOUT_EXPONENT))
    by_python = pa.array([repr(number) for number in numbers[is_extreme].tolist()], pa.string())
    return pc.replace_with_mask(text, is_extreme, by_python)
