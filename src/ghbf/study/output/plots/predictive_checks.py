"""The figure of one model's posterior predictive checks: people as points, the model as bands and bars.

Each row of the table `checks` is one statistic, such as the share of win-stay, in one condition, such as
block=volatile or group=patient. People's value is `observed`, and `lower` and `upper` bound 95% of the
model's simulations.
"""

from dataclasses import dataclass, replace
from itertools import cycle

import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ghbf.results.style import GREY, INK, SERIES, legend_below, letter, literal, panels
from ghbf.study.check_names import (
    PREDICTION_ERROR,
    QUANTILE,
    REPEAT,
    REVERSAL,
    RT_OF_BETTER,
    RT_OF_WORSE,
    UPDATE,
    is_go,
    is_one_step,
    is_stay,
)
from ghbf.study.output.plots.task_checks import draw_task_panel, task_panel_titles

_ALL_TRIALS = "all"
_SHARE_TITLES = {"win_stay": "Win-stay", "lose_shift": "Lose-shift", REPEAT: "Repeats"}
_TIME_TITLES = {RT_OF_BETTER: "Times of better choices", RT_OF_WORSE: "Times of worse choices"}
_CURVE_TITLES = {"better_option": "The better option", REVERSAL: "Around reversals", UPDATE: "Updates"}
"""The statistics that have a value at each of several points, and not one for a whole condition."""
_LONGEST_CONDITION = 30
_QUANTILE_SPACING = 0.27
"""The distance between the bars of one condition, where conditions are 1 apart."""

Colours = dict[str, str]
"""The colour of each condition, in the order in which conditions are drawn."""


@dataclass(frozen=True)
class _BarPanel:
    """A panel with a row for each condition. Each row has a bar for each statistic among `checks`."""

    title: str
    units: str
    checks: pd.DataFrame


def plot_predictive_checks(model_name: str, checks: pd.DataFrame) -> Figure:
    """Draw one model's rows of checks.csv, with a row of panels for each column that divides the trials."""
    divisions = _divisions(checks)
    task_titles = task_panel_titles(checks)
    curves = [*task_titles, *(name for name in _CURVE_TITLES if (checks["statistic"] == name).any())]
    bar_panels = _bar_panels(checks[~is_go(checks) & ~is_stay(checks)])
    most_bars_a_row = max((panel.checks["statistic"].nunique() for panel in bar_panels), default=1)
    heights = [2.1 + 0.1 * rows["condition"].nunique() * most_bars_a_row for rows in divisions]
    figure, grid = panels(
        literal(model_name),
        height=0.8 + sum(heights),
        width=max(4.6, 2.6 * len(curves) + 2.3 * len(bar_panels)),
        rows=len(divisions),
        columns=len(curves) + len(bar_panels),
        height_ratios=heights,
    )
    for axes, rows in zip(grid, divisions, strict=True):
        _draw_division(axes, rows, curves, bar_panels)

    curve_titles = task_titles | _CURVE_TITLES
    titles = [*(curve_titles[statistic] for statistic in curves), *(panel.title for panel in bar_panels)]
    letter(grid.flat, titles * len(divisions))
    _add_legend(figure, grid[0, -1], is_one_step(checks))
    return figure


def _divisions(checks: pd.DataFrame) -> list[pd.DataFrame]:
    """The checks of each column's levels. Each division also has those of all trials, to compare with."""
    is_overall = checks["condition"] == _ALL_TRIALS
    column_names = checks["condition"].str.partition("=")[0]  # A condition reads 'block=stable'.
    divisions = [checks[is_overall | (column_names == name)] for name in column_names[~is_overall].unique()]
    return divisions or [checks]


def _draw_division(
    axes: NDArray, checks: pd.DataFrame, curves: list[str], bar_panels: list[_BarPanel]
) -> None:
    """One row of panels. If it has levels, then only their curves are drawn."""
    levels = [condition for condition in checks["condition"].unique() if condition != _ALL_TRIALS]
    level_colours = dict(zip(levels, cycle([GREY, *SERIES[:6]])))
    colours = {_ALL_TRIALS: INK, **level_colours}

    of_curves = checks[checks["condition"].isin(levels or [_ALL_TRIALS])]
    for axis, statistic in zip(axes[: len(curves)], curves, strict=True):
        if statistic not in _CURVE_TITLES:
            draw_task_panel(axis, statistic, of_curves, colours)
            continue
        x = PREDICTION_ERROR if statistic == UPDATE else "trial"
        _draw_curves(axis, of_curves[of_curves["statistic"] == statistic], x, colours)
        if statistic == UPDATE:
            axis.axline((0, 0), slope=1, color=GREY, linewidth=0.7, linestyle="--")
            axis.set(xlabel="Size of the prediction error", ylabel="Update toward the outcome")
        elif statistic == REVERSAL:
            axis.axvline(-0.5, color=GREY, linewidth=0.7, linestyle="--")
            axis.set(xlabel="Trials since the reversal", ylabel="Share for the new best")
        else:
            xlabel = "Trial of the block or sequence" if levels else "Trial of the sequence"
            axis.set(xlabel=xlabel, ylabel="Share of choices")

    for axis, panel in zip(axes[len(curves) :], bar_panels, strict=True):
        in_division = panel.checks[panel.checks["condition"].isin(colours)]
        _draw_bars(axis, replace(panel, checks=in_division), colours)
    if bar_panels:
        _label_conditions(axes[len(curves)], colours)
    elif levels:
        keys = [Patch(color=colour, label=literal(level)) for level, colour in level_colours.items()]
        axes[0].legend(handles=keys)


