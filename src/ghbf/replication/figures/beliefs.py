"""Figures 5 and 7: M1's beliefs at each level on the example dataset."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ghbf.base.status import OK
from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.figures.labels import arm_name, trial_axes
from ghbf.results.style import BLUE, INK, RED, legend_below, letter, literal, notice, panels

_MOST_ROWS = 8


def example_title(analysis: AnalysisTables, example: pd.DataFrame, subject: str) -> str:
    """A title that names the analysis and the dataset, and says so if the fit failed."""
    model, dataset = analysis.label(analysis.rivals[0]), example["dataset"].iloc[0]
    title = f"{subject} of {model} ({literal(analysis.title)}, dataset {dataset})"
    if (status := example["status"].iloc[0]) == OK:
        return title
    blank = example.index[example["prediction_1"].isna()]
    when = f" on trial {blank[0]}" if len(blank) else ""
    return f"{title}\nThis fit failed ({status}{when}): these are not fitted beliefs"


def _belief(mean_axis: Axes, error_axis: Axes, example: pd.DataFrame, level: str, entry: str) -> None:
    mean, sd = example[f"{level}_{entry}"], example[f"{level}_sd_{entry}"]
    mean_axis.fill_between(
        example.index, mean - sd, mean + sd, color=RED, alpha=0.2, linewidth=0, label="± 1 sd"
    )
    mean_axis.plot(mean, color=RED, label="Posterior mean")
    if (truth := example.get(f"true_{level}_{entry}")) is not None:
        mean_axis.plot(truth, color=INK, linewidth=0.8, label="Truth")
    error_axis.plot(example[f"{level}_error_{entry}"], color=BLUE, linewidth=0.7, label="Prediction error")


def _level(analysis: AnalysisTables, level: str, number: int, names: dict[str, str]) -> Figure:
    """A row for each entry of the level: its mean on the left and its prediction error on the right."""
    example = analysis.example()
    title = example_title(analysis, example, level.capitalize())
    names = {entry: name for entry, name in names.items() if f"{level}_sd_{entry}" in example}
    if not names:
        figure, axes = panels(title, 1.4)
        notice(axes[0, 0], f"This learner has no {level} level to show.")
        axes[0, 0].set_axis_off()
        return figure
    if level == "volatility" and len(names) > _MOST_ROWS:
        return _grid(analysis, example, title, names)
    figure, axes = panels(title, 1.1 + 1.35 * len(names), len(names), 2, sharex=True, width_ratios=(3, 2))
    for entry, (left, right) in zip(names, axes, strict=True):
        _belief(left, right, example, level, entry)
        left.set_ylabel(rf"$\mu_{number}$")
        right.set_ylabel(f"$PE_{number}$")
    trial_axes(axes, analysis.task)
    letter(axes[:, 0], names.values())
    for axis in axes[:, 1]:
        axis.set_title("Its prediction error", loc="left")
    legend_below(figure, *axes[0])
    return figure


def _grid(analysis: AnalysisTables, example: pd.DataFrame, title: str, names: dict[str, str]) -> Figure:
    """Level 2 of many arms, laid out as the cells of L."""
    arms = analysis.task.arms - analysis.task.categorical
    figure, axes = panels(
        title, 1.1 + 1.2 * arms, arms, arms, width=max(7.2, 1.6 * arms), sharex=True, sharey=True
    )
    used = {}
    for entry in names:
        row, column = map(int, entry.split("_"))
        axis = axes[row - 1, column - 1]
        _belief(axis, axis, example, "volatility", entry)
        used[axis] = arm_name(row) if row == column else f"{arm_name(row)} with {arm_name(column)}"
    for axis in axes.flat:
        axis.set_visible(axis in used)
    for axis in axes[:, 0]:
        axis.set_ylabel(r"$\mu_2$")
    trial_axes(axes, analysis.task)
    letter(used, used.values())
    legend_below(figure, axes[0, 0])
    return figure


def tendency(analysis: AnalysisTables) -> Figure:
    arms = range(1, analysis.task.arms + 1)
    names = {str(arm): f"Arm {arm_name(arm)}" for arm in arms}
    if analysis.task.categorical:
        names = {
            str(j): f"Contrast {arm_name(j)}: category {arm_name(j + 1)} against those before it"
            for j in arms[:-1]
        }
    return _level(analysis, "tendency", 1, names)


def volatility(analysis: AnalysisTables) -> Figure:
    arms, word = range(1, analysis.task.arms + 1), "contrast" if analysis.task.categorical else "arm"
    names = {
        f"{row}_{column}": f"Log volatility of {word} {arm_name(row)}"
        if row == column
        else f"Covolatility of {word}s {arm_name(column)} and {arm_name(row)}"
        for column in arms
        for row in arms[column - 1 :]
    }
    return _level(analysis, "volatility", 2, names)
