"""Choosing how a study's predictive checks are simulated.

A predictive check sets a statistic of the people's behaviour beside that of a fitted model's simulations.

In a free run the model plays the task by itself, and learns from its own choices. That is the sterner test,
but it needs the outcomes of choices that the person never made. Estimating those from the outcomes that were
seen will not do: people leave an arm after bad luck and stay after good luck, and the estimates blur
reversals. The model then plays another task than the people did, and fails its checks even if it is true.

So a free run is used only where the task is known. Otherwise each response is drawn one step ahead of the
person's real history. A schedule is each arm's true chance on every trial.
"""

from typing import NamedTuple

import pandas as pd

from ghbf.study.check_names import FREE_RUN, ONE_STEP
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.simulation.schedule import outcomes_are_shared, reversals_follow_choices
from ghbf.study.simulation.world import feedback_in
from ghbf.task.trials import CHOICE


class CheckMethod(NamedTuple):
    name: str
    """`FREE_RUN` or `ONE_STEP`."""
    obstacle: str = ""
    """What rules out a free run, as a clause."""
    reversals_follow_choices: bool = False

    @property
    def notes(self) -> list[str]:
        if self.name == FREE_RUN:
            return []
        return [
            f"The predictive checks look one trial ahead of each person's history, because {self.obstacle}."
        ]


def check_method(observed: ObservedTrials) -> CheckMethod:
    """A free run if the trials say what any other choice would have led to, and otherwise one step ahead."""
    if observed.environment:  # Its draws are of a task of the same kind, and not of the one that people met.
        return CheckMethod(ONE_STEP, "the outcomes that other responses would have led to are unknown")
    if CHOICE not in observed.response_columns:
        return CheckMethod(FREE_RUN)
    has_schedule = observed.probabilities is not None
    has_stimuli = observed.options.stimuli > 0
    if has_schedule and not has_stimuli and reversals_follow_choices(observed):
        return CheckMethod(ONE_STEP, "the reversals come sooner after good choices", True)

    if has_schedule and has_stimuli and _chances_of_stimuli_change(observed):
        return CheckMethod(ONE_STEP, "the stimuli's chances change, perhaps in answer to the choices")

    feedback = feedback_in(observed, "design")
    if not feedback.is_clear:
        return CheckMethod(ONE_STEP, "it is not clear which outcomes another choice would have shown")
    if feedback.count_lacking(observed.outcomes) == 0:
        return CheckMethod(FREE_RUN)
    if not has_schedule:
        return CheckMethod(ONE_STEP, "the outcomes of the choices that were not made are unknown")
    if outcomes_are_shared(observed):
        obstacle = "people seem to share one list of outcomes, which fresh draws would not reproduce"
        return CheckMethod(ONE_STEP, obstacle)
    return CheckMethod(FREE_RUN)


def _chances_of_stimuli_change(observed: ObservedTrials) -> bool:
    """Whether any stimulus has more than one true chance within a sequence."""
    assert observed.probabilities is not None
    rows, positions, stimulus = observed.showings()
    return bool(pd.Series(observed.probabilities[rows, positions]).groupby(stimulus).nunique().max() > 1)
