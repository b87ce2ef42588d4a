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
        if task.has_blocks and len(task.lengths) <= 60:
            for start, end in zip(edges[1::2], edges[2::2], strict=False):
                axis.axvspan(start, end, color="#F2F2F2", linewidth=0, zorder=0)
    for axis in axes[-1]:
        axis.set_xlabel("Trial")


def arm_name(arm: int) -> str:
    """'A' for arm 1."""
    return ascii_uppercase[arm - 1]


def arm_titles(task: Task) -> list[str]:
    return [f"{'Category' if task.categorical else 'Arm'} {arm_name(arm + 1)}" for arm in range(task.arms)]


def chance_label(task: Task) -> str:
    return "Probability" if task.categorical else "P(outcome 1)"


def option_names(task: Task) -> list[str]:
    if task.response == "choose_arm":
        return arm_titles(task)
    return ["Outcome 0", "Outcome 1"] if task.arms == 1 else ["Different", "Same"]


def key_in_words(key: str) -> str:
    """'models.rw.priors.learning_rate.variance' as 'learning rate variance (rw)'."""
    parts = key.split(".")[2:] if key.startswith("analyses.") else key.split(".")
    owner = f" ({parts.pop(1)})" if parts[0] == "models" and len(parts) > 2 else ""
    words = [part for part in parts if part not in ("models", "priors", "task")] or parts
    return " ".join(words).replace("_", " ") + owner


def parameter_in_words(name: str, label: str) -> str:
    """'coupling_2_1', an entry of 'coupling', as 'coupling, A with B'."""
    entry = label.removeprefix(name).strip("_").split("_")
    if not all(part.isdecimal() and 0 < int(part) <= len(ascii_uppercase) for part in entry):
        return label.replace("_", " ")
    return f"{name.replace('_', ' ')}, {' with '.join(sorted({arm_name(int(part)) for part in entry}))}"
