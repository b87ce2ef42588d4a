"""The intervals of Laplace-EM, and its check on itself, on likelihoods for which the answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import assert_allclose
from scipy import linalg, optimize, special, stats

from ghbf.inference.fitting import fit
from ghbf.inference.laplace_check import checked_regression, missed_slopes, moved_too_far
from ghbf.inference.meta_regression import regress, subject_likelihoods
from ghbf.inference.population import estimate_population, regression_of
from ghbf.inference.restricted_likelihood import GaussianLikelihoods, solve
from ghbf.jobs.cache_file import read_result, write_result
from ghbf.results.recompute import compare
from ghbf.study.fitting.convergence import laplace_warnings
from ghbf.study.fitting.population import PopulationFit
from ghbf.study.fitting.population_table import laplace_table
from ghbf.study.fitting.warning_types import UrgentWarning
from ghbf.study.prepare.request import prepare_fit
from ghbf.study.settings import StudySettings

CRITICAL_DEVIANCE = stats.chi2.ppf(0.95, 1)


@pytest.fixture(scope="module")
def spec():
    """A model with two parameters, whose names and prior serve for the made-up likelihoods below."""
    trials = pd.DataFrame({"subject": "a", "outcome_1": [0, 1, 1, 0], "choice": [0, 1, 0, 1]})
    return prepare_fit(trials, StudySettings.for_command("fit", {"models": "rw"})).specs[0]


class Counts:
    """Each subject has Poisson counts (N, k) at the rates exp(ξ). Few counts make a skewed posterior."""

    batch_size = 32

    def __init__(self, counts, exposure, offsets=0.0):
        self.counts = counts
        self.exposure = exposure
        self.offsets = np.broadcast_to(offsets, counts.shape)

    def __len__(self):
        return len(self.counts)

    def shifted(self, offsets):
        return Counts(self.counts, self.exposure, offsets)

    def value_and_gradient(self, points, datasets):
        xi = points + self.offsets[datasets]
        counts = self.counts[datasets]
        expected = self.exposure * np.exp(np.minimum(xi, 50))
        return (counts * xi - expected).sum(axis=1), counts - expected


class Measurements:
    """Each subject's ξ is measured once (N, k), with independent Gaussian noise."""

    batch_size = 32

    def __init__(self, values, noise_variance):
        self.values = values
        self.noise_variance = noise_variance

    def __len__(self):
        return len(self.values)

    def value_and_gradient(self, points, datasets):
        errors = self.values[datasets] - points
        return -(errors**2).sum(axis=1) / (2 * self.noise_variance), errors / self.noise_variance


def regression_on(values, noise, covariates=None, correlated=False):
    """Measurements (N, k) with this noise, as posteriors under a prior that is as wide as they are."""
    count, size = values.shape
    precision = np.linalg.inv(np.broadcast_to(noise, (count, size, size)))
    prior_covariance = np.diag(values.var(axis=0))
    covariance = np.linalg.inv(precision + np.linalg.inv(prior_covariance))
    means = np.matvec(covariance @ precision, values)
    subjects = subject_likelihoods(means, covariance, np.zeros_like(values), prior_covariance)
    return regress(subjects, np.zeros((count, 0)) if covariates is None else covariates, correlated)


def unequal_noise(random, count):
    factors = random.normal(0, 0.3, (count, 2, 2))
    return factors @ factors.mT + 0.2 * np.eye(2)


class Dense:
    """The textbook mixed model, with all subjects' measurements in one vector."""

    def __init__(self, values, noise, predictors):
        self.values = values.ravel()
        self.noise = linalg.block_diag(*noise)
        self.design = np.kron(predictors, np.eye(2))
        self.identity = np.eye(len(values))

    def at(self, covariance):
        """The restricted log likelihood, the weights' covariance, and the matrix that REML calls P."""
        inverse = np.linalg.inv(self.noise + np.kron(self.identity, covariance))
        of_weights = np.linalg.inv(self.design.T @ inverse @ self.design)
        projection = inverse - inverse @ self.design @ of_weights @ self.design.T @ inverse
        determinants = np.linalg.slogdet(inverse)[1] + np.linalg.slogdet(of_weights)[1]
        return (determinants - self.values @ projection @ self.values) / 2, of_weights, projection


