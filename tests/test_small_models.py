"""pearce_hall, rw_decay, fictitious and unit_square, against plain loops, and `ghbf models`."""

from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, assert_allclose, in_process
from scipy.special import log_softmax

from ghbf.errors import InputError
from ghbf.models import loop
from ghbf.models.add_ons import ADD_ONS
from ghbf.models.catalogue import built_in, find_learner, find_response, for_outcome
from ghbf.models.model import Model
from ghbf.models.response import Prospects
from ghbf.numerics.batches import compiled
from ghbf.study.prepare.request import prepare_fit
from ghbf.study.settings import StudySettings
from ghbf.task.options import Options
from ghbf.task.trials import Trials

TRIALS = 30
RATES = {"learning_rate": 0.4, "associability_rate": 0.3, "decay": 0.2, "fictitious_rate": 0.15}


def run(learner, response, options, outcomes, choices, values):
    """The trace of one sequence, without the axis S."""
    learner = for_outcome(find_learner(learner), options.outcome)
    model = Model(learner, find_response(response), options)
    count = len(outcomes)
    rewards = np.tile(np.arange(1.0, options.count + 1), (1, count, 1))
    trials = Trials(outcomes[None], np.ones((1, count)), rewards, np.array([choices], float))
    trace = compiled(partial(loop.run, model))(values, trials)
    return jax.tree.map(lambda array: np.asarray(array[0]), trace)


def by_a_loop(learner, outcomes, first, span, rates=RATES):
    """The predictions before each trial on two arms, by the equations of docs/learners.md."""
    p = [first, first]
    associability = [1.0, 1.0]
    predictions = []
    for u in outcomes:
        predictions.append(list(p))
        for arm, other in [(0, 1), (1, 0)]:
            if not np.isnan(u[arm]):
                error = u[arm] - p[arm]
                p[arm] += rates["learning_rate"] * associability[arm] * error
                if learner == "pearce_hall":
                    rate = rates["associability_rate"]
                    associability[arm] = rate * abs(error) / span + (1 - rate) * associability[arm]
            elif learner == "rw_decay":
                p[arm] += rates["decay"] * (first - p[arm])
            elif learner == "fictitious" and not np.isnan(u[other]):
                p[arm] += rates["fictitious_rate"] * (2 * first - u[other] - p[arm])
    return predictions


@pytest.mark.parametrize("outcome", ["binary", "payoff"])
@pytest.mark.parametrize("learner", ["pearce_hall", "rw_decay", "fictitious"])
def test_a_learner_equals_a_plain_loop(learner, outcome):
    random = np.random.default_rng(1)
    values = RATES | {"inverse_temperature": 1.0}
    if outcome == "binary":
        first, span = 0.5, 1.0
        outcomes = random.choice([0.0, 1.0], (TRIALS, 2))
    else:
        first, span = 20.0, 60.0
        outcomes = random.uniform(-10, 50, (TRIALS, 2))
        values |= {"initial_value": first, "outcome_range": span}
    outcomes[random.random((TRIALS, 2)) < 0.4] = np.nan
    assert set(np.isnan(outcomes).sum(axis=1)) == {0, 1, 2}

    trace = run(learner, "choose_arm", Options(2, True, outcome=outcome), outcomes, [0] * TRIALS, values)
    assert_allclose(trace.prediction.probability, by_a_loop(learner, outcomes, first, span), rtol=1e-12)
    assert_allclose(trace.prediction.complement, 1 - trace.prediction.probability, atol=1e-12)


@pytest.mark.parametrize("learner", ["pearce_hall", "rw_decay", "fictitious"])
def test_on_binary_outcomes_a_learner_ignores_the_names_of_its_parameters_for_payoffs(learner):
    """A user's response may have parameters with those names, and both parts get all the values."""
    outcomes = np.array([[1, np.nan], [np.nan, 0], [0, np.nan], [1, np.nan]])
    of_a_response = {"initial_value": 0.9, "outcome_range": 3.0}
    values = RATES | {"inverse_temperature": 2.0} | of_a_response
    trace = run(learner, "choose_arm", Options(2, chooses_arm=True), outcomes, [0, 1, 0, 0], values)
    assert_allclose(trace.prediction.probability, by_a_loop(learner, outcomes, first=0.5, span=1))


def test_fictitious_refuses_arms_that_cannot_be_opposed():
    trials = pd.DataFrame({"choice": [1, 2, 3] * 5, "outcome": [1, 0, 1] * 5})
    with pytest.raises(InputError, match=r"fictitious needs two opposed arms.* have 3"):
        prepare_fit(trials, StudySettings.for_command("fit", {"models": "fictitious"}))


