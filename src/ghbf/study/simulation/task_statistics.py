"""The predictive checks of the go/no-go task and of the two-step task.

A predictive check sets a statistic of the people's behaviour beside that of a fitted model's simulations.
Both statistics here pair a response only with earlier trials. So they also suit a model that responds one
step ahead of the person's real history.

Arrays have the axes (N, S, T): subjects, sequences and trials. A sequence is a run of trials that starts with
fresh beliefs. A grouping divides the trials into conditions.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.models.task_checks import GO_BY_CUE, STAY_BY_TRANSITION
from ghbf.study.check_names import GO, STAYS
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.simulation.check_statistics import BINS, Behaviour, Grouping, Share, Statistic, Tally, bin_of
from ghbf.task.trials import CHOICE, STATE

MOST_CUES = 8
"""Sequences with more names than this are taken together, as the one statistic `GO`."""
_ACTING = 1
"""The index of the option that is written as choice 2."""


class GoByCue(Share):
    """The share of go responses to each cue, in bins of that cue's trials. A cue is a sequence's name."""

    def __init__(self, observed: ObservedTrials, groupings: Sequence[Grouping]) -> None:
        cue, statistics = _cues(observed)
        super().__init__(observed, groupings, points=len(statistics) * BINS)
        showing = observed.places.trial
        self._cell_of_trial = self._cells([cue * BINS + bin_of(showing)] * len(groupings))

        cell_of_row = self._cell_of_trial[observed.places].ravel()
        mean_trial = pd.Series(np.repeat(showing + 1, len(groupings))).groupby(cell_of_row).mean()
        self.rows = self._rows(GO, mean_trial.reindex(range(self._cell_count)).to_numpy()).assign(
            statistic=np.tile(np.repeat(statistics, BINS), len(self._conditions)), check=GO_BY_CUE
        )

    def summarise(self, behaviour: Behaviour) -> Tally:
        choice = np.asarray(behaviour.responses[CHOICE])
        return self._tally(self._cell_of_trial[behaviour.subjects], choice == _ACTING, ~np.isnan(choice))


def _cues(observed: ObservedTrials) -> tuple[NDArray, list[str]]:
    """The index of each trial's cue (rows), and the name of each cue's statistic."""
    table = observed.table
    if "sequence" not in table or table["sequence"].nunique() > MOST_CUES:
        return np.zeros(len(table), int), [GO]
    cue, names = pd.factorize(table["sequence"], sort=True)
    return cue, [f"{GO}_{name}" for name in names]


class StayByTransition(Share):
    """The share of repeated first choices, by the last trial's reward and its kind of transition.

    A transition is common if choice a led to state a. A pair of trials belongs to the condition of the first.
    """

    def __init__(self, observed: ObservedTrials, groupings: Sequence[Grouping]) -> None:
        super().__init__(observed, groupings, points=len(STAYS))
        self._first_cell_of_trial = self._cells([0] * len(groupings))
        self.rows = self._rows("", np.nan).assign(
            statistic=np.tile(STAYS, len(self._conditions)), check=STAY_BY_TRANSITION
        )

    def summarise(self, behaviour: Behaviour) -> Tally:
        history = behaviour.history
        choice = np.asarray(history.observed[CHOICE])
        state = np.asarray(history.observed[STATE])
        has_outcome = np.asarray(history.chosen * history.seen).any(axis=-1)
        is_unrewarded = np.asarray(history.chosen * history.outcomes).sum(axis=-1) <= 0
        is_rare = state != choice + 1
        place_in_stays = 2 * is_unrewarded + is_rare
        cells = self._first_cell_of_trial[behaviour.subjects] + place_in_stays[..., None]

        next_choice = np.full(choice.shape, np.nan)
        next_choice[..., :-1] = behaviour.responses[CHOICE][..., 1:]
        counts = has_outcome & ~np.isnan(state) & ~np.isnan(next_choice)
        return self._tally(cells, next_choice == choice, counts)


def task_statistics(observed: ObservedTrials, groupings: Sequence[Grouping]) -> list[Statistic]:
    """The statistics that the study's learners ask for."""
    kinds: dict[str, Callable[..., Statistic]] = {GO_BY_CUE: GoByCue, STAY_BY_TRANSITION: StayByTransition}
    return [kinds[name](observed, groupings) for name in observed.task_checks]
