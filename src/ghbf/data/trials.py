"""Reading people's trials into one table, with a row for each trial, in the order in which they happened.

Each file is first a "sheet" of text. Its columns are then "mapped" to roles, which say what they hold: the
subject, the choice, the outcomes, the rewards and so on. A model may declare further columns, such as a cue,
and the rest stay the user's own. A sequence is a group of a subject's trials that has beliefs of its own,
such as a block. `read_trials` takes these steps in turn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base import limits
from ghbf.base.spelling import option
from ghbf.base.work_done import part_of_the_work, report_done
from ghbf.data import notes
from ghbf.data.arms import Arms, count_outcomes_of_no_arm, find_arms, with_a_column_per_arm
from ghbf.data.cells import refuse_spreadsheet_errors
from ghbf.data.checks import TrialsToCheck, check_sheets, check_split_trials, check_trials
from ghbf.data.declared import Extremes, read_declared
from ghbf.data.derived import columns_derived_from, derive_columns
from ghbf.data.files.sources import Source, read_sheets
from ghbf.data.merging import merge_rows
from ghbf.data.notes import unused_columns_note
from ghbf.data.options import ReadingOptions
from ghbf.data.order import find_order
from ghbf.data.own_columns import read_own_columns
from ghbf.data.probabilities import read_schedule, with_empty_outcomes
from ghbf.data.restarts import with_restarts
from ghbf.data.role_values import has_choice_or_outcome, read_role_values, read_subjects, without_empty_rows
from ghbf.data.roles import (
    NOTHING_DECLARED,
    DeclaredColumns,
    MappedSheet,
    check_role_names,
    header_names,
    is_probability,
    is_reward,
    map_sheet,
    option_roles,
)
from ghbf.data.selection import select_rows
from ghbf.data.sheets import plain_name
from ghbf.data.stimuli import check_observations_have_stimuli, count_stimuli, without_empty_positions
from ghbf.errors import InputError


class TrialTable(NamedTuple):
    """Trials under the names of their roles, and what the reader has to say about them."""

    table: pd.DataFrame
    """`subject` and any `sequence` are text. The other roles, and the declared columns, are floats."""
    own: pd.DataFrame
    """The user's own columns, for the same rows."""
    arms: Arms
    roles: Mapping[str, str]
    """Each role's column in the user's first file."""
    notes: Sequence[str]
    warnings: Sequence[str]
    checksums: dict[str, str]
    """The SHA-256 of each file that was read, by its path."""
    levels: dict[str, tuple[str, ...]]
    """The words of each declared column that holds words. A word's number is its place in the tuple."""
    unused_columns: tuple[str, ...]
    """The user's columns that play no role."""
    probabilities: NDArray | None = None
    """(rows, d): each arm's true chance, if the trials give it."""
    stimuli: int = 0
    """The most stimuli that one sequence has. The table names them in option_1 and so on."""
    extremes: Mapping[str, Extremes] = {}
    """For each observed column that is not empty, where its smallest and largest values are written."""


class _Task(NamedTuple):
    """What the sheets' columns say about the task."""

    arms: Arms
    rewards: list[str]
    """The roles of the rewards that the task has. One that has no column is 1 on every trial."""


