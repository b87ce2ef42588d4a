"""Every recipe of docs/recipes.md, run as it is printed, up to the point where the fits would start."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from trial_file_helpers import sheet_xml, write_files, write_workbook
from typer.testing import CliRunner

import ghbf
from ghbf.base.spelling import command_line
from ghbf.cli.main import app
from ghbf.study import api
from ghbf.study.prepare import request

PAGE = (Path(__file__).parents[1] / "docs" / "recipes.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```text (\S+)\n(.*?)```", PAGE, re.DOTALL))
COMMANDS = re.findall(r"^    ghbf (.*)", PAGE.replace("\\\n", ""), re.MULTILINE)
(PYTHON,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)

BANDIT_OUTCOMES = [[1, np.nan], [np.nan, 0], [0, np.nan], [np.nan, 1]]
OTHER_OUTCOMES = {"bets.csv": [[1], [1], [0], [0]], "where.csv": [[1, 0], [1, 0], [0, 1], [0, 1]]}


class Prepared(Exception):
    """Stops a command once its trials are read and its models are built."""

    def __init__(self, observed):
        self.observed = observed


@pytest.fixture(autouse=True)
def folder_of_recipes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, FILES)
    sheets = {
        "pilot": sheet_xml("subject,choice,outcome\np0,1,1\n"),
        "trials": sheet_xml("Study 1\n" + FILES["bandit.csv"]),
        "notes": sheet_xml("Hello"),
    }
    write_workbook(tmp_path / "study.xlsx", sheets)


@pytest.fixture(autouse=True)
def stop_before_fitting(monkeypatch):
    prepare_fit = request.prepare_fit

    def prepare_and_stop(data, settings, already_read=None):
        with_quick_learner = settings.model_copy(update={"models": ["rw"]})
        raise Prepared(prepare_fit(data, with_quick_learner, already_read).observed)

    monkeypatch.setattr(request, "prepare_fit", prepare_and_stop)
    monkeypatch.setattr(api, "prepare_fit", prepare_and_stop)


def run(command):
    with command_line():
        CliRunner().invoke(app, [*shlex.split(command), "--out", "out"], catch_exceptions=False)


def test_every_section_has_a_recipe():
    assert len(COMMANDS) == 13
    assert PAGE.count("\n## ") == len([*COMMANDS, PYTHON])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_recipe_reads_the_four_trials(command):
    with pytest.raises(Prepared) as stop:
        run(command)
    observed = stop.value.observed
    file = command.split()[1]
    assert list(observed.subjects) == ["p1"]
    assert not observed.warnings
    assert_array_equal(observed.outcomes, OTHER_OUTCOMES.get(file, BANDIT_OUTCOMES))
    assert_array_equal(observed.trials.choices.ravel(), [1, 0, 1, 0] if file == "bets.csv" else [0, 1, 0, 1])


def test_the_python_recipe_reads_the_four_trials():
    with pytest.raises(Prepared) as stop:
        exec(PYTHON, {})
    assert_array_equal(stop.value.observed.outcomes, BANDIT_OUTCOMES)


def test_a_workbook_of_several_sheets_is_not_guessed_at():
    with pytest.raises(ghbf.InputError, match=r"could hold trials: pilot, trials\. Choose with --sheet"):
        run("fit study.xlsx")
    with pytest.raises(ghbf.InputError, match=r"no sheet 'trails'\. Did you mean 'trials'"):
        run("fit study.xlsx --sheet trails")
