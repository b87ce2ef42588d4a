"""Figure 3: each arm's probability over trials."""

import pandas as pd
from matplotlib.figure import Figure

from ghbf.replication.figures.labels import arm_name, trial_axes
from ghbf.results.style import INK, letter, panels
from ghbf.task.schedule import Task


def probabilities(task: Task, schedule: pd.DataFrame) -> Figure:
    title = "The arms' true probabilities" + (" in the example dataset" if task.drift else "")
    figure, axes = panels(title, 0.8 + 1.25 * task.arms, task.arms, sharex=True)
    for arm, axis in enumerate(axes[:, 0], start=1):
        axis.step(schedule["trial"], schedule[f"probability_{arm}"], where="mid", color=INK, linewidth=1.4)
        axis.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1], ylabel="P(outcome 1)")
    trial_axes(axes, task)
    letter(axes.flat, (f"Arm {arm_name(arm + 1)}" for arm in range(task.arms)))
    return figure
