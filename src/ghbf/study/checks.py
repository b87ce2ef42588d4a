"""Signs that trials were coded or scaled in another way than the models assume."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ghbf.inference.likelihood import Likelihood
from ghbf.inference.priors import Prior
from ghbf.models.response import INVERSE_TEMPERATURE
from ghbf.study.candidates import Candidate
from ghbf.study.observed import Observed
from ghbf.study.settings import StudySettings
from ghbf.study.subjects import fit_from_starts

SMALLEST_GAIN = 0.01
"""A recoding to which the model is blind changes the summed log evidence by far less than this."""


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


def scale_warnings(observed: Observed, candidates: Sequence[Candidate]) -> Iterator[str]:
    """The default prior on ζₐ suits rewards of order 1, and those on the learners, intervals of order 1."""
    table = observed.table
    if "interval" in table and not 0.2 <= (typical := table["interval"].median()) <= 5:
        yield (
            f"The median interval is {typical:g}, and the priors take a typical one as 1. Rescale the column."
        )
    scale = table.filter(regex="^reward_").abs().mean(axis=None) if observed.has_choices else np.nan
    if scale == 0:
        yield "Every reward is 0. Check the reward columns."
        return
    for _, prior in candidates:
        if INVERSE_TEMPERATURE.name in prior.layout.labels:
            place = prior.layout.labels.index(INVERSE_TEMPERATURE.name)
            suited = INVERSE_TEMPERATURE.mean - np.log(scale)
            if abs(prior.mean[place] - suited) > 2 * max(prior.sd[place], 1):
                yield (
                    f"Rewards average {scale:.3g}, a scale that defeats the prior on "
                    "inverse_temperature. Rescale "
                    f"them to about 1, or set that prior's mean to {suited:.1f} with --priors."
                )
                return


def coding_warnings(observed: Observed, rw: Candidate, settings: StudySettings) -> Iterator[str]:
    """Fit Rescorla–Wagner to the trials as read, and as they would be under the usual mistakes."""
    trials = observed.trials
    inverted, swapped = {"outcomes": 1 - trials.outcomes}, {"rewards": trials.rewards[..., ::-1]}
    changes = {"the outcomes inverted": inverted}
    if not np.array_equal(swapped["rewards"], trials.rewards):
        changes |= {
            "the rewards swapped": swapped,
            "the outcomes inverted and the rewards swapped": inverted | swapped,
        }
    as_read, *others = (
        fit_from_starts(
            Likelihood(rw.model, rw.prior.layout, trials._replace(**change)), rw.prior, settings
        ).log_evidence
        for change in ({}, *changes.values())
    )
    for words, evidence in zip(changes, others, strict=True):
        if (gain := np.nansum(evidence - as_read)) > SMALLEST_GAIN:
            yield (
                f"Rescorla–Wagner's summed log evidence improves by {gain:.1f} with {words}. "
                "Check which column, and which code, belongs to which option."
            )


def group_prior_warnings(candidate: Candidate, group: Prior) -> Iterator[str]:
    """Where the trials say little about a parameter, EM can let its variance run away or collapse."""
    for name, first, sd in zip(group.layout.labels, candidate.prior.sd, group.sd, strict=True):
        if not first / 10 < sd < 3 * first:
            yield (
                f"The group's deviation for {name} of {candidate.name} went from {first:.2g} to {sd:.2g}. "
                "The trials may not determine it: check with 'ghbf recover', or fix the parameter."
            )


def chance_warnings(observed: Observed, diagnostics: pd.DataFrame) -> Iterator[str]:
    subjects = diagnostics.groupby("subject", sort=False)
    best = subjects[["log_likelihood", "chance_log_likelihood", "n_observations"]].max()
    what = "choices" if observed.has_choices else "outcomes"
    if empty := list(best.index[best["n_observations"] == 0]):
        yield f"There are no {what} for {listed(empty)}, so their estimates are the prior's."
    if poor := list(best.index[best["log_likelihood"] < best["chance_log_likelihood"] - 1e-9]):
        yield (
            f"Every model fits the {what} worse than a coin for {len(poor):,} of {len(best):,} subjects: "
            f"{listed(poor)}. They may have guessed, or the coding may be reversed."
        )
    if observed.has_choices:
        varied = observed.table.groupby("subject", sort=False)["choice"].nunique()
        if constant := list(varied.index[varied == 1]):
            yield f"The choice never varies for {listed(constant)}. Check its codes."
