"""A prior whose parameters are correlated: its density, its fits, and its form in a priors file."""

import numpy as np
import pytest
import yaml
from helpers import assert_allclose
from scipy.stats import multivariate_normal

from ghbf.errors import InputError
from ghbf.inference.fitting import fit
from ghbf.inference.importance import sample_evidence
from ghbf.inference.priors import build_prior
from ghbf.models.parameters import Parameter
from ghbf.models.totals import WholeAndEarlier

PARAMETERS = [
    Parameter("rate", "logit", mean=-1),
    Parameter("start", "identity", entries=("1", "2"), shared=False),
]
COVARIANCE = np.array([[4.0, 0.8, -0.3], [0.8, 0.25, -0.1], [-0.3, -0.1, 1.0]])
PRIOR = build_prior(PARAMETERS, {}).with_covariance(COVARIANCE)


class GaussianLikelihood:
    """One dataset, which measures ξ with Gaussian noise. Its posterior and evidence have closed forms."""

    batch_size = 32
    measured = np.array([0.5, -1.0, 2.0])
    noise = np.array([[0.5, -0.2, 0.0], [-0.2, 1.0, 0.3], [0.0, 0.3, 2.0]])

    def __len__(self):
        return 1

    def value(self, points, datasets):
        return np.atleast_1d(multivariate_normal(self.measured, self.noise).logpdf(points))

    def on_one_dataset(self, points, dataset):
        return WholeAndEarlier(self.value(points, dataset), earlier=None)

    def value_and_gradient(self, points, datasets):
        return self.value(points, datasets), (self.measured - points) @ np.linalg.inv(self.noise)


def test_the_density_and_the_draws_are_those_of_scipys_multivariate_normal():
    draws = PRIOR.draw(np.random.default_rng(0), 40_000)
    expected = multivariate_normal(PRIOR.mean, COVARIANCE).logpdf(draws[:6].reshape(2, 3, 3))
    assert_allclose(PRIOR.log_density(draws[:6].reshape(2, 3, 3)), expected, rtol=1e-12)
    assert_allclose(np.corrcoef(draws.T), PRIOR.correlation, atol=0.02)  # Four standard errors.
    assert_allclose(PRIOR.precision @ COVARIANCE, np.eye(3), atol=1e-12)
    assert_allclose(PRIOR.widened(2).covariance, 4 * COVARIANCE)


def test_a_fit_and_its_sampled_evidence_match_the_conjugate_posterior():
    """The expected values are those of a linear Gaussian model, by Bayes' rule."""
    likelihood = GaussianLikelihood()
    gain = COVARIANCE @ np.linalg.inv(COVARIANCE + likelihood.noise)
    mode = PRIOR.mean + gain @ (likelihood.measured - PRIOR.mean)
    log_evidence = multivariate_normal(PRIOR.mean, COVARIANCE + likelihood.noise).logpdf(likelihood.measured)

    fits = fit(likelihood, PRIOR)
    assert_allclose(fits.mode[0], mode, atol=1e-5)
    assert_allclose(fits.covariance[0], COVARIANCE - gain @ COVARIANCE, atol=1e-8)
    assert_allclose(fits.log_evidence, log_evidence, atol=1e-8)
    assert_allclose(fits.log_likelihood, likelihood.value(fits.mode, None), atol=1e-10)

    sampled = sample_evidence(likelihood, fits, 4000, [np.random.default_rng(0)])
    assert sampled.standard_error[0] < 0.01
    assert abs(sampled.log_evidence[0] - log_evidence) < 4 * sampled.standard_error[0]


def test_correlations_survive_a_priors_file_even_within_a_vector():
    text = yaml.safe_dump(PRIOR.as_overrides())
    rebuilt = build_prior(PARAMETERS, yaml.safe_load(text))
    np.testing.assert_array_equal(rebuilt.correlation, PRIOR.correlation)


def test_a_fixed_parameter_leaves_the_others_correlations():
    prior = build_prior(PARAMETERS, PRIOR.as_overrides() | {"rate": {"fixed": 0.3}})
    assert_allclose(prior.covariance, COVARIANCE[1:, 1:])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rate": {"correlation": {"strat_1": 0.5}}}, "no such parameter.*start_1"),
        ({"rate": {"correlation": {"start_1": 1.0}}}, "not positive definite"),
        ({"rate": {"correlation": {"start_1": 0.9, "start_2": 0.9}}}, "not positive definite"),
        ({"rate": {"correlation": {"start_1": 0.5}}, "start": {"correlation": {"rate": 0.4}}}, "both 0.5"),
        ({"rate": {"values": [0.1, 0.2]}, "start": {"correlation": {"rate": 0.4}}}, "listed values"),
    ],
)
def test_impossible_correlations_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        build_prior(PARAMETERS, overrides)