def test_the_restricted_likelihood_and_its_gradient_are_the_textbook_ones():
    random = np.random.default_rng(0)
    values = random.standard_normal((9, 2))
    noise = unequal_noise(random, 9)
    predictors = np.column_stack([np.ones(9), random.standard_normal(9)])
    likelihoods = GaussianLikelihoods(np.linalg.inv(noise), np.matvec(np.linalg.inv(noise), values))
    dense = Dense(values, noise, predictors)

    singular, other = np.full((2, 2), 0.5), np.array([[1.0, -0.2], [-0.2, 0.3]])
    solution = solve(likelihoods, predictors, singular)
    difference = solution.log_likelihood - solve(likelihoods, predictors, other).log_likelihood
    assert_allclose(difference, dense.at(singular)[0] - dense.at(other)[0])
    slope = (dense.at(singular + 1e-6 * other)[0] - dense.at(singular - 1e-6 * other)[0]) / 2e-6
    assert_allclose(np.vdot(solution.gradient, other), slope, rtol=1e-6)


@pytest.mark.parametrize("correlated", [False, True])
def test_a_contrast_has_the_textbook_degrees_of_freedom_of_satterthwaite(correlated):
    random = np.random.default_rng(1)
    values = random.standard_normal((14, 2)) * 1.2
    noise = unequal_noise(random, 14)
    regression = regression_on(values, noise, random.standard_normal((14, 2)), correlated)
    dense = Dense(values, noise, regression.predictors)
    contrast = random.standard_normal((3, 2))

    def variance_at(covariance):
        return contrast.ravel() @ dense.at(covariance)[1] @ contrast.ravel()

    directions = [np.diag([1.0, 0]), np.diag([0, 1.0]), 1 - np.eye(2)][: 2 + correlated]
    best = regression.covariance
    gradient = (
        np.array([variance_at(best + 1e-6 * d) - variance_at(best - 1e-6 * d) for d in directions]) / 2e-6
    )
    products = [dense.at(best)[2] @ np.kron(dense.identity, direction) for direction in directions]
    information = np.array([[np.trace(a @ b) / 2 for a in products] for b in products])
    degrees = 2 * variance_at(best) ** 2 / (gradient @ np.linalg.solve(information, gradient))

    found = regression.combine(contrast[None])
    assert_allclose(found.sd**2, variance_at(best), rtol=1e-6)
    assert_allclose(found.upper - found.estimate, stats.t.ppf(0.975, degrees) * found.sd, rtol=1e-6)


def test_with_equal_noise_20_subjects_and_5_covariates_get_the_intervals_of_least_squares():
    random = np.random.default_rng(2)
    covariates = random.standard_normal((20, 5))
    values = 3 + random.standard_normal((20, 1))
    regression = regression_on(values, 0.25, covariates)

    predictors = regression.predictors
    weights, (sum_of_squares,), *_ = np.linalg.lstsq(predictors, values[:, 0])
    variance = sum_of_squares / 14
    errors = np.sqrt(variance * np.diag(np.linalg.inv(predictors.T @ predictors)))
    assert_allclose(
        regression.each_weight().lower[:, 0], weights - stats.t.ppf(0.975, 14) * errors, rtol=1e-6
    )

    # The residual variance is a scaled χ² with 14 degrees of freedom, whose deviance has this closed form.
    estimate, _, lower, upper = np.ravel(regression.deviations())
    ratios = variance / (np.array([lower, upper]) ** 2 + 0.25)
    assert_allclose(estimate**2 + 0.25, variance, rtol=1e-6)
    assert lower < estimate < upper
    assert_allclose(14 * (ratios - 1 - np.log(ratios)), CRITICAL_DEVIANCE, rtol=1e-5)


@pytest.mark.parametrize("bias", [0.5, -3.0])
def test_an_interval_holds_the_truth_95_percent_of_the_time_despite_a_measured_bias(bias):
    regression = regression_on(np.linspace(-2, 2, 10)[:, None], 0.25)
    sd = regression.each_weight().sd
    biased = replace(regression, shift_by_sampling=bias * sd)
    half_width = (biased.each_weight().upper - regression.weights) / sd
    assert_allclose(stats.t.cdf(half_width, 9, loc=bias) - stats.t.cdf(-half_width, 9, loc=bias), 0.95)
    assert moved_too_far(biased).item() == (abs(bias) > 1)


@pytest.mark.parametrize(("count", "counts"), [(50, True), (200, False)])
def test_a_small_bias_is_no_cause_for_distrust_however_many_subjects_there_are(count, counts):
    regression = regression_on(np.linspace(-2, 2, count)[:, None], 0.25)
    biased = replace(regression, shift_by_sampling=1.5 * regression.each_weight().sd)
    assert moved_too_far(biased).item() == counts


