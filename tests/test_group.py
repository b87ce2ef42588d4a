"""Sampled evidence, prediction, Laplace-EM and model selection, each against an independent calculation."""

from itertools import product

import numpy as np
import pytest
from helpers import assert_allclose
from scipy import stats
from scipy.special import digamma, gammaln, logsumexp, softmax

from ghbf import Parameter
from ghbf.inference.fitting import fit
from ghbf.inference.importance import sample_evidence
from ghbf.inference.population import estimate_population, regression_of
from ghbf.inference.prediction import average_models, predict
from ghbf.inference.priors import build_prior
from ghbf.inference.selection import exceedance, select
from ghbf.models.totals import WholeAndEarlier

STANDARD_NORMAL = build_prior([Parameter("mean")], {})
NOISE_VARIANCE = 0.25


class NormalLikelihood:
    """Each dataset is a row of observations of ξ with Gaussian noise, so everything has a closed form.

    It breaks down for ξ above `wall`.
    """

    batch_size = 32

    def __init__(self, rows, wall=np.inf):
        self.rows = np.array(rows)
        self.wall = wall

    def __len__(self):
        return len(self.rows)

    def shifted(self, offsets):
        return NormalLikelihood(self.rows - offsets)

    def value(self, points, datasets):
        total = stats.norm.logpdf(self.rows[datasets], points, NOISE_VARIANCE**0.5).sum(axis=1)
        return np.where(points[:, 0] > self.wall, -np.inf, total)

    def on_one_dataset(self, points, dataset, earlier=None):
        datasets = np.full(len(points), dataset)
        return WholeAndEarlier(self.value(points, datasets), (earlier or self).value(points, datasets))

    def value_and_gradient(self, points, datasets):
        gradient = (self.rows[datasets] - points).sum(axis=1, keepdims=True) / NOISE_VARIANCE
        return self.value(points, datasets), gradient


def exact_log_evidence(row):
    return stats.multivariate_normal.logpdf(row, cov=1 + NOISE_VARIANCE * np.eye(len(row)))


def share_of_largest(counts, draws=400_000):
    """How often each share of a Dirichlet distribution is the largest, by simulation."""
    largest = np.random.default_rng(1).dirichlet(counts, draws).argmax(axis=1)
    return np.bincount(largest) / draws


@pytest.mark.parametrize("wall", [np.inf, 0.8, 0.4])
def test_sampled_evidence_is_the_integral_up_to_the_breakdown(wall):
    """The posterior of [0.5, 1] is N(2/3, 1/9). With the wall at 0.4 there is no Laplace evidence at all."""
    likelihood = NormalLikelihood([[0.5, 1.0]], wall)
    fits = fit(likelihood, STANDARD_NORMAL)
    sampled = sample_evidence(likelihood, fits, 20_000, [np.random.default_rng([1, 0])])
    expected = exact_log_evidence([0.5, 1.0]) + stats.norm.logcdf(wall, 2 / 3, 1 / 3)
    assert fits.ok[0] == (wall > 2 / 3)
    assert (sampled.broken_draws[0] > 0) == np.isfinite(wall)
    assert abs(sampled.log_evidence[0] - expected) < 3 * sampled.standard_error[0] < 0.06


def test_predictions_are_the_conjugate_ones():
    earlier = [0.5, 1.0]
    later = [1.5, 0.7]
    of_earlier = NormalLikelihood([earlier])
    of_whole = NormalLikelihood([earlier + later])
    fits = fit(of_earlier, STANDARD_NORMAL)
    prediction = predict(of_whole, of_earlier, fits, 40_000, [np.random.default_rng([1, 0])])
    assert_allclose(prediction.at_map, stats.norm.logpdf(later, 2 / 3, 0.5).sum(), atol=1e-5)
    expected = exact_log_evidence(earlier + later) - exact_log_evidence(earlier)
    assert_allclose(prediction.averaged, expected, atol=0.015)


def test_models_are_averaged_by_their_evidence():
    """The third model has no evidence for the first subject, and no model has any for the second."""
    log_evidence = np.log([[3, 1, np.nan], [np.nan] * 3]) - 900
    average = average_models(log_evidence, np.log([[0.2, 0.6, np.nan], [np.nan] * 3]))
    assert_allclose(average.weights, [[0.75, 0.25, 0], [0, 0, 0]])
    assert_allclose(np.exp(average.log_prediction[0]), 0.75 * 0.2 + 0.25 * 0.6)
    assert np.isnan(average.log_prediction[1])


