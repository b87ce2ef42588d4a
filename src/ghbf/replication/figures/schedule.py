"""Figure 3: each arm's probability over trials."""

import pandas as pd
from matplotlib.figure import Figure

from ghbf.replication.figures.labels import arm_titles, chance_label, trial_axes
from ghbf.results.style import INK, letter, panels
from ghbf.task.schedule import Task


def probabilities(task: Task, schedule: pd.DataFrame) -> Figure:
    title = "The true probabilities" if task.categorical else "The arms' true probabilities"
    title += "" if task.has_blocks else " in the example dataset"
    figure, axes = panels(title, 0.8 + 1.25 * task.arms, task.arms, sharex=True)
    for arm, axis in enumerate(axes[:, 0], start=1):
        axis.step(schedule["trial"], schedule[f"probability_{arm}"], where="mid", color=INK, linewidth=1.4)
        axis.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1], ylabel=chance_label(task))
    trial_axes(axes, task)
    letter(axes.flat, arm_titles(task))
    return figure
