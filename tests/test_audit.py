"""`ghbf audit` and `ghbf compare` on stored folders, and the tables and records that they rest on."""

import json
import shutil
import tarfile

import pandas as pd
import pytest
from helpers import ROOT, in_process

from ghbf.jobs import publishing
from ghbf.results.audit import Fault, find_problems
from ghbf.results.environment import package_versions
from ghbf.results.folder import Folder
from ghbf.results.recompute import agrees_on_other_draws, compare
from ghbf.results.tables import read_table, write_table


@pytest.fixture
def stored(tmp_path):
    """A `run`, a `fit` and a `recover` folder, which the test may change."""
    with tarfile.open(ROOT / "tests" / "formats" / "2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def add_blank_line(file):
    file.write_text(file.read_text() + "\n")


def test_an_edited_file_comes_first_with_advice_and_stale_files_are_summed_up(stored):
    study = stored / "fit"
    add_blank_line(study / "inputs/trials.csv")
    (study / "notes.txt").write_text("mine")
    # Every result of a study is made from its trials, directly or through a table.
    results = [path for path in Folder(study).records() if not path.startswith("inputs/")]

    edited, advice, reassurance, stale, own, verdict = in_process("audit", study, ends=1).splitlines()
    assert edited.startswith("inputs/trials.csv: changed")
    assert "repeat the 'ghbf fit' command" in advice
    assert str(study / "edited") in reassurance
    assert stale.startswith(f"Stale because of inputs/trials.csv ({len(results)} files)")
    assert own.startswith("notes.txt: not written by ghbf")
    assert verdict.endswith(f"Mismatches: {len(results) + 1}.")

    problems = json.loads(in_process("audit", study, "--json", ends=1))["problems"]
    assert all(problems[path].startswith("stale: ") for path in results)


def test_causes_come_before_their_effects(stored):
    study = stored / "fit"
    add_blank_line(study / "widths.csv")
    (study / "beliefs.csv").unlink()
    faults = [(path, problem.fault) for path, problem in find_problems(Folder(study)).items()]
    assert faults[:2] == [("widths.csv", Fault.CHANGED), ("beliefs.csv", Fault.MISSING)]
    assert {fault for _, fault in faults[2:]} == {Fault.STALE}


def test_an_edited_record_is_found_through_the_crate(stored):
    add_blank_line(stored / "fit/provenance/fits.csv.json")
    assert list(find_problems(Folder(stored / "fit"))) == ["provenance/fits.csv.json"]


def test_files_that_were_set_aside_are_mentioned_and_are_no_mismatch(stored):
    study = Folder(stored / "fit")
    original = (study.root / "fits.csv").read_bytes()
    add_blank_line(study.root / "fits.csv")
    publishing.set_aside_edits(study, ["fits.csv"])
    (study.root / "fits.csv").write_bytes(original)
    assert "edited/: holds 1 edited file" in in_process("audit", study.root)


def test_compare_names_a_changed_number_and_warns_of_the_edit(stored):
    other = shutil.copytree(stored / "fit", stored / "other")
    assert "Model comparison: the same" in in_process("compare", stored / "fit", other)

    group = read_table(other / "group.csv")
    write_table(group.assign(summed_log_evidence=group["summed_log_evidence"] + 2), other / "group.csv")
    before = group["summed_log_evidence"][0]
    said = in_process("compare", stored / "fit", other)
    assert f"rw bet: summed_log_evidence {before:.5g} → {before + 2:.5g} (+2)" in said
    assert "B fails its audit" in said


def test_folders_of_different_commands_are_not_compared(stored):
    assert "Give two of a kind" in in_process("compare", stored / "fit", stored / "run", ends=1)


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"value": [1 + 1e-6, 2.0]}, None),
        ({"value": [1.0, 9.0]}, None),  # The second fit failed, so its numbers do not count.
        ({"evaluations": [7, 8], "new_column": 0}, None),
        ({"value": [1 + 3e-6, 2.0]}, "value in row 1 is 1.0, and 1.000003 when recomputed"),
        ({"status": "ok"}, "status in row 2 is breakdown, and ok when recomputed"),
    ],
)
def test_which_changes_count_when_a_table_is_recomputed(tmp_path, change, difference):
    table = pd.DataFrame({"status": ["ok", "breakdown"], "value": [1.0, 2.0], "evaluations": [5, 6]})
    write_table(table, tmp_path / "stored.csv")
    write_table(table.assign(**change), tmp_path / "fresh.csv")
    assert compare(tmp_path / "stored.csv", tmp_path / "fresh.csv").difference == difference


