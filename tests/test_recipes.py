"""Every recipe of the docs, given to the command as it is printed."""

import re
import shlex
import zipfile

import numpy as np
import pytest
from helpers import ROOT
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from ghbf.cli import study
from ghbf.cli.main import app

PAGE = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```text (\S+)\n(.*?)```", PAGE, re.S))
COMMANDS = re.findall(r"^    ghbf (.*)", PAGE.replace("\\\n", ""), re.M)
SCHEMA = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
OUTCOMES = {"bets.csv": [[1], [1], [0], [0]], "where.csv": [[1, 0], [1, 0], [0, 1], [0, 1]]}


def write_workbook(path, sheets):
    """The least that makes an .xlsx file. `sheets` maps names to CSV text."""

    def cell(text):
        return f"<c><v>{text}</v></c>" if text.isdigit() else f'<c t="inlineStr"><is><t>{text}</t></is></c>'

    links = "".join(
        f'<Relationship Id="r{n}" Target="worksheets/{n}.xml" Type="{SCHEMA}/worksheet"/>'
        for n in range(len(sheets))
    )
    names = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="w" Target="xl/workbook.xml" Type="{SCHEMA}/officeDocument"/>'
            "</Relationships>",
        )
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{SCHEMA}"><sheets>{names}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, text in enumerate(sheets.values()):
            rows = "".join(f"<row>{''.join(map(cell, line.split(',')))}</row>" for line in text.splitlines())
            book.writestr(f"xl/worksheets/{n}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")


@pytest.fixture
def understood(tmp_path, monkeypatch):
    """Runs a command up to the fits, and gives the trials as they were read."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    pilot = "subject,choice,outcome\np0,1,1\n"
    write_workbook(
        tmp_path / "study.xlsx",
        {"pilot": pilot, "trials": "Study 1\n" + FILES["bandit.csv"], "notes": "Hello"},
    )
    studies = []
    monkeypatch.setattr(study, "_work", lambda kind, out, asked, *_, **__: studies.append(asked))

    def understood(command):
        CliRunner().invoke(app, [*shlex.split(command), "--out", "out"], catch_exceptions=False)
        return studies.pop().observed

    return understood


def test_every_shape_has_a_recipe():
    assert len(COMMANDS) == PAGE.count("\n## ") == 10


@pytest.mark.parametrize("command", COMMANDS)
def test_a_recipe_reads_the_four_trials(understood, command):
    observed = understood(command)
    bandit = [[1, np.nan], [np.nan, 0], [0, np.nan], [np.nan, 1]]
    assert list(observed.subjects) == ["p1"] and not observed.warnings
    assert_array_equal(observed.outcomes, OUTCOMES.get(command.split()[1], bandit))
    assert_array_equal(observed.trials.choices.ravel(), [1, 0, 1, 0] if "bets" in command else [0, 1, 0, 1])


def test_a_workbook_of_several_sheets_is_not_guessed_at(understood):
    with pytest.raises(
        ValueError, match=r"2 sheets that could hold trials: pilot, trials. Choose with --sheet"
    ):
        understood("fit study.xlsx")
    with pytest.raises(ValueError, match=r"no sheet 'trails'. Did you mean 'trials'"):
        understood("fit study.xlsx --sheet trails")
