"""The processes that draw the figures of a fit's report.

Matplotlib draws on one core, and takes seconds to import and to load its fonts. So a report with many figures
gets a process for each core. They start as soon as the number of subjects is known, and get ready while the
fits run.
"""

import gc
import importlib
import os
import sys
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from ghbf.jobs.workers import Processes
from ghbf.study.output.drawing import Plot

if TYPE_CHECKING:  # The workers import this file, and need no settings.
    from ghbf.study.settings import StudySettings

MOST_SUBJECTS_DRAWN = 100
FEWEST_FIGURES_FOR_WORKERS = 8
"""In Python, fewer are drawn by the caller's process, which then has Matplotlib ready for the next fit."""
FEWEST_FIGURES_IN_A_COMMAND = 1
"""A command imports Matplotlib afresh in any case, and a worker can do that while the fits run."""
FIGURES_PER_WORKER = 4
"""Starting a worker costs as much as drawing several figures, so a further one must have this many."""
MOST_WORKERS = 16

_DEFAULT_LEARNERS = 2
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_SEABORNS_EXTRAS = ("scipy", "ipywidgets")
"""seaborn uses them for densities, clusters and interactive palettes. They take over a second to import."""


class DrawingWorkers:
    """A context for the processes, which ends them when its block does."""

    def __init__(self, settings: "StudySettings", is_command: bool = False) -> None:
        self._settings = settings
        self._fewest_figures = FEWEST_FIGURES_IN_A_COMMAND if is_command else FEWEST_FIGURES_FOR_WORKERS
        self.processes: Processes | None = None
        """None until they are started, and if there are too few figures or cores for them to pay."""

    def start(self, n_subjects: int) -> None:
        """Start as many processes as the report of so many subjects needs, unless they are running."""
        n_figures = self._expected_figures(n_subjects)
        cores = self._settings.threads
        if self.processes is not None or n_figures < self._fewest_figures or cores == 1:
            return
        workers_needed = max(n_figures // FIGURES_PER_WORKER, 1)
        count = min(cores, workers_needed, MOST_WORKERS)
        processes = self.processes = Processes(count, _get_ready)

        def start_one() -> Future[int]:
            return processes.submit(os.getpid)  # Any job starts a process, if it finds none idle.

        def start_the_rest(_: object) -> None:
            with suppress(RuntimeError):  # The processes have been stopped already.
                for _ in range(count):
                    start_one()

        # One core is left to the fits at first. Its process starts as soon as another is ready.
        starting = [start_one() for _ in range(min(count, cores - 1))]
        starting[0].add_done_callback(start_the_rest)

    def _expected_figures(self, n_subjects: int) -> int:
        settings = self._settings
        if settings.figures == "none":
            return 0
        n_learners = len(settings.models) if settings.models else _DEFAULT_LEARNERS
        n_models = n_learners * max(len(settings.responses), 1)
        # A model has figures of its estimates and checks, and with a population of its means and effects.
        for_each_model = 4 if settings.hierarchical else 2
        of_subjects = min(n_subjects, MOST_SUBJECTS_DRAWN) if settings.figures == "all" else 0
        return for_each_model * n_models + of_subjects

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.processes is not None:
            self.processes.stop()  # If the folder held every figure already, they may still be starting.


def _get_ready() -> None:
    """Import the plots, and draw an empty figure, which loads the fonts and the writers of PNG and PDF."""
    _import_seaborn_alone()
    from ghbf.results import style

    for plot in Plot:
        importlib.import_module(plot.module)
    figure, axes = style.panels("", height=1, width=1)
    style.letter(axes.flat, [""])
    style.use_quick_fonts()
    style.as_pdf(figure)

    # A figure's parts refer to each other, so only the garbage collector can free it. It must therefore run
    # more often than in our other processes. `freeze` has it skip all that has been loaded so far.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 1, 1)


def _import_seaborn_alone() -> None:
    """Import seaborn without the packages that it can do without, and that our plots do not need.

    Python refuses to import a module whose entry in `sys.modules` is None, so they are hidden in that way for
    the moment.
    """
    hidden = [package for package in _SEABORNS_EXTRAS if package not in sys.modules]
    for package in hidden:
        sys.modules[package] = None  # type: ignore[assignment]
    try:
        importlib.import_module("seaborn")
    finally:
        for package in hidden:
            del sys.modules[package]
