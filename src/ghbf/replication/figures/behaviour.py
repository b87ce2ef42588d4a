"""Figures 6 and 8: what M1 predicts, chooses and wins on the example dataset."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.figures.beliefs import example_title
from ghbf.replication.figures.labels import arm_name, arm_titles, chance_label, option_names, trial_axes
from ghbf.results.style import BLUE, GREY, INK, PALE, RED, legend_beside, letter, panels
from ghbf.task.schedule import Task

_TICKS: dict[str, Any] = {"linestyle": "none", "marker": "|", "markersize": 4, "markeredgewidth": 0.8}


def _by_arm(axis: Axes, task: Task, values: pd.DataFrame, label: str) -> None:
    """A column an arm, as rows of shades."""
    arms = range(1, values.shape[1] + 1)
    extent = (0.5, len(values) + 0.5, arms[-1] + 0.5, 0.5)
    image = axis.imshow(
        values.T, aspect="auto", extent=extent, cmap="Oranges", vmin=0, interpolation="nearest", zorder=1
    )
    axis.figure.colorbar(image, cax=axis.inset_axes((1.02, 0, 0.02, 1)), label=label)
    axis.set_yticks(arms, map(arm_name, arms))
    axis.set_ylabel("Category" if task.categorical else "Arm")


def _rewards(axis: Axes, task: Task, example: pd.DataFrame) -> None:
    if task.response == "choose_arm":
        _by_arm(axis, task, example.filter(regex="^reward_"), "Reward")
        return
    against, favour = option_names(task)
    axis.plot(
        example["reward_0"],
        "o",
        color=BLUE,
        markersize=3,
        markerfacecolor="none",
        markeredgewidth=0.5,
        label=against,
    )
    axis.plot(example["reward_1"], ".", color=RED, markersize=2.5, label=favour)
    axis.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axis.margins(y=0.15)
    axis.set_ylabel("Reward")
    legend_beside(axis)


def _prediction(axis: Axes, task: Task, example: pd.DataFrame, arm: int) -> None:
    axis.plot(example[f"outcome_{arm}"] * 1.12 - 0.06, color=GREY, label="Outcome", **_TICKS)
    axis.step(
        example.index, example[f"probability_{arm}"], where="mid", color=INK, linewidth=0.8, label="Truth"
    )
    axis.plot(example[f"prediction_{arm}"], color=RED, label="Prediction")
    axis.set(ylim=(-0.14, 1.14), yticks=[0, 0.5, 1], ylabel=chance_label(task))
    legend_beside(axis)


def _correlation(axis: Axes, task: Task, correlations: pd.DataFrame) -> None:
    asked = "correlation_{}_{}".format(*sorted(task.pair)) in correlations
    first, second = sorted(task.pair) if asked else (1, 2)
    pair = f"correlation_{first}_{second}"
    axis.axhline(0, color=GREY, linewidth=0.5)
    for index, name in enumerate(correlations.columns.drop(pair)):
        axis.plot(correlations[name], color=PALE, linewidth=0.7, label=None if index else "Other pairs")
    axis.plot(correlations[pair], color=RED, label=f"{arm_name(first)} with {arm_name(second)}")
    axis.set_ylabel(r"$\hat\rho_1$")
    legend_beside(axis)


def _actions(axis: Axes, task: Task, example: pd.DataFrame) -> None:
    if task.response == "choose_arm":
        _by_arm(axis, task, example.filter(regex="^choice_probability_"), "P(choice)")
        axis.plot(example["action"] - 0.2, color=INK, label="Drawn action", **_TICKS)
        axis.plot(example["ideal_action"] + 0.2, ".", color=BLUE, markersize=2, label="Ideal action")
        axis.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0, borderaxespad=0.2)
        return
    axis.plot(example["choice_probability_1"], color=RED, linewidth=0.7, label="$P(a = 1)$")
    axis.plot(example["action"] * 1.16 - 0.08, color=GREY, label="Drawn action", **_TICKS)
    axis.plot(example["ideal_action"] * 1.4 - 0.2, ".", color=BLUE, markersize=2, label="Ideal action")
    axis.set(ylim=(-0.3, 1.3), yticks=[0, 0.5, 1], ylabel=f"P({option_names(task)[1]})")
    legend_beside(axis)


def _scores(axis: Axes, example: pd.DataFrame, informed: bool) -> None:
    axis.plot(example["ideal_score"], color=INK, linestyle=":", label="Ideal observer")
    if informed:
        axis.plot(example["informed_score"], color=BLUE, linestyle="--", label="Informed agent")
    axis.plot(example["score"], color=RED, label="M1")
    axis.set_ylabel("Score")
    legend_beside(axis)


def gambling(analysis: AnalysisTables) -> Figure:
    task, example = analysis.task, analysis.example()
    correlations = example.filter(regex="^correlation_")
    titles = ["Rewards on offer", *arm_titles(task)]
    titles += ["Predicted correlation" + " of the contrasts" * task.categorical] * (
        not correlations.empty
    ) + ["Choices", "Score"]
    figure, axes = panels(
        example_title(analysis, example, "Gambling"), 0.7 + 1.35 * len(titles), len(titles), sharex=True
    )
    _rewards(axes[0, 0], task, example)
    for arm in range(1, task.arms + 1):
        _prediction(axes[arm, 0], task, example, arm)
    if not correlations.empty:
        _correlation(axes[-3, 0], task, correlations)
    _actions(axes[-2, 0], task, example)
    _scores(axes[-1, 0], example, informed=False)
    trial_axes(axes, task)
    letter(axes.flat, titles)
    return figure


def against_informed(analysis: AnalysisTables) -> Figure:
    task, example = analysis.task, analysis.example()
    figure, axes = panels(example_title(analysis, example, "Choices"), 4.4, 2, sharex=True)
    ours, theirs = (example.filter(regex=f"^{who}_probability_").to_numpy() for who in ("choice", "informed"))
    option, label = np.ones(len(example), dtype=int), f"P({option_names(task)[1]})"
    if task.response == "choose_arm":
        option, label = theirs.argmax(axis=1), "P(best category)" if task.categorical else "P(best arm)"
    rows, axis = np.arange(len(example)), axes[0, 0]
    axis.plot(
        example.index, theirs[rows, option], color=BLUE, linestyle="--", linewidth=0.7, label="Informed agent"
    )
    axis.plot(example.index, ours[rows, option], color=RED, linewidth=0.7, label="M1")
    axis.set(ylim=(-0.04, 1.04), ylabel=label)
    legend_beside(axis)
    _scores(axes[1, 0], example, informed=True)
    trial_axes(axes, task)
    regret = analysis.example_regret()
    letter(
        axes.flat, ["Choice probability" + ("" if np.isnan(regret) else f" (regret {regret:.4f})"), "Score"]
    )
    return figure
