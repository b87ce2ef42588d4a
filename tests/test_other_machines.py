"""Other people's settings, paths and disks."""

import errno
import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import command, run_arguments, table_bytes

import ghbf
from ghbf.cli import study
from ghbf.replication.steps.fit import gpu_lanes
from ghbf.results import tables
from ghbf.results.audit import find_problems
from ghbf.results.folder import Folder

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"models": "rw", "draws": 100, "starts": 2, "held_out": 0}


@pytest.fixture(scope="module")
def trials():
    return ghbf.simulate(subjects=2).groupby("subject").head(30)


@pytest.fixture(scope="module")
def results(trials):
    return ghbf.fit(trials, **QUICK), ghbf.fit(trials.head(30), **QUICK)


def test_a_figure_is_the_same_under_anyones_settings_and_paths(tmp_path):
    target = "figures/figure_03.png"
    command(*run_arguments(tmp_path / "plain", target=target))
    startup, temporary = tmp_path / "ipython/profile_default/startup", tmp_path / ("long" * 30)
    for folder in (startup, temporary):
        folder.mkdir(parents=True)
    (startup / "00.py").write_text("import os; os._exit(1)")
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nsavefig.bbox: tight\naxes.facecolor: red\n")
    (tmp_path / "file").touch()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "JAX_"))} | {
        "HOME": str(tmp_path / "file/home"),  # Not even root can write there.
        "TMPDIR": str(temporary),
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "MATPLOTLIBRC": str(tmp_path / "matplotlibrc"),
        "MPLBACKEND": "TkAgg",
    }
    command(*run_arguments(odd := tmp_path / "a {b} <c> {", target=target), env=environment)
    assert (odd / target).read_bytes() == (tmp_path / "plain" / target).read_bytes()


def test_python_keeps_compiled_code_and_repairs_it(tmp_path):
    code = "import ghbf, jax.numpy as np; np.zeros(3) + 1; print(ghbf.simulate(subjects=2)['choice'].sum())"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("JAX_")} | {
        "XDG_CACHE_HOME": str(tmp_path)
    }
    first = command("-c", code, program=[sys.executable], env=environment)
    entry = max(tmp_path.glob("ghbf/jax/*-cache"), key=lambda file: file.stat().st_size)
    entry.write_bytes(entry.read_bytes()[:100])
    assert command("-c", code, program=[sys.executable], env=environment) == first
    assert entry.stat().st_size > 100


def test_a_gpu_batch_is_little_larger_than_its_chunk():
    assert all(count <= gpu_lanes(count) <= 1.125 * count for count in (1, 7, 100, 1025, 25_000))


def test_a_carriage_return_in_a_name_survives_the_round_trip(trials, tmp_path):
    table = trials.replace({"subject": {"sim001": "one\rtwo"}})
    tables.write_table(table, tmp_path / "trials.csv")
    assert list(tables.read_table(tmp_path / "trials.csv")["subject"]) == list(table["subject"])
    assert list(ghbf.fit(tmp_path / "trials.csv", **QUICK).fits["subject"]) == ["one\rtwo", "sim002"]


def test_a_full_disk_leaves_no_simulated_file(tmp_path, monkeypatch):
    def fill_up(table, path):
        path.write_text("subject,tri")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tables, "write_table", fill_up)
    with pytest.raises(ghbf.InputError, match="No space left"):
        study.simulate(tmp_path / "trials.csv", subjects=2)
    assert not list(tmp_path.iterdir())


def test_replacing_a_study_is_said_and_spares_the_users_files(results, tmp_path):
    results[0].save(tmp_path)
    mine = [
        tmp_path / path
        for path in (".scratch/a.lock", "provenance/notes.json", "notes", "provenance/deep.json")
    ]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("[" * 100_000 if "deep" in file.name else "{}")
    with pytest.warns(UserWarning, match=r"replaces the study in .* \d+ files on rw"):
        results[1].save(tmp_path)
    assert all(file.read_text() for file in mine) and not find_problems(Folder(tmp_path))
    assert len(pd.read_csv(tmp_path / "fits.csv")) == 1
    (tmp_path / "provenance/priors.yaml.json").unlink()
    with pytest.raises(ghbf.InputError, match=r"priors\.yaml has no record"):
        results[0].save(tmp_path)


def test_two_studies_are_compared(results, tmp_path):
    for name, result in zip("ab", results, strict=True):
        result.save(tmp_path / name)
    said = " ".join(command("compare", tmp_path / "a", tmp_path / "b").split())
    assert "trials: Subjects: 2." in said and "rw bet: n_subjects 2 → 1" in said
    old, new = (
        result.parameters.query("parameter == 'learning_rate'")["estimate"].median() for result in results
    )
    assert f"rw bet learning_rate: estimate {old:.5g} → {new:.5g}" in said


def test_a_study_that_cannot_be_replaced_stays_whole(results, tmp_path, monkeypatch):
    """Permissions do not stop root, so the refusal is played."""
    results[0].save(tmp_path)
    before, replace = table_bytes(tmp_path), Path.replace

    def refusing(source, target):
        if tmp_path / "inputs" in (source.parent, target.parent):
            raise PermissionError(errno.EACCES, "Permission denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(ghbf.InputError, match=r"Cannot write .*inputs.*Permission denied"):
        results[1].save(tmp_path)
    assert table_bytes(tmp_path) == before and not find_problems(Folder(tmp_path))
