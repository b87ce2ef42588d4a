"""A study's report and figures, from stored and made-up tables. Nothing is fitted."""

import tarfile
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Page, assert_allclose

import ghbf
from ghbf.study.fitting.warning_types import UntrustedSamples
from ghbf.study.output.conclusion import conclude
from ghbf.study.output.gallery import Gallery
from ghbf.study.output.plots.beliefs import plot_beliefs
from ghbf.study.output.plots.model_comparison import plot_model_comparison
from ghbf.study.output.plots.predictive_checks import plot_predictive_checks
from ghbf.study.output.report import fit_report
from ghbf.study.output.summaries import summarise_predictions
from ghbf.study.prepare.request import prepare_fit
from ghbf.study.prepare.study import Study
from ghbf.study.settings import StudySettings
from ghbf.task.options import Options


@pytest.fixture(autouse=True)
def restore_matplotlib_settings():
    with matplotlib.rc_context():
        yield


def checks_of(statistics):
    """Rows of checks.csv in which the people lie within the model's range."""
    numbers = {"n": 50, "observed": 0.5, "predicted": 0.5, "lower": 0.4, "upper": 0.6}
    table = pd.DataFrame({"model": "rw", "response": "bet", "condition": "all", "statistic": statistics})
    return table.assign(trial=np.where(table["statistic"] == "better_option", 3, np.nan), **numbers)


def predictions_of(scores_by_model):
    tables = [
        pd.DataFrame({"subject": range(len(scores)), "model": model, "at_map": scores, "averaged": scores})
        for model, scores in scores_by_model.items()
    ]
    return pd.concat(tables, ignore_index=True).assign(
        response="bet", status="ok", n_held_out=10, chance=-7.0
    )


def group_of(exceedances, n_subjects=3):
    return pd.DataFrame(
        {
            "model": ["rw", "hgf"],
            "response": "bet",
            "n_subjects": n_subjects,
            "protected_exceedance": exceedances,
            "rank": pd.Series(exceedances).rank(ascending=False),
        }
    )


