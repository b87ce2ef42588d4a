"""Reading the trial files before the models are loaded, so that a mistake in them is refused at once.

Loading a model imports JAX, which takes longer than reading most files. But the reader must know which
columns the models ask for. So this file repeats that for the built-in learners and responses, and a test
checks it against the models themselves. With any other model, the files are read after it is loaded.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ghbf.data.files.sources import Source, has_worksheet
from ghbf.data.roles import DeclaredColumns
from ghbf.data.trials import TrialTable, read_trials
from ghbf.study.prepare.timing import split_timing_roles
from ghbf.study.settings import StudySettings
from ghbf.task.trials import REPORT, RT


class ReaderNeeds(NamedTuple):
    """What the reader must know of a study's models."""

    chooses_arm: bool | Literal["either"] | None
    """True if the response picks one arm, False if it is about the outcomes of all, and "either" if it serves
    both kinds of task. None if no response was named."""
    declared: DeclaredColumns
    """The further columns that the models read, such as reaction times."""


LEARNERS_WITHOUT_COLUMNS = {
    *("change_point", "fictitious", "hgf", "kalman", "no_learning", "pavlovian", "pearce_hall", "vkf"),
    *("ghbf", "ghbf_grid", "ghbf_independent", "ghbf_joint", "ghbf_joint_independent", "ghbf_joint_revised"),
    *("rw", "rw_confirmation", "rw_decay", "rw_valence"),
}
NEEDS_OF_RESPONSE = {
    "bet": ReaderNeeds(False, DeclaredColumns()),
    "bet_additive": ReaderNeeds(False, DeclaredColumns()),
    "choose_arm": ReaderNeeds(True, DeclaredColumns()),
    "ddm": ReaderNeeds("either", DeclaredColumns(observed=(RT,))),
    "report": ReaderNeeds(False, DeclaredColumns(observed=(REPORT,), needs_choice=False)),
    "unit_square": ReaderNeeds(False, DeclaredColumns()),
}


def read_early(files: Sequence[Path], settings: StudySettings) -> TrialTable | None:
    """The trials of `ghbf fit`, or None if they cannot be read until its models are loaded."""
    needs = known_needs(settings.models or (), settings.responses or ())
    if needs is None:
        return None
    # Columns such as the onset are only for events files, and are found later.
    reading, _ = split_timing_roles(settings_for_trials(files, settings), needs.declared.names)
    return read_trials(files, reading, needs.chooses_arm, declared=needs.declared)


def known_needs(learners: Sequence[Any], responses: Sequence[Any]) -> ReaderNeeds | None:
    """What the reader must know of the models with these names, or None if only they can say."""
    if not all(learner in LEARNERS_WITHOUT_COLUMNS for learner in learners):
        return None
    if not responses:
        return ReaderNeeds(None, DeclaredColumns())
    if any(".py" in response for response in responses):
        return None
    # An add-on, as in 'bet+lapse', reads no column.
    first, *others = [NEEDS_OF_RESPONSE.get(response.partition("+")[0]) for response in responses]
    all_need_the_same = all(other == first for other in others)
    return first if all_need_the_same else None  # `first` too is None if that response is not listed.


def settings_for_trials(data: Source, settings: StudySettings) -> StudySettings:
    """A sheet that only the covariates' workbook has is not looked for among the trials."""
    sheet = settings.sheet
    if sheet is None or settings.covariates is None:
        return settings
    if has_worksheet(settings.covariates, sheet) and not has_worksheet(data, sheet):
        return settings.model_copy(update={"sheet": None})
    return settings
