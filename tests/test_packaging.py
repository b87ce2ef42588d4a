"""The package as pip installs it. Its dependencies come from the environment that runs the tests."""

import json
import os
import subprocess
import sys

from helpers import ROOT, command, run_arguments


def test_an_installed_wheel_runs_in_an_empty_folder_with_a_space(tmp_path):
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
    config = run_arguments(tmp_path / "small")[3]
    command(
        "run", "corrected/figures/figure_10.png", "--config", config, program=[site / "bin/ghbf"], **options
    )
    record = json.loads((home / "results/provenance/corrected/figures/figure_10.png.json").read_text())
    assert record["code"] == {
        "version": record["code"]["version"],
        **json.loads((site / "ghbf/commit.json").read_text()),
    }
