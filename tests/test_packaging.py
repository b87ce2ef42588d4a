"""The package as pip installs it. Its dependencies come from the environment that runs the tests."""

import json
import os
import subprocess
import sys

import pytest
from helpers import EXAMPLE, EXTENDING, QUICK_ANALYSIS, ROOT, command, run_arguments

from ghbf.results.tables import read_table


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Where the wheel is, an empty folder with a space in its name, and how to run a command there."""
    tmp_path = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True)
    site, home = tmp_path / "site packages", tmp_path / "my study"
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    home.mkdir()
    options = {"cwd": home, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = command(
        "-c", "from ghbf.base.locations import WORKFLOW; print(WORKFLOW)", program=[sys.executable], **options
    )
    assert where.startswith(str(site))
    return site, home, options


def test_the_example_of_a_users_learner_is_simulated_fitted_compared_and_recovered(installed):
    site, home, options = installed
    (home / "forgetful.py").write_text(EXAMPLE)
    for line in EXTENDING["sh"].splitlines():
        command(*line.split()[1:], program=[site / "bin/ghbf"], **options)
    group = read_table(home / "study/group.csv").set_index("model")
    assert group.loc["forgetful", "protected_exceedance"] > 0.95
    recovery = read_table(home / "recovery/recovery.csv").query("model == 'forgetful'")
    assert len(recovery) == 3 and "not identified" not in set(recovery["verdict"])
    (home / "forgetful.py").unlink()
    assert "All match" in command("audit", "study", "--recompute", program=[site / "bin/ghbf"], **options)


def test_an_installed_wheel_runs_the_workflow(installed, tmp_path):
    site, home, options = installed
    config = run_arguments(
        tmp_path / "small", {"analyses": {"corrected": QUICK_ANALYSIS | {"figures": True}}}
    )[3]
    command(
        "run", "corrected/figures/figure_10.png", "--config", config, program=[site / "bin/ghbf"], **options
    )
    record = json.loads((home / "results/provenance/corrected/figures/figure_10.png.json").read_text())
    assert record["code"] == {
        "version": record["code"]["version"],
        **json.loads((site / "ghbf/commit.json").read_text()),
    }
