"""Trials in the shapes that compiled code takes.

JAX compiles again for each new shape, so the T trials of each sequence are padded to a standard length. The
trials that are added repeat the last one, and are marked as blank, so they change no result. In shapes, N
counts datasets, S the sequences in each, and B the datasets in one batch.
"""

from functools import cached_property
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from ghbf.numerics.batches import compiled
from ghbf.numerics.padding import padded
from ghbf.task.trials import Trials

_TRIAL_AXIS = 2
"""Of arrays that lead with the axes (N, S, T)."""


def is_present(trials: Trials) -> NDArray:
    """(N, S, T): False for the blank trials."""
    return np.broadcast_to(True, trials.choices.shape) if trials.present is None else trials.present


def padded_in_time(arrays: Any) -> Any:
    """Any arrays (N, S, T, ...), alone or in tuples and dicts, at the standard length."""
    return jax.tree.map(lambda array: padded(array, _TRIAL_AXIS), arrays)


def padded_trials(trials: Trials) -> Trials:
    """A copy at the standard length. Its `present` is never None, which would need a second compilation."""
    length = trials.choices.shape[_TRIAL_AXIS]
    present = padded_in_time(is_present(trials))
    present[:, :, length:] = False
    return padded_in_time(trials)._replace(present=present)


def without_padding(arrays: Any, trials: Trials) -> Any:
    """Results (B, S, padded T, ...) as NumPy arrays, cut back to the length of these trials."""
    length = trials.choices.shape[_TRIAL_AXIS]
    return jax.tree.map(lambda array: np.asarray(array)[:, :, :length], arrays)


class TrialBatches:
    """Hands out padded batches of some datasets, with the leading axes (T, B, S).

    With time first, one trial of a whole batch lies together in memory, and is read as one vector.
    """

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._last_taken: tuple[bytes, Trials] | None = None

    def take(self, datasets: NDArray) -> Trials:
        """The batch of the datasets at these indices (B)."""
        # A search asks for the same datasets step after step, and taking them costs as much as a gradient.
        last_taken = self._last_taken
        if last_taken is None or last_taken[0] != datasets.tobytes():
            last_taken = (datasets.tobytes(), _take_datasets(self._on_device, datasets))
            self._last_taken = last_taken
        return last_taken[1]

    def take_one(self, dataset: int) -> Trials:
        """One dataset, with the leading axes (T, S)."""
        trials = padded_trials(self._trials.take(np.array([dataset])))
        return jax.device_put(trials.map(lambda array: array[0].swapaxes(0, 1)))

    @cached_property
    def _on_device(self) -> Trials:
        """All the trials, as (T, N, S). The datasets are padded too, so that `take` is seldom compiled."""

        def with_time_first(array: NDArray) -> jax.Array:
            return jax.device_put(padded(np.moveaxis(array, _TRIAL_AXIS, 0), axis=1))

        return padded_trials(self._trials).map(with_time_first)


@compiled
def _take_datasets(trials: Trials, datasets: NDArray) -> Trials:
    return trials.map(lambda array: array.take(datasets, axis=1, mode="clip"))