def test_em_finds_the_maximum_likelihood_of_a_one_way_random_effects_model():
    random = np.random.default_rng(4)
    true_means = random.normal(1.5, 0.4, (60, 1))
    rows = random.normal(true_means, 0.5, (60, 4))
    likelihood = NormalLikelihood(rows)
    population = estimate_population(likelihood, fit(likelihood, STANDARD_NORMAL), np.zeros((60, 0)))
    assert population.settled
    assert_allclose(population.prior.mean, rows.mean(), atol=5e-4)
    assert_allclose(population.prior.variance, rows.mean(axis=1).var() - NOISE_VARIANCE / 4, atol=5e-4)


def test_where_laplace_is_exact_em_is_least_squares_with_its_standard_errors():
    random = np.random.default_rng(0)
    covariates = random.standard_normal((50, 2))
    predictors = np.column_stack([np.ones(50), covariates])
    observations = predictors @ [[1], [0.5], [0]] + random.standard_normal((50, 1))
    weights, sum_of_squares, *_ = np.linalg.lstsq(predictors, observations)
    residual_variance = sum_of_squares / 50

    likelihood = NormalLikelihood(observations)
    population = estimate_population(likelihood, fit(likelihood, STANDARD_NORMAL), covariates)
    assert_allclose(np.vstack([population.prior.mean, population.slopes]), weights, atol=1e-3)
    assert_allclose(population.prior.variance + NOISE_VARIANCE, residual_variance, rtol=2e-3)

    regression = regression_of(population, covariates)
    unbiased_variance = sum_of_squares / (50 - 3)
    variance_of_weights = np.diag(np.linalg.inv(predictors.T @ predictors)) * unbiased_variance
    assert_allclose(regression.each_weight().sd[:, 0], np.sqrt(variance_of_weights), rtol=2e-3)
    assert_allclose(regression.covariance[0] + NOISE_VARIANCE, unbiased_variance, rtol=2e-3)


@pytest.mark.parametrize("counts", [[7.5, 3.2], [5001.0, 4900.0], [1.0, 1.0]])
def test_exceedance_of_two_models_is_the_tail_of_a_beta_distribution(counts):
    assert_allclose(exceedance(np.array(counts))[0], stats.beta.sf(0.5, *counts), atol=1e-8)


def test_exceedance_of_four_models_equals_dirichlet_draws():
    counts = np.array([5.0, 3.5, 1.0, 4.2])
    assert_allclose(exceedance(counts), share_of_largest(counts), atol=0.003)


def test_protected_exceedance_equals_the_sum_over_assignments_when_evidence_is_decisive():
    """The variational posterior is exact when each subject's model is certain."""
    log_evidence = 40.0 * np.eye(3)[[0, 0, 0, 0, 0, 1, 2]] - 300
    log_joints = []
    for assignment in product(range(3), repeat=7):
        counts = 1 + np.bincount(assignment, minlength=3)
        log_prior = gammaln(counts).sum() + gammaln(3) - gammaln(3 + 7)  # Dirichlet–multinomial.
        log_joints.append(log_evidence[range(7), assignment].sum() + log_prior)
    if_equally_frequent = (logsumexp(log_evidence, axis=1) - np.log(3)).sum()
    risk = softmax([if_equally_frequent, logsumexp(log_joints)])[0]

    selection = select(log_evidence)
    assert_allclose(selection.frequency, [0.6, 0.2, 0.2])
    assert_allclose(selection.omnibus_risk, risk)
    protected = share_of_largest([6, 2, 2]) * (1 - risk) + risk / 3
    assert_allclose(selection.protected_exceedance, protected, atol=0.002)


def test_the_omnibus_risk_comes_from_the_free_energy_written_in_full():
    log_evidence = np.random.default_rng(2).normal([0, 1, -1], 2, (15, 3))
    selection = select(log_evidence)
    counts = selection.frequency * (15 + 3)
    expected_log_frequency = digamma(counts) - digamma(counts.sum())
    assignments = softmax(log_evidence + expected_log_frequency, axis=1)
    assert_allclose(counts, 1 + assignments.sum(axis=0))

    energy = (assignments * (log_evidence + expected_log_frequency)).sum() + gammaln(3)
    entropy = stats.entropy(assignments, axis=1).sum() + stats.dirichlet.entropy(counts)
    if_equally_frequent = np.log(np.exp(log_evidence).mean(axis=1)).sum()
    assert_allclose(selection.omnibus_risk, softmax([if_equally_frequent, energy + entropy])[0])


def test_evidence_that_cannot_tell_models_apart_protects_to_chance():
    assert_allclose(select(np.zeros((30, 4))).protected_exceedance, 0.25)
