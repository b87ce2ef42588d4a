"""A figure of stacked panels, each with some lines or rows of marks along the trials.

The figure is described in two parts. Its `Frame` is all that decides its layout: the axes, labels and legend.
Its points are the data. Most subjects of a study have equal frames, so a report lays one out once, and only
replaces its points from one subject to the next.
"""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ghbf.results.style import PALE, legend_below, panels


class LineStyle(NamedTuple):
    """The keywords of Matplotlib's `plot`. By default there is no line, so that only the markers show."""

    color: str
    label: str | None = None
    linestyle: str = "none"
    marker: str = "none"
    markersize: float | None = None


class Line(NamedTuple):
    x: NDArray
    y: NDArray
    style: LineStyle


class VerticalAxis(NamedTuple):
    label: str
    limits: tuple[float, float]
    ticks: tuple[float, ...] | None = None
    """With None, Matplotlib chooses them."""
    tick_labels: tuple[str, ...] | None = None


class Panel(NamedTuple):
    vertical_axis: VerticalAxis
    lines: list[Line]


class Frame(NamedTuple):
    """A figure without its points. The first two fields have an entry for each panel."""

    vertical_axes: tuple[VerticalAxis, ...]
    line_styles: tuple[tuple[LineStyle, ...], ...]
    horizontal_label: str
    n_trials: int
    restarts: tuple[int, ...]
    """The index of each trial at which the learner starts afresh. A pale line is drawn before it."""

    def draw(self) -> Figure:
        """A new figure, whose lines have no points yet."""
        n_panels = len(self.vertical_axes)
        figure, grid = panels("", height=0.9 + 1.25 * n_panels, rows=n_panels, width=10, sharex=True)
        for axis, vertical_axis, styles in zip(grid.flat, self.vertical_axes, self.line_styles, strict=True):
            self._draw_panel(axis, vertical_axis, styles)
        grid[-1, 0].set(xlim=(0, self.n_trials + 1), xlabel=self.horizontal_label)
        legend_below(figure, *grid.flat, columns=5)
        return figure

    def _draw_panel(self, axis: Axes, vertical_axis: VerticalAxis, styles: tuple[LineStyle, ...]) -> None:
        for style in styles:
            axis.plot([], [], **style._asdict())
        across_the_panel = axis.get_xaxis_transform()
        axis.vlines(np.array(self.restarts) + 0.5, 0, 1, transform=across_the_panel, color=PALE, zorder=0)
        if vertical_axis.ticks is not None:
            axis.set_yticks(vertical_axis.ticks, vertical_axis.tick_labels)
        axis.set(ylabel=vertical_axis.label, ylim=vertical_axis.limits)


class TrialPanels(NamedTuple):
    """A whole figure, with its panels from top to bottom. The other fields are as in `Frame`."""

    panels: list[Panel]
    horizontal_label: str
    n_trials: int
    restarts: tuple[int, ...]

    @property
    def frame(self) -> Frame:
        return Frame(
            vertical_axes=tuple(panel.vertical_axis for panel in self.panels),
            line_styles=tuple(tuple(line.style for line in panel.lines) for panel in self.panels),
            horizontal_label=self.horizontal_label,
            n_trials=self.n_trials,
            restarts=self.restarts,
        )

    def put_points_in(self, figure: Figure) -> None:
        """Replace all the points of a figure that was drawn from an equal frame."""
        for axis, panel in zip(figure.axes, self.panels, strict=True):
            for drawn, line in zip(axis.get_lines(), panel.lines, strict=True):
                drawn.set_data(line.x, line.y)
