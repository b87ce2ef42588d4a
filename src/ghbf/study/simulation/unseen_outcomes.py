"""Estimating each arm's mean outcome on every trial, from the outcomes that were seen nearby.

A simulated subject may choose an arm whose outcome the real person never saw, and then one must be drawn.
The same estimates tell the predictive checks which option is better, if the true chances are not given.
Arrays are (N, S, T, d): subjects, sequences of trials, trials and arms. An unseen outcome is NaN.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.study.prepare.observed import ObservedTrials
from ghbf.task.outcomes import OutcomeKind

WHOLE_SEQUENCE = 10**6
WINDOWS = (1, 2, 4, 8, 16, 32, 64, WHOLE_SEQUENCE)
"""The distances, in trials, at which the weight of an outcome may fall to 1/e."""
SHRINKAGES = (0.125, 0.25, 0.5, 1, 2)
"""The weights that the typical outcome may get, where an outcome at no distance would get 1."""
_TRIAL_AXIS = 2


class LocalMeans(NamedTuple):
    means: NDArray
    """(N, S, T, d)."""
    window: int


def estimated_means(observed: ObservedTrials, earlier_only: bool = False) -> LocalMeans:
    """The `local_means` of a study's trials. Those of a stimulus come from the trials that show it."""
    kind = observed.options.outcome_kind
    if not observed.options.stimuli:
        return local_means(observed.trials.outcomes, kind, earlier_only)

    # Each stimulus of each sequence becomes a series of its own, with an entry for each time it is shown.
    rows, positions, series = observed.showings()
    time = pd.Series(series).groupby(series).cumcount().to_numpy()
    outcomes = np.full((series.max() + 1, 1, time.max() + 1, 1), np.nan)
    outcomes[series, 0, time, 0] = observed.outcomes[rows, positions]

    of_series = local_means(outcomes, kind, earlier_only)
    means = np.zeros(observed.is_shown.shape)
    means[rows, positions] = of_series.means[series, 0, time, 0]
    return LocalMeans(observed.padded(means, 0.0), of_series.window)


def local_means(outcomes: NDArray, kind: OutcomeKind, earlier_only: bool = False) -> LocalMeans:
    """Each arm's mean on each trial, from the other `outcomes` (N, S, T, d) of its sequence.

    It is an average that weights outcomes by their nearness, and is shrunk toward 0.5 or the mean payoff.
    The window and the shrinkage are those that best predict each seen outcome from the rest. With
    `earlier_only`, a trial's mean uses nothing that came after it.
    """
    seen = ~np.isnan(outcomes)
    typical = kind.typical(outcomes)
    best = LocalMeans(np.full(outcomes.shape, typical), WHOLE_SEQUENCE)
    if not seen.any():
        return best

    best_fit = -np.inf
    for window in WINDOWS:
        total = _sum_of_neighbours(np.nan_to_num(outcomes), window, earlier_only)
        weight = _sum_of_neighbours(seen.astype(float), window, earlier_only)
        for shrinkage in SHRINKAGES:
            means = (total + shrinkage * typical) / (weight + shrinkage)
            fit = kind.goodness_of_fit(np.abs(outcomes - means)[seen])
            if fit > best_fit:
                best_fit = fit
                best = LocalMeans(means, window)
    return best


def _sum_of_neighbours(values: NDArray, window: int, earlier_only: bool) -> NDArray:
    """For each trial, the sum over the other trials of their values times exp(−distance / window)."""
    decay = np.exp(-1 / window)

    def sum_of_earlier(series: NDArray) -> NDArray:
        by_trial = np.moveaxis(series, _TRIAL_AXIS, 0)
        columns = pd.DataFrame(by_trial.reshape(len(by_trial), -1))
        up_to_last_trial = columns.ewm(alpha=1 - decay).sum().shift(fill_value=0.0)
        return np.moveaxis(decay * up_to_last_trial.to_numpy().reshape(by_trial.shape), 0, _TRIAL_AXIS)

    if earlier_only:
        return sum_of_earlier(values)
    sum_of_later = np.flip(sum_of_earlier(np.flip(values, _TRIAL_AXIS)), _TRIAL_AXIS)
    return sum_of_earlier(values) + sum_of_later
