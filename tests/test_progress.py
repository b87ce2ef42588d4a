"""Progress and the time left, in a log, a terminal and a notebook."""

import os
import sys
import threading
from itertools import accumulate

import pytest

import ghbf
from benchmarks.people import write_people
from ghbf.base.work_done import listening_to_work, part_of_the_work, report_done
from ghbf.data.files import delimited
from ghbf.data.options import ReadingOptions
from ghbf.data.trials import read_trials
from ghbf.jobs import displays, progress
from ghbf.jobs.progress import Progress, Stage


@pytest.fixture
def without_delays(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0)
    monkeypatch.setattr(displays, "SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(displays, "SECONDS_BETWEEN_NOTEBOOK_UPDATES", 0)


def test_nested_parts_add_up_to_the_whole_and_never_go_back():
    amounts = []
    with listening_to_work(amounts.append, size=8):
        with part_of_the_work(0.5):
            report_done(0.5)
            report_done(0.25)
            with part_of_the_work(0):
                report_done(0.9)
        with part_of_the_work(0.25):
            report_done(7)
    assert amounts == [2, 2, 2, 2]


def test_a_step_that_reports_nothing_is_still_shown(without_delays, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REFRESHES", 0.001)
    lines = []
    has_line = threading.Event()
    with Progress(lambda line: (lines.append(line), has_line.set())).stage("Fits", 3):
        assert has_line.wait(timeout=60)
    assert lines[0] == "Fits: 0 of 3, time left unknown"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_in_python_long_stages_are_shown_unless_progress_is_false(monkeypatch, capsys):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0)
    monkeypatch.setattr(displays.Lines, "show", lambda self, tracker: self._say(tracker.current_stage()))
    trials = ghbf.simulate(subjects=3)
    options = {"models": "rw", "hierarchical": True, "draws": 100, "starts": 1, "held_out": 0}

    ghbf.fit(trials, progress=False, **options)
    assert capsys.readouterr() == ("", "")
    ghbf.fit(trials, **options)
    printed = capsys.readouterr()
    assert printed.out == ""
    for stage in ("Populations", "Fits", "Predictive checks"):
        assert printed.err.count(f"name='{stage}'") > 1  # It is counted in parts, and not only when done.


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_a_pseudo_terminal_gets_a_bar_and_has_its_cursor_back(without_delays, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    with os.fdopen(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        with Progress.for_caller(None).track(Stage("Fits", 4)) as tracker:
            tracker.advance("Fits", 3)
        print("The end", file=stream, flush=True)
        shown = b""
        while b"The end" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    hide_cursor, show_cursor = b"\x1b[?25l", b"\x1b[?25h"
    assert shown.index(hide_cursor) < shown.index(b"3/4") < shown.index(b" left") < shown.index(show_cursor)


def test_a_notebook_gets_one_line_that_is_updated_and_then_emptied(without_delays, monkeypatch):
    outputs = []

    class Output:
        def __init__(self, content, raw, display_id):
            outputs.append(("new", content))

        def update(self, content, raw):
            outputs.append(("update", content))

    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REFRESHES", 1000)
    monkeypatch.setattr(progress, "_is_in_a_notebook", lambda: True)
    monkeypatch.setattr("IPython.display.display", Output)
    with Progress.for_caller(None).track(Stage("<mine>", 4)) as tracker:
        tracker.advance("<mine>")
        tracker.advance("<mine>")

    assert [kind for kind, _ in outputs] == ["new", "update", "update"]
    assert outputs[1][1]["text/html"].startswith('<progress value="0.500"></progress> &lt;mine&gt;: 2 of 4, ')
    assert outputs[2][1] == {"text/plain": ""}


def test_reading_one_long_file_reports_its_work_as_it_goes(tmp_path, monkeypatch):
    """Parsing counts as 55% of the work. Its four batches end at the lines 51, 101, 151 and 201."""
    monkeypatch.setattr(delimited, "_ROWS_AT_ONCE", 50)
    write_people(tmp_path / "trials.csv", 2, 100)
    amounts = []
    with listening_to_work(amounts.append, size=100):
        read_trials(tmp_path / "trials.csv", ReadingOptions())
    assert list(accumulate(amounts)) == pytest.approx(
        [55 * line / 201 for line in (51, 101, 151, 201)] + [80, 100]
    )
