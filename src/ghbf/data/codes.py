"""How many arms or categories a column's codes stand for, and whether --recode merges two of them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ghbf.base import limits
from ghbf.data.cells import MISSING, as_numbers, recoded, tidy
from ghbf.data.roles import flag
from ghbf.errors import InputError


def _distinct(cells: pd.Series, role: str, recode: Mapping[str, str]) -> pd.DataFrame:
    """Each code as written and as recoded, in order. '1.0' is '1', and what is made missing is left out."""
    given = tidy(cells.drop_duplicates()).reset_index(drop=True)
    new = recoded(given, role, recode)
    table = pd.DataFrame({"given": given, "old": as_numbers(given), "new": as_numbers(new)})[
        ~new.isin(MISSING)
    ]
    table = table[~(table["old"].duplicated() & table["old"].notna())].drop_duplicates("given")
    return table.sort_values(["old", "given"])


def count_codes(columns: Sequence[pd.Series], role: str, recode: Mapping[str, str], least: int = 0) -> int:
    """The d for which the codes in all files are 1 to d. Only those up to `least` may go unused."""
    table = _distinct(pd.concat(columns), role, recode)
    used = set(table["new"].fillna(0))
    count = max(len(used | set(range(1, max(least, 2) + 1))), 2)
    if used <= set(range(1, count + 1)) and count <= limits.ARMS:
        return count
    codes = [code[:30] for code in table["given"]]
    said = f"The column '{columns[0].name}' holds {', '.join(map(repr, codes[: limits.ARMS]))}"
    if len(codes) > limits.ARMS:
        raise InputError(
            f"{said} and more: {len(codes):,} codes, where the limit is {limits.ARMS}. Check --column "
            f"{role}=, and drop rows that are no trials with --where."
        )
    flags = [
        flag("recode", f"{role}:{code}={n}")
        for n, (code, old) in enumerate(zip(codes, table["old"], strict=True), 1)
        if old != n
    ]
    odd = next(
        code
        for code, new in zip(codes[::-1], table["new"][::-1], strict=True)
        if new not in range(1, len(used))
    )
    raise InputError(
        f"{said}, but each {role} must be a number from 1 up, with none left out. To number them in that "
        f"order, use {' '.join(flags)}. For a code that marks a missed trial, use one such as "
        f"{flag('recode', f'{role}:{odd}=NA')}."
    )


def merged_codes(
    cells: pd.Series, subjects: pd.Series, role: str, recode: Mapping[str, str]
) -> dict[str, list[str]]:
    """For each pair of codes that --recode makes one, in words, the subjects who have both."""
    table, result = _distinct(cells, role, recode), {}
    table = table[~table["given"].isin(MISSING)]
    given = tidy(cells).reset_index(drop=True)
    numbers = as_numbers(given)
    for new, rows in table.groupby("new"):
        if len(rows) > 1:
            have = [
                set(subjects[(given == code).to_numpy() | (numbers == old)])
                for code, old in rows[["given", "old"]].to_numpy()
            ]
            names, counts = np.unique([name for some in have for name in some], return_counts=True)
            if (counts > 1).any():
                result[f"{role} {' and '.join(map(repr, rows['given']))} into {new:g}"] = names[
                    counts > 1
                ].tolist()
    return result
