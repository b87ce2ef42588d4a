"""Warnings about subjects' fits: those that failed, and those whose Laplace evidence is in doubt.

The Laplace evidence takes a subject's posterior to be Gaussian, and importance sampling gives a second
estimate to check it by. `diagnostics` has a row for each fit of a model to a subject.
"""

from collections.abc import Iterator

import pandas as pd

from ghbf.base.status import MEANING, OK
from ghbf.errors import some_of
from ghbf.results.wording import counted

FEWEST_EFFECTIVE_DRAWS = 20
"""With fewer, importance sampling's estimate of the evidence is not used."""
LARGEST_EVIDENCE_GAP = 1
"""Between the Laplace and the sampled log evidence of a fit, before it gets a warning."""


def usable_sampled_evidence(diagnostics: pd.DataFrame) -> pd.Series:
    """Each fit's sampled log evidence, or NaN where too few draws carry the weight."""
    has_enough_draws = diagnostics["effective_draws"] >= FEWEST_EFFECTIVE_DRAWS
    return diagnostics["sampled_log_evidence"].where(has_enough_draws)


def failure_warnings(diagnostics: pd.DataFrame) -> Iterator[str]:
    """A warning for each way in which a model's fits failed, with the subjects and a remedy."""
    failed = diagnostics[diagnostics["status"] != OK]
    for (model, response, status), rows in failed.groupby(["model", "response", "status"], sort=False):
        subjects = some_of(list(rows["subject"]))
        yield f"{model}/{response} has the status {status} for {subjects}. {MEANING[status]}"


def evidence_warnings(diagnostics: pd.DataFrame) -> Iterator[str]:
    """Warnings where importance sampling contradicts the Laplace evidence, or cannot confirm it."""
    sampled = usable_sampled_evidence(diagnostics)
    gaps = (diagnostics["log_evidence"] - sampled).abs()
    contradicted = diagnostics[gaps > LARGEST_EVIDENCE_GAP]
    if len(contradicted):
        yield (
            f"The Laplace and sampled log evidences differ by more than {LARGEST_EVIDENCE_GAP} for "
            f"{counted(len(contradicted), 'fit')}: {_names_of(contradicted)}. Such a posterior is far from "
            "Gaussian, as when there is a second mode. diagnostics.csv has both evidences, and "
            "sensitivity.csv repeats any comparison of models with the sampled ones."
        )

    unconfirmed = diagnostics[(diagnostics["status"] == OK) & sampled.isna()]
    if len(unconfirmed):
        yield (
            f"Importance sampling cannot confirm the evidence of {len(unconfirmed):,} of the ok fits: "
            f"{_names_of(unconfirmed)}. Fewer than {FEWEST_EFFECTIVE_DRAWS} draws carry the weight, as when "
            "there is a second mode. See effective_draws in diagnostics.csv."
        )


def _names_of(fits: pd.DataFrame) -> str:
    """The first few of these rows of `diagnostics`, such as 'p01 under hgf/bet'."""
    return some_of([f"{fit.subject} under {fit.model}/{fit.response}" for fit in fits.itertuples()])
