"""The predictive check of reaction times: their quantiles, apart for better and for worse choices.

A model can match the times of all trials together, and yet miss that people's errors are slow or fast.
Arrays have the axes (N, S, T): subjects, sequences and trials.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ghbf.models.response import TIMES_BY_CHOICE
from ghbf.study.check_names import RT_OF_BETTER, RT_OF_WORSE
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.simulation.check_statistics import Behaviour, BetterOption, Grouping, Quantiles
from ghbf.task.trials import CHOICE, RT


class TimesOfChoices(Quantiles):
    """The quantiles of the times of choices of the better option, or else of those of a worse one.

    A trial whose options are worth the same counts for neither.
    """

    def __init__(
        self, observed: ObservedTrials, groupings: Sequence[Grouping], better: BetterOption, of_better: bool
    ) -> None:
        self._name = RT_OF_BETTER if of_better else RT_OF_WORSE
        super().__init__(observed, groupings, self._name)
        self.rows["check"] = TIMES_BY_CHOICE
        self._better = better
        self._of_better = of_better

    def summarise(self, behaviour: Behaviour) -> list[NDArray]:
        chose_better, could_have = self._better.judge(behaviour.subjects, behaviour.responses[CHOICE])
        counts = could_have & (chose_better == self._of_better)
        times = np.where(counts, behaviour.responses[RT], np.nan)
        return super().summarise(behaviour._replace(responses={self._name: times}))
