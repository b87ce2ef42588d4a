"""The reports of `ghbf fit` and `ghbf recover`.

The values are worked out in Python, and the templates in `templates/` only lay them out.

`study` holds the trials, models and settings, and `result` the tables that were computed from them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ghbf.base.spelling import option
from ghbf.base.status import MEANING
from ghbf.results.pages import render
from ghbf.results.tables import ok_rows
from ghbf.study.fitting.warning_types import UrgentWarning
from ghbf.study.output import sections, summaries
from ghbf.study.output.conclusion import conclude
from ghbf.study.output.drawing import Plot
from ghbf.study.output.gallery import Gallery
from ghbf.study.output.text.methods import describe_methods
from ghbf.study.output.text.results import describe_results

if TYPE_CHECKING:
    from ghbf.study.output.results import FitResult, RecoveryResult
    from ghbf.study.prepare.study import Study

Files = dict[str, str | bytes]
"""The content of the page and of its figures, by path within the results folder."""

_TEMPLATES = "ghbf.study.output"


def fit_report(study: Study, result: FitResult, gallery: Gallery) -> Files:
    """The report of `ghbf fit`, with its figures."""
    ok_parameters = result.parameters.dropna(subset="lower")  # Only a fit that is `ok` has an interval.
    predictions = summaries.summarise_predictions(result.predictions)
    conclusion = conclude(result.group, predictions, study.settings.hierarchical)

    comparison = sections.model_comparison(result, gallery)
    means = sections.means(result, conclusion.leader, gallery)
    effects = sections.population_effects(result, gallery)
    checks = sections.predictive_checks(result, gallery)
    estimate_pictures = gallery.add_for_each_model("estimates", Plot.ESTIMATES, ok_parameters)
    subjects = sections.subjects(study, result, gallery)
    gallery.draw()

    page = render(
        _TEMPLATES,
        "fit.html",
        settings=study.settings,
        mcmc=study.settings.method == "mcmc",
        mcmc_option=option("method", "mcmc"),
        n_subjects=result.fits["subject"].nunique(),
        has_covariates=study.covariates is not None,
        urgent_warnings=[warning for warning in result.warnings if isinstance(warning, UrgentWarning)],
        warnings=[warning for warning in result.warnings if not isinstance(warning, UrgentWarning)],
        notes=result.notes,
        conclusion=conclusion,
        results=describe_results(study, result),
        means=means,
        effects=effects,
        reliability=sections.named_rows(result.reliability),
        correlations=sections.named_rows(result.correlations),
        comparison=comparison,
        predictions=predictions,
        has_chance_level=any(pd.notna(summary.chance) for summary in predictions),
        checks=checks,
        parameters=summaries.summarise_parameters(ok_parameters, result.widths),
        estimate_pictures=estimate_pictures,
        diagnostics=summaries.summarise_diagnostics(result.diagnostics),
        status_meanings={status: MEANING[status] for status in result.fits["status"].unique()},
        methods=describe_methods(study, result),
        subjects=subjects,
    )
    return {**gallery.files, "report.html": page}


def recovery_report(study: Study, result: RecoveryResult, gallery: Gallery) -> Files:
    """The report of `ghbf recover`, with its figures."""
    pictures = gallery.add_for_each_model("recovered", Plot.RECOVERY, ok_rows(result.estimates))
    gallery.draw()

    by_simulated_model = result.confusion.groupby("simulated", sort=False)
    page = render(
        _TEMPLATES,
        "recover.html",
        settings=study.settings,
        warnings=result.warnings,
        notes=result.notes,
        recovery=sections.named_rows(result.recovery),
        pictures=pictures,
        confusion={name: list(rows.itertuples()) for name, rows in by_simulated_model},
    )
    return {**gallery.files, "report.html": page}
