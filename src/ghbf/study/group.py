"""Ranking a study's models over its subjects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.inference.selection import select
from ghbf.study.candidates import Candidate


def group_table(candidates: Sequence[Candidate], log_evidence: NDArray) -> pd.DataFrame:
    """A row a model, from evidences (N, M).

    A subject with a NaN is left out for all models. An evidence of −∞ loses that subject to the others.
    """
    used = log_evidence[~np.isnan(log_evidence).any(axis=1) & np.isfinite(log_evidence).any(axis=1)]
    table = pd.DataFrame([candidate.model.key for candidate in candidates])
    table = table.assign(n_subjects=len(used), n_left_out=len(log_evidence) - len(used))
    table["n_best"] = np.bincount(used.argmax(axis=1), minlength=len(candidates))
    names = ["summed_log_evidence", "frequency", "exceedance", "protected_exceedance", "omnibus_risk"]
    numbers = (used.sum(axis=0), *select(used)) if len(used) else [np.nan] * len(names)
    table = table.assign(**dict(zip(names, numbers, strict=True)))
    table["rank"] = table["frequency"].round(9).rank(ascending=False, method="min").astype("Int64")
    return table
