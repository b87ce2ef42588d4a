"""Reading people's trials: a row a trial, in the order in which they happened."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ghbf.base import limits
from ghbf.data.cells import check_decimal_marks, likeness, read_labels, read_numbers
from ghbf.data.roles import Reading, arms_of, find_roles
from ghbf.data.sheets import Sheet, plain_name, read_sheet, sheet_of
from ghbf.errors import InputError

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
"""A table, a file, or several files."""


class TrialTable(NamedTuple):
    """Trials under their roles' names, and what the reader has to say of them."""

    table: pd.DataFrame
    arms: int
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    checksums: dict[str, str] | None = None
    """Of the files that were read."""


def _sheets(source: Source, reading: Reading) -> list[Sheet]:
    if isinstance(source, pd.DataFrame):
        return [sheet_of(source)]
    sheets: list[Sheet] = []
    rows = 0
    for path in [source] if isinstance(source, str | os.PathLike) else source:
        if not isinstance(path, str | os.PathLike):
            raise InputError("Give one DataFrame, with a 'subject' column, or the paths of files.")
        sheets.append(read_sheet(Path(path), reading.header_names))
        if (rows := rows + len(sheets[-1].cells)) > limits.ROWS:
            raise InputError(f"The files have more than the limit of {limits.ROWS:,} rows. Split the study.")
    if not sheets:
        raise InputError("No files were given. Check the folder and the pattern.")
    return sheets


def _choice_codes(roles: dict[str, str], chooses_arm: bool | None, simulating: bool) -> tuple[int, ...]:
    arms, chooses = arms_of(roles), "choice" in roles or simulating
    if chooses_arm is not None and not chooses:
        raise InputError(
            "--response needs choices, and there is no 'choice' column. Add --column choice=NAME."
        )
    if chooses and arms > 1 and chooses_arm is None:
        raise InputError(
            f"With {arms} outcomes, say what a choice is: --response choose_arm if it is the arm, "
            f"1 to {arms}, "
            "or --response bet if 1 bets that the first two outcomes agree."
        )
    if chooses_arm and arms == 1:
        raise InputError(
            "Choosing an arm needs an outcome for each: add --column outcome_2=NAME, or use 'bet'."
        )
    return tuple(range(1, arms + 1)) if chooses_arm else (0, 1)


def _without_empty_rows(sheet: Sheet, roles: dict[str, str]) -> Sheet:
    filled = (sheet.cells != "").any(axis=1).to_numpy()
    if not filled.any():
        raise InputError(f"{sheet.name} has a header but no trials.")
    inside = ~filled & np.logical_or.accumulate(filled) & np.logical_or.accumulate(filled[::-1])[::-1]
    can_be_missing = {column for role, column in roles.items() if role.startswith(("outcome", "choice"))}
    if inside.any() and set(sheet.cells) <= can_be_missing:
        raise InputError(
            f"{sheet.name}, row {sheet.cells.index[inside.argmax()]} is empty. "
            "If it is a trial on which nothing "
            "was seen or chosen, write NA in it or add a column of trial numbers. If not, delete it."
        )
    return replace(sheet, cells=sheet.cells[filled])


def _table(sheet: Sheet, roles: dict[str, str], choices: Sequence[int], reading: Reading) -> pd.DataFrame:
    """One sheet's trials under their roles' names."""
    labels = {role: read_labels(sheet, roles[role]) for role in ("subject", "sequence") if role in roles}
    numeric = {role: column for role, column in roles.items() if role not in labels}
    check_decimal_marks(sheet, numeric.values())
    codes = {"outcome": (0, 1), "choice": choices}
    numbers = {
        role: read_numbers(
            sheet, column, role, reading.recode.get(role, {}), codes.get(role.split("_")[0], ())
        )
        for role, column in numeric.items()
    }
    for role, values in numbers.items():
        if role == "interval":
            wrong, due = ~(values >= 0), "every trial needs an interval of 0 or more"
        elif role.startswith("reward"):
            wrong = np.isnan(values) & ~np.isnan(numbers.get("choice", values))
            due = "a trial with a choice needs its rewards"
        else:
            continue
        if wrong.any():
            raise InputError(
                f"{sheet.place(int(wrong.argmax()), roles[role])}: {due}. "
                f"Correct it, or fill the gaps with --recode {role}:NA=VALUE."
            )
    return pd.DataFrame({"subject": sheet.stem} | labels | numbers)