def read_trials(
    source: Source,
    reading: ReadingOptions,
    chooses_arm: bool | Literal["either"] | None = None,
    simulating: bool = False,
    declared: DeclaredColumns = NOTHING_DECLARED,
) -> TrialTable:
    """Read trials from files or a DataFrame, and check them.

    Args:
        source: A DataFrame, a path, or several paths.
        reading: The user's options for reading.
        chooses_arm: Whether the response chooses an arm, as opposed to betting. None if none was named,
            and "either" if it suits both.
        simulating: Whether the trials are for a simulation, which makes its own choices and observations.
        declared: The columns that the models name.

    Raises:
        InputError: If anything is wrong or ambiguous. What is merely suspicious gets a warning.

    Example:
        >>> trials = pd.DataFrame({"choice": [1, 2], "won": [1, 0], "cue": ["tone", "light"]})
        >>> reading = ReadingOptions(columns={"outcome": "won"})
        >>> read = read_trials(trials, reading, declared=DeclaredColumns(inputs=("cue",)))
        >>> read.table[["choice", "outcome_1", "outcome_2", "cue"]]
           choice  outcome_1  outcome_2  cue
        0     1.0        1.0        NaN  1.0
        1     2.0        NaN        0.0  0.0
    """
    check_role_names(reading, declared)
    helper_columns = [*reading.sequence_columns, *reading.merge_rows, *columns_derived_from(reading)]
    likely_header = header_names(reading, declared) | {plain_name(name) for name in helper_columns}
    with part_of_the_work(0.55):
        given = read_sheets(source, reading, likely_header)
    selection = select_rows(given.sheets, reading)
    merged = merge_rows(selection.sheets, reading)
    merged.require_agreement(helper_columns)
    derived = derive_columns(merged.sheets, reading)

    # Find what each column is.
    completed = derived.sheets
    if simulating:
        completed = [with_empty_outcomes(sheet, reading, declared.names) for sheet in completed]
    sheets = [map_sheet(sheet, reading, declared, simulating) for sheet in completed]
    for mapped in sheets:
        merged.require_agreement(_columns_with_one_value(mapped, reading))
        _refuse_spreadsheet_errors(mapped, reading)
    split_warnings = check_split_trials(sheets, reading)
    task = _find_task(sheets, reading, chooses_arm, simulating, declared.needs_choice)
    sheets = [_without_other_rewards(mapped, task.rewards) for mapped in sheets]
    _check_options_apply(reading, sheets[0], task.rewards, declared)
    _check_same_roles(sheets)

    # Read the cells, sheet after sheet.
    sheets = [without_empty_rows(mapped) for mapped in sheets]
    tables = _read_tables(sheets, task.arms, reading, declared.needs_choice)
    unordered = pd.concat(tables, ignore_index=True)
    file_of_row = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    declared_values = read_declared(sheets, reading, declared, has_choice_or_outcome(unordered).to_numpy())
    check_observations_have_stimuli(sheets, unordered, declared_values.table.filter(declared.observed))
    report_done(0.8)

    # Put the rows in order.
    order = find_order([mapped.sheet for mapped in sheets], unordered, file_of_row, reading)
    ordered, restart_warnings = with_restarts(_take_rows(unordered, order.positions), reading)
    table = with_a_column_per_arm(ordered, task.arms)
    table, position_notes = without_empty_positions(table, option_roles(sheets[0].roles))
    stimuli = count_stimuli(table, sheets[0].roles)
    declared_table = _take_rows(declared_values.table, order.positions)
    own = _take_rows(read_own_columns(sheets), order.positions)
    schedule = read_schedule(table, own, task.arms, reading, declared.names)
    is_only_a_schedule = simulating and schedule.probabilities is not None
    is_only_a_schedule &= not has_choice_or_outcome(table).any()

    # Say what was understood, and what looks wrong.
    unused_columns = _unused_columns(sheets, [*helper_columns, *schedule.columns])
    absent_rewards = [role for role in task.rewards if role not in sheets[0].roles]
    all_notes = [
        *selection.notes,
        *merged.notes,
        *derived.notes,
        *notes.outcomes_of_no_arm_notes(count_outcomes_of_no_arm(unordered)),
        *position_notes,
        *declared_values.notes,
        notes.used_columns_note(sheets[0], reading),
        *schedule.notes,
        unused_columns_note(unused_columns),
        notes.defaults_note(sheets, absent_rewards),
        *notes.file_notes(selection.sheets),
    ]
    to_check = TrialsToCheck(
        table=table,
        inputs=declared_table.filter(declared.inputs),
        observed=declared_table.filter(declared.observed),
        own=own,
        # A column such as 'event' says nothing of a merged trial, and dropping rows by it would lose events.
        unused=own.loc[:, own.columns.isin(unused_columns) & ~own.columns.isin(merged.conflicts)],
        roles=sheets[0].roles,
        file_of_row=file_of_row[order.positions],
        arms=task.arms,
    )
    warnings = [
        *given.warnings,
        *selection.warnings,
        *derived.warnings,
        *split_warnings,
        *order.warnings,
        *restart_warnings,
        *check_sheets(sheets, tables, task.arms, reading),
        *([] if is_only_a_schedule else check_trials(to_check)),
        *_warn_of_absent_rewards(task.rewards, absent_rewards),
        *declared_values.warnings,
    ]

    checksums: dict[str, str] = {}
    for sheet in given.sheets:
        checksums |= sheet.checksum
    default_rewards = dict.fromkeys(absent_rewards, 1.0)
    return TrialTable(
        table=table.assign(**default_rewards).join(declared_table),
        own=schedule.own,
        arms=task.arms,
        roles=sheets[0].all_roles,
        notes=all_notes,
        warnings=warnings,
        checksums=checksums,
        levels=declared_values.levels,
        unused_columns=unused_columns,
        probabilities=schedule.probabilities,
        stimuli=stimuli,
        extremes=declared_values.extremes,
    )


def _columns_with_one_value(mapped: MappedSheet, reading: ReadingOptions) -> list[str]:
    """The columns in which the rows of a merged trial must agree. Its first row's time can sort it."""
    columns = [column for role, column in mapped.all_roles.items() if role != "trial"]
    columns += [column for role, column in reading.columns.items() if is_probability(role)]
    columns += [column for column in mapped.sheet.cells if is_probability(plain_name(column))]
    return [column for column in columns if column not in mapped.sheet.derived]


