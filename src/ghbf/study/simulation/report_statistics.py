"""The predictive checks of reports: the update against the prediction error, and the share of repeats.

A report is a number that a person gives before the outcome, such as a predicted position. A predictive check
sets a statistic of the people's reports beside that of a fitted model's simulations.

The prediction error is the outcome minus the report. The update is the change to the next report on the same
arm or stimulus. Both are read from the reports alone, so people and models are measured in the same way.
Arrays have the axes (N, S, T): subjects, sequences and trials.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.models.response import UPDATES
from ghbf.study.check_names import PREDICTION_ERROR, REPEAT, UPDATE
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.prepare.report_scale import moves, on_next_showing, reported_outcomes
from ghbf.study.simulation.check_statistics import Behaviour, Grouping, Values
from ghbf.task.trials import REPORT

ERROR_BINS = 8
_USUAL_SHARE = 0.98
"""The bins cover this share of people's errors, and the last one also takes the larger ones."""


class _Mean:
    """The mean of some number over the trials of each condition, in each of several bins."""

    def __init__(self, observed: ObservedTrials, groupings: Sequence[Grouping], name: str, bins: int) -> None:
        self._bins = bins
        self._conditions = [
            (observed.padded(grouping.condition, 0), len(grouping.names)) for grouping in groupings
        ]
        names = np.repeat([name for grouping in groupings for name in grouping.names], bins)
        self.rows = pd.DataFrame({"condition": names, "statistic": name, "trial": np.nan, "check": UPDATES})

    def combine(self, summaries: Sequence[NDArray]) -> Values:
        totals, counts = np.sum(summaries, axis=0)
        return Values(value=totals / np.where(counts > 0, counts, np.nan), n=counts.astype(int))

    def _sum(self, subjects: NDArray, values: NDArray, bins: NDArray | int = 0) -> NDArray:
        """The total and the number of the values (n, S, T) that are not NaN, for each row: (2, rows)."""
        counts = ~np.isnan(values)
        sums = []
        for condition, levels in self._conditions:
            cells = (condition[subjects] * self._bins + bins)[counts]
            size = levels * self._bins
            sums.append([np.bincount(cells, values[counts], size), np.bincount(cells, minlength=size)])
        return np.concatenate(sums, axis=1)


class UpdateCurve(_Mean):
    """The mean update toward the outcome, in equal bins of the prediction error's size."""

    def __init__(self, observed: ObservedTrials, groupings: Sequence[Grouping]) -> None:
        super().__init__(observed, groupings, UPDATE, ERROR_BINS)
        next_trial = on_next_showing(observed, observed.places.trial)
        self._next_trial = observed.padded(np.nan_to_num(next_trial).astype(int), 0)
        # An outcome with no trial after it leads to no update.
        outcomes = np.where(np.isnan(next_trial), np.nan, reported_outcomes(observed))
        self._outcomes = observed.padded(outcomes, np.nan)

        everyone = np.arange(len(observed.subjects))
        sizes, _ = self._errors_and_updates(everyone, observed.trials.observed[REPORT])
        usual_size = np.nanquantile(sizes, _USUAL_SHARE) if np.isfinite(sizes).any() else 0
        self._edges = np.linspace(0, usual_size, ERROR_BINS + 1)[1:-1]
        mean_sizes = self.combine([self._sum(everyone, sizes, np.digitize(sizes, self._edges))])
        self.rows[PREDICTION_ERROR] = mean_sizes.value

    def summarise(self, behaviour: Behaviour) -> NDArray:
        sizes, updates = self._errors_and_updates(behaviour.subjects, behaviour.responses[REPORT])
        return self._sum(behaviour.subjects, updates, np.digitize(sizes, self._edges))

    def _errors_and_updates(self, subjects: NDArray, reports: NDArray) -> tuple[NDArray, NDArray]:
        """Each error's size, and the update in its direction. Both are NaN if either is not defined."""
        errors = self._outcomes[subjects] - reports
        changes = np.take_along_axis(reports, self._next_trial[subjects], axis=-1) - reports
        updates = np.where(errors == 0, np.nan, np.sign(errors) * changes)
        return np.where(np.isnan(updates), np.nan, np.abs(errors)), updates


class Repeats(_Mean):
    """The share of reports that are within half a `step` of the last one."""

    def __init__(self, observed: ObservedTrials, groupings: Sequence[Grouping], step: float) -> None:
        super().__init__(observed, groupings, REPEAT, bins=1)
        self._step = step

    def summarise(self, behaviour: Behaviour) -> NDArray:
        distances = moves(np.asarray(behaviour.responses[REPORT]))
        is_repeat = np.where(np.isnan(distances), np.nan, distances < self._step / 2)
        return self._sum(behaviour.subjects, is_repeat)
