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
    present: NDArray | None = None
    """(N, S, T): False for the blank trials. None if there are none."""
    design: NDArray | None = None
    """(N, S, T, P): the terms that parameters vary with, if any do."""

    @classmethod
    def regular(cls, outcomes: NDArray, rewards: NDArray, choices: NDArray) -> "Trials":
        """One sequence a dataset, at intervals of 1. The arguments lack the axis S."""
        arrays = outcomes, np.ones(choices.shape), rewards, choices
        return cls._make([*(np.asarray(array, dtype=float)[:, None] for array in arrays), None, None])

    def take(self, datasets: NDArray) -> "Trials":
        return Trials._make(None if array is None else array[datasets] for array in self)

    def only(self, kept: NDArray) -> "Trials":
        """The same trials, blank wherever `kept` (broadcast to N, S, T) is False. Blanks must come last."""
        return Trials(
            np.where(kept[..., None], self.outcomes, np.nan),
            np.where(kept, self.intervals, 0.0),
            self.rewards,
            np.where(kept, self.choices, np.nan),
            np.broadcast_to(kept, self.choices.shape) & (True if self.present is None else self.present),
            self.design,
        )
