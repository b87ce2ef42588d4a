"""Drawing a study's figures, here or in other processes.

Matplotlib draws on one core, and takes a second to import. So a report with many figures is drawn by worker
processes, which import it while the fits run. A figure is described by the name of its plot and that plot's
arguments, so that the process which fits never has to import Matplotlib itself.
"""

import hashlib
import importlib
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, NamedTuple

import pandas as pd

from ghbf.jobs.keys import cache_key
from ghbf.jobs.workers import Processes, Workers

FEWEST_FIGURES_FOR_WORKERS = 8
FIGURES_PER_WORKER = 4
"""Starting a worker costs as much as drawing several figures, so each must have at least this many."""
MOST_WORKERS = 16

_DPI = 150
_DRAWING_PACKAGES = ("matplotlib", "seaborn", "numpy", "pandas")
_PLOTS = "ghbf.study.output.plots"


class Plot(StrEnum):
    """The functions that make a report's figures, as `module:function`."""

    BELIEFS = f"{_PLOTS}.beliefs:plot_beliefs"
    COMPARISON = f"{_PLOTS}.model_comparison:plot_model_comparison"
    EFFECTS = f"{_PLOTS}.parameters:plot_effects"
    ESTIMATES = f"{_PLOTS}.parameters:plot_estimates"
    MEANS = f"{_PLOTS}.means:plot_means"
    POWER = f"{_PLOTS}.power:plot_power"
    PREDICTIVE_CHECKS = f"{_PLOTS}.predictive_checks:plot_predictive_checks"
    RECOVERY = f"{_PLOTS}.parameters:plot_recovery"

    @property
    def module(self) -> str:
        return self.partition(":")[0]


class FigureRequest(NamedTuple):
    """A plot, with the tables and plain values to call it on."""

    plot: Plot
    arguments: tuple[Any, ...]

    def key(self) -> str:
        """A hash of all that the figure depends on: its arguments, its code, and the packages it uses."""
        arguments = [_describe(argument) for argument in self.arguments]
        return cache_key([self.plot, arguments], [self.plot.module, __name__], _DRAWING_PACKAGES)


class FigureFiles(NamedTuple):
    """The content of a figure's two files."""

    png: bytes
    pdf: bytes


def draw(request: FigureRequest) -> FigureFiles:
    """Draw one figure. The caller's Matplotlib settings are left as they were."""
    import matplotlib

    from ghbf.results.style import as_pdf, as_png, fix_layout, use_quick_fonts

    with matplotlib.rc_context():
        figure = pkgutil.resolve_name(request.plot)(*request.arguments)
        if request.plot == Plot.BELIEFS:  # A report has up to a hundred of these.
            use_quick_fonts()
        fix_layout(figure, _DPI)
        return FigureFiles(as_png(figure, _DPI), as_pdf(figure))


@contextmanager
def drawing_workers(n_figures: int, cores: int) -> Iterator[Workers | None]:
    """Start the processes that are to draw about so many figures, or give None if that would not pay."""
    if n_figures < FEWEST_FIGURES_FOR_WORKERS or cores == 1:
        yield None
        return

    count = min(cores, n_figures // FIGURES_PER_WORKER, MOST_WORKERS)
    workers = Processes(count)
    try:
        for _ in range(count):
            workers.submit(_import_plots)
        yield workers
    finally:
        workers.stop()  # If no figure had to be drawn again, they may still be importing.


def _import_plots() -> None:
    for plot in Plot:
        importlib.import_module(plot.module)


def _describe(argument: Any) -> Any:
    """An argument in a form that JSON can hold. A table's index is left out, since no plot shows it."""
    if not isinstance(argument, pd.DataFrame):
        return repr(argument)
    row_hashes = pd.util.hash_pandas_object(argument, index=False).to_numpy()
    column_types = [[name, str(dtype)] for name, dtype in argument.dtypes.items()]
    return [column_types, hashlib.sha256(row_hashes.tobytes()).hexdigest()]
