"""The sections of a fit's report that have figures. Each becomes a typed value, which one template shows.

Where a field holds rows of a result table, each row is a named tuple of that table's columns.

`result` holds the tables of `ghbf fit`, and `gallery` collects the figures. The population is the group's
distribution of a model's parameters. A term is one effect in a formula, such as block in 'learning_rate ~
block'.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import pandas as pd

from ghbf.base.status import OK
from ghbf.models.response import CHOICE_CHECKS
from ghbf.results.pages import number
from ghbf.results.tables import model_names, rows_of_model
from ghbf.study.check_names import QUANTILE, REVERSAL, UPDATE, is_go, is_one_step, is_stay
from ghbf.study.output import drawing_workers
from ghbf.study.output.drawing import Plot
from ghbf.study.output.gallery import Gallery, Picture
from ghbf.study.output.layout import posterior_path
from ghbf.study.output.plotting import beliefs_to_draw
from ghbf.study.output.task import TaskDescription
from ghbf.study.output.text.effects import is_clear
from ghbf.study.output.text.population import count_divergences

if TYPE_CHECKING:
    from ghbf.study.output.results import FitResult
    from ghbf.study.prepare.study import Study


def named_rows(table: pd.DataFrame) -> list[Any]:
    """A table's rows as named tuples, each with its model's full `name`, such as 'rw/bet'."""
    return list(table.assign(name=model_names(table)).itertuples(index=False))


# Model comparison


@dataclass(frozen=True)
class Variation:
    """The ranking of the models under one change to the analysis."""

    name: str
    n_subjects: int
    rows: list[Any]
    """Rows of sensitivity.csv, with the models in the order of the main ranking."""


@dataclass(frozen=True)
class ModelComparison:
    ranking: list[Any]
    """Rows of group.csv, with the best model first."""
    variations: list[Variation]
    picture: Picture | None


def model_comparison(result: FitResult, gallery: Gallery) -> ModelComparison | None:
    """The comparison of the models, or None if only one was fitted."""
    if len(result.group) == 1:
        return None
    ranking = named_rows(result.group.sort_values("rank", kind="stable"))
    variations = []
    for name, table in result.sensitivity.groupby("variation", sort=False):
        rows_by_model = {row.name: row for row in named_rows(table)}
        rows = [rows_by_model[ranked.name] for ranked in ranking]
        variations.append(Variation(name, rows[0].n_subjects, rows))
    picture = gallery.add("comparison", Plot.COMPARISON, result.group, result.fits)
    return ModelComparison(ranking, variations, picture)


# Groups and conditions


@dataclass(frozen=True)
class Contrast:
    row: Any
    """A row of contrasts.csv."""

    @property
    def is_clear(self) -> bool:
        return is_clear(self.row)


@dataclass(frozen=True)
class ModelMeans:
    model: str
    means: list[Any]
    """Rows of means.csv."""
    contrasts: list[Contrast]
    picture: Picture | None


def means(result: FitResult, leader: str, gallery: Gallery) -> list[ModelMeans]:
    """Each model's parameters by group and condition, with the `leader` first, in a hierarchical fit."""
    if result.subject_means.empty:
        return []
    sections = []
    for name, subject_means in result.subject_means.groupby(model_names(result.subject_means), sort=False):
        own_means = rows_of_model(result.means, name)
        contrasts = [Contrast(row) for row in rows_of_model(result.contrasts, name).itertuples()]
        picture = gallery.add(f"means_{name}", Plot.MEANS, name, own_means, subject_means)
        sections.append(ModelMeans(name, named_rows(own_means), contrasts, picture))
    return sorted(sections, key=lambda section: section.model != leader)


# Effects in the population


@dataclass(frozen=True)
class Effect:
    row: Any
    """A row of population.csv."""

    @property
    def quantity(self) -> str:
        """Which of the population's quantities the row estimates."""
        if self.row.predictor == "mean":
            return "mean"
        if self.row.predictor == "sd":
            return "deviation"
        return f"slope on {self.row.predictor}"

    @property
    def is_credible(self) -> bool:
        """Whether this is a term or a slope, for which 0 means no effect, and its interval excludes 0."""
        is_deviation = self.row.predictor == "sd"
        is_overall_mean = self.row.predictor == "mean" and self.row.term == "Intercept"
        excludes_zero = self.row.lower > 0 or self.row.upper < 0
        return excludes_zero and not is_deviation and not is_overall_mean


