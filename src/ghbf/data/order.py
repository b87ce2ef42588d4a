"""Putting each subject's rows in the order in which they happened."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.data.cells import likeness
from ghbf.data.paths import natural_key, plainly_ordered
from ghbf.data.roles import Reading
from ghbf.data.sheets import Sheet, plain_name
from ghbf.errors import InputError


def _file_ranks(sheets: Sequence[Sheet], reading: Reading) -> tuple[NDArray, list[str]]:
    """Each file's place by its path's fields but the subject, equal where those are, and the fields."""
    subject = plain_name(reading.columns.get("subject", "subject"))
    fields = [name for name in sheets[0].from_path if plain_name(name) != subject]
    keys = [tuple(tuple(natural_key(sheet.from_path[name])) for name in fields) for sheet in sheets]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([ranks[key] for key in keys]), fields


def _doubtful_order(
    sheets: Sequence[Sheet], files: pd.DataFrame, fields: list[str], reading: Reading
) -> list[str]:
    """Words such as 'post' and 'pre' say nothing of order, which matters unless beliefs start afresh."""
    fresh = [name for name in fields if plain_name(name) in map(plain_name, reading.reset_on)]
    for subject, own in files.sort_values("rank").groupby("subject", sort=False)["file"]:
        if len(own) > 1:
            values = pd.DataFrame([sheets[file].from_path for file in own])
            for _, rows in values.groupby(fresh) if fresh else [(None, values)]:
                for name in (name for name in fields if not plainly_ordered(list(rows[name]))):
                    return [
                        f"The files of subject {subject} were taken in the order {name} = "
                        f"{', '.join(rows[name].unique())}, and learning runs on from each to the next. If "
                        f"it should not, add --reset-on {name}. If the order is another, number the files, "
                        "or give --column trial=NAME."
                    ]
    return []


def _check_subjects(sheets: Sequence[Sheet], files: pd.DataFrame, numbered: bool) -> None:
    files = files.assign(alike=files["subject"].map(likeness))
    for key, cause in ((["alike"], "spelling"), (["subject", "rank"], "order")):
        rows = files.drop_duplicates("subject") if cause == "spelling" else files[: 0 if numbered else None]
        if (twice := rows.duplicated(key)).any():
            other = rows[twice].iloc[0]
            one = rows[(rows[key] == other[key]).all(axis=1)].iloc[0]
            where = f"{sheets[one['file']].name} and {sheets[other['file']].name}"
            raise InputError(
                f"Is '{one['subject']}' the same as '{other['subject']}', in {where}? Spell them alike if "
                "so, and clearly apart if not."
                if cause == "spelling"
                else (
                    f"Subject '{one['subject']}' is in both {where}, and nothing says which came first. "
                    "Take the order from their names, as in --name-pattern "
                    "'sub-{subject}_run-{run}.csv', or from running numbers with --column trial=NAME. "
                    "Give different people different names."
                )
            )


def in_order(sheets: Sequence[Sheet], table: pd.DataFrame, reading: Reading) -> tuple[NDArray, list[str]]:
    """The rows' order, and warnings. `file` in the table is each row's index in `sheets`."""
    ranks, fields = _file_ranks(sheets, reading)
    table = table.filter(["subject", "sequence", "trial", "file"]).assign(rank=ranks[table["file"]])
    files = table.drop_duplicates(["subject", "file"])
    _check_subjects(sheets, files, "trial" in table)
    warnings = _doubtful_order(sheets, files, fields, reading)
    subjects = pd.factorize(table["subject"])[0]
    if "trial" not in table:
        spread = files["subject"].duplicated().any()
        return np.lexsort((table["rank"], subjects)) if spread else np.arange(len(table)), warnings

    # A subject's numbers may run through all its files, or start again in each file or each sequence.
    def repeats(*keys: str) -> NDArray:
        return table.duplicated(["subject", *keys, "trial"]).groupby(subjects).transform("any").to_numpy()

    within = ["rank", *["sequence"] * ("sequence" in table)]
    if (twice := table.duplicated(["subject", *within, "trial"])).any():
        row = table[twice].iloc[0]
        raise InputError(
            f"Subject '{row['subject']}' has trial {row['trial']:g} twice, the second time in "
            f"{sheets[row['file']].name}. If the numbers start again in each block or file, add --reset-on "
            "or --name-pattern, or map running numbers. If a row is doubled, delete it."
        )
    sequences = table.groupby(["subject", *within], sort=False).ngroup()
    keys = table["trial"], sequences * repeats("rank"), table["rank"] * repeats(), subjects
    return np.lexsort(keys), warnings if repeats().any() else []
