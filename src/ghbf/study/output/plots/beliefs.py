"""The figure of one subject: trial by trial, what each model predicted beside what happened.

An arm is a source of outcomes, and a sequence is a run of trials that starts with fresh beliefs.

This file decides what each panel shows, and `trial_panels` draws it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ghbf.base.status import OK
from ghbf.results.style import GREY, INK, SERIES, literal
from ghbf.results.tables import model_names
from ghbf.study.output.plots.trial_panels import Line, LineStyle, Panel, TrialPanels, VerticalAxis
from ghbf.task.options import Options

_DASHES = ("-", "--", "-.", ":")
_ARM_LABELS = {
    "binary": "Arm {}\nP(outcome 1)",
    "category": "Category {}\nProbability",
    "payoff": "Arm {}\nPayoff",
}
_LONGEST_WORD = 15
_MOST_STIMULI = 8

# Outcomes and choices are drawn in rows outside a panel's range. The distances are shares of that range.
_OUTCOME_MARGIN = 0.07
_CHOICE_MARGIN = 0.18
_AXIS_MARGIN = 0.25
_MEASUREMENT_MARGIN = 0.05

_OUTCOME_MARKS = LineStyle(GREY, "Outcome", marker="|", markersize=4)
_DOTS = LineStyle(INK, marker=".", markersize=3)


@dataclass(frozen=True)
class _Range:
    """The values that a panel's lines cover."""

    low: float
    high: float

    def beyond(self, is_top: NDArray, margin: float) -> NDArray:
        """Heights just above the range where `is_top` is 1, and just below it where that is 0."""
        gap = margin * (self.high - self.low)
        return (self.low - gap) + is_top * (self.high - self.low + 2 * gap)

    def limits(self, margin: float) -> tuple[float, float]:
        """The bottom and top of an axis that leaves this margin on both sides."""
        bottom, top = self.beyond(np.array([0, 1]), margin)
        return bottom, top


_PROBABILITIES = _Range(0, 1)


@dataclass(frozen=True)
class _Subject:
    """One subject's rows of beliefs.csv, ordered so that each sequence's trials are together."""

    by_model: dict[str, pd.DataFrame]
    trials: pd.DataFrame
    """The rows of any one model, for the columns that are the same in all."""
    positions: NDArray
    """Where each trial is along the horizontal axis: 1, 2, …"""
    restarts: NDArray
    """The index of the first trial of each sequence but the first."""


def plot_beliefs(beliefs: pd.DataFrame, options: Options, measurements: Sequence[str] = ()) -> Figure:
    """Draw one subject's rows of beliefs.csv, with a panel for each arm, or for each of a few stimuli.

    Where the choice is a bet on several arms, it gets a panel of its own. So does each of `measurements`,
    the columns other than the choice that a response observes, such as a reaction time.
    """
    content = belief_panels(beliefs, options, measurements)
    figure = content.frame.draw()
    content.put_points_in(figure)
    return figure


def belief_panels(beliefs: pd.DataFrame, options: Options, measurements: Sequence[str] = ()) -> TrialPanels:
    """What `plot_beliefs` draws."""
    subject = _in_sequence_order(beliefs)
    has_choices = "choice" in subject.trials
    choice_is_about_one_arm = options.choice_points_to_an_arm
    has_bet_panel = has_choices and not choice_is_about_one_arm and "choice_probability_1" in subject.trials

    stimuli = _stimuli_by_frequency(subject, options)
    drawn_stimuli = sorted(stimuli[:_MOST_STIMULI])
    with_choices = has_choices and choice_is_about_one_arm

    if drawn_stimuli:
        panels = [_stimulus_panel(subject, options, name, with_choices) for name in drawn_stimuli]
    else:
        panels = [_arm_panel(subject, options, arm, with_choices) for arm in range(1, options.arms + 1)]
    if has_bet_panel:
        panels.append(_bet_panel(subject))
    panels += [_measurement_panel(subject, column) for column in measurements]

    label = "Trials, one sequence after another" if len(subject.restarts) else "Trial"
    if len(stimuli) > len(drawn_stimuli):
        label += f" (for the {len(drawn_stimuli)} of {len(stimuli)} stimuli that were shown most often)"
    return TrialPanels(panels, label, n_trials=len(subject.trials), restarts=tuple(subject.restarts))


