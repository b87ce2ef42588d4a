"""The stage that fits one model to a batch of subjects, with diagnostics and held-out predictions.

A `spec` is a model with its prior. ξ holds its parameters on their unbounded scales. A population is the
group's distribution of ξ, which a hierarchical study uses as each subject's prior. The held-out trials are
each subject's last ones, which are predicted from a separate fit to the earlier ones.

In shapes, n is the number of subjects in the batch and k the number of free parameters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from ghbf.base.status import BREAKDOWN
from ghbf.base.work_done import part_of_the_work
from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit, seeded_starts
from ghbf.inference.importance import sample_evidence
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.model_spec import ModelSpec
from ghbf.inference.prediction import Prediction, predict
from ghbf.inference.priors import Prior
from ghbf.inference.tables import breakdown_trials, fits_table, parameters_table
from ghbf.jobs.workers import Threads
from ghbf.models.chance import chance_log_likelihood, count_observations
from ghbf.study.fitting.population import PopulationFit, prior_for_subjects
from ghbf.study.prepare.study import Study
from ghbf.study.settings import StudySettings
from ghbf.task.trials import Trials

PRIOR_SCALES = {"prior_halved": 0.5, "prior_doubled": 2.0}
"""The sensitivity analysis refits each subject with the prior's standard deviations times these."""


@dataclass(frozen=True)
class SubjectFits:
    """One model's fits to some subjects."""

    fits: pd.DataFrame
    """A row a subject: the columns of fits.csv and diagnostics.csv, and the evidence under PRIOR_SCALES."""
    parameters: pd.DataFrame
    """A row for each parameter of each subject: the columns of parameters.csv and widths.csv."""
    predictions: pd.DataFrame | None
    """A row a subject, if trials were held out."""
    mode: NDArray
    """(n, k): the most probable ξ, in the order of `fits`."""
    covariance: NDArray
    """(n, k, k): of the Laplace posterior, for the fits that are `ok`."""

    def take(self, names: Sequence[str] | NDArray) -> "SubjectFits":
        """The fits of the subjects with these names, in that order."""
        rows = pd.Index(self.fits["subject"]).get_indexer(names)
        return SubjectFits(
            fits=rows_of_subjects(self.fits, names),
            parameters=rows_of_subjects(self.parameters, names),
            predictions=None if self.predictions is None else rows_of_subjects(self.predictions, names),
            mode=self.mode[rows],
            covariance=self.covariance[rows],
        )

    @staticmethod
    def concatenate(batches: Sequence["SubjectFits"]) -> "SubjectFits":
        """The fits of several batches of different subjects, one batch after another."""
        predictions = [batch.predictions for batch in batches if batch.predictions is not None]
        return SubjectFits(
            fits=pd.concat([batch.fits for batch in batches], ignore_index=True),
            parameters=pd.concat([batch.parameters for batch in batches], ignore_index=True),
            predictions=pd.concat(predictions, ignore_index=True) if predictions else None,
            mode=np.concatenate([batch.mode for batch in batches]),
            covariance=np.concatenate([batch.covariance for batch in batches]),
        )


def rows_of_subjects(table: pd.DataFrame, names: Sequence[str] | NDArray) -> pd.DataFrame:
    """A table's rows for the subjects with these names, in that order."""
    rows = table[table["subject"].isin(names)]
    position_of_subject = pd.Index(names).get_indexer(rows["subject"])
    return rows.iloc[np.argsort(position_of_subject, kind="stable")].reset_index(drop=True)


@dataclass(frozen=True)
class _Posteriors:
    """The posteriors of a batch of subjects, given some of their trials.

    Covariates give each subject a prior mean of their own. So that one prior can serve the whole batch,
    `likelihood` and `fits` are of ξ minus each subject's offset from the population's mean.
    """

    likelihood: Likelihood
    fits: Fits
    offsets: NDArray | None
    """(n, k), or None without covariates."""
    mcmc_draws: NDArray | None
    """(n, draws, k): of ξ itself, or None without MCMC."""

    def fits_of_xi(self) -> Fits:
        """The fits with the offsets added back."""
        if self.offsets is None:
            return self.fits
        return replace(self.fits, mode=self.fits.mode + self.offsets)


def fit_from_starts(likelihood: Likelihood, prior: Prior, settings: StudySettings) -> Fits:
    """Fit every subject from the seeded starts that the settings ask for."""
    return fit(likelihood, prior, seeded_starts(prior, settings.starts, settings.seed))


