"""--name-pattern: columns taken from a file's path, and the order that they give a subject's files."""

import re
from dataclasses import replace
from pathlib import Path
from string import Formatter

from ghbf.data.cells import likeness
from ghbf.data.sheets import Sheet, plain_name
from ghbf.errors import InputError

MOST_FIELDS = 8


def _expression(pattern: str, greedy: bool) -> tuple[re.Pattern, list[str]]:
    """A field, or `*`, stands for anything within one part of a path. A repeated field has one value."""
    try:
        parts = list(Formatter().parse(pattern.replace("*", "{}")))
    except ValueError as error:
        raise InputError(f"--name-pattern: {error}. Write it as 'sub-{{subject}}_run-{{run}}.csv'.") from None
    expression, names, anything = "", list[str](), "[^/]+" if greedy else "[^/]+?"
    for literal, name, form, _ in parts:
        expression += re.escape(literal)
        if name in names:
            expression += f"(?:\\{names.index(name) + 1})"
        elif name:
            expression += f"({r'[0-9]+' if form == 'd' else anything})"
            names.append(name)
        elif name is not None:
            expression += anything.replace("+", "*")
    if not names or len(parts) > MOST_FIELDS + 1:
        raise InputError(
            f"--name-pattern needs 1 to {MOST_FIELDS} fields, as in 'sub-{{subject}}_run-{{run}}.csv'."
        )
    return re.compile(expression + r"\Z"), names


def with_path_columns(sheet: Sheet, path: Path, pattern: str) -> tuple[Sheet, str | None]:
    """The sheet with a column for each field, and a warning if the path fits in more than one way."""
    end = "/".join(path.absolute().parts[-1 - pattern.count("/") :])
    (expression, names), (other, _) = _expression(pattern, False), _expression(pattern, True)
    found, otherwise = expression.search(end), other.search(end)
    if not (found and otherwise):
        raise InputError(
            f"--name-pattern '{pattern}' does not fit the end of {path}. Correct it, or leave that file out."
        )
    values, cells = dict(zip(names, found.groups(), strict=True)), sheet.cells.copy()
    for name, value in values.items():
        for place in [n for n, own in enumerate(cells) if plain_name(own) == plain_name(name)]:
            own = cells.iloc[:, place]
            if (count := own[own != ""].drop_duplicates().map(likeness).nunique()) > 1:
                raise InputError(
                    f"{sheet.name} has a column '{name}' with {count} values, and --name-pattern gives it "
                    "one. Give the field another name."
                )
            cells.columns = [f"{old}_in_file" if n == place else old for n, old in enumerate(cells)]
        cells[name] = value
    read = ", ".join(f"{name} '{value}'" for name, value in values.items())
    doubt = (
        f"--name-pattern fits {path} in more than one way, and was read as {read}. If that is wrong, spell "
        "more of the name out."
    )
    return replace(
        sheet, cells=cells, from_path=values
    ), doubt if found.groups() != otherwise.groups() else None


def natural_key(text: str) -> list[tuple[str, int]]:
    """'run-2' sorts before 'run-10'."""
    return [
        (words.casefold(), int(digits or -1)) for words, digits in re.findall(r"([^0-9]*)([0-9]{0,30})", text)
    ]


def plainly_ordered(values: list[str]) -> bool:
    """Whether the values differ only in numbers whose order is beyond doubt, as 31-01-2024's is not."""
    keys = list(map(natural_key, values))
    if len({tuple(words for words, _ in key) for key in keys}) > 1:
        return False
    return not any(
        re.search(r"(?<![0-9])[0-9]{1,2}[-_.][0-9]{1,2}[-_.](19|20)[0-9]{2}(?![0-9])", value)
        for value in values
    )
