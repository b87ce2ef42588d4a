"""People's trials once read: as a table, and as the padded arrays that inference works on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base import limits
from ghbf.errors import InputError
from ghbf.task.options import Options
from ghbf.task.trials import Trials

MOST_PLACES = 4 * limits.ROWS
"""Subjects × sequences × the longest sequence."""


@dataclass(frozen=True)
class Observed:
    table: pd.DataFrame
    """`subject`, `trial` (counted from 1 within a subject), and a column for each other role."""
    options: Options
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    checksums: dict[str, str] = field(default_factory=dict)
    """Of the files that were read."""

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        options: Options,
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
        checksums: dict[str, str] | None = None,
    ) -> "Observed":
        """Number the trials, check the sizes, and add a summary to the notes."""
        outcomes = [f"outcome_{arm + 1}" for arm in range(options.arms)]
        rewards = [f"reward_{code}" for code in options.codes]
        table = table.assign(trial=table.groupby("subject").cumcount() + 1)
        table = table.filter(["subject", "trial", "sequence", "interval", *outcomes, *rewards, "choice"])
        lengths = table.groupby("subject").size()
        if len(lengths) > limits.SUBJECTS or lengths.max() > limits.TRIALS:
            raise InputError(
                f"There are {len(lengths):,} subjects of up to {lengths.max():,} trials. The limits are "
                f"{limits.SUBJECTS:,} subjects and {limits.TRIALS:,} trials each. Check the subject column."
            )
        span = " to ".join(f"{n:,}" for n in sorted({lengths.min(), lengths.max()}))
        missing = f"Unseen outcomes: {table[outcomes].isna().sum(axis=None):,}."
        if "choice" in table:
            missing += f" Missed choices: {table['choice'].isna().sum():,}."
        summary = [f"Subjects: {len(lengths):,}. Trials: {len(table):,} ({span} each). {missing}"]
        if "sequence" in table:
            most = table.groupby("subject")["sequence"].nunique().max()
            summary.append(f"Each subject has up to {most:,} sequences, each with beliefs of its own.")
        observed = cls(table, options, [*summary, *notes], warnings, checksums or {})
        if np.prod(observed.shape) > MOST_PLACES:
            raise InputError(
                "Subjects × sequences × the longest sequence is {:,} × {:,} × {:,}, ".format(*observed.shape)
                + f"and the limit is {MOST_PLACES:,}. Check --reset-on, or fit the longest subjects apart."
            )
        return observed

    @property
    def has_choices(self) -> bool:
        return "choice" in self.table

    @cached_property
    def subjects(self) -> NDArray:
        return self.table["subject"].unique().to_numpy()

    @cached_property
    def places(self) -> tuple[NDArray, ...]:
        """Each row's index along the axes N, S and T."""
        subject = pd.factorize(self.table["subject"])[0]
        names = self.table.get("sequence", pd.Series(0, self.table.index))
        sequence = names.groupby(subject).transform(lambda own: pd.factorize(own)[0]).to_numpy(int)
        return subject, sequence, names.groupby([subject, sequence]).cumcount().to_numpy()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(int(index.max()) + 1 for index in self.places)

    def padded(self, values: pd.Series | pd.DataFrame | NDArray, blank: float) -> NDArray:
        """Values by row (rows, ...) as an array (N, S, T, ...)."""
        array = np.full((*self.shape, *values.shape[1:]), blank)
        array[self.places] = np.asarray(values)
        return array

    @property
    def labels(self) -> tuple[list[str], NDArray]:
        """How messages name each subject (N) and each trial (N, S, T), a blank one as ∞."""
        return [f"subject {name}" for name in self.subjects], self.padded(self.table["trial"], np.inf)

    @cached_property
    def trials(self) -> Trials:
        """A missing reward belongs to a missed choice, so the 0 in its place enters no likelihood."""
        table, codes = self.table, self.options.codes
        given = table.reindex(columns=["interval", "choice"])
        return Trials(
            self.padded(table.filter(regex="^outcome_"), np.nan),
            self.padded(given["interval"].fillna(1.0), 0.0),
            self.padded(table.reindex(columns=[f"reward_{code}" for code in codes]).fillna(0.0), 0.0),
            self.padded(given["choice"] - codes[0], np.nan),
            None if len(table) == np.prod(self.shape) else self.padded(table["trial"] > 0, False),
        )

    def streams(self, seed: int) -> list[np.random.Generator]:
        """Random numbers for each subject, keyed by name, so that the others and their order don't matter."""
        keys = (int.from_bytes(hashlib.sha256(name.encode()).digest()) for name in self.subjects)
        return [np.random.default_rng([seed, key]) for key in keys]

    def counts(self, trials: Trials) -> NDArray:
        """How many observations (N) the likelihood of these trials has: choices, or else outcomes."""
        fitted = trials.choices if self.has_choices else trials.outcomes
        return np.isfinite(fitted).reshape(len(fitted), -1).sum(axis=1)

    def by_chance(self, counts: NDArray) -> NDArray:
        """The log likelihood of so many observations under a fair coin or die."""
        return -counts * np.log(self.options.count if self.has_choices else 2)
