"""Estimating the evidence by importance sampling, as a check on Laplace's approximation.

The evidence is the likelihood averaged over the prior of ξ, the vector of a model's k free parameters. Each
of N datasets gets its own estimate. A learner "breaks down" at a ξ where it gives an impossible number, such
as NaN.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp, softmax

from ghbf.base.work_done import report_done
from ghbf.inference.discrete import MixtureFits, combinations, conditional_likelihoods
from ghbf.inference.fits import Fits
from ghbf.inference.likelihood import Likelihood

DEGREES_OF_FREEDOM = 5
"""Most draws come from a Student's t with this many, whose tails are heavier than the Laplace posterior's."""
PRIOR_SHARE = 0.1
"""This share of the draws comes from the prior, which bounds the weights and can find another mode."""


class SampledEvidence(NamedTuple):
    """An estimate for each dataset, and how far it can be trusted. Each field is (N,)."""

    log_evidence: NDArray
    """−∞ where the learner broke down at every draw."""
    standard_error: NDArray
    """The Monte Carlo error of the log evidence."""
    effective_draws: NDArray
    """1 / Σ w², for weights w that sum to 1."""
    broken_draws: NDArray
    """The number of draws at which the learner broke down."""


class _Proposal(NamedTuple):
    points: NDArray
    """(draws, k): values of ξ."""
    log_prior_ratio: NDArray
    """(draws,): ln of the prior's density over the density that the points were drawn from."""


def sample_evidence(
    likelihood: Likelihood, fits: Fits, draws: int, streams: Sequence[np.random.Generator]
) -> SampledEvidence:
    """Estimate each dataset's evidence from so many draws, taken from that dataset's own random stream.

    A draw at which the learner breaks down has likelihood 0, as it has in the fit.
    """
    if isinstance(fits, MixtureFits):
        return _sample_mixture(likelihood, fits, draws, streams)

    count = len(streams)
    result = SampledEvidence(
        log_evidence=np.full(count, -np.inf),
        standard_error=np.full(count, np.inf),
        effective_draws=np.zeros(count),
        broken_draws=np.zeros(count, int),
    )
    for dataset, random in enumerate(streams):
        report_done(dataset / count)
        proposal = _propose(fits, dataset, draws, random)
        log_weights = likelihood.on_one_dataset(proposal.points, dataset).whole + proposal.log_prior_ratio
        broken = np.isinf(log_weights)
        result.broken_draws[dataset] = broken.sum()
        if broken.all():
            continue
        weights = softmax(log_weights)
        result.log_evidence[dataset] = logsumexp(log_weights) - np.log(draws)
        result.standard_error[dataset] = weights.std(ddof=1) * np.sqrt(draws)
        result.effective_draws[dataset] = 1 / (weights**2).sum()
    return result


def _propose(fits: Fits, dataset: int, draws: int, random: np.random.Generator) -> _Proposal:
    """Draw mostly from a Student's t on the Laplace posterior, or from the prior alone if there is none."""
    prior = fits.prior
    points = prior.draw(random, draws)
    if not fits.ok[dataset] or len(prior.mean) == 0:
        return _Proposal(points, np.zeros(draws))

    # The t is in units of the posterior's standard deviations, so that a small one is never taken for 0.
    mode = fits.mode[dataset]
    covariance = fits.covariance[dataset]
    sd = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(sd, sd)
    student_draws = int(draws * (1 - PRIOR_SHARE))
    points[:student_draws] = mode + sd * _draw_student(correlation, student_draws, random)

    # The proposal's density is share × t + (1 − share) × prior.
    share = student_draws / draws
    log_student = _student_log_density(correlation, (points - mode) / sd) - np.log(sd).sum()
    log_student_over_prior = log_student - prior.log_density(points)
    log_proposal_over_prior = np.logaddexp(np.log(share) + log_student_over_prior, np.log1p(-share))
    return _Proposal(points, -log_proposal_over_prior)


def _draw_student(shape: NDArray, count: int, random: np.random.Generator) -> NDArray:
    """(count, k): draws of a multivariate t about 0. They equal SciPy's, whose module is slow to import."""
    precision_scale = random.chisquare(DEGREES_OF_FREEDOM, count) / DEGREES_OF_FREEDOM
    gaussian = random.multivariate_normal(np.zeros(len(shape)), shape, count)
    return gaussian / np.sqrt(precision_scale)[:, None]


def _student_log_density(shape: NDArray, points: NDArray) -> NDArray:
    """The log density of that t at points (count, k)."""
    nu = DEGREES_OF_FREEDOM
    k = len(shape)
    log_constant = gammaln((nu + k) / 2) - gammaln(nu / 2) - k / 2 * np.log(nu * np.pi)
    squared_distance = np.vecdot(points, np.linalg.solve(shape, points.T).T)
    return (
        log_constant - np.linalg.slogdet(shape).logabsdet / 2 - (nu + k) / 2 * np.log1p(squared_distance / nu)
    )


def _sample_mixture(
    likelihood: Likelihood, fits: MixtureFits, draws: int, streams: Sequence[np.random.Generator]
) -> SampledEvidence:
    """Sample each combination of discrete values on its own, and sum the estimates by their prior weights."""
    conditionals = conditional_likelihoods(likelihood, fits.prior)
    estimates = [
        sample_evidence(conditional, component, draws, streams)
        for conditional, component in zip(conditionals, fits.components, strict=True)
    ]
    # Each of these is (combinations, N).
    log_evidences = np.array([estimate.log_evidence for estimate in estimates])
    errors = np.array([estimate.standard_error for estimate in estimates])
    effective_draws = np.array([estimate.effective_draws for estimate in estimates])
    broken_draws = np.array([estimate.broken_draws for estimate in estimates])

    log_masses = log_evidences + combinations(fits.prior).log_weights[:, None]
    log_evidence = logsumexp(log_masses, axis=0)
    survived = np.isfinite(log_masses)
    any_survived = survived.any(axis=0)

    # The estimates are independent, so each adds its variance times the square of its share of the total.
    squared_shares = np.exp(2 * (log_masses - np.where(any_survived, log_evidence, 0.0)))
    variance = (squared_shares * np.where(survived, errors, 0.0) ** 2).sum(axis=0)
    squared_weights = (squared_shares / np.where(survived, effective_draws, 1.0)).sum(axis=0)
    return SampledEvidence(
        log_evidence=log_evidence,
        standard_error=np.where(any_survived, np.sqrt(variance), np.inf),
        effective_draws=1 / np.where(any_survived, squared_weights, np.inf),
        broken_draws=broken_draws.sum(axis=0),
    )
