"""The figure of one model's parameters by group and condition, in natural units, with the subjects as points.

A cell is a group, a condition, or one of each. means.csv has the population's typical value in each cell, and
subject_means.csv has each subject's own.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from ghbf.results.style import BLUE, GREY, INK, PALE, SERIES, letter, literal, panels
from ghbf.study.cell_labels import EVERYONE, levels_in
from ghbf.study.output.text.phrases import in_words

MOST_PANELS = 24
_PANELS_ACROSS = 3
_GROUP_COLOURS = (GREY, *SERIES[:-2])
"""The first group is the reference, such as the controls."""
_GAP_BETWEEN_GROUPS = 0.5
_STRIP = (-0.3, 0.1)
"""Where a cell's subjects lie, relative to its tick. Its typical value is to their right."""
_MEAN_OFFSET = 0.25
_RATIO_FOR_LOG_SCALE = 20
_INCHES_PER_CHARACTER = 0.068
_LONGEST_LEVEL = 24


class _Panel(NamedTuple):
    """One parameter, by one column of groups or none, and by one set of conditions or none."""

    parameter: str
    grouping: str
    conditions: tuple[str, ...]

    @property
    def title(self) -> str:
        columns = [self.grouping, *self.conditions] if self.grouping else self.conditions
        return f"By {' × '.join(columns)}" if columns else "All subjects"


