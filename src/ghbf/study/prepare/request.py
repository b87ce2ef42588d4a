"""The steps from a command's settings to a checked `Study`. Nothing is fitted or written here.

The models are found first, because they can declare columns for the reader to look for. Only the command
reads sooner where it can, with `early_reading`.

A `Study` holds the trials, the settings, and the specs, each of which is a model with its prior. A design is
a table of trials for simulated subjects to play.
"""

from dataclasses import replace

from ghbf.base.spelling import option
from ghbf.data.covariates import Covariates
from ghbf.data.trials import Source, TrialTable
from ghbf.errors import InputError
from ghbf.study.prepare.covariates import check_references, read_with_covariates
from ghbf.study.prepare.exchangeable_rates import with_warning_of_exchangeable_rates
from ghbf.study.prepare.formulas import with_formulas
from ghbf.study.prepare.group_limits import check_group_fit
from ghbf.study.prepare.model_specs import baseline_spec, build_models, with_priors
from ghbf.study.prepare.named_models import NamedModels, find_models
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.prepare.reaction_times import with_checked_times
from ghbf.study.prepare.reading import read_design
from ghbf.study.prepare.reports import check_design_of_reports, with_checked_reports
from ghbf.study.prepare.retest import with_session_priors, with_sessions
from ghbf.study.prepare.study import Study, files_read
from ghbf.study.prepare.transitions import with_checked_transitions
from ghbf.study.settings import StudySettings

FEWEST_TO_RECOVER = 10
"""Subjects of each model. With fewer, a correlation of estimates with the truth means nothing."""


def prepare_fit(data: Source, settings: StudySettings, already_read: TrialTable | None = None) -> Study:
    """The study that `ghbf fit` works on. `already_read` is what `read_early` gave for the same data."""
    named = find_models(settings.models, settings.responses, settings.grid_nodes)
    observed, covariates = read_with_covariates(data, settings, named, already_read)
    study = _study_to_fit(observed, named, settings, covariates)
    check_references(study)
    return study._replace(input_files=files_read(study))


def rebuild_study(observed: ObservedTrials, settings: StudySettings, covariates: Covariates | None) -> Study:
    """The same study in a cluster's job, which is handed trials and covariates that are read already."""
    named = find_models(settings.models, settings.responses, settings.grid_nodes)
    return _study_to_fit(observed, named, settings, covariates)


def prepare_simulation(design: Source | None, settings: StudySettings) -> Study:
    """The study that `ghbf simulate` works on. It has one model."""
    named = find_models(settings.model, settings.response, settings.grid_nodes)
    return study_to_simulate(design, named, settings)


def prepare_recovery(design: Source | None, settings: StudySettings) -> Study:
    """The study that `ghbf recover` works on."""
    if settings.subjects < FEWEST_TO_RECOVER:
        raise InputError(
            f"{option('subjects')}: recovery needs at least {FEWEST_TO_RECOVER}, and about 100 to be useful."
        )
    named = find_models(settings.models, settings.responses, settings.grid_nodes)
    return study_to_simulate(design, named, settings)


def _study_to_fit(
    observed: ObservedTrials, named: NamedModels, settings: StudySettings, covariates: Covariates | None
) -> Study:
    observed = with_formulas(observed, settings.vary, references=settings.reference)
    if covariates is not None:
        notes = [*observed.notes, *covariates.notes]
        warnings = [*observed.warnings, *covariates.warnings]
        checksums = observed.checksums | covariates.checksums
        observed = replace(observed, notes=notes, warnings=warnings, checksums=checksums)

    models, skipped = build_models(observed, named)
    observed = replace(observed, notes=[*observed.notes, *skipped])
    if settings.retest is not None:
        observed = with_sessions(observed, models, settings)
        models = build_models(observed, named).models
    specs = with_priors(models, settings.priors, observed)
    if settings.retest is not None:
        specs = with_session_priors(specs, settings.priors, observed)
    observed = with_checked_transitions(observed, specs)
    observed = with_checked_times(observed, specs)
    observed = with_checked_reports(observed, specs)
    observed = with_warning_of_exchangeable_rates(observed, specs)
    baseline = baseline_spec(models, settings.priors, observed)
    study = Study(observed, specs, settings, baseline=baseline, covariates=covariates)
    check_group_fit(study)
    return study


def study_to_simulate(source: Source | None, named: NamedModels, settings: StudySettings) -> Study:
    """A design with its models, each under the priors that it is fitted with and those it is drawn from."""
    design = read_design(source, settings, named, settings.feedback, settings.subjects, settings.seed)
    design = with_formulas(design, settings.vary, simulating=True, references=settings.reference)
    models, skipped = build_models(design, named)
    design = replace(design, notes=[*design.notes, *skipped])
    specs = with_priors(models, settings.priors, design)

    population = specs
    if settings.population is not None:
        population = with_priors(models, settings.population, design)

    check_design_of_reports(design, [*specs, *population])

    study = Study(design, specs, settings, population=population)
    check_references(study)
    return study._replace(input_files=files_read(study))
