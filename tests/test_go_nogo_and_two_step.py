"""The go/no-go and two-step tasks, against plain loops that are written from their equations."""

from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
from helpers import assert_allclose, code_blocks
from scipy.special import log_softmax

import ghbf
from ghbf.errors import InputError
from ghbf.inference.corners import is_peak_on_a_corner, without_jumps
from ghbf.models import loop
from ghbf.models.catalogue import find_learner, own_response, stored_name
from ghbf.models.trial import as_shown
from ghbf.study.check_names import ONE_STEP
from ghbf.study.output.plots.predictive_checks import plot_predictive_checks
from ghbf.study.prepare.request import prepare_fit
from ghbf.study.settings import StudySettings
from ghbf.study.simulation.check_method import check_method
from ghbf.study.simulation.check_statistics import Behaviour, groupings_of
from ghbf.study.simulation.task_statistics import task_statistics

PAVLOVIAN = {"learning_rate": 0.2, "pavlovian_weight": 0.3, "inverse_temperature": 4.0}
TWO_STEP = {
    "learning_rate": 0.4,
    "eligibility": 0.6,
    "model_based_weight": 0.5,
    "inverse_temperature": 4.0,
    "second_inverse_temperature": 3.0,
    "stickiness": 0.8,
    "common_transition": 0.7,
}