def plot_means(model_name: str, means: pd.DataFrame, subject_means: pd.DataFrame) -> Figure:
    """Draw one model's rows of means.csv and of subject_means.csv."""
    cells_by_panel = _cells_by_panel(means, subject_means)
    shown = list(cells_by_panel)[:MOST_PANELS]
    title = literal(model_name)
    if len(shown) < len(cells_by_panel):
        title += f" (the first {len(shown)} of {len(cells_by_panel)} panels)"

    most_cells = max(len(cells_by_panel[panel]) for panel in shown)
    panel_width = min(max(3.0, 0.8 + 0.42 * most_cells), 10)
    n_columns = max(min(len(shown), _PANELS_ACROSS, int(12 // panel_width)), 1)
    n_rows = math.ceil(len(shown) / n_columns)
    figure, grid = panels(
        title, height=0.6 + 2.7 * n_rows, width=0.4 + panel_width * n_columns, rows=n_rows, columns=n_columns
    )
    axes = list(grid.flat)
    for spare in axes[len(shown) :]:
        spare.set_visible(False)

    for axis, panel in zip(axes, shown, strict=False):
        subjects = subject_means[subject_means["parameter"] == panel.parameter]
        _draw_panel(axis, cells_by_panel[panel], subjects, panel_width)
        axis.set_ylabel(literal(in_words(panel.parameter).capitalize()))
    letter(axes[: len(shown)], [literal(panel.title, width=30) for panel in shown])
    handles = [
        Line2D([], [], marker="o", markersize=3.5, linestyle="", color=GREY, label="A subject"),
        Line2D([], [], marker="D", markersize=4, color=INK, label="Typical value, 95% interval"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def _cells_by_panel(means: pd.DataFrame, subject_means: pd.DataFrame) -> dict[_Panel, pd.DataFrame]:
    """The rows of means.csv for each panel, with their `group` and `condition`."""
    labels = subject_means[["parameter", "cell", "group", "condition"]].drop_duplicates()
    cells = means.merge(labels, on=["parameter", "cell"])
    if (cells["group"] != EVERYONE).any():
        cells = cells[cells["group"] != EVERYONE]

    rows_by_panel: dict[_Panel, list[int]] = {}
    for row in cells.itertuples():
        grouping = next(iter(levels_in(row.group)), "")
        panel = _Panel(row.parameter, grouping, tuple(levels_in(row.condition)))
        rows_by_panel.setdefault(panel, []).append(row.Index)
    return {panel: cells.loc[rows] for panel, rows in rows_by_panel.items()}


def _draw_panel(axis: Axes, cells: pd.DataFrame, subjects: pd.DataFrame, width: float) -> None:
    group_numbers, groups = pd.factorize(cells["group"])
    has_conditions = (cells["condition"] != EVERYONE).all()
    positions = np.arange(len(cells)) + _GAP_BETWEEN_GROUPS * has_conditions * group_numbers
    values = subjects.pivot(index="subject", columns="cell", values="estimate")

    for number, group in enumerate(groups):
        is_in_group = group_numbers == number
        own_values = values[cells["cell"][is_in_group]].dropna(how="all").to_numpy(float)
        colour = BLUE if group == EVERYONE else _GROUP_COLOURS[number % len(_GROUP_COLOURS)]
        _draw_subjects(axis, positions[is_in_group], own_values, colour)
    _draw_means(axis, positions + _MEAN_OFFSET, cells)

    axis.set_xlim(-0.6, positions[-1] + 0.6)
    _label_cells(axis, cells, positions, width)
    _set_scale(axis, subjects["estimate"])


def _draw_subjects(axis: Axes, positions: np.ndarray, values: np.ndarray, colour: str) -> None:
    """One group's `values` (subjects, conditions). A line joins each subject's conditions.

    Points are spread evenly, because seaborn's random jitter would differ on every run.
    """
    x = positions + np.linspace(*_STRIP, len(values))[:, None]
    if len(positions) > 1:
        axis.add_collection(
            LineCollection(list(np.stack([x, values], axis=-1)), color=PALE, linewidth=0.5, zorder=0)
        )
    seaborn.scatterplot(x=x.ravel(), y=values.ravel(), color=colour, alpha=0.75, s=14, linewidth=0, ax=axis)


def _draw_means(axis: Axes, positions: np.ndarray, cells: pd.DataFrame) -> None:
    axis.vlines(positions, cells["lower"], cells["upper"], color=INK, linewidth=1.3)
    axis.plot(positions, cells["estimate"], "D", color=INK, markersize=4)


def _label_cells(axis: Axes, cells: pd.DataFrame, positions: np.ndarray, width: float) -> None:
    """Name each cell's condition below it, and each group above its conditions."""
    room = (width - 0.6) / (positions[-1] + 1.2)  # Inches for each cell.
    if (cells["condition"] == EVERYONE).all():
        _set_ticks(axis, positions, cells["group"], room)
        return
    _set_ticks(axis, positions, cells["condition"], room)
    if (cells["group"] != EVERYONE).all():
        centres = pd.Series(positions).groupby(cells["group"].to_numpy(), sort=False).mean()
        top = axis.secondary_xaxis("top")
        _set_ticks(top, centres.to_numpy(), centres.index, room * len(cells) / len(centres))
        top.tick_params(length=0)
        top.spines["top"].set_visible(False)


def _set_ticks(axis: Any, positions: np.ndarray, labels: pd.Series, room: float) -> None:
    """Label a panel or its secondary axis. Labels wider than their `room`, in inches, stand upright."""
    levels = [
        [level[:_LONGEST_LEVEL] for level in levels_in(label).values()] or [EVERYONE] for label in labels
    ]
    longest = max(len(level) for of_cell in levels for level in of_cell)
    is_upright = longest * _INCHES_PER_CHARACTER > room
    texts = [literal((", " if is_upright else "\n").join(of_cell)) for of_cell in levels]
    axis.set_xticks(positions, texts, rotation=90 if is_upright else 0)


def _set_scale(axis: Axes, estimates: pd.Series) -> None:
    """A log scale for positive values that span orders of magnitude, unless all are below 1, as rates are."""
    spans_magnitudes = estimates.max() > _RATIO_FOR_LOG_SCALE * estimates.min()
    if (estimates > 0).all() and spans_magnitudes and estimates.max() > 1:
        axis.set_yscale("log")
        axis.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.yaxis.set_minor_formatter(NullFormatter())