@dataclass(frozen=True)
class Convergence:
    """The convergence diagnostics of one model's MCMC run."""

    largest_r_hat: float
    fewest_effective_draws: float
    divergences: int
    link_to_draws: str


@dataclass(frozen=True)
class ModelEffects:
    model: str
    effects: list[Effect]
    picture: Picture | None
    convergence: Convergence | None


def population_effects(result: FitResult, gallery: Gallery) -> list[ModelEffects]:
    """Each model's estimates of the population. There are none unless the fit was hierarchical."""
    sections = []
    for name, picture in gallery.add_for_each_model("effects", Plot.EFFECTS, result.population).items():
        table = result.population[model_names(result.population) == name]
        convergence = None
        if name in result.posterior:
            convergence = Convergence(
                largest_r_hat=table["r_hat"].max(skipna=False),
                fewest_effective_draws=table["ess"].min(skipna=False),
                divergences=count_divergences(result.posterior[name]),
                link_to_draws=quote(posterior_path(name)),
            )
        effects = [Effect(row) for row in named_rows(table)]
        sections.append(ModelEffects(name, effects, picture, convergence))
    return sections


# Predictive checks


@dataclass(frozen=True)
class ModelChecks:
    model: str
    n_checks: int
    n_outside: int
    """How many of the people's statistics lie outside the model's 95% range."""
    picture: Picture | None


@dataclass(frozen=True)
class PredictiveChecks:
    models: list[ModelChecks]
    has_choice_statistics: bool
    has_quantiles: bool
    has_updates: bool
    has_reversals: bool
    has_go: bool
    has_stays: bool
    is_one_step: bool
    """Whether responses were drawn one trial ahead of the people's histories, and not in free runs."""


def predictive_checks(result: FitResult, gallery: Gallery) -> PredictiveChecks | None:
    """The posterior predictive checks, or None if the study has none."""
    checks = result.checks
    if checks.empty:
        return None
    models = []
    for name, picture in gallery.add_for_each_model("predictive", Plot.PREDICTIVE_CHECKS, checks).items():
        rows = checks[model_names(checks) == name]
        is_outside = ~rows["observed"].between(rows["lower"], rows["upper"])
        models.append(ModelChecks(name, len(rows), int(is_outside.sum()), picture))
    is_quantile = checks["statistic"].str.fullmatch(QUANTILE.pattern)
    return PredictiveChecks(
        models,
        has_choice_statistics=checks["statistic"].isin(CHOICE_CHECKS).any(),
        has_updates=(checks["statistic"] == UPDATE).any(),
        has_quantiles=is_quantile.any(),
        has_reversals=(checks["statistic"] == REVERSAL).any(),
        is_one_step=is_one_step(checks),
        has_go=is_go(checks).any(),
        has_stays=is_stay(checks).any(),
    )


# Subjects


@dataclass(frozen=True)
class Subject:
    name: str
    n_trials: int
    n_missed: int
    """The number of trials on which the subject made no choice."""
    sequences: list[str]
    evidences: list[str]
    """For each model, its name and then its log evidence, or its status if the fit failed."""
    picture: Picture | None


def subjects(study: Study, result: FitResult, gallery: Gallery) -> list[Subject]:
    """The first subjects' beliefs. Each learner is drawn once, under the response that ranks best."""
    names = result.fits["subject"].unique()[: drawing_workers.MOST_SUBJECTS_DRAWN]
    beliefs = beliefs_to_draw(result, names)
    task = TaskDescription.of(study.observed)

    sections = []
    for position, name in enumerate(names, start=1):
        own_beliefs = beliefs[beliefs["subject"] == name]
        own_fits = result.fits[result.fits["subject"] == name]
        trials = own_beliefs.drop_duplicates("trial")
        picture = gallery.add(
            f"subject_{position:03}", Plot.BELIEFS, own_beliefs, task.options, task.measurements
        )
        subject = Subject(
            name=name,
            n_trials=len(trials),
            n_missed=int(trials["choice"].isna().sum()) if "choice" in trials else 0,
            sequences=list(trials["sequence"].unique()) if "sequence" in trials else [],
            evidences=[_evidence_in_words(fit) for fit in named_rows(own_fits)],
            picture=picture,
        )
        sections.append(subject)
    return sections


def _evidence_in_words(fit: Any) -> str:
    evidence = number(fit.log_evidence, 1) if fit.status == OK else fit.status
    return f"{fit.name} {evidence}"
