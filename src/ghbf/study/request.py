"""From the arguments of a command or function to checked trials and models. Nothing is fitted or written."""

from collections.abc import Mapping, Sequence
from typing import Any

from ghbf.base.settings import validate
from ghbf.data.roles import Reading
from ghbf.data.trials import Source, read_trials
from ghbf.errors import InputError
from ghbf.inference.group_prior import FEWEST_SUBJECTS
from ghbf.models.responses.base import find_response
from ghbf.study.candidates import Priors, as_names, candidates_for
from ghbf.study.observed import Observed
from ghbf.study.settings import StudySettings
from ghbf.study.simulation import default_design
from ghbf.study.storage import Inputs
from ghbf.task.options import Options

FEWEST_TO_RECOVER = 10

Names = str | Sequence[str]
Columns = Mapping[str, str] | None
Recodes = Mapping[str, Mapping[Any, Any]] | None


def as_reading(columns: Columns, recode: Recodes, reset_on: str | None) -> Reading:
    return Reading(
        {role: str(name) for role, name in (columns or {}).items()},
        {role: {str(old): str(new) for old, new in pairs.items()} for role, pairs in (recode or {}).items()},
        reset_on,
    )


def observe(source: Source, reading: Reading, responses: Sequence[str], simulating: bool = False) -> Observed:
    kinds = {find_response(name)[0].chooses_arm for name in responses}
    if len(kinds) > 1:
        raise InputError(
            "A choice is either an arm or a bet, so these responses cannot be compared. Drop one."
        )
    table, arms, notes, warnings, checksums = read_trials(
        source, reading, next(iter(kinds), None), simulating
    )
    return Observed.of(table, Options(arms, True in kinds), notes, warnings, checksums)


def for_fitting(
    data: Source, reading: Reading, models: Names, responses: Names | None, priors: Priors, **given: Any
) -> Inputs:
    """`given` holds fields of `StudySettings`, here and below."""
    settings, names = validate(StudySettings, given), as_names(responses)
    observed = observe(data, reading, names)
    if settings.hierarchical and len(observed.subjects) < FEWEST_SUBJECTS:
        raise InputError(
            f"--hierarchical needs at least {FEWEST_SUBJECTS} subjects, "
            f"and there are {len(observed.subjects)}."
        )
    default = "bet" if observed.has_choices else None
    candidates = candidates_for(observed.options, as_names(models), names or [default], priors)
    return Inputs(observed, candidates, settings)


def _design(
    source: Source | None, reading: Reading, responses: Names | None, settings: StudySettings
) -> tuple[Observed, list[str]]:
    """The trials to simulate on, and the responses."""
    asked = as_names(responses)
    names = asked or ["bet"]
    if source is None:
        source = default_design(names[0], settings.subjects, settings.seed)
    return observe(source, reading, asked, simulating=True), names


def for_simulating(
    source: Source | None, reading: Reading, model: str, response: str | None, priors: Priors, **given: Any
) -> Inputs:
    settings = validate(StudySettings, given)
    design, names = _design(source, reading, response, settings)
    return Inputs(design, candidates_for(design.options, [model], names, priors), settings)


def for_recovering(
    source: Source | None,
    reading: Reading,
    models: Names,
    responses: Names | None,
    priors: Priors,
    population: Priors,
    **given: Any,
) -> Inputs:
    settings = validate(StudySettings, given)
    if settings.subjects < FEWEST_TO_RECOVER:
        raise InputError(
            f"subjects: recovery needs at least {FEWEST_TO_RECOVER}, and about 100 to be useful."
        )
    design, names = _design(source, reading, responses, settings)
    learners = as_names(models)
    candidates = candidates_for(design.options, learners, names, priors)
    drawn_from = (
        candidates if population is None else candidates_for(design.options, learners, names, population)
    )
    return Inputs(design, candidates, settings, drawn_from)