def _in_sequence_order(beliefs: pd.DataFrame) -> _Subject:
    by_model = dict(list(beliefs.groupby(model_names(beliefs), sort=False)))
    trials = next(iter(by_model.values()))
    if "sequence" in trials:
        sequence_numbers, _ = pd.factorize(trials["sequence"])
    else:
        sequence_numbers = np.zeros(len(trials), int)
    order = np.argsort(sequence_numbers, kind="stable")
    return _Subject(
        by_model={name: rows.iloc[order] for name, rows in by_model.items()},
        trials=trials.iloc[order],
        positions=np.arange(1.0, len(trials) + 1),
        restarts=np.flatnonzero(np.diff(sequence_numbers[order])) + 1,
    )


def _arm_panel(subject: _Subject, options: Options, arm: int, with_choices: bool) -> Panel:
    outcome_kind = options.outcome_kind
    stored_outcomes = _as_floats(subject.trials[options.outcome_columns])
    outcomes = outcome_kind.from_columns(stored_outcomes, options.arms)  # (trials, arms)
    outcome_heights = outcomes[:, arm - 1]
    if outcome_kind.predicts_probabilities:
        value_range = _PROBABILITIES
        outcome_heights = value_range.beyond(outcome_heights, _OUTCOME_MARGIN)
    else:
        value_range = _range_of(outcomes)  # All arms share it, so that their panels can be compared.

    lines = _model_lines(subject, f"prediction_{arm}")
    lines.append(Line(subject.positions, outcome_heights, _OUTCOME_MARKS))
    if with_choices:
        legend = "Choice (top: this arm)" if options.chooses_arm else "Choice (top: 1)"
        lines.append(_choice_dots(subject, arm, value_range, legend))
    return Panel(_vertical_axis(_ARM_LABELS[options.outcome].format(arm), value_range), lines)


def _stimuli_by_frequency(subject: _Subject, options: Options) -> list[str]:
    """The names of the subject's stimuli, from the one that was shown most often."""
    names = pd.Series(subject.trials[options.stimulus_columns].to_numpy().ravel())
    return list(names.value_counts().index)


def _stimulus_panel(subject: _Subject, options: Options, name: str, with_choices: bool) -> Panel:
    """A panel like an arm's, from the trials that show this stimulus and the position that it has there."""
    trials, positions = np.nonzero((subject.trials[options.stimulus_columns] == name).to_numpy())

    def at_its_position(rows: pd.DataFrame, columns: list[str]) -> NDArray:
        return _as_floats(rows[columns])[trials, positions]

    prediction_columns = [f"prediction_{arm}" for arm in range(1, options.arms + 1)]
    by_model = {}
    for model, rows in subject.by_model.items():
        by_model[model] = rows.iloc[trials].assign(prediction=at_its_position(rows, prediction_columns))
    sequences = np.searchsorted(subject.restarts, trials, side="right")
    shown = _Subject(
        by_model=by_model,
        trials=subject.trials.iloc[trials],
        positions=subject.positions[trials],
        restarts=np.flatnonzero(np.diff(sequences)) + 1,
    )

    outcome_heights = at_its_position(subject.trials, options.outcome_columns)
    if options.outcome_kind.predicts_probabilities:
        value_range = _PROBABILITIES
        outcome_heights = value_range.beyond(outcome_heights, _OUTCOME_MARGIN)
    else:
        value_range = _range_of(_as_floats(subject.trials[options.outcome_columns]))

    lines = _model_lines(shown, "prediction")
    lines.append(Line(shown.positions, outcome_heights, _OUTCOME_MARKS))
    if with_choices and options.chooses_arm:
        lines.append(_choice_dots(shown, positions + 1, value_range, "Choice (top: this stimulus)"))
    elif with_choices:
        lines.append(_choice_dots(shown, 1, value_range, "Choice (top: 1)"))
    # A long name is usually a path, whose end tells it apart.
    short_name = name if len(name) <= _LONGEST_WORD else f"…{name[1 - _LONGEST_WORD :]}"
    quantity = _ARM_LABELS[options.outcome].splitlines()[1]
    return Panel(_vertical_axis(f"{literal(short_name)}\n{quantity}", value_range), lines)


