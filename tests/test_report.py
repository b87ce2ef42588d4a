"""Whole runs, with figures and the report."""

import json
import re

import pytest
from helpers import ROOT, Page, command, modified, run_arguments

from ghbf.base.settings import merge, read_settings
from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.figures import behaviour, beliefs, comparison
from ghbf.results.tables import read_table

MARKUP = "<script>alert(1)</script> & co"
ONE_VARIATION = {
    "free_rate": {"extends": "corrected", "models": {"rw": {"priors": {"learning_rate": {"variance": 1}}}}}
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole") / "my results"
    defaults = dict.fromkeys(read_settings(ROOT / "config" / "default.yaml")["robustness"])
    changes = {
        "n_datasets": 12,
        "analyses": {"corrected": {"description": MARKUP}},
        "robustness": defaults | ONE_VARIATION,
    }
    arguments = run_arguments(folder, changes, "all")
    assert re.search(r"\d+ of \d+ steps", command(*arguments))
    return folder, arguments


def test_every_figure_comes_from_an_executed_notebook(whole):
    folder, _ = whole
    for number in range(1, 12):
        home = folder if number <= 4 else folder / "corrected"
        assert (home / f"figures/figure_{number:02}.png").read_bytes().startswith(b"\x89PNG")
        assert (home / f"figures/figure_{number:02}.pdf").read_bytes().startswith(b"%PDF")
        assert "image/png" in (home / f"notebooks/figure_{number:02}.ipynb").read_text()


def test_the_report_is_self_contained_and_its_links_lead_to_files(whole):
    folder, _ = whole
    page = Page(folder / "report.html")
    assert len(page.values("src")) == 12 and all(source.startswith("data:") for source in page.values("src"))
    links = [link for link in page.values("href") if not link.startswith(("#", "data:"))]
    assert len(links) > 36 and all((folder / link).is_file() for link in links)
    assert MARKUP in page.text and "script" not in dict(page.tags)
    assert not re.search(r"\bnan\b", page.text, re.IGNORECASE)


def test_the_reports_words_are_the_computed_verdicts(whole):
    folder, _ = whole
    verdicts = read_table(folder / "claims.csv").set_index("claim")
    shown = [
        name.removeprefix("verdict ")
        for name in Page(folder / "report.html").values("class")
        if "verdict" in name
    ]
    assert shown == list(verdicts["verdict"].str.replace(" ", "-"))
    assert verdicts.loc["bayes_factor", "verdict"] == "holds"
    assert verdicts.loc["bayes_factor", "otherwise"] == "does not hold under free_rate"


def test_a_second_run_does_nothing(whole):
    folder, arguments = whole
    before = modified(folder)
    assert "Nothing to be done" in command(*arguments)
    assert modified(folder) == before
    assert "All match" in command("audit", folder)


def test_notebooks_are_stored_without_outputs():
    for file in (ROOT / "notebooks").glob("*.ipynb"):
        cells = json.loads(file.read_text())["cells"]
        assert not any(cell.get("outputs") for cell in cells)


def titles(figure):
    figure.canvas.draw()
    return " ".join([figure.get_suptitle(), *(axis.get_title("left") for axis in figure.axes)])


def test_other_tasks_and_failures_are_drawn_for_what_they_are(tmp_path):
    stable = {"update": "stable"}
    literal = {"priors": {"initial_covolatility": {"mean": -6}}}
    analyses = {
        "one": stable | {"task": {"probabilities": [[0.2, 0.8, 0.3]]}},
        "three": stable | {"task": {"drift": {"arms": 3, "trials": 40}, "response": "choose_arm"}},
        "broken": {"models": {"ghbf": literal}},
    }
    command(*run_arguments(tmp_path / "out", {"analyses": analyses | {"corrected": None}}))
    drawn = {}
    for name in analyses:
        tables = AnalysisTables(tmp_path / "out" / name)
        figures = [beliefs.tendency, behaviour.gambling, beliefs.volatility, behaviour.against_informed]
        figures += [comparison.mean_beliefs, comparison.regrets, comparison.bayes_factors]
        drawn[name] = [titles(figure(tables)) for figure in figures]
        assert all(name in text for text in drawn[name])
    assert "orrelation" not in drawn["one"][1] and "orrelation" in drawn["three"][1]
    assert "Arm C" in drawn["three"][0]
    assert all("breakdown" in text for text in drawn["broken"])


@pytest.mark.parametrize("name", ["another_schedule", "wider_priors", "thousand_datasets", "shared_drift"])
def test_the_shipped_variations_run_small(name, tmp_path):
    changes = merge(read_settings(ROOT / "config" / f"{name}.yaml"), {"n_datasets": 2})
    analysis = {"wider_priors": "wider", "shared_drift": "arms_2_correlation_0.9"}.get(name, "corrected")
    command(*run_arguments(tmp_path / "out", changes, f"{analysis}/fits.csv"))
    assert list(read_table(tmp_path / "out" / analysis / "fits.csv")["status"]) == ["ok"] * 4
