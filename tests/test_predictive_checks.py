"""Predictive checks when only the chosen outcome is shown, and the schedule that `probability_k` gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import assert_allclose
from scipy.special import expit, logit

from ghbf.errors import InputError
from ghbf.results.recompute import compare
from ghbf.study.fitting.cache_keys import subject_hashes
from ghbf.study.output.plots.predictive_checks import plot_predictive_checks
from ghbf.study.power.length import with_length
from ghbf.study.prepare.request import prepare_fit, prepare_simulation
from ghbf.study.settings import StudySettings
from ghbf.study.simulation.check_method import check_method
from ghbf.study.simulation.predictive_checks import Checker
from ghbf.study.simulation.schedule import stretches_of
from ghbf.study.simulation.world import build_world

PEOPLE = 32
TRIALS = 60
LEARNING_RATE = 0.4
INVERSE_TEMPERATURE = 5.0
SCHEDULE = ["probability_1", "probability_2"]


def play(seed=0, perseveration=0.0, reverses_after_streak=False, shares_outcomes=False):
    """Learners by `rw`, on arms of 0.8 and 0.2, which swap every 20 trials or after 6 right choices."""
    random = np.random.default_rng(seed)
    everyone = np.arange(PEOPLE)
    values = np.full((PEOPLE, 2), 0.5)
    best = np.zeros(PEOPLE, int)
    streak = np.zeros(PEOPLE, int)
    choice = np.full(PEOPLE, 0.5)
    trials = []
    for trial in range(TRIALS):
        best = best ^ (streak == 6) if reverses_after_streak else np.full(PEOPLE, trial // 20 % 2)
        chances = np.where(best[:, None] == [0, 1], 0.8, 0.2)
        advantage = INVERSE_TEMPERATURE * (values[:, 1] - values[:, 0]) + perseveration * (2 * choice - 1)
        choice = (random.random(PEOPLE) < expit(advantage)).astype(int)
        paid = random.random((1 if shares_outcomes else PEOPLE, 2)) < chances
        outcome = paid[everyone, choice].astype(int)
        values[everyone, choice] += LEARNING_RATE * (outcome - values[everyone, choice])
        streak = np.where(choice == best, streak % 6 + 1, 0)
        columns = {"subject": everyone, "step": trial, "choice": choice + 1, "outcome": outcome}
        columns |= {"chance_of_2": expit(advantage), **dict(zip(SCHEDULE, chances.T, strict=True))}
        trials.append(pd.DataFrame(columns))
    return pd.concat(trials).sort_values(["subject", "step"], ignore_index=True)


def read(trials, **options):
    return prepare_fit(trials, StudySettings.for_command("fit", {"models": "rw", **options}))


def checks_at_the_truth(study, schedule=True, groups=None):
    observed = study.observed if schedule else replace(study.observed, probabilities=None)
    truth = np.tile([logit(LEARNING_RATE), np.log(INVERSE_TEMPERATURE)], (PEOPLE, 1))
    return Checker(observed, 0, groups).table(study.specs[0], np.arange(PEOPLE), lambda random: truth)


@pytest.fixture(scope="module")
def trials():
    return play()


@pytest.fixture(scope="module")
def study(trials):
    return read(trials)


@pytest.fixture(scope="module")
def by_group(study):
    labels = pd.Categorical(["patient"] * 12 + ["control"] * 20, ["control", "patient"])
    return checks_at_the_truth(study, groups={"group": labels})


def test_one_step_ahead_the_model_stays_as_often_as_its_probabilities_say(trials, study):
    """The expectation and the variance are sums over the simulated people's own choice probabilities."""
    following = trials.groupby("subject")[["choice", "chance_of_2"]].shift(-1)
    after_win = (trials["outcome"] == 1) & following["choice"].notna()
    staying = following["chance_of_2"].where(trials["choice"] == 2, 1 - following["chance_of_2"])[after_win]
    sd = np.sqrt((staying * (1 - staying)).sum()) / len(staying)

    check = checks_at_the_truth(study, schedule=False).set_index("statistic").loc["win_stay"]
    assert (check["method"], check["n"]) == ("one_step", len(staying))
    assert check["observed"] == pytest.approx((following["choice"] == trials["choice"])[after_win].mean())
    # Four Monte Carlo errors of 120 replicates, for their mean and for the width of their range.
    assert check["predicted"] == pytest.approx(staying.mean(), abs=4 * sd / np.sqrt(120))
    assert check["upper"] - check["lower"] == pytest.approx(2 * 1.96 * sd, rel=0.35)


@pytest.mark.parametrize("schedule", [True, False])
def test_the_true_model_passes_and_one_without_perseveration_fails(study, schedule):
    checks = checks_at_the_truth(study, schedule)
    assert set(checks["method"]) == {"free_run" if schedule else "one_step"}
    assert ("reversal" in set(checks["statistic"])) == schedule
    # If the ranges are right, this is the mean square of standard normal variables.
    errors = (checks["observed"] - checks["predicted"]) / (checks["upper"] - checks["lower"]) * 2 * 1.96
    assert (errors**2).mean() < 2

    wrong = checks_at_the_truth(read(play(perseveration=1.0)), schedule).set_index("statistic")
    assert wrong.loc["lose_shift", "observed"] < wrong.loc["lose_shift", "lower"]