def _bet_panel(subject: _Subject) -> Panel:
    lines = _model_lines(subject, "choice_probability_1")
    lines.append(_choice_dots(subject, 1, _PROBABILITIES, "Choice (top: 1)"))
    return Panel(_vertical_axis("P(choice = 1)", _PROBABILITIES), lines)


def _measurement_panel(subject: _Subject, column: str) -> Panel:
    values = subject.trials[column]
    ticks = tick_labels = None
    if not pd.api.types.is_numeric_dtype(values):  # Each word gets a height of its own.
        words = sorted(values.dropna().unique())
        ticks = tuple(range(len(words)))
        tick_labels = tuple(literal(word[:_LONGEST_WORD]) for word in words)
        values = values.map({word: height for height, word in enumerate(words)})
    heights = _as_floats(values)
    limits = _range_of(heights).limits(_MEASUREMENT_MARGIN)
    vertical_axis = VerticalAxis(f"Observed\n{literal(column)}", limits, ticks, tick_labels)
    return Panel(vertical_axis, [Line(subject.positions, heights, _DOTS)])


def _model_lines(subject: _Subject, column: str) -> list[Line]:
    # A NaN breaks a line, so that none runs from the end of one sequence to the start of the next.
    positions = np.insert(subject.positions, subject.restarts, np.nan)
    lines = []
    for index, (name, rows) in enumerate(subject.by_model.items()):
        status = rows["status"].iloc[0]
        style = LineStyle(
            color=SERIES[index % len(SERIES)],
            label=literal(name if status == OK else f"{name} ({status})"),
            linestyle=_DASHES[index % len(_DASHES)],
        )
        heights = np.insert(_as_floats(rows[column]), subject.restarts, np.nan)
        lines.append(Line(positions, heights, style))
    return lines


def _choice_dots(subject: _Subject, code: int | NDArray, value_range: _Range, label: str) -> Line:
    """A dot along the top on each trial whose choice was `code`, and along the bottom for any other."""
    heights = value_range.beyond(_indicator(subject.trials["choice"], code), _CHOICE_MARGIN)
    return Line(subject.positions, heights, _DOTS._replace(label=label))


def _vertical_axis(label: str, value_range: _Range) -> VerticalAxis:
    ticks = (0, 0.5, 1) if value_range is _PROBABILITIES else None
    return VerticalAxis(label, value_range.limits(_AXIS_MARGIN), ticks)


def _range_of(values: NDArray) -> _Range:
    """The range of the values that are not missing. If they are all equal, it is 1 wide around them."""
    seen = values[~np.isnan(values)]
    if seen.size == 0:
        return _Range(0, 1)
    low = seen.min()
    high = seen.max()
    return _Range(low, high) if high > low else _Range(low - 0.5, high + 0.5)


def _as_floats(cells: pd.Series | pd.DataFrame) -> NDArray:
    return cells.astype(float).to_numpy()


def _indicator(column: pd.Series, value: int | NDArray) -> NDArray:
    """1 where the column has this value, 0 where it has another, and NaN where it is empty."""
    values = _as_floats(column)
    return np.where(np.isnan(values), np.nan, values == value)