def test_a_fit_warns_when_the_rates_of_fictitious_can_be_exchanged():
    def warns(trials):
        study = prepare_fit(trials, StudySettings.for_command("fit", {"models": "fictitious"}))
        return any("cannot tell fictitious's" in warning for warning in study.observed.warnings)

    trials = pd.DataFrame({"choice": [1, 2, 2] * 4, "outcome": [1, 0, 1, 1] * 3})
    assert warns(trials)
    assert not warns(trials.assign(forgone=[0, 1, 1] * 4))
    assert not warns(trials.assign(reward_1=1, reward_2=[1, 2, 3] * 4))

    outcomes = np.array([[1, np.nan], [np.nan, 0], [np.nan, 1], [0, np.nan], [1, np.nan]])
    one, other = (
        by_a_loop("fictitious", outcomes, 0.5, 1.0, {"learning_rate": seen, "fictitious_rate": unseen})
        for seen, unseen in [(0.6, 0.1), (0.1, 0.6)]
    )
    assert_allclose(np.diff(one), np.diff(other), atol=1e-15)


def test_unit_square_is_exact_after_a_prediction_has_rounded_to_one():
    """After t ones at the rate 0.9, 1 − e is 0.1ᵗ/2. The person always bets against, whatever the rewards."""
    values = {"learning_rate": 0.9, "inverse_temperature": 1.7}
    trace = run("rw", "unit_square", Options(1), np.ones((TRIALS, 1)), [0] * TRIALS, values)

    against = 0.5 * 0.1 ** np.arange(TRIALS)
    expected = against**1.7 / (against**1.7 + (1 - against) ** 1.7)
    assert trace.prediction.probability[-1] == 1
    assert_allclose(trace.log_likelihood, np.log(expected), rtol=1e-12)


def test_unit_square_never_makes_a_bet_that_cannot_pay_and_keeps_its_gradient():
    def utility_of_betting_for(inverse_temperature):
        prospects = Prospects(None, None, None, complements=np.array([1.0, 0.0]))
        utilities = find_response("unit_square").utilities(
            {"inverse_temperature": inverse_temperature}, prospects
        )
        return utilities[1], utilities[0]

    gradient, of_betting_against = jax.jit(jax.grad(utility_of_betting_for, has_aux=True))(2.0)
    assert (gradient, of_betting_against) == (0, -np.inf)


@pytest.mark.parametrize("options", [Options(1), Options(3, pair=(3, 1)), Options(3, True)])
def test_complements_are_one_minus_the_chances(options):
    probabilities = np.array([0.8, 0.9, 0.3])[: options.arms]
    complements = options.complements(probabilities, 1 - probabilities)
    assert_allclose(complements, 1 - options.chances(probabilities))


def test_the_gallerys_pvl_delta_equals_a_plain_loop():
    file = ROOT / "docs" / "gallery" / "pvl_delta.py"
    decks = [1, 1, 2, 2, 0, 3, 1, 2]
    payoffs = [1, -11.5, 0.5, 0, -1.5, 0.5, 1, 0.5]
    outcomes = np.full((len(decks), 4), np.nan)
    outcomes[np.arange(len(decks)), decks] = payoffs

    expectancies = np.zeros(4)
    expected = []
    for deck, payoff in zip(decks, payoffs, strict=True):
        expected.append(log_softmax((3**0.8 - 1) * expectancies)[deck])
        utility = payoff**0.6 if payoff >= 0 else -1.5 * (-payoff) ** 0.6
        expectancies[deck] += 0.2 * (utility - expectancies[deck])

    values = {"learning_rate": 0.2, "shape": 0.6, "loss_aversion": 1.5, "consistency": 0.8}
    trace = run(file, file, Options(4, True, outcome="payoff"), outcomes, decks, values)
    assert_allclose(trace.log_likelihood, expected, rtol=1e-12)


def test_ghbf_models_lists_the_whole_catalogue():
    lines = in_process("models").splitlines()
    names = [*built_in("learner"), *built_in("response"), *(f"+{name}" for name in ADD_ONS)]
    for name in names:
        assert lines.count(name) == names.count(name)  # two_step is both a learner and a response.


def test_ghbf_models_gives_priors_and_what_a_model_takes():
    """The priors are those of docs/priors.md."""
    text = in_process("models", "rw", "ddm", "uncertainty")
    assert (
        "Takes binary outcomes or categories:\n    logit(learning_rate) ~ N(-1, 2.25), with median 0.269"
        in text
    )
    assert "Takes choice (an arm or a bet) and rt:" in text
    assert "fixed: start_bias=0.5, outlier_share=0.02, outlier_window=10" in text
    assert "+uncertainty\n  Extends choose_arm" in text
    assert "kalman" not in text
    assert "pearce_hall" in in_process("models", "pierce_hall", ends=1)
