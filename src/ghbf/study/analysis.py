"""A whole study: every model fitted to every subject, checked, compared and put to prediction."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base.status import MEANING, OK
from ghbf.errors import listed
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.vetting import vet
from ghbf.results.tables import model_names
from ghbf.study import checks
from ghbf.study.group import group_table, twin_warnings, twins
from ghbf.study.held_out import held_out_table
from ghbf.study.observed import Observed
from ghbf.study.request import Study
from ghbf.study.results import FitResult
from ghbf.study.settings import Progress, StudySettings
from ghbf.study.subjects import Fitted, fit_from_starts, fit_subjects, subject_tables

PRIOR_SCALES = {"prior_halved": 0.5, "prior_doubled": 2.0}
FEWEST_EFFECTIVE_DRAWS = 20


def _sampled_evidence(diagnostics: pd.DataFrame) -> NDArray:
    """NaN where too few draws carry the weight for the estimate to be used."""
    return (
        diagnostics["sampled_log_evidence"]
        .where(diagnostics["effective_draws"] >= FEWEST_EFFECTIVE_DRAWS)
        .to_numpy()
    )


def _evidences(fitted: Fitted, diagnostics: pd.DataFrame, settings: StudySettings) -> dict[str, NDArray]:
    """One model's log evidences (N): as fitted, and under each variation."""
    likelihood, fits, _ = fitted
    return {
        "as_fitted": fits.log_evidence,
        **{
            name: fit_from_starts(likelihood, fits.prior.widened(factor), settings).log_evidence
            for name, factor in PRIOR_SCALES.items()
        },
        "sampled_evidence": _sampled_evidence(diagnostics),
        "failures_lose": np.where(fits.ok, fits.log_evidence, -np.inf),
    }


def _result_warnings(diagnostics: pd.DataFrame, sensitivity: pd.DataFrame) -> Iterator[str]:
    failed = diagnostics[diagnostics["status"] != OK]
    for (model, response, status), rows in failed.groupby(["model", "response", "status"], sort=False):
        yield f"{model}/{response} is {status} for {listed(list(rows['subject']))}. {MEANING[status]}"
    apart = np.abs(diagnostics["log_evidence"] - _sampled_evidence(diagnostics)) > 1
    if apart.any():
        yield f"The Laplace and sampled log evidences differ by more than 1 for {apart.sum():,} fits."
    if doubtful := ((diagnostics["status"] == OK) & np.isnan(_sampled_evidence(diagnostics))).sum():
        yield (
            f"Importance sampling cannot confirm the evidence of {doubtful:,} of the ok fits: under "
            f"{FEWEST_EFFECTIVE_DRAWS} draws carry the weight, as when there is a second mode. "
            "See diagnostics.csv."
        )
    leaders = sensitivity[sensitivity["rank"] == 1].drop_duplicates("variation").set_index("variation")
    names = model_names(leaders)
    for variation, name in names.items():
        if name != names.get("as_fitted", name):
            yield (
                f"The ranking is not robust: {name} leads under {variation}, "
                f"and {names['as_fitted']} as fitted."
            )


def _with_own_columns(beliefs: pd.DataFrame, observed: Observed) -> pd.DataFrame:
    """Each model's rows are the trials, in order."""
    rows = len(observed.table)
    parts = (
        beliefs.iloc[start : start + rows].reset_index(drop=True) for start in range(0, len(beliefs), rows)
    )
    return pd.concat(map(observed.with_own, parts), ignore_index=True)


def run_study(study: Study, progress: Progress) -> FitResult:
    observed, candidates, settings, _, yardstick = study
    warnings = [*observed.warnings, *checks.scale_warnings(observed, candidates)]
    for model, prior in candidates:
        if model.sources:
            warnings += vet(Likelihood(model, prior.layout, observed.trials), prior, *observed.labels)
    if yardstick:
        progress("Checking the coding")
        warnings += checks.coding_warnings(observed, yardstick, settings)

    parts, evidences, priors, unsettled = [], [], {}, []
    for number, candidate in enumerate(candidates, start=1):
        progress(f"Fitting {candidate.name} ({number} of {len(candidates)})")
        fitted = fit_subjects(candidate, observed.trials, settings)
        parts.append(subject_tables(candidate, fitted, observed, settings))
        evidences.append(_evidences(fitted, parts[-1]["diagnostics"], settings))
        priors[candidate.name] = fitted.fits.prior.as_overrides()
        warnings += checks.group_prior_warnings(candidate, fitted.fits.prior)
        unsettled += [] if fitted.settled else [candidate.name]
    if settings.held_out:
        progress("Predicting the later trials")
    predictions, unsettled_earlier = held_out_table(candidates, observed, settings)

    tables = {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}
    tables["beliefs"] = _with_own_columns(tables["beliefs"], observed)
    alike = twins(np.column_stack([one["as_fitted"] for one in evidences]))
    warnings += twin_warnings(candidates, alike)
    rankings = {
        name: group_table(candidates, np.column_stack([one[name] for one in evidences]), alike)
        for name in evidences[0]
    }
    sensitivity = pd.concat(rankings, names=["variation"]).reset_index("variation").reset_index(drop=True)
    warnings += checks.chance_warnings(observed, tables["diagnostics"])
    warnings += _result_warnings(tables["diagnostics"], sensitivity)
    warnings += [
        f"EM did not converge for {name}: its last prior was used." for name in unsettled + unsettled_earlier
    ]
    notes = list(observed.notes)
    if not observed.has_choices:
        notes.append(
            "There is no choice column, so the outcomes themselves are fitted. See --column choice=NAME."
        )
    return FitResult(
        **tables,
        group=rankings["as_fitted"],
        sensitivity=sensitivity,
        predictions=predictions,
        priors=priors,
        notes=tuple(notes),
        warnings=tuple(warnings),
        _study=study,
    )
