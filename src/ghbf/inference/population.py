"""A hierarchical fit by expectation–maximisation with Laplace posteriors (Laplace-EM; Huys et al. 2011).

Each of N subjects has c covariates, and a vector ξ of k parameters on their unbounded scale. In the
population ξ is Gaussian, with a mean that is linear in the subject's covariates. Its entries are independent
unless the fit is `correlated`. The E-step fits every subject with that distribution as the prior. The M-step
estimates the distribution from those fits.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghbf.base.work_done import part_of_the_work, report_done
from ghbf.inference.discrete import MixtureFits
from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.meta_regression import Regression, regress, subject_likelihoods
from ghbf.inference.priors import DiscretePrior, Prior

FEWEST_SUBJECTS = 3
"""A hierarchical fit needs this many subjects, and one more for each covariate."""
MOST_ROUNDS = 500
TOLERANCE = 5e-4
"""EM has converged when no mean, slope or sd moves by more than this share of the first prior's sd."""
_USUAL_ROUNDS = 30
"""For showing progress, since the number of rounds is not known in advance."""
SMALLEST_WEIGHT = np.finfo(float).tiny
"""Added to each weight of a discrete prior, so that its logarithm stays finite."""


class Population(NamedTuple):
    """The estimated distribution of ξ over subjects."""

    prior: Prior
    """The distribution for a subject whose covariates are all 0."""
    slopes: NDArray
    """(c, k): how its mean changes with each covariate."""
    settled: bool
    """Whether EM converged."""
    fits: Fits
    """The last E-step's fits. They are of ξ minus what the subject's covariates add to the mean."""

    @property
    def weights(self) -> NDArray:
        """(1 + c, k): the means, and then the slopes."""
        return np.vstack([self.prior.mean, self.slopes])


def with_intercept(covariates: NDArray) -> NDArray:
    """The design matrix (N, 1 + c) of the regression on covariates (N, c): a column of ones comes first."""
    return np.column_stack([np.ones(len(covariates)), covariates])


def estimate_population(
    likelihood: Likelihood,
    fits: Fits,
    covariates: NDArray,
    rounds: int = MOST_ROUNDS,
    correlated: bool = False,
) -> Population:
    """Run EM until it converges, the rounds run out, or too few fits are `ok`.

    Args:
        likelihood: The model's likelihood for the N subjects.
        fits: Their fits under the first prior.
        covariates: (N, c), where c may be 0.
        rounds: The most rounds to run.
        correlated: Whether to estimate a full covariance. No prior may then be discrete.
    """
    first_prior = fits.prior
    no_slopes = np.zeros((covariates.shape[1], len(first_prior.mean)))
    population = Population(first_prior, no_slopes, settled=False, fits=fits)
    for round_number in range(rounds):
        report_done(round_number / (round_number + _USUAL_ROUNDS / 2))
        if not has_enough_fits(population):
            break
        estimate = next_estimate(population, covariates, first_prior, correlated)
        if estimate.settled:
            return estimate
        with part_of_the_work(0):
            population = estimate._replace(fits=_e_step(likelihood, estimate, population, covariates))
    return population


def has_enough_fits(population: Population) -> bool:
    """Whether enough of the subjects' fits are `ok` for an M-step."""
    return bool(population.fits.ok.sum() >= FEWEST_SUBJECTS + len(population.slopes))


def next_estimate(
    population: Population, covariates: NDArray, first_prior: Prior, correlated: bool = False
) -> Population:
    """The population after an M-step, with the same fits. It has `settled` if that step hardly moved it."""
    prior, slopes = m_step(population, covariates, correlated)
    changes = np.vstack([prior.mean, slopes]) - population.weights
    # The Cholesky factor of independent parameters holds just their standard deviations.
    changes = np.vstack([changes, (prior.cholesky - population.prior.cholesky).T])
    settled = bool((np.abs(changes) < TOLERANCE * first_prior.sd).all())
    return Population(prior, slopes, settled, population.fits)


def m_step(population: Population, covariates: NDArray, correlated: bool = False) -> tuple[Prior, NDArray]:
    """The next prior and slopes, from the fits that are `ok`.

    The posterior means are regressed on the covariates. The variance is what that leaves unexplained, plus
    the posteriors' own variance.
    """
    fits = population.fits
    predictors = with_intercept(covariates)
    posterior_means = fits.mean + covariates @ population.slopes
    weights, *_ = np.linalg.lstsq(predictors[fits.ok], posterior_means[fits.ok])
    residuals = posterior_means - predictors @ weights
    variance = (residuals[fits.ok] ** 2 + fits.sd[fits.ok] ** 2).mean(axis=0)
    prior = replace(population.prior, mean=weights[0], variance=variance, discrete=_reweighted(fits))
    prior = replace(prior, correlation=None)  # The first prior may have had some.
    if correlated:
        products = residuals[:, :, None] * residuals[:, None, :]
        prior = prior.with_covariance((products + fits.covariance)[fits.ok].mean(axis=0))
    return prior, weights[1:]


def _reweighted(fits: Fits) -> dict[int, DiscretePrior]:
    """The discrete priors, with each value weighted by its mean posterior probability.

    The entries of a vector have one list of weights between them, as they do in a user's overrides.
    """
    if not isinstance(fits, MixtureFits):
        return {}
    reweighted = {}
    for block in fits.prior.layout.blocks:
        places = [place for place in block.places if place is not None]
        if not (block.is_discrete and places):
            continue
        marginals = [fits.marginal(place)[fits.ok] for place in places]
        weights = np.mean(marginals, axis=(0, 1)) + SMALLEST_WEIGHT
        for place in places:
            reweighted[place] = DiscretePrior(fits.prior.discrete[place].values, weights)
    return reweighted


def e_step_starts(estimate: Population, previous: Population, covariates: NDArray) -> NDArray:
    """(N, k): each subject's previous mode, or the new mean if that fit failed, without the new offsets."""
    previous_modes = previous.fits.mode + covariates @ previous.slopes
    offsets = covariates @ estimate.slopes
    return np.where(previous.fits.ok[:, None], previous_modes - offsets, estimate.prior.mean)


def _e_step(likelihood: Likelihood, estimate: Population, previous: Population, covariates: NDArray) -> Fits:
    """Fit every subject under the new estimate of the population."""
    starts = e_step_starts(estimate, previous, covariates)
    if len(estimate.slopes) > 0:
        likelihood = likelihood.shifted(covariates @ estimate.slopes)
    return fit(likelihood, estimate.prior, starts[:, None])


def regression_of(population: Population, covariates: NDArray) -> Regression:
    """The meta-regression on the last E-step's `ok` fits, which gives the population's intervals.

    It covers the parameters whose prior is Gaussian. Its means and slopes are EM's own, so they are those of
    the subjects' prior. Its covariance is REML's, which is larger than EM's.
    """
    fits = population.fits
    gaussian = fits.prior.gaussian
    offsets = (covariates @ population.slopes)[fits.ok]
    subjects = subject_likelihoods(
        mean=(fits.mean[fits.ok] + offsets)[:, gaussian],
        covariance=fits.covariance[np.ix_(fits.ok, gaussian, gaussian)],
        prior_mean=(fits.prior.mean + offsets)[:, gaussian],
        prior_covariance=fits.prior.covariance[np.ix_(gaussian, gaussian)],
    )
    regression = regress(subjects, covariates[fits.ok], correlated=population.prior.correlation is not None)
    return replace(regression, weights=population.weights[:, gaussian])