def fit_subjects(
    study: Study,
    spec: ModelSpec,
    subjects: NDArray,
    population: PopulationFit | None,
    earlier_population: PopulationFit | None,
    threads: int = 1,
) -> SubjectFits:
    """Fit one model to the subjects at these indices.

    In a hierarchical study, `population` is the prior of the fits. That of the held-out predictions is
    `earlier_population`, which has not seen the held-out trials.
    """
    trials = study.observed.trials.take(subjects)
    held_out = study.settings.held_out
    share_of_each_part = 1 / 3 if held_out else 1 / 2

    # The work has three parts, or two if no trials are held out. They do not depend on one another, and take
    # about the same time. Their decorators only report progress.
    @part_of_the_work(share_of_each_part)
    def fit_and_diagnose() -> tuple[_Posteriors, pd.DataFrame]:
        with part_of_the_work(1 / 2):
            posteriors = _fit_posteriors(study, spec, subjects, trials, population)
        with part_of_the_work(1 / 2):
            return posteriors, _fits_with_diagnostics(study, spec, subjects, trials, posteriors)

    @part_of_the_work(share_of_each_part)
    def predict_held_out() -> pd.DataFrame:
        return _predictions_table(study, spec, subjects, trials, earlier_population)

    @part_of_the_work(share_of_each_part)
    def refit() -> dict[str, NDArray]:
        return _evidence_under_other_priors(study, spec, subjects, trials, population)

    with Threads(threads) as workers:
        fitting = workers.submit(fit_and_diagnose)
        refitting = workers.submit(refit)
        predicting = workers.submit(predict_held_out) if held_out else None
        posteriors, fits = fitting.result()
        other_evidences = refitting.result()
        predictions = predicting.result() if predicting else None

    return SubjectFits(
        fits=fits.assign(**other_evidences),
        parameters=_parameters_with_widths(spec, study.observed.subjects[subjects], posteriors),
        predictions=predictions,
        mode=posteriors.fits_of_xi().mode,
        covariance=posteriors.fits.covariance,
    )


def _offsets(study: Study, subjects: NDArray, population: PopulationFit | None) -> NDArray | None:
    """(n, k): how far their covariates move these subjects' prior means, or None without covariates."""
    if not (population and study.covariates):
        return None
    return study.coded_covariates.to_numpy(float)[subjects] @ population.slopes


def _fit_posteriors(
    study: Study, spec: ModelSpec, subjects: NDArray, trials: Trials, population: PopulationFit | None
) -> _Posteriors:
    mcmc_draws = None
    if population and population.mcmc:
        mcmc_draws = population.mcmc.draws_of_xi()[:, subjects].swapaxes(0, 1)

    offsets = _offsets(study, subjects, population)
    likelihood = Likelihood(spec.model, spec.prior.layout, trials).shifted(offsets)
    fits = fit_from_starts(likelihood, prior_for_subjects(spec, population), study.settings)
    return _Posteriors(likelihood, fits, offsets, mcmc_draws)


def _evidence_under_other_priors(
    study: Study, spec: ModelSpec, subjects: NDArray, trials: Trials, population: PopulationFit | None
) -> dict[str, NDArray]:
    """The log evidences (n) under each of PRIOR_SCALES."""
    offsets = _offsets(study, subjects, population)
    likelihood = Likelihood(spec.model, spec.prior.layout, trials).shifted(offsets)
    prior = prior_for_subjects(spec, population)
    log_evidences = {}
    for variation, scale in PRIOR_SCALES.items():
        with part_of_the_work(1 / len(PRIOR_SCALES)):
            fits = fit_from_starts(likelihood, prior.widened(scale), study.settings)
        log_evidences[variation] = fits.log_evidence
    return log_evidences


def _fits_with_diagnostics(
    study: Study, spec: ModelSpec, subjects: NDArray, trials: Trials, posteriors: _Posteriors
) -> pd.DataFrame:
    observed = study.observed
    likelihood = posteriors.likelihood
    fits = posteriors.fits
    table = fits_table(spec.model, fits, "subject", observed.subjects[subjects])

    n_observations = count_observations(spec.model, trials)
    n_free = len(fits.prior.mean)
    table["bic"] = n_free * np.log(np.maximum(n_observations, 1)) - 2 * fits.log_likelihood

    # A trial is healthy unless the model has broken down, by computing something impossible.
    healthy = likelihood.trace(fits.mode, np.arange(len(subjects)), lambda trace: trace.healthy)
    _, trial_numbers = observed.labels
    table["breakdown_trial"] = breakdown_trials(healthy, trial_numbers[subjects])
    table["n_observations"] = n_observations
    table["chance_log_likelihood"] = chance_log_likelihood(spec.model, trials)

    streams = observed.streams(study.settings.seed, subjects)
    sampled = sample_evidence(likelihood, fits, study.settings.draws, streams)
    table["sampled_log_evidence"] = sampled.log_evidence
    table["sampled_standard_error"] = sampled.standard_error
    table["effective_draws"] = sampled.effective_draws
    table["broken_draws"] = sampled.broken_draws

    return table


