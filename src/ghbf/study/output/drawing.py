"""Describing one figure of a study's report, and drawing it.

A figure is described by the name of its plot and that plot's arguments. So the process that fits can ask for
figures, and tell whether they have changed, without importing Matplotlib.
"""

import hashlib
import pkgutil
import threading
from enum import StrEnum
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ghbf.jobs.keys import cache_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ghbf.study.output.plots.trial_panels import Frame

_DPI = 150
_FRAMES_KEPT = 2
_DRAWING_PACKAGES = ("matplotlib", "seaborn", "numpy", "pandas")
_PLOTS = "ghbf.study.output.plots"
_ONE_AT_A_TIME = threading.Lock()
"""All threads share Matplotlib's settings, and the figures that are kept for reuse."""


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

    from ghbf.results.style import as_pdf, as_png, fix_layout

    with _ONE_AT_A_TIME, matplotlib.rc_context():
        if request.plot == Plot.BELIEFS:
            figure = _subjects_figure(*request.arguments)
        else:
            figure = pkgutil.resolve_name(request.plot)(*request.arguments)
            fix_layout(figure, _DPI)
        return FigureFiles(as_png(figure, _DPI), as_pdf(figure))


def _subjects_figure(*arguments: Any) -> "Figure":
    """What `plot_beliefs` would draw, in a figure that the next call may overwrite.

    A report has up to a hundred of these. So subjects with equal frames share one figure, and their PDFs get
    the Type 3 fonts that are quicker to embed.
    """
    from ghbf.results.style import use_quick_fonts, use_theme
    from ghbf.study.output.plots.beliefs import belief_panels

    content = belief_panels(*arguments)
    figure = _laid_out(content.frame)
    content.put_points_in(figure)
    use_theme()  # Saving reads the theme too, and only making a new figure would set it.
    use_quick_fonts()
    return figure


@lru_cache(_FRAMES_KEPT)
def _laid_out(frame: "Frame") -> "Figure":
    from ghbf.results.style import fix_layout

    figure = frame.draw()
    fix_layout(figure, _DPI)
    return figure


def _describe(argument: Any) -> Any:
    """An argument in a form that JSON can hold. A table's index is left out, since no plot shows it."""
    if not isinstance(argument, pd.DataFrame):
        return repr(argument)
    row_hashes = pd.util.hash_pandas_object(argument, index=False).to_numpy()
    column_types = [[name, str(dtype)] for name, dtype in argument.dtypes.items()]
    return [column_types, hashlib.sha256(row_hashes.tobytes()).hexdigest()]
