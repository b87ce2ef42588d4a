"""The processes that draw the figures of a fit's report.

Matplotlib draws on one core, and takes seconds to import and to load its fonts. So a report with many figures
gets a process for each core. They start as soon as the number of subjects is known, and get ready while the
fits run.
"""

import gc
import importlib
import os
from contextlib import suppress
from typing import Self

from ghbf.jobs.workers import Processes
from ghbf.study.output.drawing import Plot
from ghbf.study.settings import StudySettings

MOST_SUBJECTS_DRAWN = 100
FEWEST_FIGURES_FOR_WORKERS = 8
FIGURES_PER_WORKER = 4
"""Starting a worker costs as much as drawing several figures, so each must have at least this many."""
MOST_WORKERS = 16

_DEFAULT_LEARNERS = 2
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


class DrawingWorkers:
    """A context for the processes, which ends them when its block does."""

    def __init__(self, settings: StudySettings) -> None:
        self._settings = settings
        self.processes: Processes | None = None
        """None until they are started, and if there are too few figures or cores for them to pay."""

    def start(self, n_subjects: int) -> None:
        """Start as many processes as the report of so many subjects needs, unless they are running."""
        n_figures = self._expected_figures(n_subjects)
        cores = self._settings.threads
        if self.processes is not None or n_figures < FEWEST_FIGURES_FOR_WORKERS or cores == 1:
            return
        count = min(cores, n_figures // FIGURES_PER_WORKER, MOST_WORKERS)
        processes = self.processes = Processes(count, _get_ready)

        # A job that finds no idle process starts one. The fits need a core meanwhile, so the process that
        # would take that core starts only when another is ready.
        def start_the_rest(_: object) -> None:
            with suppress(RuntimeError):  # The processes have been stopped already.
                for _ in range(count):
                    processes.submit(os.getpid)

        first_jobs = [processes.submit(os.getpid) for _ in range(min(count, cores - 1))]
        first_jobs[0].add_done_callback(start_the_rest)

    def _expected_figures(self, n_subjects: int) -> int:
        settings = self._settings
        if settings.figures == "none":
            return 0
        n_learners = len(settings.models) if settings.models else _DEFAULT_LEARNERS
        n_models = n_learners * max(len(settings.responses), 1)
        for_each_model = 4 if settings.hierarchical else 2
        of_subjects = min(n_subjects, MOST_SUBJECTS_DRAWN) if settings.figures == "all" else 0
        return for_each_model * n_models + of_subjects

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.processes is not None:
            self.processes.stop()  # If no figure had to be drawn again, they may still be getting ready.


def _get_ready() -> None:
    """Import the plots, and draw an empty figure, which loads the fonts and the writers of PNG and PDF."""
    from ghbf.results import style

    for plot in Plot:
        importlib.import_module(plot.module)
    figure, axes = style.panels("", height=1, width=1)
    style.letter(axes.flat, [""])
    style.use_quick_fonts()
    style.as_pdf(figure)

    # Only the garbage collector frees a figure, so from here on it must run often, and skip the libraries.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 1, 1)
