"""Reading the trial files before the models are loaded, so that a mistake in them is refused at once.

Loading a model imports JAX, which takes longer than reading most files. But the reader must know which
columns the models ask for. For the built-in learners and responses that is written here again, and a test
holds it to the models themselves. With any other model, the files are read after the models are loaded.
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
    """Whether the response chooses an arm, and None if no response was named."""
    declared: DeclaredColumns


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
    return first if all(other == first for other in others) else None


def settings_for_trials(data: Source, settings: StudySettings) -> StudySettings:
    """A sheet that only the covariates' workbook has is not looked for among the trials."""
    sheet = settings.sheet
    if sheet is None or settings.covariates is None:
        return settings
    if has_worksheet(settings.covariates, sheet) and not has_worksheet(data, sheet):
        return settings.model_copy(update={"sheet": None})
    return settings
