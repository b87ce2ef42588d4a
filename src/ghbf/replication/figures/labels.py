"""The task in a figure: its blocks, arms and options."""

from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from ghbf.task.schedule import Task


def trial_axes(axes: NDArray, task: Task) -> None:
    """Label a grid of panels over trials, and shade alternate blocks where they are wide enough to see."""
    edges = np.cumsum([0, *task.lengths]) + 0.5
    for axis in axes.flat:
        axis.set_xlim(0.5, task.trials + 0.5)
        if not task.drift and len(task.lengths) <= 60:
            for start, end in zip(edges[1::2], edges[2::2], strict=False):
                axis.axvspan(start, end, color="#F2F2F2", linewidth=0, zorder=0)
    for axis in axes[-1]:
        axis.set_xlabel("Trial")


def arm_name(arm: int) -> str:
    """'A' for arm 1."""
    return ascii_uppercase[arm - 1]


def option_names(task: Task) -> list[str]:
    if task.response == "choose_arm":
        return [f"Arm {arm_name(arm)}" for arm in task.options.codes]
    return ["Outcome 0", "Outcome 1"] if task.arms == 1 else ["Different", "Same"]
