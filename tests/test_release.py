"""Programs and folders of release 95aafef keep working. Every expected number is that release's own."""

import shutil
import tarfile

import pandas as pd
import pytest
from helpers import ROOT, command, in_process, recompute_study
from release.commands import COMMANDS

import ghbf
from ghbf.replication.notebooks import execute_notebook
from ghbf.results.audit import find_problems
from ghbf.results.corrections import comparable_parts
from ghbf.results.folder import FORMAT_VERSION, Folder

READING = {
    "columns": {"outcome_1": "win", "subject": "who", "interval": "gap"},
    "recode": {"choice": {"left": 0, "right": 1}},
    "reset_on": "half",
    "priors": "priors.yaml",
    "seed": 5,
}
ABOUT_THE_SEARCH = ["evaluations", "largest_gradient"]
SAMPLED = ["sampled_log_evidence", "sampled_standard_error", "effective_draws", "broken_draws", "averaged"]


def unpacked(folder):
    shutil.copytree(ROOT / "tests" / "release", folder, dirs_exist_ok=True)
    with tarfile.open(folder / "made.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("released"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(unpacked(tmp_path))
    return tmp_path


def assert_same(table, file):
    """Rows and columns may have been added since, but the release's own hold the same values."""
    old = pd.read_csv(file).drop(columns=ABOUT_THE_SEARCH + SAMPLED, errors="ignore")
    if "variation" in old and old["variation"].dtype != bool:
        old, table = (one[one["variation"] != "sampled_evidence"] for one in (old, table))
    if file.name == "population.csv":
        old, table, _ = comparable_parts(file.name, old, table)
    if "claim" in old:
        # The release also judged the claims on models that they are not about.
        table, old = table[table["claim"].isin(old["claim"])], old.drop(columns=["verdict", "otherwise"])
    assert [name for name in table if name in old] == list(old), file
    old, table = (one.reset_index(drop=True) for one in (old, table[list(old)]))
    pd.testing.assert_frame_equal(table, old, check_dtype=False, rtol=1e-6, atol=1e-6, obj=str(file))


def as_written(table, folder):
    table.to_csv(folder / "table.csv", index=False)
    return pd.read_csv(folder / "table.csv")


def assert_same_folder(new, old):
    files = sorted(old.rglob("*.csv"))
    assert files
    for file in files:
        assert_same(pd.read_csv(new / file.relative_to(old)), file)


def test_simulate_takes_every_flag(released, here):
    shutil.rmtree("simulate")
    in_process(*COMMANDS["simulate"].split())
    assert_same_folder(here / "simulate", released / "simulate")


@pytest.mark.parametrize("name", ["run", "fit", "pooled", "recover"])
def test_a_released_folder_passes_the_audit_and_its_command_makes_the_same_tables_again(released, here, name):
    is_recomputed = name in ("pooled", "recover")
    assert "All match" in (recompute_study(name) if is_recomputed else in_process("audit", name))
    run = command if name == "run" else in_process
    run(*COMMANDS[name].split())
    assert_same_folder(here / name, released / name)
    folder = Folder(here / name)
    assert folder.version() == FORMAT_VERSION and not find_problems(folder)
    before = Folder(released / name).records()
    assert all(folder.records()[path].created > record.created for path, record in before.items())


def test_the_other_flags(here):
    assert in_process("--version").startswith("ghbf ")
    assert "seed 7" in in_process("audit", "run", "summary.csv", "--archive", "unused")
    assert "not the authors' archive" in in_process("run", "--archive", ".", "--out", "new", ends=1)
    targets = "all", "tables", "figures", "robustness"
    assert "write_report" in command(
        "run", *targets, "--config", "every_key.yaml", "--out", "run", "--", "--dry-run"
    )


def test_fit_takes_every_keyword_and_has_every_attribute(released, here):
    said = []
    result = ghbf.fit(
        data=pd.read_csv("trials.csv"),
        models=["rw", "hgf"],
        responses=["bet", "bet_additive+lapse+bias"],
        hierarchical=False,
        held_out=0.2,
        starts=2,
        draws=200,
        progress=said.append,
        figures="none",
        **READING,
    )
    assert isinstance(result, ghbf.FitResult) and said and result.notes and not result.warnings
    for name in "fits parameters beliefs group sensitivity predictions diagnostics widths".split():  # noqa: SIM905
        assert_same(as_written(getattr(result, name), here), released / "fit" / f"{name}.csv")
    assert result.priors["hgf/bet"]["meta_volatility"] == {"fixed": -5}
    result.save(folder="saved")
    assert_same_folder(here / "saved", released / "fit")


@pytest.mark.filterwarnings("ignore:This design")
def test_recover_takes_every_keyword_and_has_every_attribute(released, here):
    result = ghbf.recover(
        design=["trials.csv"],
        models=["rw", "hgf"],
        responses="bet",
        subjects=10,
        population="population.yaml",
        starts=2,
        progress=print,
        figures="none",
        **READING,
    )
    assert isinstance(result, ghbf.RecoveryResult) and result.notes and result.warnings
    for name in ("recovery", "estimates", "confusion"):
        assert_same(as_written(getattr(result, name), here), released / "recover" / f"{name}.csv")
    result.save(folder=here / "saved")
    assert_same_folder(here / "saved", released / "recover")


def test_simulate_takes_every_keyword(released, here):
    table = ghbf.simulate(design="trials.csv", model="ghbf", response="bet+bias", subjects=4, **READING)
    assert_same(as_written(table, here), released / "simulate" / "trials.csv")
    with pytest.raises(ghbf.InputError) as refusal:
        ghbf.simulate(model="none")
    assert isinstance(refusal.value, ValueError)


def test_a_notebook_stored_by_the_release_still_runs(here):
    home = here / "run" / "blocks" / "notebooks"
    execute_notebook(
        home / "figure_10.ipynb",
        here / "again.ipynb",
        {"results": "../..", "analysis": "blocks", "save_as": str(here / "again")},
        home,
    )
    assert (here / "again.png").read_bytes().startswith(b"\x89PNG")
    assert "image/png" in (here / "again.ipynb").read_text()
