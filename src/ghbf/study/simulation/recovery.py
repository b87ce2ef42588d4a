"""Recovery: whether a design can tell parameters, and models, apart.

A design is a table of trials. Subjects are simulated on it from each model in turn, the `source`, and every
model is fitted to them. A spec is a model with its prior, and ξ is a parameter on its unbounded scale. Shapes
count N subjects and M models.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.inference.fits import Fits
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.model_spec import ModelSpec
from ghbf.inference.tables import parameters_table
from ghbf.jobs.progress import Progress, Stage, Tracker
from ghbf.jobs.workers import map_on_threads
from ghbf.results.tables import ok_rows
from ghbf.study.fitting.model_comparison import equivalent_models
from ghbf.study.fitting.subjects import fit_from_starts
from ghbf.study.output.results import RecoveryResult
from ghbf.study.prepare.study import Study
from ghbf.study.settings import StudySettings
from ghbf.study.simulation.subjects import Simulated, simulate_subjects
from ghbf.study.simulation.world import build_world
from ghbf.task.trials import Trials

IDENTIFIED = 0.7
"""The correlation between true and fitted ξ at which half of the variance is explained."""
WEAKLY_IDENTIFIED = 0.5
"""The correlation at which a quarter is."""
TIE = 1e-6
"""Models whose log evidences for a subject differ by less than this split that subject's win."""
FEWEST_OWN_WINS = 0.5
"""A model gets a warning if it is the best for less than this share of its own simulated subjects."""

_STAGE = "Fits"
SUMMARY_COLUMNS = [
    "model",
    "response",
    "parameter",
    "n_ok",
    "n_failed",
    "correlation",
    "correlation_xi",
    "coverage",
    "width_ratio",
    "verdict",
    "share_detected",
]


def run_recovery(study: Study, progress: Progress) -> RecoveryResult:
    """Simulate each model from its prior in `study.population`, and fit all of `study.specs` each time."""
    settings = study.settings
    world = build_world(study.observed, settings)
    notes = [*study.observed.notes, *world.notes]
    estimates = []
    confusion = []
    equivalences = []
    n_fits = len(study.population) * len(study.specs) * settings.subjects
    with progress.track(Stage(_STAGE, n_fits)) as tracker:
        for index, source in enumerate(study.population):
            progress.say(
                f"Simulating {source.name} and fitting every model ({index + 1} of {len(study.specs)})"
            )
            simulated = simulate_subjects(world, source, settings.seed)
            notes += simulated.notes
            fits = map_on_threads(
                partial(_fit, simulated.observed.trials, settings, tracker), study.specs, settings.threads
            )
            evidence = np.column_stack([np.where(one.ok, one.log_evidence, -np.inf) for one in fits])

            estimates.append(_estimates(source, simulated, fits[index]))
            confusion.append(_confusion(source, study.specs, evidence))
            equivalences.append(set(equivalent_models(evidence).items()))

    all_estimates = pd.concat(estimates, ignore_index=True)
    all_confusion = pd.concat(confusion, ignore_index=True)
    summary = _summary(all_estimates, {term.label for term in study.observed.effects.terms})
    always_equivalent = dict(sorted(set.intersection(*equivalences)))
    return RecoveryResult(
        recovery=summary,
        estimates=all_estimates,
        confusion=all_confusion,
        notes=tuple(notes),
        warnings=(
            *study.observed.warnings,
            *_warnings(study.specs, summary, all_confusion, always_equivalent),
        ),
        _study=study,
    )


def verdict(correlation: float) -> str:
    """How well a parameter is recovered, in words, from the correlation of its true and fitted ξ."""
    if correlation >= IDENTIFIED:
        return "identified"
    if correlation >= WEAKLY_IDENTIFIED:
        return "weakly identified"
    return "not identified"


def _fit(trials: Trials, settings: StudySettings, tracker: Tracker, spec: ModelSpec) -> Fits:
    with tracker.working_on(_STAGE, settings.subjects):
        return fit_from_starts(Likelihood(spec.model, spec.prior.layout, trials), spec.prior, settings)