def _out_of_order(sheet: Sheet, table: pd.DataFrame) -> str | None:
    """Where a column of trial numbers first goes backwards within a sequence."""
    for place, name in enumerate(sheet.cells.columns):
        if plain_name(name) == "trial":
            numbers = pd.to_numeric(sheet.cells.iloc[:, place], errors="coerce").reset_index(drop=True)
            falls = (
                numbers.groupby([table[key] for key in ("subject", "sequence") if key in table]).diff() < 0
            )
            if falls.any():
                return sheet.place(int(falls.argmax()), name)
    return None


def read_trials(
    source: Source, reading: Reading, chooses_arm: bool | None = None, simulating: bool = False
) -> TrialTable:
    """`chooses_arm` is None if no response was named. With `simulating`, the trials need no choices."""
    sheets = _sheets(source, reading)
    found = [find_roles(sheet, reading) for sheet in sheets]
    codes = _choice_codes(found[0], chooses_arm, simulating)
    rewards = [f"reward_{code}" for code in codes if "choice" in found[0] or simulating]
    found = [
        {r: c for r, c in roles.items() if r in rewards or not r.startswith("reward")} for roles in found
    ]
    for role in [*reading.columns, *reading.recode]:
        if role not in found[0]:
            raise InputError(
                f"The role '{role}' is not in use here, so it cannot be mapped. In use: "
                f"{', '.join(dict.fromkeys([*found[0], *rewards]))}."
            )

    tables, owners, disorder = [], dict[str, Sheet](), None
    unused: dict[str, None] = {}
    for sheet, roles in zip(sheets, found, strict=True):
        if odd := (set(roles) ^ set(found[0])) - {"subject"}:
            raise InputError(
                f"Only one of {sheets[0].name} and {sheet.name} has a column for {min(odd)}. "
                "Give all the same."
            )
        sheet = _without_empty_rows(sheet, roles)
        tables.append(table := _table(sheet, roles, codes, reading))
        disorder = disorder or _out_of_order(sheet, table)
        unused |= {name or "(unnamed)": None for name in sheet.cells if name not in roles.values()}
        for subject in table["subject"].unique():
            if (owner := owners.setdefault(likeness(subject), sheet)) is not sheet:
                raise InputError(
                    f"Subject '{subject}' is in both {owner.name} and {sheet.name}. "
                    "Join one person's trials in "
                    "one file, in order, and give different people different names."
                )

    defaults = [f"{role} is 1" for role in [*rewards, "interval"] if role not in found[0]]
    if any("subject" not in roles for roles in found):
        defaults.insert(0, "subject is the file's name" if sheets[0].checksum else "all rows are one subject")
    notes = [
        "Columns used: " + ", ".join(r if r == c else f"{r} = {c}" for r, c in found[0].items()) + ".",
        f"Columns not used: {', '.join(unused) or 'none'}.",
        f"Defaults: {'; '.join(defaults) or 'none'}.",
    ]
    if titled := sum(sheet.lines_above for sheet in sheets):
        notes.append(f"Lines skipped above a header: {titled}.")
    warnings = []
    if disorder:
        warnings.append(
            f"{disorder}: the trial number goes backwards. Rows are taken in the order given, "
            "and beliefs start "
            "afresh only with --reset-on."
        )
    if 0 < len(set(rewards) & set(found[0])) < len(rewards):
        warnings.append(f"Only some of {', '.join(rewards)} have a column. The others are taken as 1.")
    table = pd.concat(tables, ignore_index=True).assign(
        **{role: 1.0 for role in rewards if role not in found[0]}
    )
    checksums = {path: checksum for sheet in sheets for path, checksum in sheet.checksum.items()}
    return TrialTable(table, arms_of(found[0]), notes, warnings, checksums)
