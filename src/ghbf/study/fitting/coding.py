"""Checking whether choices, outcomes and rewards were coded as the models assume.

A baseline model, Rescorla–Wagner, is fitted to the trials as they were read, and again with each common
mistake undone. If undoing a mistake improves its evidence, the mistake was probably made.

For example, a file may write 1 for a loss and 0 for a win. Inverting its outcomes then raises the evidence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base.spelling import option, together
from ghbf.base.work_done import part_of_the_work
from ghbf.errors import some_of
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.model_spec import ModelSpec
from ghbf.study.fitting.subjects import fit_from_starts
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.settings import StudySettings
from ghbf.task.trials import Trials

SMALLEST_GAIN = 0.01
"""A recoding to which the model is blind changes the summed log evidence by far less than this."""
CLEAR_GAIN = 10.0
"""The gain in log evidence that is needed to name one subject. Rightly coded people can gain 5 or more."""

_AS_READ = "as_read"
_CHECK_THE_CODES = "Check which column, and which code, belongs to which option."


class Mistake(NamedTuple):
    """A way in which the trials may have been miscoded."""

    correction: str
    """In words, how the trials were changed to undo it."""
    corrected: Trials
    advice: str
    smallest_gain: float = SMALLEST_GAIN
    """The gain in summed log evidence below which it is not reported."""


def evidence_under_corrections(
    observed: ObservedTrials, baseline: ModelSpec, settings: StudySettings, subjects: NDArray
) -> pd.DataFrame:
    """The baseline's log evidence for the subjects at these indices: as read, and under each correction."""
    trials = observed.trials._replace(design_matrix=None).take(subjects)

    mistakes = _possible_mistakes(observed, trials)

    def log_evidence(trials: Trials) -> NDArray:
        likelihood = Likelihood(baseline.model, baseline.prior.layout, trials)
        with part_of_the_work(1 / (1 + len(mistakes))):
            return fit_from_starts(likelihood, baseline.prior, settings).log_evidence

    columns = {"subject": observed.subjects[subjects], _AS_READ: log_evidence(trials)}
    for mistake in mistakes:
        columns[mistake.correction] = log_evidence(mistake.corrected)
    return pd.DataFrame(columns)


def coding_warnings(observed: ObservedTrials, evidences: pd.DataFrame) -> Iterator[str]:
    """A warning for each likely mistake, from all subjects' log evidences under the corrections."""
    mistakes = _possible_mistakes(observed, observed.trials)
    as_read = evidences[_AS_READ].to_numpy()
    # A correction that could change nothing for some subjects was not fitted to them.
    corrected = evidences.reindex(columns=[mistake.correction for mistake in mistakes]).to_numpy(float)
    corrected = np.where(np.isnan(corrected), as_read[:, None], corrected)  # (subjects, mistakes)

    summed_gains = np.nansum(corrected - as_read[:, None], axis=0)
    # One mistake makes other corrections look like improvements too, so only the likelier ones are named.
    half_of_best_gain = summed_gains.max(initial=0.0) / 2
    best_of_subject = np.fmax.reduce(corrected, axis=1, initial=-np.inf)
    available = observed.trials.available
    on_offer = observed.options.count if available is None else available.sum(axis=-1)
    by_chance = -(np.isfinite(observed.trials.choices) * np.log(on_offer)).sum(axis=(1, 2))

    for mistake, evidence, summed_gain in zip(mistakes, corrected.T, summed_gains, strict=True):
        # A mistake is clear for a subject who, without it, chose far better than by chance.
        is_clear = evidence - np.fmax(as_read, by_chance) > CLEAR_GAIN
        is_clear &= evidence >= best_of_subject - SMALLEST_GAIN
        names = some_of(list(observed.subjects[is_clear]))

        if summed_gain > max(half_of_best_gain, mistake.smallest_gain):
            who = f" It is clear for {names}." if is_clear.any() else ""
            yield (
                f"Rescorla–Wagner's summed log evidence improves by {summed_gain:.1f} with "
                f"{mistake.correction}.{who} {mistake.advice}"
            )
        elif is_clear.any():
            least_gain = (evidence - as_read)[is_clear].min()
            yield (
                f"For {names}, Rescorla–Wagner's log evidence improves by at least {least_gain:.1f} with "
                f"{mistake.correction}. Check how their trials were coded, as under a counterbalanced key, "
                "and correct their rows."
            )


def _possible_mistakes(observed: ObservedTrials, trials: Trials) -> list[Mistake]:
    mistakes = []
    inverted = observed.options.outcome_kind.inverted(trials.outcomes)
    if inverted is not None:
        corrected = trials._replace(outcomes=inverted)
        mistakes.append(Mistake("the outcomes inverted", corrected, _how_to_invert(observed)))

    swapped = trials.rewards[..., ::-1]
    # An empty position has no reward to swap with another's.
    if trials.available is None and not np.array_equal(swapped, trials.rewards):
        mistakes.append(Mistake("the rewards swapped", trials._replace(rewards=swapped), _CHECK_THE_CODES))
        if inverted is not None:
            corrected = trials._replace(outcomes=inverted, rewards=swapped)
            mistakes.append(
                Mistake("the outcomes inverted and the rewards swapped", corrected, _CHECK_THE_CODES)
            )

    if observed.options.arms == 1 and "outcome_1" in observed.roles:
        mistakes.append(_outcome_is_of_the_choice(observed, trials))
    return mistakes


def _how_to_invert(observed: ObservedTrials) -> str:
    for role in ("outcome", "outcome_1"):
        if role in observed.roles:
            recode = option("recode", f"{role}:0=1", f"{role}:1=0")
            return f"To invert them for everyone, add {recode}. {_CHECK_THE_CODES}"
    return _CHECK_THE_CODES


def _outcome_is_of_the_choice(observed: ObservedTrials, trials: Trials) -> Mistake:
    """The column was read as the event that is bet on, and really says whether the choice won."""
    choices = trials.choices[..., None]
    event = np.where(choices == 1, trials.outcomes, 1 - trials.outcomes)
    options = together(
        option("column", f"outcome={observed.roles['outcome_1']}"),
        option("recode", "choice:0=1", "choice:1=2"),
    )
    return Mistake(
        correction="the outcome taken as that of the chosen option, and not as the event bet on",
        corrected=trials._replace(outcomes=np.where(np.isnan(choices), np.nan, event)),
        advice=f"If it is, use {options}.",
        smallest_gain=CLEAR_GAIN / 2,
    )
