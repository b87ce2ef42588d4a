"""Laplace-EM for many studies at once. Each gets the population that it would get alone.

A population is the distribution of parameters over a study's subjects. Laplace-EM, the
expectation–maximisation of `ghbf.inference.population`, estimates it in rounds of two steps. The E-step fits
every subject with the population as their prior, and the M-step estimates the population from those fits.

The compiled likelihood works on batches of subjects, which one study would leave mostly empty. So here all
studies take their E-steps together, in one search. Each still has its own prior and its own M-step, and stops
when it has converged.

There are M studies of N subjects each, with c covariates. ξ holds a subject's k parameters on their unbounded
scales.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit_under_gaussian
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.population import MOST_ROUNDS, Population, e_step_starts, has_enough_fits, next_estimate
from ghbf.inference.priors import Prior


class _EStep(NamedTuple):
    """What one study asks of the shared search."""

    study: int
    prior: Prior
    offsets: NDArray
    """(N, k): what each subject's covariates add to the prior's mean."""
    starts: NDArray
    """(N, k): values of ξ minus those offsets."""


def estimate_populations(
    likelihood: Likelihood, prior: Prior, covariates: NDArray, correlated: bool = False
) -> list[Population]:
    """Run EM for each study, from its subjects' modes that are reached from the prior's mean.

    Args:
        likelihood: The model's likelihood for the M × N subjects, one study after another.
        prior: The first prior, which must be wholly Gaussian.
        covariates: (M, N, c), where c may be 0.
        correlated: Whether to estimate a full covariance.
    """
    n_studies, n_subjects, n_covariates = covariates.shape
    no_offsets = np.zeros((n_subjects, len(prior.mean)))
    no_slopes = np.zeros((n_covariates, len(prior.mean)))
    steps = [_EStep(study, prior, no_offsets, prior.mean + no_offsets) for study in range(n_studies)]
    populations = [Population(prior, no_slopes, False, fits) for fits in _fit_together(likelihood, steps)]

    for _ in range(MOST_ROUNDS):
        steps = []
        for study, previous in enumerate(populations):
            if previous.settled or not has_enough_fits(previous):
                continue
            estimate = next_estimate(previous, covariates[study], prior, correlated)
            populations[study] = estimate
            if not estimate.settled:
                starts = e_step_starts(estimate, previous, covariates[study])
                steps.append(_EStep(study, estimate.prior, covariates[study] @ estimate.slopes, starts))
        if not steps:
            break
        for step, fits in zip(steps, _fit_together(likelihood, steps), strict=True):
            populations[step.study] = populations[step.study]._replace(fits=fits)
    return populations


def _fit_together(likelihood: Likelihood, steps: Sequence[_EStep]) -> list[Fits]:
    """Each study's fits under its own prior. As in a `Population`, they are of ξ minus the offsets."""
    n_subjects, size = steps[0].starts.shape
    standardised = _Standardised(
        likelihood,
        datasets=np.concatenate([step.study * n_subjects + np.arange(n_subjects) for step in steps]),
        means=np.concatenate([step.prior.mean + step.offsets for step in steps]),
        choleskys=np.repeat([step.prior.cholesky for step in steps], n_subjects, axis=0),
    )
    starts = np.concatenate([step.prior.standardised(step.starts) for step in steps])
    standard_normal = Prior(steps[0].prior.layout, np.zeros(size), np.ones(size))
    fits_of_z = fit_under_gaussian(standardised, standard_normal, starts[:, None])

    rows_by_step = np.arange(len(starts)).reshape(len(steps), n_subjects)
    return [_in_terms_of(step.prior, fits_of_z, rows) for step, rows in zip(steps, rows_by_step, strict=True)]


def _in_terms_of(prior: Prior, fits_of_z: Fits, rows: NDArray) -> Fits:
    """Turn some rows of the fits of z (see `_Standardised`) back into fits under their study's prior.

    Only `largest_gradient` is not converted: it is still the gradient with respect to z.
    """
    cholesky = prior.cholesky
    return Fits(
        prior=prior,
        status=fits_of_z.status[rows],
        mode=prior.from_standardised(fits_of_z.mode[rows]),
        covariance=cholesky @ fits_of_z.covariance[rows] @ cholesky.T,
        log_likelihood=fits_of_z.log_likelihood[rows],
        log_joint=fits_of_z.log_joint[rows] + prior.log_constant - fits_of_z.prior.log_constant,
        log_evidence=fits_of_z.log_evidence[rows],
        largest_gradient=fits_of_z.largest_gradient[rows],
        evaluations=fits_of_z.evaluations[rows],
    )


class _Standardised:
    """The likelihood of some datasets as a function of z, where ξ = mean + Lz and LLᵀ is the covariance.

    Each dataset has a prior mean and a prior covariance of its own, but z is a standard normal for them all.
    """

    def __init__(self, likelihood: Likelihood, datasets: NDArray, means: NDArray, choleskys: NDArray) -> None:
        self._likelihood = likelihood
        self._datasets = datasets
        self._means = means
        self._choleskys = choleskys
        self.batch_size = likelihood.batch_size

    def __len__(self) -> int:
        return len(self._datasets)

    def value_and_gradient(self, points: NDArray, datasets: NDArray) -> tuple[NDArray, NDArray]:
        choleskys = self._choleskys[datasets]
        xi = self._means[datasets] + np.matvec(choleskys, points)
        value, gradient = self._likelihood.value_and_gradient(xi, self._datasets[datasets])
        return value, np.vecmat(gradient, choleskys)