@pytest.mark.parametrize("interval", ["lower", "xi_sd"])
def test_only_a_failed_fits_estimate_may_differ_when_recomputed(tmp_path, interval):
    """Its search stopped against a breakdown, at a point that the last bits of arithmetic decide."""
    table = pd.DataFrame({"subject": ["a", "b"], "parameter": "rate", "estimate": 0.5, interval: [0.1, None]})
    write_table(table, tmp_path / "stored.csv")
    for estimates, differs in (([0.5, 0.6], False), ([0.6, 0.5], True)):
        write_table(table.assign(estimate=estimates), tmp_path / "fresh.csv")
        assert bool(compare(tmp_path / "stored.csv", tmp_path / "fresh.csv").difference) == differs


@pytest.mark.parametrize("name", ["=3+3", "+a", "-a", "@a", "'a", "'=a", "\ta", "\ra"])
def test_a_column_name_is_guarded_from_spreadsheets_and_read_back(tmp_path, name):
    table = pd.DataFrame({name: ["007", "012"], "other": [name, "plain"]})
    write_table(table, tmp_path / "table.csv")
    as_a_spreadsheet_sees_it = pd.read_csv(tmp_path / "table.csv")
    assert as_a_spreadsheet_sees_it.columns[0] == f"'{name}"
    assert as_a_spreadsheet_sees_it["other"][0] == f"'{name}"
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv", {name: "str"}), table)


def test_records_hold_the_versions_of_runtime_dependencies_only():
    recorded = set(package_versions())
    assert {"python", "jax", "jaxlib", "numpyro", "arviz-stats", "formulaic", "python-calamine"} <= recorded
    assert not {"pytest", "mkdocs"} & recorded


@pytest.mark.parametrize(("shift", "expected"), [(0, False), (0.02, True), (0.5, False)])
def test_other_draws_are_excused_only_within_monte_carlo_error(tmp_path, shift, expected):
    """With no shift the draws are the same, so there is nothing to excuse and all columns are compared."""
    for name, first in (("stored", -65.9), ("fresh", -65.9 + shift)):
        (tmp_path / name).mkdir()
        table = pd.DataFrame({"sampled_log_evidence": [first, -31.0], "sampled_standard_error": 0.02})
        table.to_csv(tmp_path / name / "diagnostics.csv", index=False)
    assert agrees_on_other_draws(tmp_path / "stored", tmp_path / "fresh") == expected


def test_an_added_check_is_excused_even_if_its_condition_and_its_statistic_are_both_old(tmp_path):
    stored = "condition,statistic,observed\nall,win_stay,0.5\nblock=1,accuracy,0.6\n"
    (tmp_path / "stored.csv").write_text(stored)
    (tmp_path / "fresh.csv").write_text(stored + "block=1,win_stay,0.7\n")
    assert compare(tmp_path / "stored.csv", tmp_path / "fresh.csv").difference is None
    assert "its rows" in compare(tmp_path / "fresh.csv", tmp_path / "stored.csv").difference


@pytest.mark.parametrize(
    ("stored_column", "fresh_method", "expected"),
    [("statistic", "one_step", True), ("statistic", "free_run", False), ("method", "one_step", False)],
)
def test_only_old_checks_whose_method_has_changed_are_excused(
    tmp_path, stored_column, fresh_method, expected
):
    (tmp_path / "checks.csv").write_text(f"{stored_column}\nx\n")
    (tmp_path / "fresh.csv").write_text(f"method\n{fresh_method}\n")
    comparison = compare(tmp_path / "checks.csv", tmp_path / "fresh.csv")
    assert (comparison.difference is None) == bool(comparison.notices) == expected
