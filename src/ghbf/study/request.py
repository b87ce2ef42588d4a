"""From the arguments of a command or function to checked trials and models. Nothing is fitted or written."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ghbf.study.candidates import Candidate, Priors, as_names, candidates_for
from ghbf.study.settings import StudySettings
from ghbf.study.simulation import default_design
from ghbf.tables.observed import Observed
from ghbf.tables.roles import Reading
from ghbf.tables.trials import Source, read_trials

Names = str | Sequence[str]
Columns = Mapping[str, str] | None
Recodes = Mapping[str, Mapping[Any, Any]] | None


def as_reading(columns: Columns, recode: Recodes, reset_on: str | None) -> Reading:
    return Reading(
        {role: str(name) for role, name in (columns or {}).items()},
        {role: {str(old): str(new) for old, new in pairs.items()} for role, pairs in (recode or {}).items()},
        reset_on,
    )


class Request(NamedTuple):
    observed: Observed
    learners: list[str]
    responses: Sequence[str | None]

    def candidates(self, priors: Priors) -> list[Candidate]:
        return candidates_for(self.observed.options, self.learners, self.responses, priors)


def for_fitting(data: Source, reading: Reading, models: Names, responses: Names | None) -> Request:
    observed = read_trials(data, reading, as_names(responses))
    return Request(
        observed, as_names(models), as_names(responses) or ["bet" if observed.has_choices else None]
    )


def for_simulating(
    design: Source | None, reading: Reading, models: Names, responses: Names | None, settings: StudySettings
) -> Request:
    names = as_names(responses)
    if design is None:
        design = default_design((names or ["bet"])[0], settings.subjects, settings.seed)
    return Request(read_trials(design, reading, names, simulating=True), as_names(models), names or ["bet"])
