"""Padding, and the quicker ways to compute a likelihood, against the plain loop over unpadded trials."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import STABLE, assert_allclose, model_of
from scipy.stats import multivariate_t
from test_gradients import awkward_trials

import ghbf
from ghbf.inference import importance, programs
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.padded_trials import TrialBatches
from ghbf.inference.priors import build_prior
from ghbf.models import loop, totals
from ghbf.models.catalogue import find_response
from ghbf.models.model import Model
from ghbf.numerics.batches import compiled
from ghbf.numerics.logarithm import log1p_of_fraction
from ghbf.numerics.padding import standard_size
from ghbf.task.options import Options

ONE_ARM = Options(1)


def problem(learner, options=ONE_ARM, response="bet"):
    model = model_of(learner, options, response, STABLE)
    return model, build_prior(model.parameters, {}), awkward_trials(options, np.random.default_rng(0))


def first_trials(trials, length):
    return trials.map(lambda array: array[:, :, :length])


def by_the_plain_loop(model, prior, trials, points):
    """The first dataset's log likelihood and gradient at each point, with no padding."""

    def unpadded(xi):
        return loop.log_likelihood(model, prior.layout.values(xi), trials.take(0))

    return compiled(jax.vmap(jax.value_and_grad(unpadded)))(points)


def test_standard_sizes_are_few_and_waste_little():
    sizes = np.arange(1, 100_001)
    standard = np.array([standard_size(int(size)) for size in sizes])
    assert (standard >= sizes).all()
    assert (standard[256:] <= 1.25 * sizes[256:]).all()
    assert len(set(standard)) < 50