def _estimates(source: ModelSpec, simulated: Simulated, fits: Fits) -> pd.DataFrame:
    """The generating model's own fits beside the truth, for the parameters that were drawn and fitted."""
    subjects = simulated.observed.subjects
    fitted = parameters_table(source.model, fits, "subject", subjects)
    fitted.insert(3, "status", np.repeat(fits.status, len(fits.prior.mean)))
    fitted["width_ratio"] = (fits.sd / fits.prior.sd).ravel()

    layout = source.prior.layout
    truth = pd.DataFrame(
        {
            "subject": pd.array(np.repeat(subjects, len(layout.labels)), dtype="str"),
            "parameter": pd.array(layout.labels * len(subjects), dtype="str"),
            "truth": layout.natural(simulated.xi).ravel(),
            "true_xi": simulated.xi.ravel(),
        }
    )
    return fitted.merge(truth)


def _confusion(source: ModelSpec, specs: Sequence[ModelSpec], evidence: NDArray) -> pd.DataFrame:
    """The share of subjects that each model wins, from log evidences (N, M) that are −∞ for a failed fit."""
    is_best = np.isfinite(evidence) & (evidence >= evidence.max(axis=1, keepdims=True) - TIE)
    wins = is_best / np.maximum(is_best.sum(axis=1, keepdims=True), 1)
    return pd.DataFrame(
        {
            "simulated": source.name,
            "fitted": [spec.name for spec in specs],
            "share_best": wins.mean(axis=0),
            "n_failed": np.isinf(evidence).sum(axis=0),
        }
    )


def _summary(estimates: pd.DataFrame, term_labels: set[str]) -> pd.DataFrame:
    """A row for each parameter of each model. `term_labels` name those that are effects in a formula."""
    rows = []
    for (model, response, parameter), table in estimates.groupby(
        ["model", "response", "parameter"], sort=False
    ):
        ok = ok_rows(table)
        correlations = ok[["estimate", "truth", "xi", "true_xi"]].corr(min_periods=3)
        row = {
            "model": model,
            "response": response,
            "parameter": parameter,
            "n_ok": len(ok),
            "n_failed": len(table) - len(ok),
            "correlation": correlations.loc["estimate", "truth"],
            "correlation_xi": correlations.loc["xi", "true_xi"],
            "coverage": ok["truth"].between(ok["lower"], ok["upper"]).mean(),
            "width_ratio": ok["width_ratio"].median(),
            "verdict": verdict(correlations.loc["xi", "true_xi"]),
            "share_detected": _share_detected(ok) if parameter in term_labels else np.nan,
        }
        rows.append(row)
    return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)


def _share_detected(estimates: pd.DataFrame) -> float:
    """The share of subjects whose interval excludes 0 on the side of the truth."""
    found_positive = (estimates["lower"] > 0) & (estimates["truth"] > 0)
    found_negative = (estimates["upper"] < 0) & (estimates["truth"] < 0)
    return (found_positive | found_negative).mean()


def _warnings(
    specs: Sequence[ModelSpec], summary: pd.DataFrame, confusion: pd.DataFrame, equivalent: Mapping[int, int]
) -> Iterator[str]:
    for row in summary.itertuples():
        if np.isnan(row.correlation_xi):
            reason = "the fits failed or did not vary"
        elif row.correlation_xi < WEAKLY_IDENTIFIED:
            reason = f"r = {row.correlation_xi:.2f}"
        else:
            continue
        yield f"This design cannot identify {row.parameter} of {row.model}/{row.response}: {reason}."
    for row in confusion.itertuples():
        if row.simulated == row.fitted and row.share_best < FEWEST_OWN_WINS:
            yield (
                f"This design confuses {row.simulated} with other models: it is the best for only "
                f"{row.share_best:.0%} of its own subjects."
            )
    for later, first in equivalent.items():
        yield (
            f"On this design {specs[later].name} is the same model as {specs[first].name}, so they share "
            "their wins."
        )
