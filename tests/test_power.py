"""`ghbf power`: resizing a design, refitting many studies at once, counting detections, and refusals."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from helpers import assert_allclose, in_process

import ghbf
from ghbf.base.settings import write_settings
from ghbf.jobs.progress import Progress
from ghbf.results.folder import Folder
from ghbf.results.recompute import compare
from ghbf.study.fitting.population import TrialSet, fit_population
from ghbf.study.output.command import recompute_arguments
from ghbf.study.output.power_summary import conclusions
from ghbf.study.power import cost
from ghbf.study.power.analysis import fit_warnings, power_table
from ghbf.study.power.length import with_length
from ghbf.study.power.refitting import refit_studies
from ghbf.study.power.request import prepare_power
from ghbf.study.power.simulation import Batch, batches_of, simulate_studies
from ghbf.study.prepare.request import prepare_fit
from ghbf.study.settings import StudySettings
from ghbf.study.simulation.world import build_world

VARY = "learning_rate ~ block"
PEOPLE = {
    "rw/bet": {
        "learning_rate": {"mean": -1, "variance": 1},
        "inverse_temperature": {"mean": 2, "variance": 1, "correlation": {"learning_rate": 0.5}},
        "learning_rate[block]": {"mean": 0.7, "variance": 4},
    }
}


def pilot():
    """One subject with 40 stable and then 80 volatile trials. `row` numbers them."""
    row = np.arange(120)
    probability = np.where((row < 40) | (row // 10 % 2 == 1), 0.8, 0.2)
    outcomes = np.random.default_rng(1).random(120) < probability
    block = np.where(row < 40, "stable", "volatile")
    return pd.DataFrame({"subject": "a", "row": row, "block": block, "outcome_1": outcomes.astype(int)})


def prepared(design, **options):
    """Timing the model would compile it, which most of these tests do not need."""
    with patch.object(cost, "estimated_seconds", return_value=0):
        return prepare_power(design, StudySettings.for_command("power", options))


@pytest.fixture(scope="module", autouse=True)
def few_rounds_of_em():
    """Stacked and single fits share their stopping rule, so they must agree under a quicker one too."""
    with patch("ghbf.inference.population.TOLERANCE", 0.05):
        yield


@pytest.fixture(scope="module")
def study():
    difference = {"learning_rate": 3, "learning_rate[block]": 0}
    return prepared(pilot(), vary=VARY, population=PEOPLE, difference=difference, correlated=True)


def test_a_shortened_design_keeps_the_start_of_each_condition(study):
    short = with_length(study.observed, 30)
    assert short.own["row"].tolist() == [*range(10), *range(40, 60)]
    assert short.table["trial"].tolist() == list(range(1, 31))
    assert short.design_matrix[:, 0].tolist() == [-0.5] * 10 + [0.5] * 20


def test_a_lengthened_design_is_repeated_and_says_so():
    study = prepared(pilot(), vary=VARY, trials=270)
    long = with_length(study.observed, 270)
    assert long.own["row"].tolist() == [*range(120), *range(120), *range(10), *range(40, 60)]
    assert long.shape == (1, 1, 270)
    assert "goes through it again" in study.observed.notes[-1]


def test_batches_cover_every_repeat_once_and_have_seeds_of_their_own():
    batches = batches_of(prepared(pilot(), vary=VARY, subjects="1200,40", trials=[60, 30], repeats=30))
    repeats = [(batch.subjects, batch.trials, number) for batch in batches for number in batch.repeats]
    assert repeats == [(n, t, number) for n in (40, 1200) for t in (30, 60) for number in range(1, 31)]
    assert len({batch.seed(1) for batch in batches}) == len(batches)


def test_the_groups_are_equal_and_come_from_the_population(study):
    simulated = simulate_studies(study, Batch(subjects=200, trials=120, repeats=range(1, 3)))
    assert (simulated.covariates.sum(axis=1) == 0).all()
    in_second = simulated.covariates.ravel() > 0
    xi = simulated.subjects.xi[:, :2]
    # From PEOPLE and the difference of 3. A mean of 200 has a standard error of 0.07, and 4 are allowed.
    assert_allclose(xi[~in_second].mean(axis=0), [-2.5, 2], atol=0.28)
    assert_allclose(xi[in_second].mean(axis=0), [0.5, 2], atol=0.28)
    assert np.corrcoef(xi[in_second].T)[0, 1] == pytest.approx(0.5, abs=0.21)  # Likewise 4 errors.


@pytest.fixture(scope="module")
def simulated(study):
    """Three studies, in the first of which the model breaks down for everyone."""
    studies = simulate_studies(study, Batch(subjects=16, trials=120, repeats=range(1, 4)))
    studies.subjects.observed.trials.rewards[:16] = np.nan
    return studies


@pytest.fixture(scope="module")
def refitted(study, simulated):
    return refit_studies(study, simulated, [1, 2, 3]).assign(subjects=16, trials=120)


def test_a_study_among_others_gets_the_intervals_that_fit_gives_it_alone(simulated, refitted):
    batched = refitted.query("repeat == 3").set_index("term")
    assert batched["effect"].to_dict() == {"group": 3, "block:group": 0, "block": 0.7}

    observed = simulated.subjects.observed
    names = observed.subjects[32:]
    trials = observed.with_own(observed.table).query("subject in @names")
    groups = pd.DataFrame({"subject": names, "group": np.where(simulated.covariates[2, :, 0] > 0, "b", "a")})
    options = {"models": "rw", "vary": VARY, "covariates": groups, "correlated": True, "starts": 1}
    alone = prepare_fit(trials, StudySettings.for_command("fit", options))
    weights = np.eye(6).reshape(6, 2, 3)  # The three means, and then the three slopes.
    expected = fit_population(alone, alone.specs[0], TrialSet.ALL, Progress()).combine(weights[[3, 5, 2]])
    for name, values in expected._asdict().items():
        assert_allclose(batched[name], values, atol=1e-4)


def test_a_study_whose_fits_fail_detects_nothing_and_still_counts(refitted):
    assert refitted["status"].tolist() == ["too_few_fits"] * 3 + ["ok"] * 6
    assert not refitted["detected"][:3].any()

    power = power_table(refitted).set_index("term", drop=False)
    assert power["n_failed"].tolist() == [1, 1, 1]
    assert (
        power.loc["group", "power"] == 2 / 3
    )  # A difference of 3 deviations is found whenever it is fitted.
    assert "as many as 1 of 3, with 16 subjects and 120 trials" in next(fit_warnings(power, 3))


def repeats_with(detections, repeats, **columns):
    row = {"subjects": 20, "trials": 100, "parameter": "rate", "term": "group", "effect": 0.5} | columns
    return pd.DataFrame({"detected": np.arange(repeats) < detections, "status": "ok", "doubt": None, **row})


def test_the_interval_of_the_power_is_wilsons():
    row = power_table(repeats_with(8, 10)).iloc[0]
    # (p + z²/2n ± z √(p(1 − p)/n + z²/4n²)) / (1 + z²/n), with p = 0.8, n = 10 and z = 1.96.
    assert [row["power"], row["lower"], row["upper"]] == pytest.approx([0.8, 0.4902, 0.9433], abs=1e-4)


def test_too_many_false_positives_get_a_warning():
    assert list(fit_warnings(power_table(repeats_with(12, 200, effect=0)), 200)) == []
    (warning,) = fit_warnings(power_table(repeats_with(30, 200, effect=0)), 200)
    assert "is 0, yet 15% of studies detect it" in warning


def test_the_conclusion_names_the_smallest_study_with_enough_power():
    cells = [(20, 100, 5), (40, 100, 7), (20, 200, 7), (40, 200, 8), (80, 200, 10)]
    power = power_table(pd.concat(repeats_with(found, 10, subjects=n, trials=t) for n, t, found in cells))
    (paragraph,) = conclusions(power)
    assert "With 100 trials, no size that was tried reaches 80% power: 40 subjects give 70%" in paragraph
    assert "With 200 trials, the smallest size tried that reaches 80% power is 40 subjects" in paragraph


def test_the_command_writes_a_folder_that_loads_and_is_made_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pilot().to_csv("pilot.csv", index=False)
    write_settings(PEOPLE, tmp_path / "people.yaml")
    flags = ["--vary", VARY, "--population=people.yaml", "--difference=learning_rate=4"]
    printed = in_process(
        "power", "pilot.csv", *flags, "--subjects=16", "--repeats=1", "--figures=none", "--out=out"
    )
    assert "drawn from the priors" not in printed
    assert "All match their records" in in_process("audit", "out")

    loaded = ghbf.load("out")
    assert list(loaded.power)[:7] == ["subjects", "trials", "parameter", "term", "power", "lower", "upper"]
    assert loaded.power.iloc[0, :5].tolist() == [16, 120, "learning_rate", "group", 1]
    assert "is 16 subjects" in (tmp_path / "out/report.html").read_text(encoding="utf-8")

    monkeypatch.chdir("out")
    in_process("power", *recompute_arguments(Folder(tmp_path / "out")), "--figures=none", "--out=../again")
    assert compare(tmp_path / "out/studies.csv", tmp_path / "again/studies.csv").difference is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"difference": None}, "Name an effect to detect"),
        (
            {"difference": {"learnin_rate": 1}},
            "no free parameter 'learnin_rate'. Did you mean 'learning_rate'",
        ),
        ({"subjects": [20, 25]}, "must be even. Change 25 to 26"),
        ({"population": PEOPLE}, r"has the term learning_rate\[block\]. Give the pilot's formulas as vary"),
        ({"subjects": 2}, "at least 4, not 2"),
        ({"population": {"hgf": {}}}, "says nothing about rw/bet. It describes hgf"),
        ({"population": {"rw": {"learning_rate": {"fixed": 0.3}}}}, "needs a mean and a variance above 0"),
        ({"priors": {"rw": {"learning_rate": {"values": [0.1, 0.5]}}}}, "has a discrete prior"),
        (
            {"subjects": 1000, "trials": 1000, "repeats": 10_000},
            "would take about 28 hours or more of CPU time",
        ),
        ({"subjects": 10_000, "trials": 1000, "repeats": 1}, "past the limit of 2,000,000 trials"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(ghbf.InputError, match=message):
        prepared(pilot(), **({"difference": {"learning_rate": 1}} | options))


def test_a_slow_model_is_refused_on_its_own_timing(study):
    slow = patch.object(cost, "_seconds_of_gradient_per_trial", return_value=1e-3)
    with slow, pytest.raises(ghbf.InputError, match=r"would take about \d+ days of CPU time"):
        cost.check_time(study)


def test_a_schedule_of_probabilities_is_resized_with_its_trials():
    design = pd.DataFrame({"subject": "a", "probability_1": [1.0, 0.0, 1.0, 1.0]})
    study = prepared(design, difference={"learning_rate": 1}, trials=6)
    world = build_world(with_length(study.observed, 6), study.settings)
    assert world.task.schedule.outcomes[0].ravel().tolist() == [1, 0, 1, 1, 1, 0]