@pytest.mark.parametrize(
    ("learner", "options", "response"),
    [("hgf", ONE_ARM, "bet"), ("rw", Options(3, chooses_arm=True), "choose_arm+lapse")],
)
def test_padding_and_forward_derivatives_change_nothing(learner, options, response):
    """The first model is differentiated forward, and breaks down at some points. The second is not."""
    model, prior, trials = problem(learner, options, response)
    points = prior.widened(3).draw(np.random.default_rng(1), 64)

    expected, expected_gradient = by_the_plain_loop(model, prior, trials, points)
    survives = np.isfinite(expected)
    assert survives.all() == (learner == "rw")

    value, gradient = Likelihood(model, prior.layout, trials).value_and_gradient(points, np.zeros(64, int))
    assert (np.isfinite(value) == survives).all()
    assert_allclose(value[survives], expected[survives], rtol=1e-11)
    assert_allclose(gradient[survives], expected_gradient[survives], rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("response", ["bet", "bet+lapse"], ids=["one pass", "two passes"])
def test_the_likelihood_of_the_earlier_trials_comes_with_that_of_all(response):
    model, prior, trials = problem("hgf", response=response)
    is_earlier = np.arange(30) < np.array([[[6], [3]]])
    whole = Likelihood(model, prior.layout, trials)
    earlier = Likelihood(model, prior.layout, trials.only(is_earlier))
    points = prior.widened(3).draw(np.random.default_rng(1), 200)
    datasets = np.zeros(200, int)

    both = whole.on_one_dataset(points, 0, earlier)
    breaks_down_later = np.isinf(both.whole) & np.isfinite(both.earlier)
    assert breaks_down_later.any()
    assert_allclose(both.whole, whole.value_and_gradient(points, datasets)[0], rtol=1e-9)
    assert_allclose(both.earlier, earlier.value_and_gradient(points, datasets)[0], rtol=1e-9)


@pytest.mark.parametrize("response", ["bet", "bet+lapse"], ids=["one pass", "two passes"])
def test_no_derivative_passes_through_a_blank_trial_or_sequence(response):
    """On a blank trial this learner divides by 0. The expected gradient is that of the other trials alone."""

    def update(values, belief, trial):
        return belief + values["learning_rate"] * (trial.outcomes - belief) / trial.seen

    learner = ghbf.Learner(
        name="fragile",
        parameters=[
            ghbf.Parameter("learning_rate", "logit"),
            ghbf.Parameter("first_belief", "logit"),
            # With more parameters it is differentiated in reverse, where 0 × NaN would spread.
            *(ghbf.Parameter(f"unused_{index}") for index in range(programs.MOST_FORWARD_PARAMETERS)),
        ],
        start=lambda values, arms: jnp.full(arms, values["first_belief"]),
        predict=lambda values, belief, offer: (belief, belief),
        update=update,
    )
    model = Model(learner, find_response(response), ONE_ARM)
    prior = build_prior(model.parameters, {})
    trials = awkward_trials(ONE_ARM, np.random.default_rng(0))
    trials = trials._replace(outcomes=np.nan_to_num(trials.outcomes), present=None)
    second_sequence_blank = trials.only(np.arange(30) < np.array([[10], [0]]))
    without_blanks = trials.map(lambda array: array[0, :1, :10])

    def unpadded(xi):
        return loop.log_likelihood(model, prior.layout.values(xi), without_blanks)

    expected, expected_gradient = compiled(jax.value_and_grad(unpadded))(prior.mean)
    likelihood = Likelihood(model, prior.layout, second_sequence_blank)
    value, gradient = likelihood.value_and_gradient(prior.mean[None], np.zeros(1, int))
    assert np.isfinite(expected)
    assert_allclose(value[0], expected, rtol=1e-12)
    assert_allclose(gradient[0], expected_gradient, rtol=1e-10)


def test_with_no_padding_and_no_later_trials_the_earlier_trials_are_all():
    model, prior, trials = problem("hgf")
    unpadded = trials.map(lambda array: array[:, :, np.arange(32) % 22])
    both = Likelihood(model, prior.layout, unpadded).on_one_dataset(prior.mean[None], 0)
    assert -np.inf < both.earlier[0] == both.whole[0] < 0


def test_dropping_trials_or_adding_subjects_traces_nothing_again(monkeypatch):
    model, prior, trials = problem("hgf")
    traced_shapes = []
    in_one_pass = totals.in_one_pass

    def recording(model, values, trials, earlier_lengths):
        traced_shapes.append(trials.choices.shape)
        return in_one_pass(model, values, trials, earlier_lengths)

    monkeypatch.setattr(totals, "in_one_pass", recording)
    programs.gradient_program.cache_clear()
    without_blanks = first_trials(trials, 20)._replace(present=None)
    for changed in (trials, first_trials(trials, 23), without_blanks, trials.take(np.zeros(70, int))):
        Likelihood(model, prior.layout, changed).value_and_gradient(prior.mean[None], np.array([0]))
    assert len(traced_shapes) == 1


def test_the_polynomial_logarithm_is_numpys_to_rounding():
    x = np.concatenate([[0, 1e-300, 1e-17, 1], np.random.default_rng(0).random(10_000) ** 3])
    value, slope = compiled(jax.vmap(jax.value_and_grad(log1p_of_fraction)))(x)
    assert_allclose(value, np.log1p(x), rtol=3 * np.finfo(float).eps)
    assert_allclose(slope, 1 / (1 + x), rtol=1e-15)


@pytest.mark.parametrize("shape", [[[1.0]], [[1, 0.6, -0.2], [0.6, 1, 0.1], [-0.2, 0.1, 1]]])
def test_the_students_t_of_importance_sampling_is_scipys(shape):
    shape = np.array(shape)
    scipys = multivariate_t(shape=shape, df=importance.DEGREES_OF_FREEDOM)
    draws = importance._draw_student(shape, 50, np.random.default_rng(0))
    assert_allclose(draws, scipys.rvs(50, np.random.default_rng(0)).reshape(50, -1), rtol=1e-14)
    assert_allclose(importance._student_log_density(shape, draws), scipys.logpdf(draws), rtol=1e-13)


def test_offsets_and_held_parameters_can_be_combined():
    model, prior, trials = problem("rw")
    likelihood = Likelihood(model, prior.layout, trials)
    offsets = np.array([[0.25, -0.5]])
    first_dataset = np.zeros(1, int)

    with_second_held = likelihood.shifted(offsets).holding(np.array([1]), np.array([2.0]))
    expected = likelihood.value(np.array([[1.25, 1.5]]), first_dataset)
    assert with_second_held.value(np.array([[1.0]]), first_dataset) == expected


@pytest.mark.parametrize("learner", ["ghbf", "pearce_hall", "vkf"])
def test_a_gradient_that_is_compiled_in_one_piece_is_the_same(learner):
    """With all but one parameter fixed, even the GHBF on one arm counts as a simple model."""
    model, _, trials = problem(learner)
    fixed = {parameter.name: {"variance": 0} for parameter in model.parameters[1:]}
    prior = build_prior(model.parameters, fixed | {model.parameters[0].name: {"variance": 0.1}})
    points = prior.draw(np.random.default_rng(1), 32)
    arguments = (points, TrialBatches(trials).take(np.zeros(32, int)))

    program = programs.gradient_program(model, prior.layout).lower(*arguments)
    assert "xla_cpu_small_call" in program.as_text()
    expected = by_the_plain_loop(model, prior, trials, points)
    for actual, desired in zip(program.compile()(*arguments), expected, strict=True):
        assert_allclose(actual, desired, rtol=1e-8, atol=1e-10)
