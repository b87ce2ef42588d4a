"""Reading a study's trials together with its covariates, since each can bear on how the other is read.

A covariate is something that is known of each subject, such as their diagnosis. It may be a column of the
trials, and both may come from workbooks.
"""

from collections.abc import Iterator

import pandas as pd

from ghbf.base.spelling import option
from ghbf.data.covariates import Covariates, read_covariates
from ghbf.data.files.sources import Source
from ghbf.data.sheets import plain_name
from ghbf.data.trials import TrialTable
from ghbf.errors import InputError, suggest
from ghbf.study.prepare.early_reading import settings_for_trials
from ghbf.study.prepare.named_models import NamedModels
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.prepare.reading import read_study
from ghbf.study.prepare.study import Study
from ghbf.study.settings import StudySettings


def read_with_covariates(
    data: Source, settings: StudySettings, models: NamedModels, already_read: TrialTable | None = None
) -> tuple[ObservedTrials, Covariates | None]:
    """The trials, and the covariates if the settings ask for any."""
    if settings.covariates is None and not settings.covariate:
        return read_study(data, settings, models, already_read), None
    if isinstance(data, Iterator):
        data = list(data)  # The files are gone through twice.

    observed = read_study(data, settings_for_trials(data, settings), models, already_read)
    covariates = read_covariates(
        settings.covariates,
        list(observed.subjects),
        settings,
        names=settings.covariate,
        references=settings.reference,
        trials=_users_columns(observed),
    )
    return observed.using_columns([covariate.name for covariate in covariates.columns]), covariates


def _users_columns(observed: ObservedTrials) -> pd.DataFrame:
    """The columns of the trials that can be covariates, under the user's names and indexed by subject."""
    inputs = observed.with_own(observed.table)[list(observed.input_columns)]
    columns = dict(inputs.items()) | dict(observed.own.items())
    table = pd.DataFrame(columns, index=observed.table.index)
    return table.set_axis(pd.Index(observed.table["subject"]))


def check_references(study: Study) -> None:
    """Refuse a reference level for a column that the study does not use, since it would do nothing."""
    used = [covariate.name for covariate in study.covariates.columns] if study.covariates else []
    used += [name.removeprefix("own_") for name in study.observed.conditions]
    plain_names = {plain_name(name) for name in [*used, *study.observed.conditions]}
    for name in study.settings.reference:
        if plain_name(name) not in plain_names:
            remedy = suggest(name, used) if used else f"Add {option('covariate', name)}."
            raise InputError(
                f"{option('reference')}: '{name}' is neither a covariate nor a column in {option('vary')}. "
                f"{remedy}"
            )