def _parameters_with_widths(spec: ModelSpec, names: NDArray, posteriors: _Posteriors) -> pd.DataFrame:
    """Each estimate with its interval, and the width of its posterior beside that of its prior."""
    prior = posteriors.fits.prior
    table = parameters_table(spec.model, posteriors.fits_of_xi(), "subject", names)

    if posteriors.mcmc_draws is not None:
        # The draws' quantiles replace those of the Laplace approximation.
        median, lower, upper = np.quantile(posteriors.mcmc_draws, [0.5, 0.025, 0.975], axis=1)
        table["estimate"] = prior.layout.natural(median).ravel()
        table["lower"] = prior.layout.natural(lower).ravel()
        table["upper"] = prior.layout.natural(upper).ravel()
        table["xi"] = median.ravel()
        table["xi_sd"] = posteriors.mcmc_draws.std(axis=1, ddof=1).ravel()

    offsets = 0 if posteriors.offsets is None else posteriors.offsets
    prior_means = np.tile(prior.mean, (len(names), 1)) + offsets
    table["prior_mean"] = prior_means.ravel()
    table["prior_sd"] = np.tile(prior.sd, len(names))
    table["width_ratio"] = table["xi_sd"] / table["prior_sd"]
    return table


def _predictions_table(
    study: Study, spec: ModelSpec, subjects: NDArray, trials: Trials, earlier_population: PopulationFit | None
) -> pd.DataFrame:
    """The log probability of each subject's held-out trials, from a fit to their earlier trials alone."""
    observed = study.observed
    settings = study.settings
    earlier_trials = trials.only(observed.earlier(settings.held_out)[subjects])
    with part_of_the_work(1 / 2):
        earlier = _fit_posteriors(study, spec, subjects, earlier_trials, earlier_population)
    whole_likelihood = Likelihood(spec.model, spec.prior.layout, trials).shifted(earlier.offsets)

    # With MCMC, its draws are averaged over below, in place of draws from the Laplace posterior.
    laplace_draws = settings.draws if earlier.mcmc_draws is None else 0
    streams = observed.streams(settings.seed, subjects)
    with part_of_the_work(1 / 2):
        prediction = predict(whole_likelihood, earlier.likelihood, earlier.fits, laplace_draws, streams)
    if earlier.mcmc_draws is not None:
        prediction = _averaged_over_mcmc_draws(prediction, whole_likelihood, earlier, settings.draws)

    model = spec.model
    n_held_out = count_observations(model, trials) - count_observations(model, earlier_trials)
    chance = chance_log_likelihood(model, trials) - chance_log_likelihood(model, earlier_trials, trials)
    return pd.DataFrame(
        {
            "subject": observed.subjects[subjects],
            **model.key,
            "status": np.where(np.isinf(prediction.at_map), BREAKDOWN, earlier.fits.status),
            "n_held_out": n_held_out,
            "chance": chance,
            "earlier_log_evidence": earlier.fits.log_evidence,
            "at_map": prediction.at_map,
            "averaged": prediction.averaged,
            "broken_draws": prediction.broken_draws,
        }
    )


def _averaged_over_mcmc_draws(
    prediction: Prediction, whole_likelihood: Likelihood, earlier: _Posteriors, most_draws: int
) -> Prediction:
    """The prediction, averaged over evenly spaced MCMC draws in place of the Laplace posterior."""
    assert earlier.mcmc_draws is not None
    spacing = math.ceil(earlier.mcmc_draws.shape[1] / most_draws)
    # The draws are of ξ itself, so the likelihood must add no offsets.
    of_all_trials = whole_likelihood.shifted(None)

    averaged = prediction.averaged.copy()
    broken_draws = prediction.broken_draws.copy()
    for subject in np.flatnonzero(earlier.fits.ok):
        points = earlier.mcmc_draws[subject, ::spacing]
        log_all, log_earlier = of_all_trials.on_one_dataset(points, int(subject), earlier.likelihood)
        log_held_out = log_all - log_earlier
        averaged[subject] = logsumexp(log_held_out) - np.log(len(points))
        broken_draws[subject] = np.isinf(log_all).sum()
    return Prediction(at_map=prediction.at_map, averaged=averaged, broken_draws=broken_draws)
