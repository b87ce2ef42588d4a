"""Fitting a whole study: validating its models, doing its jobs, and combining their results.

A study is people's trials, with the models and settings to apply to them. A `spec` is a model with its prior.
The `Plan` divides the fitting into jobs and caches their results. In a hierarchical study each model also has
a population, which is the group's distribution of its parameters.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from ghbf.base.memory import release_freed_memory
from ghbf.base.spelling import option
from ghbf.base.status import OK
from ghbf.inference.model_spec import ModelSpec
from ghbf.inference.priors import Overrides
from ghbf.jobs.cache import Cache
from ghbf.jobs.progress import Progress, Stage
from ghbf.jobs.workers import map_on_threads
from ghbf.results.tables import FIT_COLUMNS, PARAMETER_COLUMNS
from ghbf.study.fitting import (
    coding,
    contrasts,
    correlations,
    data_warnings,
    fit_warnings,
    means,
    model_comparison,
    population_table,
)
from ghbf.study.fitting.beliefs import beliefs_table
from ghbf.study.fitting.convergence import convergence_warnings
from ghbf.study.fitting.held_out import held_out_table
from ghbf.study.fitting.model_comparison import ModelComparison
from ghbf.study.fitting.plan import Plan
from ghbf.study.fitting.population import PopulationFit, TrialSet, prior_for_subjects
from ghbf.study.fitting.posterior import as_data_tree, posterior_sampler
from ghbf.study.fitting.subjects import PRIOR_SCALES, SubjectFits
from ghbf.study.fitting.validation import validate_models
from ghbf.study.fitting.warning_types import UrgentWarning
from ghbf.study.output.results import FitResult
from ghbf.study.prepare.study import Study
from ghbf.study.simulation import predictive_checks
from ghbf.study.simulation.check_method import check_method

NOT_IN_DIAGNOSTICS = ["update", "n_free", "log_joint", "bic", *PRIOR_SCALES]


@dataclass(frozen=True)
class FittedModel:
    """One of a study's models, with all that was fitted for it."""

    spec: ModelSpec
    subject_fits: SubjectFits
    population: PopulationFit | None

    @property
    def counted(self) -> NDArray:
        """(subjects,): True for those who have estimates. MCMC needs no successful search for a mode."""
        is_sampled = self.population is not None and self.population.mcmc is not None
        return (self.subject_fits.fits["status"] == OK).to_numpy() | is_sampled


def run_study(
    study: Study,
    progress: Progress,
    root: Path | None = None,
    elsewhere: Callable[[Plan], object] | None = None,
) -> FitResult:
    """Fit every model of a study to every subject. Nothing is written but the cache.

    Args:
        study: The trials, models and settings.
        progress: Where progress is shown.
        root: A results folder, whose cache is reused and receives each job's result as it is done.
        elsewhere: Called before any fit. It may do the plan's jobs in other processes, as on a cluster.
    """
    observed = study.observed
    warnings_before_fits = [
        *observed.warnings,
        *data_warnings.scale_warnings(observed, study.specs),
        *validate_models(study),
    ]
    plan = Plan(study, Cache(root))
    if elsewhere:
        elsewhere(plan)
    plan.complete(progress)
    result = _combine(plan, warnings_before_fits, progress)
    release_freed_memory()
    return result


def _combine(plan: Plan, warnings_before_fits: Sequence[str], progress: Progress) -> FitResult:
    """The result of a plan whose jobs are all done."""
    study = plan.study
    models = []
    for spec in study.specs:
        models.append(FittedModel(spec, plan.subject_fits(spec), plan.population_fit(spec, TrialSet.ALL)))

    fits_by_model = [model.subject_fits.fits for model in models]
    fits = pd.concat(fits_by_model, ignore_index=True)
    diagnostics = fits.drop(columns=NOT_IN_DIAGNOSTICS)
    parameters = pd.concat([model.subject_fits.parameters for model in models], ignore_index=True)
    predictions = [model.subject_fits.predictions for model in models if study.settings.held_out]
    populations = [model.population.table for model in models if model.population]
    comparison = model_comparison.compare_models(study.specs, fits_by_model)

    reliability = _reliability(models)

    warnings = [*warnings_before_fits, *_warnings_after_fits(plan, diagnostics, comparison)]
    warnings += correlations.reliability_warnings(reliability)
    return FitResult(
        fits=fits[["subject", *FIT_COLUMNS, "bic"]],
        parameters=parameters[["subject", *PARAMETER_COLUMNS]],
        widths=parameters.drop(columns=["estimate", "lower", "upper"]),
        diagnostics=diagnostics,
        group=comparison.group,
        sensitivity=comparison.sensitivity,
        predictions=held_out_table(predictions),
        population=_concatenate(populations, population_table.COLUMNS),
        means=_concatenate(_for_populations(_means, study, models), means.COLUMNS),
        subject_means=_concatenate(_for_populations(_subject_means, study, models), means.SUBJECT_COLUMNS),
        contrasts=_concatenate(_for_populations(_contrasts, study, models), contrasts.COLUMNS),
        checks=_predictive_checks(study, models, progress),
        correlations=_correlations(models),
        reliability=reliability,
        beliefs=_beliefs(study, models),
        posterior=_mcmc_posteriors(study, models),
        priors={model.spec.name: _priors_used(model) for model in models},
        notes=_notes(study),
        warnings=_urgent_first(warnings),
        _study=study,
        _plan=plan,
    )


