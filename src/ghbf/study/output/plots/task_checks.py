"""The panels of the predictive checks of a go/no-go task, and of a two-step task.

Each row of the table `checks` is one statistic in one condition, such as group=patient. People's value is
`observed`, and `lower` and `upper` bound 95% of the model's simulations.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ghbf.results.style import literal
from ghbf.study.check_names import STAYS, is_go, is_stay

_PANEL_OF_STAYS = "stays"
_LONGEST_CUE = 22
_PLACE_OF_STAY = dict(zip(STAYS, (0, 1, 2.5, 3.5), strict=True))
_WIDTH_OF_CONDITIONS = 0.6
"""The bars of all the conditions stand side by side within this width, where transitions are 1 apart."""


def task_panel_titles(checks: pd.DataFrame) -> dict[str, str]:
    """The title of each panel, by its name. Each cue has a panel, and the four shares of stays have one."""
    titles = {}
    for statistic in checks["statistic"][is_go(checks)].unique():
        cue = statistic.partition("_")[2][:_LONGEST_CUE]
        titles[statistic] = f"Cue {literal(cue)}" if cue else "All cues"
    if is_stay(checks).any():
        titles[_PANEL_OF_STAYS] = "Repeating the first choice"
    return titles


def draw_task_panel(axis: Axes, name: str, checks: pd.DataFrame, colours: Mapping[str, str]) -> None:
    if name == _PANEL_OF_STAYS:
        _draw_stays(axis, checks[is_stay(checks)], colours)
    else:
        _draw_go(axis, checks[checks["statistic"] == name], colours)


def _draw_go(axis: Axes, checks: pd.DataFrame, colours: Mapping[str, str]) -> None:
    for condition, rows in checks.groupby("condition", sort=False):
        colour = colours[condition]
        axis.fill_between(rows["trial"], rows["lower"], rows["upper"], color=colour, alpha=0.2, linewidth=0)
        axis.plot(rows["trial"], rows["observed"], "o-", color=colour, markersize=3, linewidth=0.6)
    axis.set(xlabel="Trial of the cue", ylabel="Share of go responses", ylim=(-0.03, 1.03))


def _draw_stays(axis: Axes, checks: pd.DataFrame, colours: Mapping[str, str]) -> None:
    conditions = checks.groupby("condition", sort=False)
    offsets = _WIDTH_OF_CONDITIONS * ((np.arange(len(conditions)) + 0.5) / len(conditions) - 0.5)
    for offset, (condition, rows) in zip(offsets, conditions, strict=True):
        colour = colours[condition]
        places = rows["statistic"].map(_PLACE_OF_STAY) + offset
        axis.vlines(places, rows["lower"], rows["upper"], color=colour, alpha=0.3, linewidth=7)
        axis.plot(places, rows["observed"], "o", color=colour, markersize=4)
    axis.set_xticks(list(_PLACE_OF_STAY.values()), ["Common", "Rare"] * 2)
    axis.set_xticks([0.5, 3], ["\nRewarded", "\nUnrewarded"], minor=True)
    axis.tick_params(axis="x", which="minor", length=0, pad=8)
    axis.set(xlabel="The last trial", ylabel="Share of repeats", xlim=(-0.6, 4.1))
