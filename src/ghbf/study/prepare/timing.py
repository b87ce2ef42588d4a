"""When the trials took place: their onsets, and the runs of a scanner or other recording that they belong to.

No fit depends on these. They are the user's own columns, found by name or given a role with `--column`, and
they serve only to write the events files that imaging software reads. An onset is in seconds from the start
of its run.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ghbf.base.spelling import option
from ghbf.data.options import ReadingOptions
from ghbf.data.sheets import plain_name
from ghbf.errors import InputError, some_of, suggest
from ghbf.results.wording import counted

if TYPE_CHECKING:  # It imports JAX, and `early_reading` needs this module before that.
    from ghbf.study.prepare.observed import ObservedTrials

TIMES = ("onset", "duration", "outcome_onset", "outcome_duration")
ROLES = (*TIMES, "run")
RUN_KEYS = ["subject", "session", "task", "run"]
"""The columns that together name a run."""

LONGEST_USUAL_GAP = 300
"""In seconds. If trials are usually further apart, the onsets are probably in milliseconds."""
LATEST_FIRST_ONSET = 3600
"""In seconds. If a run's first trial is later, its onsets are probably the time of day."""


class UnusableTiming(Exception):
    """The trials have a column of onsets that cannot be taken as times within runs. The message says why."""


@dataclass(frozen=True)
class Timing:
    table: pd.DataFrame
    """A row for each trial that has an onset, indexed by its row in the trials. The columns are RUN_KEYS as
    text, which is empty where the trials have no such column, and those of TIMES that the trials have."""
    runs_are_inferred: bool
    """Whether a subject has several runs that only the onsets tell apart."""


def split_timing_roles(
    reading: ReadingOptions, declared: Collection[str]
) -> tuple[ReadingOptions, dict[str, str]]:
    """The options without the roles of timing, and the column that the user gave each of those roles.

    A role that a model has `declared` belongs to that model.
    """
    mapped = {role: name for role, name in reading.columns.items() if role in ROLES and role not in declared}
    others = {role: name for role, name in reading.columns.items() if role not in mapped}
    return reading.model_copy(update={"columns": others}), mapped


def with_timing(observed: ObservedTrials, mapped: Mapping[str, str]) -> ObservedTrials:
    """The same trials, with each mapped column also under its role's name, and a note on the events files.

    Onsets that cannot be used are an error only if the user gave some column a role of timing. Otherwise a
    column called onset may well mean something else, such as the age at which an illness began.
    """
    observed = _with_role_columns(observed, mapped)
    try:
        timing = find_timing(observed)
    except UnusableTiming as problem:
        if mapped:
            raise InputError(f"Events files cannot be written, because {problem}") from None
        return replace(observed, notes=[*observed.notes, f"No events files are written, because {problem}"])
    if timing is None and mapped:
        raise InputError(f"Events files need onsets. Add {option('column', 'onset=NAME')}.")
    if timing is None:
        return observed

    used = [name for name in observed.own if plain_name(name) in ROLES]
    observed = observed.using_columns([*used, *(_own_name(observed, name) for name in mapped.values())])
    return replace(observed, notes=[*observed.notes, _note(observed, timing)])


def find_timing(observed: ObservedTrials) -> Timing | None:
    """The times and runs of the trials, or None if they have no onsets.

    Raises:
        UnusableTiming: If the onsets are not seconds from the start of each run.
    """
    trials = observed.with_own(observed.table)
    columns = {plain_name(name): trials[name] for name in reversed(trials.columns)}
    if "onset" not in columns:
        return None
    table = pd.DataFrame({role: _seconds(role, columns[role]) for role in TIMES if role in columns})
    table = table.dropna(subset="onset").assign(subject=trials["subject"])
    if table.empty:
        raise UnusableTiming("the column of onsets is empty.")

    clock_restarts = table.groupby("subject")["onset"].diff() < 0
    table["session"] = _label_of_runs(table, columns.get("session", columns.get("ses")), clock_restarts)
    table["task"] = _label_of_runs(table, columns.get("task"), clock_restarts)
    runs_are_inferred = False
    if "run" in columns:
        table["run"] = _as_text(columns["run"])
    else:
        table["run"] = _infer_runs(table)
        runs_are_inferred = bool((table["run"] != "").any())

    _check_onsets(table, clock_restarts)
    _check_other_times(table)
    return Timing(table, runs_are_inferred)