def _bar_panels(checks: pd.DataFrame) -> list[_BarPanel]:
    """A panel for each share of choices, and one for all the quantiles of each observed column."""
    bar_panels = []
    quantiles_by_column: dict[str, list[str]] = {}
    is_curve = checks["statistic"].isin(_CURVE_TITLES)
    for statistic, rows in checks[~is_curve].groupby("statistic", sort=False):
        quantile = QUANTILE.fullmatch(statistic)
        if quantile is None:
            units = "Share of reports" if statistic == REPEAT else "Share of choices"
            bar_panels.append(_BarPanel(_SHARE_TITLES[statistic], units, rows))
        else:
            quantiles_by_column.setdefault(quantile["column"], []).append(statistic)
    for column, statistics in quantiles_by_column.items():
        rows = checks[checks["statistic"].isin(statistics)]
        if column in _TIME_TITLES:
            bar_panels.append(_BarPanel(_TIME_TITLES[column], "Reaction time", rows))
        else:
            bar_panels.append(_BarPanel(f"Quantiles of {literal(column)}", literal(column), rows))
    return bar_panels


def _draw_curves(axis: Axes, curves: pd.DataFrame, x: str, colours: Colours) -> None:
    for condition, rows in curves.groupby("condition", sort=False):
        colour = colours[condition]
        axis.fill_between(rows[x], rows["lower"], rows["upper"], color=colour, alpha=0.2, linewidth=0)
        axis.plot(rows[x], rows["observed"], "o-", color=colour, markersize=3, linewidth=0.6)


def _draw_bars(axis: Axes, panel: _BarPanel, colours: Colours) -> None:
    checks = panel.checks
    condition_heights = checks["condition"].map(list(colours).index)
    statistic_numbers, statistics = pd.factorize(checks["statistic"])
    offsets = _QUANTILE_SPACING * (statistic_numbers - (len(statistics) - 1) / 2)
    checks = checks.assign(height=condition_heights + offsets)

    bar_colours = list(checks["condition"].map(colours))
    axis.hlines(checks["height"], checks["lower"], checks["upper"], color=bar_colours, alpha=0.3, linewidth=7)
    seaborn.scatterplot(
        checks,
        x="observed",
        y="height",
        hue="condition",
        palette=colours,
        s=16,
        linewidth=0,
        legend=False,
        ax=axis,
    )
    axis.set(xlabel=panel.units, ylabel="", ylim=(len(colours) - 0.5, -0.5), yticks=[])
    _label_quantiles(axis, checks)


def _label_quantiles(axis: Axes, checks: pd.DataFrame) -> None:
    """Write '10%', '50%' or '90%' in the right margin, level with each bar that is a quantile."""
    for row in checks.itertuples():
        quantile = QUANTILE.fullmatch(row.statistic)
        if quantile is not None:
            label = f"{quantile['percent']}%"
            axis.text(1.02, row.height, label, transform=axis.get_yaxis_transform(), va="center", fontsize=7)


def _label_conditions(axis: Axes, colours: Colours) -> None:
    """Name each row in its condition's colour, which is also the key to the curves."""
    names = [literal(condition[:_LONGEST_CONDITION]) for condition in colours]
    axis.set_yticks(range(len(names)), names)
    for label, colour in zip(axis.get_yticklabels(), colours.values(), strict=True):
        label.set_color(colour)


def _add_legend(figure: Figure, axis: Axes, one_step: bool) -> None:
    simulations = "its responses, one trial ahead" if one_step else "its simulated studies"
    axis.plot([], "o", color=INK, markersize=3.5, label="People")
    axis.plot([], color=INK, alpha=0.25, linewidth=7, label=f"The model: 95% range of {simulations}")
    legend_below(figure, axis)