def test_a_deviation_that_is_estimated_as_zero_still_has_an_upper_limit():
    values = np.linspace(-0.5, 0.5, 20)[:, None]
    estimate, _, lower, upper = np.ravel(regression_on(values, 1.0).deviations())

    def excess(sd):
        total = 1 + sd**2
        return 19 * np.log(total) + (values**2).sum() * (1 / total - 1) - CRITICAL_DEVIANCE

    assert estimate == lower == 0
    assert_allclose(upper, optimize.brentq(excess, 0, 5), rtol=1e-5)


@pytest.mark.parametrize("truth", [-0.4, 0.98])
def test_without_noise_a_correlation_has_the_profile_of_a_bivariate_gaussian(truth):
    """The correlation is of two combinations of three parameters, whose units differ a hundredfold."""
    random = np.random.default_rng(3)
    pair = random.multivariate_normal([0, 0], [[1, truth], [truth, 1]], 25)
    values = np.column_stack([pair.mean(axis=1), (pair[:, 1] - pair[:, 0]) / 100, random.standard_normal(25)])
    regression = regression_on(values, 1e-6 * np.diag(values.var(axis=0)), correlated=True)
    estimate, _, lower, upper = regression.correlation(np.array([1, -50, 0]), np.array([1, 50, 0]))

    sample = np.corrcoef(pair.T)[0, 1]
    limits = np.array([lower, upper])
    deviances = 24 * np.log((1 - limits * sample) ** 2 / ((1 - limits**2) * (1 - sample**2)))
    assert_allclose(estimate, sample, atol=1e-4)
    assert lower < estimate < upper
    assert_allclose(deviances, CRITICAL_DEVIANCE, rtol=1e-2)


def test_a_correlation_that_is_estimated_as_one_still_has_a_lower_limit():
    """The two measurements differ by less than their noise would make them."""
    shared = stats.norm.ppf(np.linspace(0.02, 0.98, 30))
    values = np.column_stack([shared, shared + 0.1 * np.resize([1, -1], 30)])
    regression = regression_on(values, 0.3 * np.eye(2), correlated=True)
    estimate, _, lower, upper = regression.correlation(*np.eye(2))

    dense = Dense(values, np.tile(0.3 * np.eye(2), (30, 1, 1)), np.ones((30, 1)))
    correlation = np.array([[1, lower], [lower, 1]])
    held = optimize.minimize(lambda sd: -dense.at(correlation * np.outer(sd, sd))[0], [1.0, 1.0])
    assert_allclose([estimate, upper], 1, atol=1e-6)
    assert_allclose(2 * (dense.at(regression.covariance)[0] + held.fun), CRITICAL_DEVIANCE, rtol=1e-4)


def test_a_subject_whose_likelihood_is_convex_at_their_mode_leaves_the_intervals_finite():
    means = np.linspace(-1, 1, 20)[:, None]
    covariance = np.full((20, 1, 1), 0.5)
    covariance[3] = 1.5  # Wider than the prior.
    regression = regress(subject_likelihoods(means, covariance, 0 * means, np.eye(1)), np.zeros((20, 0)))
    estimate, _, lower, upper = np.ravel(regression.deviations())
    assert 0 <= lower < estimate < upper < 3


@pytest.mark.parametrize("count", [0, 10])
def test_a_parameter_that_the_trials_ignore_gets_no_interval(count):
    means = np.zeros((count, 2))
    covariance = np.tile(np.diag([0.5, 1.0]), (count, 1, 1))
    regression = regress(subject_likelihoods(means, covariance, means, np.eye(2)), np.zeros((count, 0)))
    assert not regression.determined
    assert np.isnan(regression.each_weight().lower).all() and np.isnan(regression.deviations().upper).all()


def test_a_model_with_no_gaussian_parameter_has_an_empty_regression():
    nothing = np.zeros((5, 0))
    regression = regress(subject_likelihoods(nothing, np.zeros((5, 0, 0)), nothing, np.eye(0)), nothing)
    assert not regression.determined
    assert regression.each_weight().sd.shape == (1, 0) and regression.deviations().upper.shape == (0,)