def _concatenate(tables: Sequence[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """The tables one below another, or if there are none, an empty table with these columns."""
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


def _for_populations(
    tabulate: Callable[[Study, FittedModel, PopulationFit], pd.DataFrame],
    study: Study,
    models: Sequence[FittedModel],
) -> list[pd.DataFrame]:
    """A table for each model that has a population. Those with no rows are left out."""
    tables = [tabulate(study, model, model.population) for model in models if model.population]
    return [table for table in tables if not table.empty]


def _means(study: Study, model: FittedModel, population: PopulationFit) -> pd.DataFrame:
    return means.means_table(study, model.spec, population, model.counted)


def _subject_means(study: Study, model: FittedModel, population: PopulationFit) -> pd.DataFrame:
    xi = model.subject_fits.parameters["xi"].to_numpy(float).reshape(model.subject_fits.mode.shape)
    return means.subject_means_table(study, model.spec, xi, model.counted)


def _contrasts(study: Study, model: FittedModel, population: PopulationFit) -> pd.DataFrame:
    return contrasts.contrasts_table(study, model.spec, population)


def _predictive_checks(study: Study, models: Sequence[FittedModel], progress: Progress) -> pd.DataFrame:
    if not study.observed.response_columns:
        return pd.DataFrame(columns=predictive_checks.COLUMNS)
    progress.say("Simulating each model's choices")
    groupings = study.covariates.groupings if study.covariates else []
    groups = {grouping.name: pd.Categorical(grouping.values, grouping.levels) for grouping in groupings}
    threads_for_each_model = math.ceil(study.settings.threads / len(models))
    stage = Stage("Predictive checks", total=len(models) * len(study.observed.subjects))

    def check(model: FittedModel) -> pd.DataFrame | None:
        sampler = posterior_sampler(model.spec, model.subject_fits, model.population)
        if len(sampler.subjects) == 0:
            return None
        with tracker.working_on(stage.name, len(study.observed.subjects)):
            return checker.table(model.spec, sampler.subjects, sampler.draw, threads_for_each_model)

    with progress.track(stage) as tracker:
        checker = predictive_checks.Checker(study.observed, study.settings.seed, groups)
        tables = map_on_threads(check, models, study.settings.threads)
    return _concatenate([table for table in tables if table is not None], predictive_checks.COLUMNS)


def _correlations(models: Sequence[FittedModel]) -> pd.DataFrame:
    tables = [model.population.correlations for model in models if model.population]
    with_rows = [table for table in tables if table is not None and len(table)]
    return _concatenate(with_rows, correlations.CORRELATION_COLUMNS)


def _reliability(models: Sequence[FittedModel]) -> pd.DataFrame:
    tables = [model.population.reliability for model in models if model.population]
    with_rows = [table for table in tables if table is not None and len(table)]
    return _concatenate(with_rows, correlations.RELIABILITY_COLUMNS)


def _beliefs(study: Study, models: Sequence[FittedModel]) -> pd.DataFrame:
    release_freed_memory()
    tables = []
    for model in models:
        statuses = model.subject_fits.fits["status"]
        tables.append(beliefs_table(model.spec, study.observed, model.subject_fits.mode, statuses))
    beliefs = pd.concat(tables, ignore_index=True)
    tables.clear()  # These are a study's largest tables, so no second copy is held.
    return study.observed.with_own(beliefs)


def _mcmc_posteriors(study: Study, models: Sequence[FittedModel]) -> dict[str, Any]:
    trees: dict[str, Any] = {}
    for model in models:
        if model.population and model.population.mcmc:
            trees[model.spec.name] = as_data_tree(study, model.spec, model.population.mcmc)
    return trees


def _priors_used(model: FittedModel) -> Overrides:
    return prior_for_subjects(model.spec, model.population).as_overrides()


def _notes(study: Study) -> tuple[str, ...]:
    notes = [*study.observed.notes, *check_method(study.observed).notes]
    if not study.observed.response_columns:
        notes.append(
            "There is no choice column, so the outcomes themselves are fitted. "
            f"See {option('column', 'choice=NAME')}."
        )
    return tuple(notes)


def _warnings_after_fits(plan: Plan, diagnostics: pd.DataFrame, comparison: ModelComparison) -> Iterator[str]:
    study = plan.study
    observed = study.observed
    if study.baseline:
        yield from coding.coding_warnings(observed, plan.coding_evidences())
    for spec in study.specs:
        for trial_set in plan.trial_sets():
            population = plan.population_fit(spec, trial_set)
            assert population is not None
            yield from convergence_warnings(
                spec, trial_set, population, observed.subjects, list(study.coded_covariates)
            )
    yield from model_comparison.equivalence_warnings(study.specs, comparison.equivalent)
    yield from data_warnings.chance_warnings(observed, diagnostics)
    yield from fit_warnings.failure_warnings(diagnostics)
    yield from fit_warnings.evidence_warnings(diagnostics)
    yield from model_comparison.robustness_warnings(comparison.sensitivity)


def _urgent_first(warnings: Sequence[str]) -> tuple[str, ...]:
    untrusted = [warning for warning in warnings if isinstance(warning, UrgentWarning)]
    others = [warning for warning in warnings if not isinstance(warning, UrgentWarning)]
    return (*untrusted, *others)
