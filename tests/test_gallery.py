"""Every page of the gallery: its commands as they are printed, up to where the fits would start."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, code_blocks
from typer.testing import CliRunner

from ghbf.base.spelling import command_line
from ghbf.cli.main import app

GALLERY = ROOT / "docs" / "gallery"
PAGES = sorted(page.name for page in GALLERY.glob("*.md") if page.name != "index.md")


def fit_commands(page):
    """The arguments of each `ghbf fit` in a page's sh blocks, with patterns such as *.csv expanded."""
    lines = "\n".join(code_blocks(f"gallery/{page}", "sh")).replace("\\\n", " ").splitlines()
    for line in lines:
        if line.startswith("ghbf fit "):
            yield [word for typed in shlex.split(line)[1:] for word in expanded(typed)]


def expanded(word):
    files = sorted(str(file) for file in Path().glob(word)) if "*" in word else []
    return files or [word]


class Prepared(Exception):
    """Stops a command once its trials are read and its models are validated."""

    def __init__(self, study):
        self.study = study


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_commands_read_their_file_and_validate_their_models(page, monkeypatch):
    def stop(kind, out, study, compute, workers=None):
        raise Prepared(study)

    monkeypatch.setattr("ghbf.cli.study._compute_and_save", stop)
    monkeypatch.chdir(GALLERY)
    commands = list(fit_commands(page))
    assert commands
    for arguments in commands:
        with command_line(), pytest.raises(Prepared) as stopped:
            CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert stopped.value.study.specs


@pytest.mark.parametrize("page", PAGES)
def test_a_page_has_its_figure(page):
    figures = re.findall(r"!\[[^]]*]\((.+?)\)", (GALLERY / page).read_text(encoding="utf-8"))
    assert figures
    for figure in figures:
        assert (GALLERY / figure).read_bytes().startswith(b"\x89PNG")


def test_the_index_leads_to_every_page():
    index = (GALLERY / "index.md").read_text(encoding="utf-8")
    assert PAGES
    assert [page for page in PAGES if f"]({page})" not in index] == []
