"""Reading the labels of means.csv. A cell is a group, a condition, or one of each."""

import re

EVERYONE = "all"
"""The label of a cell that names no group and no condition."""


def levels_in(label: str) -> dict[str, str]:
    """The level that a cell's label gives to each column.

    >>> levels_in("group=mild, treated, block=stable"), levels_in("all")
    ({'group': 'mild, treated', 'block': 'stable'}, {})
    """
    if label == EVERYONE:
        return {}
    parts = re.split(r", (?=[^,=]+=)", label)
    return {column: level for column, _, level in (part.partition("=") for part in parts)}
