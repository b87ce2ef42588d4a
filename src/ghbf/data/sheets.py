"""A user's CSV, TSV or DataFrame as cells of text under a header. Nothing is interpreted yet."""

import csv
import hashlib
import io
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ghbf.base import limits
from ghbf.errors import InputError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100


@dataclass(frozen=True)
class Sheet:
    name: str
    stem: str
    cells: pd.DataFrame
    """Stripped text. A file's rows are labelled with their line numbers, as an editor shows them."""
    delimiter: str = ","
    lines_above: int = 0
    """Lines of text above the header."""
    checksum: dict[str, str] = field(default_factory=dict)

    def place(self, position: int, column: str) -> str:
        return f"{self.name}, row {self.cells.index[position]}, column '{column}'"


def plain_name(name: str) -> str:
    """'Outcome 1' and 'outcome_1' name the same column."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def sheet_of(frame: pd.DataFrame) -> Sheet:
    if len(frame) > limits.ROWS:
        raise InputError(f"The table has more than the limit of {limits.ROWS:,} rows. Split the study.")
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    cells = frame.astype("str").fillna("").apply(lambda column: column.str.strip())
    return Sheet("The table", "1", cells.rename(columns=str))


def _content(path: Path) -> tuple[str, str]:
    """The text and its checksum."""
    try:
        with path.open("rb") as stream:
            content = stream.read(limits.FILE_BYTES + 1)
        if len(content) > limits.FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {limits.FILE_BYTES:,} bytes. Split it.")
        return content.decode("utf-8-sig"), hashlib.sha256(content).hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name CSV or TSV files.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as 'CSV UTF-8'.") from None


def _header(lines: list[str], wanted: Collection[str]) -> tuple[int, str]:
    """The first line, and the delimiter, that give the most wanted names; failing that, the most cells."""

    def merit(candidate: tuple[int, str]) -> tuple[int, int]:
        cells = next(csv.reader([lines[candidate[0]]], delimiter=candidate[1], skipinitialspace=True), [])
        return len(set(map(plain_name, cells)) & set(wanted)), len(cells)

    numbers = range(min(len(lines), _HEADER_WITHIN))
    return max(((number, delimiter) for number in numbers for delimiter in _DELIMITERS), key=merit)


def read_sheet(path: Path, wanted: Collection[str]) -> Sheet:
    """`wanted` holds the plain names by which the header is recognised. Empty lines are skipped."""
    text, checksum = _content(path)
    lines = io.StringIO(text, newline="").readlines()
    if not text.strip():
        raise InputError(f"{path} is empty.")
    if len(lines) > limits.ROWS + _HEADER_WITHIN:
        raise InputError(f"{path} has more than the limit of {limits.ROWS:,} rows. Split the study.")
    rows, line = {}, 0
    try:
        above, delimiter = _header(lines, wanted)
        reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
        header = [name.strip() for name in next(reader)]
        while header and not header[-1]:
            header.pop()
        width, line = len(header), above + reader.line_num
        for row in reader:
            cells, first, line = [cell.strip() for cell in row], line + 1, above + reader.line_num
            if line > first and any(
                cell.count(delimiter) >= width - 1 and {"\r", "\n"} & set(cell) for cell in row
            ):
                raise InputError(
                    f"{path}, row {first}: a quotation mark runs on into the next rows. Close it."
                )
            if any(cells) and (len(cells) < width or any(cells[width:])):
                raise InputError(
                    f"{path}, row {first} has {len(cells)} cells, "
                    f"and the header (row {above + 1}) has {width}. "
                    "Correct or delete the row. Decimal commas need quotation marks, or ';' between cells."
                )
            if len(cells) >= width or width == 1:
                rows[first] = (cells or [""])[:width]
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table after row {line}: {error}.") from None
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=header, dtype="str")
    titles = sum(bool(title.strip(_DELIMITERS + " \r\n")) for title in lines[:above])
    return Sheet(str(path), path.stem, table, delimiter, titles, {str(path.absolute()): checksum})
