"""A study's figures are drawn once, and are the same whichever process draws them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import command

import ghbf
from benchmarks.people import simulate_people
from ghbf.jobs.progress import Progress
from ghbf.jobs.workers import Processes
from ghbf.results import style
from ghbf.results.audit import find_problems
from ghbf.results.folder import Folder
from ghbf.study.output import drawing, drawing_workers, gallery
from ghbf.study.output.drawing import FigureFiles, Plot, draw
from ghbf.study.output.drawing_workers import DrawingWorkers
from ghbf.study.output.plots.beliefs import plot_beliefs
from ghbf.study.settings import StudySettings
from ghbf.task.options import Options

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRIALS = simulate_people(2, 60, np.random.default_rng(0)).trials
QUICK = {"models": "rw", "draws": 100, "starts": 1, "held_out": 0}


@pytest.fixture
def drawn(monkeypatch):
    """The requests that are drawn. Each gets files that only name it, since drawing is slow."""
    requests = []

    def pretend_to_draw(request):
        requests.append(request)
        return FigureFiles(png=f"png {request.key()}".encode(), pdf=f"pdf {request.key()}".encode())

    monkeypatch.setattr(gallery, "draw", pretend_to_draw)
    return requests


def figures_in(folder):
    return {file.name: file.read_bytes() for file in (folder / "figures").iterdir()}


def test_only_figures_that_changed_are_drawn_again(drawn, tmp_path):
    def plots_drawn_for(trials):
        drawn.clear()
        ghbf.fit(trials, out=tmp_path, **QUICK)
        assert not find_problems(Folder(tmp_path))
        return sorted(request.plot for request in drawn)

    of_everyone = [Plot.ESTIMATES, Plot.PREDICTIVE_CHECKS]
    assert plots_drawn_for(TRIALS) == [Plot.BELIEFS, Plot.BELIEFS, *of_everyone]
    first = figures_in(tmp_path)
    assert plots_drawn_for(TRIALS) == []
    assert figures_in(tmp_path) == first

    (tmp_path / "figures" / "subject_001.pdf").write_text("My own version")
    (tmp_path / "figures" / "estimates_rw_bet.png").unlink()
    assert plots_drawn_for(TRIALS) == [Plot.BELIEFS, Plot.ESTIMATES]
    assert figures_in(tmp_path) == first
    assert [file.read_text() for file in (tmp_path / "edited").rglob("*.pdf")] == ["My own version"]

    one_choice_changed = TRIALS.copy()
    one_choice_changed.loc[100, "choice"] ^= 1
    assert plots_drawn_for(one_choice_changed) == [Plot.BELIEFS, *of_everyone]
    assert figures_in(tmp_path)["subject_001.png"] == first["subject_001.png"]
    assert figures_in(tmp_path)["subject_002.png"] != first["subject_002.png"]


def test_a_worker_draws_the_bytes_that_this_process_does(drawn, tmp_path, monkeypatch):
    ghbf.fit(TRIALS, out=tmp_path, **QUICK)
    requests = [drawn[-1], drawn[0]]  # A subject's quick fonts must not reach the figure after it.

    monkeypatch.setattr(drawing_workers, "FEWEST_FIGURES_FOR_WORKERS", 1)
    with DrawingWorkers(StudySettings.for_command("fit", {"models": "rw", "cores": 2})) as workers:
        workers.start(n_subjects=2)
        of_subject, of_everyone = workers.processes.map(draw, requests)
    assert [of_everyone, of_subject] == [draw(request) for request in reversed(requests)]
    assert b"/Type3" in of_subject.pdf
    assert b"/Type3" not in of_everyone.pdf


def test_a_minus_sign_costs_no_second_copy_of_the_font():
    with matplotlib.rc_context():
        figure, _ = style.panels("−1 α", height=1, width=1)
        assert style.as_pdf(figure).count(b"/FontFile2") == 1


def test_a_measurement_that_never_varies_is_in_the_middle_of_its_panel():
    columns = {"model": "rw", "response": "bet", "status": "ok", "outcome_1": 1, "prediction_1": 0.5}
    with matplotlib.rc_context():
        figure = plot_beliefs(pd.DataFrame(columns | {"rating": [3.0, 3.0]}), Options(1), ["rating"])
    assert np.mean(figure.axes[-1].get_ylim()) == pytest.approx(3)


def test_a_figure_that_held_another_subject_gives_the_bytes_of_a_new_one(drawn, tmp_path):
    ghbf.fit(TRIALS, out=tmp_path, **QUICK)
    first, second = (request for request in drawn if request.plot == Plot.BELIEFS)

    drawing._laid_out.cache_clear()
    of_first = draw(first)
    in_a_reused_figure = draw(second)
    assert drawing._laid_out.cache_info().hits == 1

    drawing._laid_out.cache_clear()
    assert in_a_reused_figure == draw(second)
    assert in_a_reused_figure.png != of_first.png


def test_threads_that_draw_at_once_each_get_their_own_subject(drawn, tmp_path):
    ghbf.fit(TRIALS, out=tmp_path, **QUICK)
    requests = [request for request in drawn if request.plot == Plot.BELIEFS]
    one_at_a_time = [draw(request) for request in requests]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(draw, requests)) == one_at_a_time


def test_the_figures_are_still_drawn_if_a_worker_is_killed(drawn):
    workers = Processes(1)
    workers.submit(os._exit, 1).exception()
    lines = []
    figures = gallery.Gallery("all", workers=workers, progress=Progress(lines.append))
    figures.add("first", Plot.ESTIMATES, 1)
    figures.add("second", Plot.ESTIMATES, 2)
    figures.draw()
    assert lines[0].startswith("A process that draws figures was killed")
    assert [request.arguments for request in drawn] == [(1,), (2,)]
    assert len(figures.files) == 4


@pytest.fixture
def counts(monkeypatch):
    """The number of workers in each pool that is started. No process really starts."""
    counts = []

    def pretend_to_start(count, get_ready):
        counts.append(count)
        return SimpleNamespace(submit=lambda _: SimpleNamespace(add_done_callback=id))

    monkeypatch.setattr(drawing_workers, "Processes", pretend_to_start)
    monkeypatch.setattr(drawing_workers, "MOST_SUBJECTS_DRAWN", 100)
    monkeypatch.setattr(drawing_workers, "FEWEST_FIGURES_FOR_WORKERS", 8)
    monkeypatch.setattr(drawing_workers, "FEWEST_FIGURES_IN_A_COMMAND", 1)
    return counts


@pytest.mark.parametrize(
    ("options", "started"),
    [({"cores": 4}, [4]), ({"cores": 64}, [16]), ({"cores": 1}, []), ({"cores": 4, "figures": "none"}, [])],
)
def test_there_is_a_worker_for_each_core_if_there_is_enough_to_draw(options, started, counts):
    workers = DrawingWorkers(StudySettings.for_command("fit", options))
    for n_subjects in (2, 500, 500):
        workers.start(n_subjects)
    assert counts == started


@pytest.mark.parametrize(("figures", "started"), [("all", [1]), ("none", [])])
def test_a_command_has_one_worker_even_for_a_few_figures(figures, started, counts):
    settings = StudySettings.for_command("fit", {"models": "rw", "cores": 4, "figures": figures})
    DrawingWorkers(settings, is_command=True).start(n_subjects=1)
    assert counts == started


def test_workers_do_not_run_a_users_script_again(tmp_path):
    script = tmp_path / "with_no_guard.py"
    script.write_text(
        "from ghbf.jobs.workers import Processes\n"
        "print('started', flush=True)\n"
        "with Processes(1) as workers:\n"
        "    print(workers.run(abs, -2))\n"
    )
    assert command(script, program=[sys.executable]).split() == ["started", "2"]
