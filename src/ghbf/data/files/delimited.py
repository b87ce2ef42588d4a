"""Reading text whose cells are separated by commas, semicolons, tabs, bars or spaces.

Neither the delimiter nor the header's line is given. Each of the first lines is split by each delimiter, and
the split that holds the most `header_names`, such as 'subject' and 'choice', is the header. The result is a
`Sheet`, whose cells are still text.
"""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ghbf.base.work_done import report_done
from ghbf.data.files.common import HEADER_WITHIN, HeaderScore, check_row_count, header_score
from ghbf.data.sheets import Sheet
from ghbf.errors import InputError

_DELIMITERS = ",;\t|"
_ROWS_AT_ONCE = 20_000
"""Rows are turned into a table in batches, because as Python's lists they take ten times the memory."""


class _HeaderLine(NamedTuple):
    """A guess at which line is the header, and at what separates its cells."""

    lines_above: int
    delimiter: str
    score: HeaderScore


class _Row(NamedTuple):
    line: int
    """The number of the row's first line, from 1. A quoted cell can span several lines."""
    cells: list[str]


def read_delimited(path: Path, text: str, header_names: Collection[str]) -> Sheet:
    """Read a text file's table. Titles above the header are skipped, and so are empty lines."""
    # Lines are counted before they are split, because millions of short strings take gigabytes.
    check_row_count(path, max(text.count("\n"), text.count("\r")))
    lines = io.StringIO(text, newline="").readlines()

    header_line = _find_header(path, lines, header_names)
    if header_line.delimiter == " ":
        lines = [line.rstrip() + "\n" for line in lines]
    cells = _read_cells(path, lines, header_line)

    lines_above = lines[: header_line.lines_above]
    titles = [line for line in lines_above if line.strip(_DELIMITERS + " \r\n")]
    return Sheet(str(path), path.stem, cells, header_line.delimiter, title_lines=len(titles))


def _find_header(path: Path, lines: Sequence[str], header_names: Collection[str]) -> _HeaderLine:
    """Find the header. Titles hold spaces too, so a space is the delimiter only if no other will do."""
    try:
        usual = _best_header(lines, _DELIMITERS, header_names)
        spaced = _best_header(lines, " ", header_names)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}. JSON needs the suffix .json.") from None
    if usual.score.known_names > 0:
        return usual
    if spaced.score.known_names > 1 or usual.score.cells < 2:
        return spaced
    return usual


def _best_header(lines: Sequence[str], delimiters: str, header_names: Collection[str]) -> _HeaderLine:
    """The line and the delimiter that score best. The first of equals wins."""
    guesses = []
    for index, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in delimiters:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            guesses.append(_HeaderLine(index, delimiter, header_score(cells, header_names)))
    return max(guesses, key=lambda guess: guess.score)


def _read_cells(path: Path, lines: Sequence[str], header_line: _HeaderLine) -> pd.DataFrame:
    rows = _split_rows(path, lines, header_line)
    header = next(rows)
    while header.cells and not header.cells[-1]:  # A delimiter at the end of the line starts no column.
        header.cells.pop()

    batch = list(islice(rows, _ROWS_AT_ONCE))
    if not batch:
        return pd.DataFrame(columns=header.cells, dtype="str")
    has_row_names = _has_row_names(batch, header, lines, header_line.delimiter)
    tables = []
    while batch:
        tables.append(_as_table(path, batch, header, has_row_names))
        report_done(batch[-1].line / len(lines))
        batch = list(islice(rows, _ROWS_AT_ONCE))
    return pd.concat(tables)


def _split_rows(path: Path, lines: Sequence[str], header_line: _HeaderLine) -> Iterator[_Row]:
    """Split the lines into cells. The first row is the header."""
    above = header_line.lines_above
    delimiter = header_line.delimiter
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
    last_line = above
    width = 0
    try:
        for cells in reader:
            first_line = last_line + 1
            last_line = above + reader.line_num
            if width == 0:
                width = len(cells)
            elif last_line > first_line and _has_swallowed_rows(cells, delimiter, width):
                raise InputError(
                    f"{path}, row {first_line}: a quotation mark runs on into the next rows. Close it."
                )
            yield _Row(first_line, [cell.strip() for cell in cells])
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table after row {last_line}: {error}.") from None


def _has_swallowed_rows(cells: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether a cell holds a line break and a whole row's delimiters, as after an unclosed quotation mark."""
    for cell in cells:
        has_line_break = "\n" in cell or "\r" in cell
        if has_line_break and cell.count(delimiter) >= width - 1:
            return True
    return False


def _has_row_names(rows: Sequence[_Row], header: _Row, lines: Sequence[str], delimiter: str) -> bool:
    """Whether each row starts with a name that has no place in the header, as R's write.table has it."""
    filled = [row for row in rows if any(row.cells)]
    if not all(len(row.cells) == len(header.cells) + 1 for row in filled):
        return False
    if not any(row.cells[-1] for row in filled):  # The extra cell comes from a delimiter at the line's end.
        return False
    names = {row.cells[0] for row in filled}
    if len(names) < len(filled):
        return False
    # An unquoted decimal comma also makes rows one cell too long, so between commas names must be quoted.
    return delimiter != "," or all(lines[row.line - 1].startswith('"') for row in filled)


def _as_table(path: Path, rows: Sequence[_Row], header: _Row, has_row_names: bool) -> pd.DataFrame:
    """Put rows under the header, labelled with their line numbers. Refuse one that does not fit."""
    width = len(header.cells)
    cells_by_line = {}
    for row in rows:
        cells = row.cells[1:] if has_row_names else row.cells
        if len(cells) >= width and not any(cells[width:]):
            cells_by_line[row.line] = cells[:width]
        elif any(cells):
            raise InputError(
                f"{path}, row {row.line} has {len(cells)} cells, and the header (row {header.line}) has "
                f"{width}. Correct or delete the row. Decimal commas need quotation marks, or ';' "
                "between cells."
            )
        elif width == 1:  # With one column, an empty line is an empty cell.
            cells_by_line[row.line] = [""]
    line_numbers = list(cells_by_line)
    return pd.DataFrame(list(cells_by_line.values()), index=line_numbers, columns=header.cells, dtype="str")