def test_correlated_em_finds_the_maximum_likelihood_covariance(spec):
    values = np.random.default_rng(4).multivariate_normal([1, -1], [[1.2, 0.6], [0.6, 0.8]], 32)
    likelihood = Measurements(values, noise_variance=0.1)
    no_covariates = np.zeros((32, 0))
    population = estimate_population(likelihood, fit(likelihood, spec.prior), no_covariates, correlated=True)
    assert population.settled
    assert_allclose(population.prior.covariance, np.cov(values.T, ddof=0) - 0.1 * np.eye(2), atol=2e-3)
    restricted = regression_of(population, no_covariates).covariance
    assert_allclose(restricted, np.cov(values.T) - 0.1 * np.eye(2), atol=1e-4)


def test_sampling_finds_no_fault_in_a_gaussian_posterior(spec):
    random = np.random.default_rng(5)
    likelihood = Measurements(random.standard_normal((4, 2)), noise_variance=0.1)
    assert_allclose(missed_slopes(likelihood, fit(likelihood, spec.prior), random), 0, atol=1e-4)


def test_sampling_finds_the_mean_of_a_skewed_posterior(spec):
    """With a flat prior, the log of a Poisson rate has the mode ln(count) and the mean ψ(count)."""
    likelihood = Counts(np.tile([3.0, 10.0], (64, 1)), exposure=1)
    fits = fit(likelihood, replace(spec.prior, variance=np.full(2, 1e4)))
    means = fits.mode + np.matvec(fits.covariance, missed_slopes(likelihood, fits, np.random.default_rng(6)))
    assert_allclose(means.mean(axis=0), special.digamma([3, 10]), atol=0.01)


def population_of_counts(spec, exposure):
    """50 subjects whose true means are 0, with one covariate that has no effect."""
    random = np.random.default_rng(7)
    covariates = pd.DataFrame({"age": random.standard_normal(50)})
    likelihood = Counts(random.poisson(exposure * np.exp(random.normal(0, 2, (50, 2)))), exposure)
    population = estimate_population(likelihood, fit(likelihood, spec.prior), covariates.to_numpy())
    regression = checked_regression(likelihood, population, covariates.to_numpy(), random)
    return PopulationFit(
        prior=population.prior.as_overrides(),
        weights=population.weights,
        deviations=population.prior.sd,
        gaussian=population.prior.gaussian,
        table=laplace_table(spec, population, regression, covariates),
        regression=regression,
    )


@pytest.fixture(scope="module")
def well_measured(spec):
    return population_of_counts(spec, exposure=1000)


def test_few_counts_bias_laplace_em_and_it_says_so(spec):
    population = population_of_counts(spec, exposure=0.2)
    (warning,) = laplace_warnings(spec, population, ["age"])
    assert (population.regression.shift_by_sampling[0] < 0).all()  # The mean of a log rate is below its mode.
    assert isinstance(warning, UrgentWarning) and warning.model == spec.name
    assert (
        warning.startswith("Do not trust Laplace-EM") and "moves the mean of" in warning and "mcmc" in warning
    )


def test_many_counts_raise_no_warning_unless_another_start_ends_elsewhere(spec, well_measured):
    assert not list(laplace_warnings(spec, well_measured, ["age"]))
    elsewhere = well_measured.weights + np.array([[0, 0], [0, 1.0]])
    (warning,) = laplace_warnings(spec, replace(well_measured, weights_from_other_starts=elsewhere), ["age"])
    assert "more than one answer" in warning and "the slope of inverse_temperature on age" in warning


def test_a_cached_population_gives_the_tables_row_as_a_combination(well_measured, tmp_path):
    write_result(well_measured, tmp_path / "population")
    slope = read_result(tmp_path / "population", PopulationFit).combine(np.array([[[0, 0], [1.0, 0]]]))
    row = well_measured.table.query("parameter == 'learning_rate' and predictor == 'age'")
    assert_allclose(np.ravel(slope), row[["estimate", "sd", "lower", "upper"]].to_numpy().ravel())


def test_the_audit_excuses_only_the_corrected_cells_of_only_an_older_table(well_measured, tmp_path):
    table = well_measured.table
    table.to_csv(tmp_path / "fresh.csv", index=False)
    stored = tmp_path / "population.csv"

    def compared(stored_table):
        stored_table.to_csv(stored, index=False)
        return compare(stored, tmp_path / "fresh.csv")

    narrower = table.assign(sd=table["sd"] / 2)
    difference, notices = compared(narrower)
    assert difference.startswith("sd in row 1") and not notices
    older = narrower.drop(columns="interval")
    difference, notices = compared(older)
    assert difference is None and "too narrow" in notices[0]
    assert compared(older.assign(estimate=9.0)).difference.startswith("estimate in row 1")