def test_the_curve_around_reversals_is_counted_by_group(trials, by_group):
    curve = by_group.query("statistic == 'reversal' and condition == 'group=patient'")
    choices = trials["choice"].to_numpy().reshape(PEOPLE, TRIALS)[:12]
    distances = np.arange(-5, 11)
    chose_new_best = np.vstack([choices[:, 20 + distances] == 2, choices[:, 40 + distances] == 1])
    assert_allclose(curve["trial"], distances)
    assert_allclose(curve["observed"], chose_new_best.mean(axis=0))
    assert (curve["n"] == 24).all()


def test_the_figure_names_the_groups_and_draws_their_reversals(by_group):
    figure = plot_predictive_checks("rw", by_group)
    _, reversals, win_stay, _ = figure.axes
    assert [name.get_text() for name in win_stay.get_yticklabels()] == [
        "all",
        "group=control",
        "group=patient",
    ]
    of_controls = by_group.query("statistic == 'reversal' and condition == 'group=control'")
    assert_allclose(reversals.lines[0].get_ydata(), of_controls["observed"])


def test_checks_that_were_stored_without_groups_still_match(study, by_group, tmp_path):
    stored = checks_at_the_truth(study).query("statistic != 'reversal'").drop(columns="method")
    stored.to_csv(tmp_path / "stored.csv", index=False)
    by_group.to_csv(tmp_path / "fresh.csv", index=False)
    assert compare(tmp_path / "stored.csv", tmp_path / "fresh.csv").difference is None


def test_brief_leads_and_ties_make_no_reversal():
    first = [0.8] * 5 + [0.2] * 2 + [0.8] * 6 + [0.5] * 5 + [0.2] * 5
    table = pd.DataFrame({"choice": np.resize([1, 2], 23), "outcome": np.nan, "probability_1": first})
    stretches = stretches_of(read(table.assign(probability_2=0.5)).observed)
    assert list(np.flatnonzero(stretches.began_with_reversal)) == [5, 6]
    assert list(stretches.next_best) == [1] * 5 + [-1] * 18


def test_reversals_that_wait_for_right_choices_are_checked_one_step_ahead():
    study = read(play(reverses_after_streak=True))
    assert "sooner after good choices" in check_method(study.observed).notes[0]
    assert checks_at_the_truth(study).query("statistic == 'reversal'")["trial"].min() == 0


def test_one_list_of_outcomes_for_everyone_is_checked_one_step_ahead():
    assert "share one list" in check_method(read(play(shares_outcomes=True)).observed).notes[0]


def test_a_schedule_changes_nothing_that_is_fitted_and_is_stored_under_its_roles(trials, study):
    renamed = trials.rename(columns={"probability_1": "Left", "probability_2": "right"})
    mapped = read(renamed, columns={"probability_1": "left", "probability_2": "right"}).observed
    without = read(renamed).observed
    assert without.probabilities is None
    assert subject_hashes(without) == subject_hashes(mapped) == subject_hashes(study.observed)
    assert mapped.unused_columns == ("step", "chance_of_2")

    stored = read(mapped.with_own(mapped.table), responses="choose_arm").observed
    assert_allclose(stored.probabilities, trials[SCHEDULE])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(probability_1=80), "holds '80'"),
        (lambda table: table.drop(columns="probability_2"), "probability_2"),
        (
            lambda table: table.assign(probability_2=table["probability_2"].where(table["step"] > 0)),
            "4 trials",
        ),
        (lambda table: table.assign(outcome=1 - table["outcome"]), "do not follow"),
        (lambda table: table.rename(columns={"outcome": "payoff"}), "have payoffs"),
    ],
)
def test_what_cannot_be_a_schedule_is_passed_over_unless_it_was_mapped(trials, change, message):
    table = change(trials.head(4 * TRIALS))
    observed = read(table).observed
    assert observed.probabilities is None
    assert any(message in note for note in observed.notes)
    with pytest.raises(InputError, match=message):
        read(table, columns={"probability_1": "probability_1"})


def test_a_schedule_alone_is_a_design_from_which_each_subject_gets_new_outcomes(trials):
    schedule = trials[SCHEDULE].head(TRIALS)
    settings = StudySettings.for_command("simulate", {"feedback": "chosen", "subjects": 200})
    design = prepare_simulation(schedule, settings).observed
    world = build_world(design, settings)
    assert not design.warnings and not world.notes
    # Five binomial errors of 200 draws at a chance of 0.8.
    assert_allclose(world.task.schedule.outcomes.mean(axis=0)[0], schedule, atol=5 * 0.4 / np.sqrt(200))
    assert_allclose(world.design.own.tail(TRIALS), schedule)


def test_a_lengthened_design_repeats_its_schedule(trials, study):
    longer = with_length(study.observed, 2 * TRIALS)
    assert_allclose(longer.probabilities, np.tile(trials[SCHEDULE], (2, 1)))
