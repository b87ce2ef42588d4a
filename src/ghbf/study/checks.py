"""Signs that trials were coded or scaled in another way than the models assume."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.data.roles import flag
from ghbf.errors import listed
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.priors import Prior
from ghbf.models.response import INVERSE_TEMPERATURE
from ghbf.study.candidates import Candidate
from ghbf.study.observed import Observed
from ghbf.study.scale import BINARY_SD, payoff_scale
from ghbf.study.settings import StudySettings
from ghbf.study.subjects import fit_from_starts

SMALLEST_GAIN = 0.01
"""A recoding to which the model is blind changes the summed log evidence by far less than this."""
CLEAR_GAIN = 5.0
CHOSEN = "the outcome taken as that of the chosen option, and not as the event bet on"


def scale_warnings(observed: Observed, candidates: Sequence[Candidate]) -> Iterator[str]:
    """The default prior on ζₐ suits rewards of order 1, and those on the learners, intervals of order 1."""
    table = observed.table
    if "interval" in table and not 0.2 <= (typical := table["interval"].median()) <= 5:
        yield (
            f"The median interval is {typical:g}, and the priors take a typical one as 1. Rescale the column."
        )
    scale = table.filter(regex="^reward_").abs().mean(axis=None) if observed.has_choices else np.nan
    if observed.options.outcome == "payoff":
        scale = payoff_scale(observed)[1] / BINARY_SD
    if scale == 0:
        yield "Every reward is 0. Check the reward columns."
        return
    for _, prior in candidates:
        if INVERSE_TEMPERATURE.name in prior.layout.labels:
            place = prior.layout.labels.index(INVERSE_TEMPERATURE.name)
            suited = INVERSE_TEMPERATURE.mean - np.log(scale)
            if abs(prior.mean[place] - suited) > 2 * max(prior.sd[place], 1):
                yield (
                    f"Rewards are of size {scale:.3g}, a scale that defeats the prior on "
                    "inverse_temperature. Rescale "
                    f"them to about 1, or set that prior's mean to {suited:.1f} with --priors."
                )
                return


def _mistakes(observed: Observed) -> dict[str, tuple[dict[str, NDArray], str]]:
    """The usual ones: by their words, how the trials would be without each, and its cure."""
    trials, options, roles = observed.trials, observed.options, observed.roles
    check = "Check which column, and which code, belongs to which option."
    role = next((role for role in ("outcome", "outcome_1") if role in roles), "")
    cure = (
        f"To invert them for everyone, add --recode {role}:0=1 --recode {role}:1=0. {check}"
        if role
        else check
    )
    inverted = {"outcomes": -trials.outcomes if options.outcome == "payoff" else 1 - trials.outcomes}
    swapped = {"rewards": trials.rewards[..., ::-1]}
    result = {"the outcomes inverted": (inverted, cure)} if options.outcome != "category" else {}
    if not np.array_equal(swapped["rewards"], trials.rewards):
        result["the rewards swapped"] = swapped, check
        if options.outcome == "binary":
            result["the outcomes inverted and the rewards swapped"] = inverted | swapped, check
    if options.arms == 1:
        won = np.where(trials.choices[..., None] == 1, trials.outcomes, 1 - trials.outcomes)
        flags = f"{flag('column', 'outcome=' + roles['outcome_1'])} --recode choice:0=1 --recode choice:1=2"
        result[CHOSEN] = (
            {"outcomes": np.where(np.isnan(trials.choices[..., None]), np.nan, won)},
            f"If it is, use {flags}.",
        )
    return result


def coding_warnings(observed: Observed, rw: Candidate, settings: StudySettings) -> Iterator[str]:
    """Fit Rescorla–Wagner to the trials as read, and as they would be without the usual mistakes."""
    mistakes = _mistakes(observed)
    as_read, *others = (
        fit_from_starts(
            Likelihood(rw.model, rw.prior.layout, observed.trials._replace(**change)), rw.prior, settings
        ).log_evidence
        for change in ({}, *(change for change, _ in mistakes.values()))
    )
    # One mistake makes others look like improvements too, so only the likelier are named.
    least = max([SMALLEST_GAIN, *(np.nansum(evidence - as_read) / 2 for evidence in others)])
    for (words, (_, cure)), evidence in zip(mistakes.items(), others, strict=True):
        # A mistake is one person's only if, without it, they chose far better than by chance.
        chance = observed.by_chance(observed.counts(observed.trials))
        likeliest = evidence >= np.fmax.reduce(others) - SMALLEST_GAIN
        clear = (evidence - np.fmax(as_read, chance) > CLEAR_GAIN) & likeliest
        who = f" It is clear for {listed(list(observed.subjects[clear]))}." * bool(clear.any())
        if (gain := np.nansum(evidence - as_read)) > max(least, CLEAR_GAIN * (words == CHOSEN)):
            yield f"Rescorla–Wagner's summed log evidence improves by {gain:.1f} with {words}.{who} {cure}"
        elif clear.any():
            yield (
                f"For {listed(list(observed.subjects[clear]))}, Rescorla–Wagner's log evidence improves by "
                f"at least {(evidence - as_read)[clear].min():.1f} with {words}. Check how their trials "
                "were coded, as under a counterbalanced key, and correct their rows."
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
        yield (
            f"There are no {what} for {listed(empty)}, so their estimates are the prior's. Check their "
            "column, or drop them with --where subject!=NAME."
        )
    if poor := list(best.index[best["log_likelihood"] < best["chance_log_likelihood"] - 1e-9]):
        yield (
            f"Every model fits the {what} worse than a coin for {len(poor):,} of {len(best):,} subjects: "
            f"{listed(poor)}. They may have guessed, or the coding may be reversed."
        )
    if observed.has_choices:
        varied = observed.table.groupby("subject", sort=False)["choice"].nunique()
        if constant := list(varied.index[varied == 1]):
            yield f"The choice never varies for {listed(constant)}. Check its codes."
