"""A user's file or DataFrame as cells of text under a header. Nothing is interpreted yet."""

import re
from dataclasses import dataclass, field

import pandas as pd

from ghbf.base import limits
from ghbf.errors import InputError, suggest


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
    from_path: dict[str, str] = field(default_factory=dict)
    """The columns that --name-pattern took from its path, with their values."""

    def place(self, position: int, column: str) -> str:
        return f"{self.name}, row {self.cells.index[position]}, column '{column}'"

    def column(self, name: str, option: str) -> str:
        """The column that a user named in an option."""
        found = [own for own in self.cells if plain_name(own) == plain_name(name)]
        if not found:
            raise InputError(f"{self.name} has no column '{name}', for {option}. {suggest(name, self.shown)}")
        if len(found) > 1:
            raise InputError(
                f"{self.name} has {len(found)} columns named '{plain_name(name)}'. Rename all but one."
            )
        return found[0]

    @property
    def shown(self) -> list[str]:
        """As much of the header as a message can quote."""
        return [name[:40] for name in self.cells.columns[:40] if name]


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
