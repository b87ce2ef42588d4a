"""Each subject's later trials, predicted from fits to the earlier ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base.status import BREAKDOWN, OK
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.prediction import average_models, predict
from ghbf.results.tables import AVERAGE
from ghbf.study.candidates import Candidate
from ghbf.study.observed import Observed
from ghbf.study.settings import StudySettings
from ghbf.study.subjects import fit_subjects

COLUMNS = [
    *("subject", "model", "response", "status", "n_held_out", "chance", "at_map", "averaged"),
    *("earlier_log_evidence", "weight", "broken_draws"),
]


def earlier_trials(observed: Observed, share: float) -> NDArray:
    """(N, S, T): True but for the last `share` of each subject's trials, rounded down."""
    length = observed.table.groupby("subject")["trial"].transform("max")
    return observed.padded(observed.table["trial"] <= length - np.floor(share * length + 1e-9), False)


def held_out_table(
    candidates: Sequence[Candidate], observed: Observed, settings: StudySettings
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the models whose EM did not converge. A group's prior never sees the later trials."""
    if not settings.held_out:
        return pd.DataFrame(columns=COLUMNS), []
    earlier = observed.trials.only(earlier_trials(observed, settings.held_out))
    count = observed.counts(observed.trials) - observed.counts(earlier)
    common = pd.DataFrame(
        {"subject": observed.subjects, "n_held_out": count, "chance": observed.by_chance(count)}
    )
    tables, unsettled = [], []
    for candidate in candidates:
        likelihood, fits, settled = fit_subjects(candidate, earlier, settings)
        whole = Likelihood(candidate.model, candidate.prior.layout, observed.trials)
        prediction = predict(whole, likelihood, fits, settings.draws, observed.streams(settings.seed))
        status = np.where(np.isinf(prediction.at_map), BREAKDOWN, fits.status)
        numbers = prediction._asdict() | {"earlier_log_evidence": fits.log_evidence}
        tables.append(common.assign(**candidate.model.key, status=status, **numbers))
        unsettled += [] if settled else [f"{candidate.name} on the earlier trials"]

    def across(column: str) -> NDArray:
        return np.column_stack([table[column] for table in tables])

    weights, at_map = average_models(across("earlier_log_evidence"), across("at_map"))
    _, averaged = average_models(across("earlier_log_evidence"), across("averaged"))
    status = np.where(np.isfinite(at_map), OK, across("status")[:, 0])
    tables = [table.assign(weight=weight) for table, weight in zip(tables, weights.T, strict=True)]
    tables.append(
        common.assign(model=AVERAGE, response=AVERAGE, status=status, at_map=at_map, averaged=averaged)
    )
    return pd.concat(tables, ignore_index=True)[COLUMNS].astype({"broken_draws": "Int64"}), unsettled
