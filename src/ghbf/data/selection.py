"""--where: keeping some of the rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ghbf.data.cells import matching
from ghbf.data.sheets import Sheet, plain_name
from ghbf.errors import InputError


class Selected(NamedTuple):
    sheets: list[Sheet]
    """Those that have rows left."""
    notes: list[str]
    warnings: list[str]


def _condition(text: str) -> tuple[str, bool, str]:
    """The column, whether it must be equal, and the value."""
    if not (found := re.fullmatch(r"([^=<>]+?)\s*(!=|==?)\s*(.*)", text.strip())):
        raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not '{text}'.")
    return found[1], found[2] != "!=", found[3]


def select(sheets: Sequence[Sheet], where: Sequence[str]) -> Selected:
    """A row must meet every condition, but of several `=` on one column, any will do."""
    conditions, kept, emptied = list(map(_condition, where)), [], []
    matches, seen, dropped = [0] * len(conditions), [dict[str, None]() for _ in conditions], 0
    for sheet in sheets if conditions else ():
        wanted: dict[object, np.ndarray] = {}
        for index, (name, equal, value) in enumerate(conditions):
            cells = sheet.cells[sheet.column(name, "--where")]
            found = matching(cells, value)
            matches[index] += found.sum()
            seen[index] |= dict.fromkeys(cells.unique()[:10])
            key = plain_name(name) if equal else index
            wanted[key] = wanted.get(key, False) | (found == equal)
        rows = np.logical_and.reduce(list(wanted.values()))
        dropped += (~rows).sum()
        kept += [replace(sheet, cells=sheet.cells[rows])] if rows.any() else []
        emptied += [] if rows.any() else [sheet.name]
    if not conditions:
        return Selected(list(sheets), [], [])
    warnings = [
        f"--where {text}: no row has that value. The column holds "
        f"{', '.join(repr(v[:30]) for v in list(values)[:10])}."
        for text, count, values in zip(where, matches, seen, strict=True)
        if not count
    ]
    if not kept:
        raise InputError(" ".join(["--where leaves no rows.", *warnings]))
    whole = f", which leaves out {len(emptied):,} whole files, such as {emptied[0]}" if emptied else ""
    total = sum(len(sheet.cells) for sheet in sheets)
    return Selected(kept, [f"--where dropped {dropped:,} of {total:,} rows{whole}."], warnings)
