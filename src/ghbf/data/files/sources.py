"""Reading whatever was given as trials, a DataFrame or files, as sheets. A file's suffix says its format.

A `Sheet` is one file's cells as text, under their header. A name pattern, such as
'sub-{subject}_run-{run}.csv', adds columns that are taken from each file's path.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from ghbf.base import limits
from ghbf.base.settings import read_small
from ghbf.base.spelling import option
from ghbf.base.work_done import part_of_the_work
from ghbf.data.cells import unguarded
from ghbf.data.files.delimited import read_delimited
from ghbf.data.files.other_formats import refuse_other_format
from ghbf.data.files.records import read_records
from ghbf.data.files.workbook import filled_worksheets, read_workbook
from ghbf.data.options import ReadingOptions
from ghbf.data.paths import EXAMPLE_PATTERN, NamePattern
from ghbf.data.sheets import Sheet, sheet_of
from ghbf.errors import InputError

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
"""A table, a file, or several files."""

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_WORKBOOK_SIGNATURES = (b"PK", b"\xd0\xcf")
"""The first bytes of a zip file and of an old Excel file. Some programs save plain text as '.xls'."""
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_START_OF_JSON = re.compile(r'\s*(\[[{\n\r]|\{")')


class SourceSheets(NamedTuple):
    sheets: list[Sheet]
    warnings: list[str]


def read_sheets(source: Source, reading: ReadingOptions, header_names: Collection[str]) -> SourceSheets:
    """Read a source as one sheet for each file. A header is the line with the most of `header_names`."""
    if isinstance(source, pd.DataFrame):
        if reading.name_pattern or reading.sheet or reading.encoding:
            raise InputError("name_pattern, sheet and encoding are for files, and this is a DataFrame.")
        return SourceSheets([sheet_of(source)], [])

    pattern = NamePattern(reading.name_pattern) if reading.name_pattern else None
    paths = _paths(source)
    _check_subject_count(paths, pattern, reading)

    sheets = []
    warnings: list[str] = []
    row_count = 0
    for path in paths:
        with part_of_the_work(1 / len(paths)):
            sheet = read_sheet(path, reading, header_names)
        if pattern is not None:
            sheet = pattern.add_columns(sheet, path)
            if not warnings:  # One example is enough.
                warnings = pattern.warn_if_ambiguous(path)
        sheets.append(sheet)
        row_count += len(sheet.cells)
        if row_count > limits.ROWS:
            raise InputError(f"The files have more than the limit of {limits.ROWS:,} rows. Split the study.")
    return SourceSheets(sheets, warnings)


def _paths(source: Source) -> list[Path]:
    names = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not names:
        raise InputError("No files were given. Check the folder and the pattern.")
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("Give one DataFrame, with a 'subject' column, or the paths of files.")
    return [Path(name) for name in names]


def _check_subject_count(paths: Sequence[Path], pattern: NamePattern | None, reading: ReadingOptions) -> None:
    """Refuse too many subjects before their files are opened, if the paths alone show it."""
    if len(paths) <= limits.SUBJECTS or reading.where:
        return
    if pattern is not None:
        subject_field = reading.columns.get("subject", "subject")
        count = len({pattern.fields_of(path).get(subject_field) for path in paths})
    elif "trial" not in reading.columns:  # Nothing orders a subject's files, so no subject can have two.
        count = len(paths)
    else:
        return
    if count > limits.SUBJECTS:
        raise InputError(
            f"The files hold at least {count:,} subjects, and the limit is {limits.SUBJECTS:,}. Split the "
            f"study. If a person has several files, say so with {option('name-pattern', EXAMPLE_PATTERN)}."
        )


def _read_bytes(path: Path, if_unreadable: str) -> bytes:
    return read_small(path, limits.FILE_BYTES, if_unreadable=if_unreadable, if_larger="Split it.")


def _is_workbook(path: Path, content: bytes) -> bool:
    return path.suffix.lower() in _WORKBOOK_SUFFIXES and content.startswith(_WORKBOOK_SIGNATURES)


def worksheets_in(path: Path) -> list[str]:
    """The names of a workbook's sheets that are not empty. Any other file has none."""
    if path.is_fifo():  # A pipe can be read only once.
        return []
    content = _read_bytes(path, if_unreadable="Check the file's name.")
    return filled_worksheets(path, content) if _is_workbook(path, content) else []


def has_worksheet(source: Source, name: str) -> bool:
    """Whether a source's first file is a workbook with a sheet of this name."""
    return not isinstance(source, pd.DataFrame) and name in worksheets_in(_paths(source)[0])


def read_sheet(path: Path, reading: ReadingOptions, header_names: Collection[str]) -> Sheet:
    """Read one file, and record its checksum."""
    content = _read_bytes(path, if_unreadable="Name the files of trials.")
    suffix = path.suffix.lower()
    if _is_workbook(path, content):
        sheet = read_workbook(path, content, reading.sheet, header_names)
    elif reading.sheet is not None:
        raise InputError(f"The option {option('sheet')} is for workbooks, and {path} is not one.")
    else:
        refuse_other_format(path, content)
        text = _decode(path, content, reading.encoding)
        if suffix in _JSON_SUFFIXES:
            sheet = read_records(path, text)
        elif _START_OF_JSON.match(text):
            raise InputError(f"{path} looks like JSON. Give it the suffix .json.")
        else:
            sheet = read_delimited(path, text, header_names)

    # When ghbf stores trials, it puts an apostrophe before a name such as =x, so that no spreadsheet runs it
    # as a formula. Such a file must read back the same.
    header = unguarded(pd.Series(sheet.cells.columns, dtype="str"))
    cells = sheet.cells.set_axis(list(header), axis=1)
    checksum = hashlib.sha256(content).hexdigest()
    return replace(sheet, cells=cells, checksum={str(path.absolute()): checksum})


def _decode(path: Path, content: bytes, encoding: str | None) -> str:
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise InputError(
            f"{option('encoding')}: there is no '{encoding}'. Try utf-8, cp1252 or utf-16."
        ) from None
    except UnicodeError:
        raise _wrong_encoding(path, encoding) from None
    # UTF-16 that holds only Latin letters is also valid UTF-8, with a NUL beside each letter.
    if "\0" in text[:100]:
        raise _wrong_encoding(path, encoding)
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    return text


def _wrong_encoding(path: Path, encoding: str | None) -> InputError:
    return InputError(
        f"{path} is not {encoding or 'UTF-8'} text. Name its encoding, as in {option('encoding', 'cp1252')} "
        f"for Windows or {option('encoding', 'utf-16')} for Excel's 'Unicode text', or save it again as "
        "'CSV UTF-8'."
    )
