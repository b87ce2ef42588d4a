"""Trials as the mathematics sees them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Trials(NamedTuple):
    """N datasets, each of S sequences of T trials. Sequences share parameters and have beliefs of their own.

    A sequence shorter than T ends in blank trials: nothing is seen or chosen, and no time passes.
    """

    outcomes: NDArray
    """(N, S, T, d): 0, 1, or NaN if unseen."""
    intervals: NDArray
    """(N, S, T): ε."""
    rewards: NDArray
    """(N, S, T, m): what each option would pay."""
    choices: NDArray
    """(N, S, T): the option's index, from 0, or NaN if there was no choice."""

    @classmethod
    def regular(cls, outcomes: NDArray, rewards: NDArray, choices: NDArray) -> "Trials":
        """One sequence a dataset, at intervals of 1. The arguments lack the axis S."""
        arrays = outcomes, np.ones(choices.shape), rewards, choices
        return cls(*(np.asarray(array, dtype=float)[:, None] for array in arrays))

    def take(self, datasets: NDArray) -> "Trials":
        return Trials(*(array[datasets] for array in self))

    def only(self, kept: NDArray) -> "Trials":
        """The same trials, blank wherever `kept` (broadcast to N, S, T) is False."""
        return Trials(
            np.where(kept[..., None], self.outcomes, np.nan),
            np.where(kept, self.intervals, 0.0),
            self.rewards,
            np.where(kept, self.choices, np.nan),
        )
