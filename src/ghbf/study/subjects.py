"""One model fitted to every subject, with its diagnostics and beliefs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit, seeded_starts
from ghbf.inference.group_prior import estimate_group_prior
from ghbf.inference.importance import sample_evidence
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.priors import Prior
from ghbf.inference.tables import (
    belief_columns,
    breakdown_trials,
    fits_table,
    parameters_table,
    regressor_columns,
)
from ghbf.results.tables import FIT_COLUMNS, PARAMETER_COLUMNS
from ghbf.study.candidates import Candidate
from ghbf.study.observed import Observed
from ghbf.study.settings import StudySettings
from ghbf.task.trials import Trials


class Fitted(NamedTuple):
    likelihood: Likelihood
    fits: Fits
    settled: bool
    """False if the group's prior was asked for, and EM did not converge."""


def fit_from_starts(likelihood: Likelihood, prior: Prior, settings: StudySettings) -> Fits:
    return fit(likelihood, prior, seeded_starts(prior, settings.starts, settings.seed))


def fit_subjects(candidate: Candidate, trials: Trials, settings: StudySettings) -> Fitted:
    likelihood = Likelihood(candidate.model, candidate.prior.layout, trials)
    fits = fit_from_starts(likelihood, candidate.prior, settings)
    if not settings.hierarchical:
        return Fitted(likelihood, fits, True)
    group, settled = estimate_group_prior(likelihood, fits)
    return Fitted(likelihood, fit_from_starts(likelihood, group, settings), settled)


def subject_tables(
    candidate: Candidate, fitted: Fitted, observed: Observed, settings: StudySettings
) -> dict[str, pd.DataFrame]:
    """This model's rows of `fits`, `parameters`, `widths`, `diagnostics` and `beliefs`."""
    model, (likelihood, fits, _), count = candidate.model, fitted, len(observed.subjects)
    trace = likelihood.trace(fits.mode, np.arange(count))
    sampled = sample_evidence(likelihood, fits, settings.draws, observed.streams(settings.seed))
    observations = observed.counts(observed.trials)
    table = fits_table(model, fits, "subject", observed.subjects).assign(
        bic=len(fits.prior.mean) * np.log(np.maximum(observations, 1)) - 2 * fits.log_likelihood,
        breakdown_trial=breakdown_trials(trace.healthy, observed.labels[1]),
        n_observations=observations,
        chance_log_likelihood=observed.by_chance(observations),
        sampled_log_evidence=sampled.log_evidence,
        sampled_standard_error=sampled.standard_error,
        effective_draws=sampled.effective_draws,
        broken_draws=sampled.broken_draws,
    )
    parameters = parameters_table(model, fits, "subject", observed.subjects)
    parameters["prior_mean"], parameters["prior_sd"] = (
        np.tile(fits.prior.mean, count),
        np.tile(fits.prior.sd, count),
    )
    parameters["width_ratio"] = parameters["xi_sd"] / parameters["prior_sd"]

    outcomes = observed.trials.outcomes
    beliefs = belief_columns(model, trace, outcomes).join(regressor_columns(model, trace, outcomes))
    beliefs = beliefs.iloc[np.ravel_multi_index(observed.places, observed.shape)].reset_index(drop=True)
    unpriced = observed.table.filter(regex="^reward_").isna().any(axis=1)
    beliefs.loc[unpriced, beliefs.columns.str.startswith("choice_probability_")] = np.nan
    labels = observed.table.assign(**candidate.model.key, status=fits.status[observed.places[0]])
    first = ["subject", "model", "response", "status"]
    return {
        "fits": table[["subject", *FIT_COLUMNS, "bic"]],
        "parameters": parameters[["subject", *PARAMETER_COLUMNS]],
        "widths": parameters.drop(columns=["estimate", "lower", "upper"]),
        "diagnostics": table.drop(columns=["update", "n_free", "log_joint", "bic"]),
        "beliefs": pd.concat([labels[first], labels.drop(columns=first), beliefs], axis=1),
    }
