"""What `fit` and `recover` return. docs/results.md describes the tables."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ghbf.results.folder import Folder
from ghbf.study.request import Study
from ghbf.study.storage import make_room, store


@dataclass(frozen=True, eq=False, kw_only=True)
class _Result:
    notes: Sequence[str]
    """What was read, and what was assumed."""
    warnings: Sequence[str]
    _study: Study = field(repr=False)
    _kind: ClassVar[str]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables, the report and their provenance, as the command does."""
        with Folder(Path(folder)).claimed(self._kind) as claimed:
            if replaced := make_room(claimed, self._study):
                warnings.warn(replaced, stacklevel=2)
            self._store(claimed)

    def _store(self, folder: Folder) -> None:
        store(folder, self._study, vars(self))


@dataclass(frozen=True, eq=False, kw_only=True)
class FitResult(_Result):
    """Each table is also a CSV file of the same name in a saved folder."""

    fits: pd.DataFrame
    parameters: pd.DataFrame
    beliefs: pd.DataFrame
    group: pd.DataFrame
    sensitivity: pd.DataFrame
    predictions: pd.DataFrame
    diagnostics: pd.DataFrame
    widths: pd.DataFrame
    priors: dict[str, Any]
    """The priors of the fits, which are the group's if `hierarchical`. Pass them on as `priors`."""
    _kind = "fit"


@dataclass(frozen=True, eq=False, kw_only=True)
class RecoveryResult(_Result):
    """Each table is also a CSV file of the same name in a saved folder."""

    recovery: pd.DataFrame
    estimates: pd.DataFrame
    confusion: pd.DataFrame
    _kind = "recover"