@pytest.fixture(autouse=True)
def quick_compilation():
    """Each program here runs only once or twice, so optimising it would not pay."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def read(trials, model, **options):
    return prepare_fit(trials, StudySettings.for_command("fit", {"models": model, **options}))


def of_first_person(study):
    """The log likelihood as a function of the parameters by name."""
    trials = study.observed.trials.map(lambda array: array[0])
    return partial(loop.log_likelihood, study.specs[0].model, trials=trials)


def go_nogo_trials():
    random = np.random.default_rng(0)
    trials = pd.DataFrame({"cue": random.choice(["win", "lose"], 40), "choice": random.choice([1.0, 2], 40)})
    trials["payoff"] = random.choice([-1.0, 0, 1], 40)
    trials.loc[5, ["choice", "payoff"]] = np.nan
    trials.loc[9, "payoff"] = np.nan
    return trials


def two_step_trials(count=40):
    random = np.random.default_rng(0)
    choice, second_choice = random.choice([1.0, 2], (2, count))
    state = np.where(random.random(count) < 0.7, choice, 3 - choice)
    trials = pd.DataFrame({"subject": "s1", "choice": choice, "state": state, "second_choice": second_choice})
    trials["outcome"] = random.choice([0.0, 1], count)
    trials.loc[5, ["choice", "state", "second_choice", "outcome"]] = np.nan
    trials.loc[9, ["second_choice", "outcome"]] = np.nan
    trials.loc[14, "outcome"] = np.nan
    return trials


def plain_pavlovian(trials, values):
    total = 0.0
    for _, of_cue in trials.dropna(subset="choice").groupby("cue"):
        q, v = np.zeros(2), 0.0
        for row in of_cue.itertuples():
            a = int(row.choice) - 1
            worth = np.array([q[0], q[1] + values["pavlovian_weight"] * v])
            total += log_softmax(values["inverse_temperature"] * worth)[a]
            if not np.isnan(row.payoff):
                q[a] += values["learning_rate"] * (row.payoff - q[a])
                v += values["learning_rate"] * (row.payoff - v)
    return total


def plain_two_step(trials, values):
    rate, w, common = values["learning_rate"], values["model_based_weight"], values["common_transition"]
    transitions = np.array([[common, 1 - common], [1 - common, common]])
    q1, q2, last, total = np.full(2, 0.5), np.full((2, 2), 0.5), np.zeros(2), 0.0
    for row in trials.dropna(subset="choice").itertuples():
        a = int(row.choice) - 1
        worth = w * transitions @ q2.max(axis=1) + (1 - w) * q1
        first = log_softmax(values["inverse_temperature"] * worth + values["stickiness"] * last)[a]
        last = np.eye(2)[a]
        if np.isnan(row.second_choice):
            continue
        s, b = int(row.state) - 1, int(row.second_choice) - 1
        total += first + log_softmax(values["second_inverse_temperature"] * q2[s])[b]
        error = np.nan_to_num(row.outcome - q2[s, b])
        q1[a] += rate * (q2[s, b] - q1[a] + values["eligibility"] * error)
        q2[s, b] += rate * error
    return total


@pytest.mark.parametrize(
    ("model", "trials", "options", "plain", "values"),
    [
        ("pavlovian", go_nogo_trials(), {"reset_on": "cue"}, plain_pavlovian, PAVLOVIAN),
        ("two_step", two_step_trials(), {}, plain_two_step, TWO_STEP | {"model_based_weight": 0.3}),
    ],
)
def test_the_likelihood_and_its_gradient_equal_those_of_a_plain_loop(model, trials, options, plain, values):
    function = jax.jit(jax.value_and_grad(of_first_person(read(trials, model, **options))))
    value, gradient = function(values)
    assert_allclose(value, plain(trials, values), rtol=1e-12)
    for name, at in values.items():
        above, below = (plain(trials, values | {name: at + step}) for step in (1e-6, -1e-6))
        assert_allclose(gradient[name], (above - below) / 2e-6, rtol=1e-6, atol=1e-7)


def test_the_reference_values(shared):
    """They are from an independent implementation, and are given in tasks.md."""
    go_nogo = read(
        shared / "human/tasks/go_nogo.tsv",
        "pavlovian",
        columns={"subject": "subjID", "choice": "keyPressed", "payoff": "outcome"},
        recode={"choice": {"0": "1", "1": "2"}},
        reset_on="cue",
    )
    two_step = read(shared / "human/tasks/two_step.csv", "two_step")
    assert_allclose(jax.jit(of_first_person(go_nogo))(PAVLOVIAN), -77.66428332, rtol=0, atol=1e-6)
    assert_allclose(jax.jit(of_first_person(two_step))(TWO_STEP), -213.84487823, rtol=0, atol=1e-6)


def test_simulated_choices_decide_the_state_and_follow_the_model():
    priors = {"two_step": {name: {"fixed": value} for name, value in TWO_STEP.items()}}
    priors["two_step"]["stickiness"] = {"mean": 0.8, "variance": 1e-12}
    trials = ghbf.simulate(model="two_step", subjects=6, priors=priors)
    trials["outcome"] = trials["outcome_1"].fillna(trials["outcome_2"]).astype(float)
    three_errors = 3 * np.sqrt(0.7 * 0.3 / len(trials))
    assert abs((trials["state"] == trials["choice"]).mean() - 0.7) < three_errors
    assert trials["outcome_1"].notna().eq(trials["choice"] == 1).all()

    def plain(values):
        return sum(plain_two_step(own, values) for _, own in trials.groupby("subject"))

    at_the_truth = plain(TWO_STEP)
    for name, wrong in [("model_based_weight", 0), ("second_inverse_temperature", 1), ("stickiness", 0.2)]:
        assert plain(TWO_STEP | {name: wrong}) < at_the_truth


def statistic_of(observed, responses=None):
    (statistic,) = task_statistics(observed, groupings_of(observed, {}))
    history = as_shown(observed.trials)
    values = statistic.combine([statistic.summarise(Behaviour([0], history, responses or history.observed))])
    checks = statistic.rows.assign(observed=values.value, n=values.n, lower=0.0, upper=1.0)
    return checks[checks["n"] > 0]


def test_stays_pair_each_response_with_the_real_trial_before_it():
    trials = two_step_trials()
    observed = read(trials, "two_step").observed
    drawn = np.random.default_rng(1).choice([0.0, 1], len(trials))
    checks = statistic_of(observed, {"choice": drawn[None, None]})

    before = trials.assign(stays=np.roll(drawn, -1) + 1 == trials["choice"])[:-1].dropna()
    expected = before.groupby([before["outcome"] == 0, before["state"] != before["choice"]])["stays"].mean()
    assert_allclose(checks["observed"], expected)
    assert checks["statistic"].iloc[1] == "stay_rewarded_rare"
    assert check_method(observed).name == ONE_STEP
    assert len(plot_predictive_checks("two_step", checks).axes) == 1


def test_go_responses_are_counted_by_cue_and_by_its_own_trials():
    trials = go_nogo_trials().groupby("cue").head(10)
    checks = statistic_of(read(trials, "pavlovian", reset_on="cue").observed)
    for cue, own in trials.groupby("cue"):
        expected = (own["choice"] - 1).set_axis(range(1, 11)).dropna()
        curve = checks[checks["statistic"] == f"go_{cue}"]
        assert_allclose(curve["trial"], expected.index)
        assert_allclose(curve["observed"], expected)


def test_trials_that_do_not_suit_the_task_are_refused_or_warned_of():
    trials = two_step_trials(100)
    with pytest.raises(InputError, match=r"row \d+.*state must be 1 or 2, not '0"):
        read(trials.assign(state=trials["state"] - 1), "two_step")
    with pytest.raises(InputError, match="needs a learner that values the second choices"):
        read(trials, ["two_step", "rw"])
    with pytest.raises(InputError, match="among 2 actions"):
        read(go_nogo_trials().assign(choice=np.arange(40) % 3 + 1), "pavlovian")
    with pytest.raises(InputError, match="same environment"):
        ghbf.simulate(trials, model="two_step", response="choose_arm")

    assert "common_transition" not in " ".join(read(trials, "two_step").observed.warnings)
    swapped = read(trials.assign(state=3 - trials["state"]), "two_step")
    assert "but common_transition is 0.7" in swapped.observed.warnings[-1]
    assert "those of one cue" in read(go_nogo_trials(), "pavlovian").observed.warnings[-1]


def test_the_manuals_learner_brings_the_response_and_the_environment_of_its_file(tmp_path):
    file = tmp_path / "patches.py"
    file.write_text(next(block for block in code_blocks("extending.md", "python") if "deplete" in block))
    trials = ghbf.simulate(model=file, subjects=6)
    earlier_choices = trials.groupby(["subject", "choice"]).cumcount()
    expected = (0.9 * 0.98**earlier_choices).sum()
    assert abs(trials[["outcome_1", "outcome_2"]].sum().sum() - expected) < 3 * np.sqrt(expected)
    assert stored_name(own_response(find_learner(file))) == "inputs/patches.py"


def test_the_curvature_at_a_corner_is_that_beside_it():
    """The function is −½ xᵀHx − |nᵀx|, whose peak at 0 is a corner."""
    hessian = np.array([[3.0, 1], [1, 2]])
    normal = np.array([1.0, -2])
    mode = np.array([1e-12, 0])

    def gradient(points):
        return -points @ hessian - np.sign(points @ normal)[..., None] * normal

    steps = 1e-4 * np.eye(2)
    middle = gradient(mode)[None]
    difference, jump = without_jumps(gradient(mode + steps)[None], gradient(mode - steps)[None], middle)
    assert_allclose(difference[0] / 2e-4, hessian)
    assert_allclose(jump[0], 2 * normal)
    inverse = np.linalg.inv(hessian)[None]
    assert is_peak_on_a_corner(middle, jump, inverse).all()
    assert not is_peak_on_a_corner(middle + np.array([2.0, 1]), jump, inverse).any()