def _refuse_spreadsheet_errors(mapped: MappedSheet, reading: ReadingOptions) -> None:
    sheet = mapped.sheet
    for role, column in mapped.all_roles.items():
        refuse_spreadsheet_errors(sheet, column, expected=reading.recode.get(role, {}))
    for name in filter(sheet.has_column, reading.sequence_columns):
        refuse_spreadsheet_errors(sheet, sheet.column(name, option(reading.flag_that_resets(name))))


def _find_task(
    sheets: Sequence[MappedSheet],
    reading: ReadingOptions,
    chooses_arm: bool | Literal["either"] | None,
    simulating: bool,
    needs_choice: bool,
) -> _Task:
    arms = find_arms(sheets, reading, chooses_arm, simulating, needs_choice)
    roles = sheets[0].roles
    if arms.outcome == "payoff":  # A payoff is its own reward.
        has_rewards = False
    elif "choice" in roles:
        has_rewards = True
    elif needs_choice:
        has_rewards = simulating
    else:
        has_rewards = any(is_reward(role) for role in roles)
    rewards = [f"reward_{code}" for code in arms.codes("choice")] if has_rewards else []
    return _Task(arms, rewards)


def _without_other_rewards(mapped: MappedSheet, rewards: Sequence[str]) -> MappedSheet:
    """Leave a column such as reward_2 to the user, if the task has no such reward."""
    roles = {role: column for role, column in mapped.roles.items() if role in rewards or not is_reward(role)}
    return replace(mapped, roles=roles)


def _check_options_apply(
    reading: ReadingOptions, mapped: MappedSheet, rewards: Sequence[str], declared: DeclaredColumns
) -> None:
    for role in [*reading.columns, *reading.recode]:
        if role not in mapped.roles and role not in declared.names and not is_probability(role):
            in_use = dict.fromkeys([*mapped.all_roles, *rewards])
            raise InputError(
                f"The role '{role}' is not in use here, so it cannot be mapped. In use: {', '.join(in_use)}."
            )


def _check_same_roles(sheets: Sequence[MappedSheet]) -> None:
    first = sheets[0]
    for other in sheets[1:]:
        differences = set(first.all_roles).symmetric_difference(other.all_roles)
        differences.discard("subject")  # A file's name can stand in for that column.
        if differences:
            raise InputError(
                f"Only one of {first.sheet.name} and {other.sheet.name} has a column for {min(differences)}. "
                "Give all files the same columns."
            )


def _read_tables(
    sheets: Sequence[MappedSheet], arms: Arms, reading: ReadingOptions, needs_choice: bool
) -> list[pd.DataFrame]:
    """Each sheet's built-in roles. Subjects come first, so that too large a study is refused quickly."""
    subjects_by_sheet = [read_subjects(mapped) for mapped in sheets]
    _check_study_size(np.concatenate(subjects_by_sheet))
    tables = []
    for mapped, subjects in zip(sheets, subjects_by_sheet, strict=True):
        tables.append(read_role_values(mapped, subjects, arms, reading, needs_choice))
    return tables


def _check_study_size(subject_of_row: NDArray) -> None:
    trial_counts = pd.Series(subject_of_row).value_counts()
    if len(trial_counts) > limits.SUBJECTS or trial_counts.max() > limits.TRIALS:
        raise InputError(
            f"There are {len(trial_counts):,} subjects of up to {trial_counts.max():,} trials. The limits "
            f"are {limits.SUBJECTS:,} subjects and {limits.TRIALS:,} trials each. Check the subject column."
        )


def _take_rows(table: pd.DataFrame, positions: NDArray) -> pd.DataFrame:
    return table.iloc[positions].reset_index(drop=True)


def _unused_columns(sheets: Sequence[MappedSheet], also_used: Sequence[str]) -> tuple[str, ...]:
    used: set[str] = set()
    columns: list[str] = []
    for mapped in sheets:
        used.update(mapped.all_roles.values())
        columns.extend(mapped.sheet.cells.columns)
    other_names = {plain_name(name) for name in also_used}
    unused = []
    for name in dict.fromkeys(columns):
        if name not in used and plain_name(name) not in other_names:
            unused.append(name or "(unnamed)")
    return tuple(unused)


def _warn_of_absent_rewards(rewards: Sequence[str], absent: Sequence[str]) -> list[str]:
    if 0 < len(absent) < len(rewards):
        return [f"Only some of {', '.join(rewards)} have a column. The others are taken as 1."]
    return []