@pytest.fixture(scope="module")
def stored_fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(ROOT / "tests" / "formats" / "2.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "fit"


@pytest.fixture(scope="module")
def study(stored_fit):
    return prepare_fit(stored_fit / "inputs/trials.csv", StudySettings.for_command("fit", {"models": "rw"}))


def page_of(files, folder):
    (folder / "report.html").write_text(files["report.html"], encoding="utf-8")
    return Page(folder / "report.html")


def test_a_report_of_mcmc_gives_its_convergence_and_marks_effects(stored_fit, study, tmp_path):
    population = pd.DataFrame(
        {
            "term": ["Intercept", "block", "block", "block"],
            "predictor": ["mean", "mean", "sd", "age"],
            "lower": [0.1, 0.1, 0.1, -0.1],
            "r_hat": [1.0, 1.234, 1.0, 1.0],
            "ess": [500, 400, 321, 400],
        }
    ).assign(model="rw", response="bet", parameter="learning_rate", estimate=0.2, sd=0.1, upper=0.3)
    draws = {"sample_stats": {"diverging": np.array([[True, False], [True, True]])}}
    result = replace(ghbf.load(stored_fit), population=population, posterior={"rw/bet": draws})
    settings = StudySettings.for_command("fit", {"method": "mcmc"})
    sampled = Study(observed=study.observed, specs=study.specs, settings=settings)

    page = page_of(fit_report(sampled, result, Gallery("all")), tmp_path)

    text = " ".join(page.text.split())
    assert "R-hat is at most 1.234, at least 321 draws are effective, and 3 transitions diverged." in text
    assert "of a population parameter was 1.234, and 3 transitions diverged." in text
    assert "slope on age" in text
    assert "posterior/rw_bet.nc" in page.values("href")
    assert page.values("class").count("base") == 1  # Only the mean of `block` is an effect that excludes 0.


def test_a_report_with_no_chance_level_leaves_matplotlib_as_it_was(stored_fit, study, tmp_path):
    stored = ghbf.load(stored_fit)
    result = replace(
        stored,
        predictions=stored.predictions.assign(chance=np.nan),
        checks=checks_of(["rt_quantile_10", "rt_quantile_50", "rt_quantile_90"]).assign(
            observed=[0.5, 0.5, 9]
        ),
        warnings=("A <b>mild</b> warning.", UntrustedSamples("An urgent warning.")),
    )
    matplotlib.rcParams["font.size"] = 31

    files = fit_report(study, result, Gallery("all"))

    assert matplotlib.rcParams["font.size"] == 31
    assert files["figures/predictive_rw_bet.pdf"].startswith(b"%PDF")
    text = page_of(files, tmp_path).text
    assert text.index("An urgent") < text.index("One model was fitted") < text.index("A <b>mild</b>")
    assert "By chance" not in text
    assert "in 1 of 3 checks" in text
    assert "10% quantile" in text
    assert "better option" not in text
    assert "Rescorla and Wagner 1972" in text


@pytest.mark.parametrize(
    ("statistics", "titles"),
    [
        (["better_option", "win_stay", "lose_shift"], ["The better option", "Win-stay", "Lose-shift"]),
        (["rt_quantile_10", "rt_quantile_50", "rt_quantile_90"], ["Quantiles of rt"]),
        (
            ["win_stay", "rt_quantile_50", "bid_quantile_50"],
            ["Win-stay", "Quantiles of rt", "Quantiles of bid"],
        ),
    ],
)
def test_predictive_checks_have_a_panel_for_each_kind_of_statistic(statistics, titles):
    figure = plot_predictive_checks("rw/bet", checks_of(statistics))
    lettered = [axis.get_title(loc="left") for axis in figure.axes]
    assert [title.split(" ", maxsplit=1)[1] for title in lettered] == titles


def test_beliefs_are_drawn_by_sequence_with_reaction_times_and_no_choices():
    beliefs = pd.DataFrame(
        {
            "sequence": ["a", "b", "a", "b"],
            "outcome_1": [1, 0, 1, np.nan],
            "prediction_1": [0.1, 0.2, 0.3, 0.4],
            "rt": [1.0, 2.0, 3.0, 4.0],
            "mood": ["sad", "glad", None, "sad"],
        }
    ).assign(model="rw", response="rt", status="ok")
    arm_axis, rt_axis, mood_axis = plot_beliefs(beliefs, Options(arms=1), ["rt", "mood"]).axes
    assert_allclose(arm_axis.lines[0].get_ydata(), [0.1, 0.3, np.nan, 0.2, 0.4], equal_nan=True)
    assert list(rt_axis.lines[0].get_ydata()) == [1, 3, 2, 4]
    assert [label.get_text() for label in mood_axis.get_yticklabels()] == ["glad", "sad"]
    assert_allclose(mood_axis.lines[0].get_ydata(), [1, np.nan, 0, 1], equal_nan=True)


def test_predictions_are_summed_over_the_subjects_with_every_fit_ok():
    predictions = predictions_of({"rw": [-5.0, -6.0, -1.0], "hgf": [-4.0, -3.0, np.nan]})
    predictions.loc[predictions["averaged"].isna(), "status"] = "breakdown"
    rw, hgf = summarise_predictions(predictions)
    assert (rw.n_subjects, rw.averaged, rw.chance, hgf.behind) == (2, -11, -14, 0)
    # rw is behind by 1 and by 3. Their deviation is √2, so the error of their sum is √2 × √2.
    assert (rw.behind, rw.standard_error) == pytest.approx((-4, 2))


@pytest.mark.parametrize(
    ("group", "hgf_scores", "hierarchical", "verdict"),
    [
        (group_of([0.04, 0.96]), [-4.0, -4.1], False, "hgf/bet is the most frequent model."),
        (group_of([0.06, 0.94]), [-4.0, -4.1], False, "No model clearly wins."),
        (group_of([0.5, 0.5], n_subjects=0), [-4.0, -4.1], False, "The models cannot be compared."),
        (group_of([0.99, 0.01]), [-4.0, -4.1], True, "hgf/bet predicts held-out trials best."),
        (group_of([0.99, 0.01]), [-1.0, -8.0], True, "No model clearly predicts held-out trials best."),
    ],
)
def test_the_opening_verdict(group, hgf_scores, hierarchical, verdict):
    predictions = summarise_predictions(predictions_of({"rw": [-5.0, -5.0], "hgf": hgf_scores}))
    assert conclude(group, predictions, hierarchical).verdict == verdict


@pytest.mark.parametrize(
    ("options", "outcomes", "heights_of_first_outcomes", "n_panels"),
    [
        (Options(arms=2), {"outcome_1": [1, 0], "outcome_2": [0, 0]}, [1.07, -0.07], 3),
        (Options(arms=2, chooses_arm=True, outcome="category"), {"category": [2, 1]}, [-0.07, 1.07], 2),
        (
            Options(arms=2, chooses_arm=True, outcome="payoff"),
            {"payoff_1": [30, 50], "payoff_2": np.nan},
            [30, 50],
            2,
        ),
    ],
)
def test_each_kind_of_outcome_is_drawn(options, outcomes, heights_of_first_outcomes, n_panels):
    """A bet on two arms has a third panel. Outcomes of 0 and 1 are drawn just outside that range."""
    beliefs = pd.DataFrame({"choice": pd.array([1, None], "Int64"), **outcomes}).assign(
        model="rw", response="bet", status="ok", prediction_1=0.5, prediction_2=0.5, choice_probability_1=0.5
    )
    axes = plot_beliefs(beliefs, options).axes
    assert len(axes) == n_panels
    assert_allclose(axes[0].lines[1].get_ydata(), heights_of_first_outcomes)


def test_the_comparison_says_so_if_no_subject_has_every_fit_ok():
    group = group_of([np.nan, np.nan], n_subjects=0).assign(n_left_out=1, frequency=np.nan)
    fits = group[["model", "response"]].assign(subject="a", log_evidence=[-3, np.nan])
    frequency_axis = plot_model_comparison(group, fits).axes[1]
    assert frequency_axis.texts[0].get_text().startswith("No subject")


@pytest.mark.parametrize("figures", ["summary", "none"])
def test_figures_that_are_not_wanted_are_neither_written_nor_linked(stored_fit, study, figures, tmp_path):
    files = fit_report(study, ghbf.load(stored_fit), Gallery(figures))
    pictures = [path for path in files if path.endswith(".png")]
    assert bool(pictures) == (figures == "summary")
    assert not any("subject" in path for path in pictures)

    page = page_of(files, tmp_path)
    assert {link for link in page.values("href") if link.endswith(".png")} == set(pictures)