def _own_name(observed: ObservedTrials, name: str) -> str:
    """The user's column of this name, whose case and spacing do not matter."""
    for column in observed.own:
        if plain_name(column) == plain_name(name):
            return str(column)
    raise InputError(
        f"{option('column')}: the trials have no column '{name}' that is free to give the timing. "
        f"{suggest(name, observed.own.columns)}"
    )


def _with_role_columns(observed: ObservedTrials, mapped: Mapping[str, str]) -> ObservedTrials:
    """A column that has a role's name, when another was given that role, is renamed to make room."""
    own = observed.own
    for role, name in mapped.items():
        values = observed.own[_own_name(observed, name)]
        if plain_name(name) != role:
            clashes = {column: f"own_{column}" for column in own if plain_name(column) == role}
            own = own.rename(columns=clashes).assign(**{role: values})
    return replace(observed, own=own)


def _seconds(role: str, values: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(values):
        raise UnusableTiming(f"{role} holds text. It must be a number of seconds, or empty.")
    return values.astype(float)


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype("str").fillna("")


def _label_of_runs(table: pd.DataFrame, column: pd.Series | None, clock_restarts: pd.Series) -> pd.Series:
    """A column such as `task`, if it changes only between runs. If it is a condition within them, ''."""
    no_label = pd.Series("", index=table.index, dtype="str")
    if column is None:
        return no_label
    labels = _as_text(column).loc[table.index]
    if (_changes_within_subject(table, labels) & ~clock_restarts).any():
        return no_label
    return labels


def _changes_within_subject(table: pd.DataFrame, labels: pd.Series) -> pd.Series:
    previous = labels.groupby(table["subject"]).shift()
    return previous.notna() & (labels != previous)


def _infer_runs(table: pd.DataFrame) -> pd.Series:
    """Number the runs from 1, with a new one wherever the onset falls. If it never does, they are all ''."""
    keys = [table[key] for key in RUN_KEYS[:-1]]
    falls = table["onset"].groupby(keys).diff() < 0
    if not falls.any():
        return pd.Series("", index=table.index, dtype="str")
    return (1 + falls.groupby(keys).cumsum()).astype("str")


def _check_onsets(table: pd.DataFrame, clock_restarts: pd.Series) -> None:
    by_run = table.groupby(RUN_KEYS)["onset"]
    gaps = by_run.diff()
    if (gaps <= 0).any():
        subjects = some_of(list(table["subject"][gaps <= 0].unique()))
        raise UnusableTiming(
            f"onset does not rise from trial to trial within each run of {subjects}. If another column "
            f"holds the runs, name it with {option('column', 'run=NAME')}."
        )
    if gaps.median() > LONGEST_USUAL_GAP:
        raise UnusableTiming(f"the onsets are usually {gaps.median():,.0f} apart. Give them in seconds.")

    new_run = _changes_within_subject(table, table["run"])
    clock_runs_on = new_run.any() and not (new_run & clock_restarts).any()
    if clock_runs_on or by_run.min().max() > LATEST_FIRST_ONSET:
        raise UnusableTiming("the onsets do not count from the start of each run. Subtract that time.")


def _check_other_times(table: pd.DataFrame) -> None:
    for role in table.columns.intersection(["duration", "outcome_duration"]):
        if (table[role] < 0).any():
            raise UnusableTiming(f"{role} is negative on some trials. Leave it empty where it is unknown.")
    if "outcome_onset" in table:
        delays = table["outcome_onset"] - table["onset"]
        if (delays < 0).any() or np.nanmax(delays, initial=0) > LONGEST_USUAL_GAP:
            raise UnusableTiming(
                "outcome_onset does not always follow soon after onset. Give both in seconds from the start "
                "of the run, and leave it empty where there was no outcome."
            )


def _note(observed: ObservedTrials, timing: Timing) -> str:
    n_runs = timing.table.groupby(RUN_KEYS).ngroups
    sentences = [
        f"The onsets give {counted(n_runs, 'run')}, whose regressors are saved in the folder events."
    ]
    if timing.runs_are_inferred:
        sentences.append("There is no column of runs, so a new run starts wherever the onset falls.")
    n_without_onset = len(observed.table) - len(timing.table)
    if n_without_onset:
        sentences.append(f"Trials with no onset, which those files leave out: {n_without_onset:,}.")
    return " ".join(sentences)
