"""Gather the comparison of filters, and pair each with those that it is to be judged against."""

from pathlib import Path

import numpy as np
import pandas as pd

from ghbf.replication.comparison.intervals import mean
from ghbf.replication.job import Job
from ghbf.results.folder import write_json
from ghbf.results.tables import ok_rows, write_table

FAMILIES = ("ghbf", "ghbf_joint", "exact")
PAIRS = [
    *((name, f"{name}_{without}") for name in FAMILIES for without in ("frozen", "independent")),
    *(("ghbf_joint", "ghbf"), ("ghbf_joint_revised", "ghbf_joint"), ("exact", "ghbf_joint")),
]


def _paired(table: pd.DataFrame, one: str, other: str) -> dict[str, float]:
    """One filter's log likelihood minus another's, over the datasets on which both are `ok`."""
    gains = (
        table.pivot(index="dataset", columns="filter", values="log_likelihood")
        .eval(f"{one} - {other}")
        .dropna()
    )
    n, gain, lower, upper, _ = mean(gains)
    return {"n_paired": n, "n_ahead": int((gains > 0).sum()), "gain": gain, "lower": lower, "upper": upper}


def _summary(table: pd.DataFrame, name: str) -> dict[str, object]:
    own = table[table["filter"] == name]
    ok = ok_rows(own)
    error = np.sqrt((ok["monte_carlo_error"] ** 2).mean() / max(len(ok), 1))
    return (
        {"filter": name, "n": len(own), "n_failed": len(own) - len(ok)}
        | ok[["log_likelihood", "tendency_coverage", "volatility_coverage"]].mean().to_dict()
        | {"monte_carlo_error": error}
        | _paired(table, name, "ghbf")
    )


def run(job: Job, scratch: Path) -> None:
    filters = job.settings["filters"]
    table, beliefs = (
        pd.concat([pd.read_parquet(f"tracking/{name}.{part}.parquet") for name in filters])
        for part in ("datasets", "trials")
    )
    shared = table[table["dataset"].isin(job.settings["kept"])]
    summary = [{"datasets": "shared"} | _summary(shared, name) for name in filters]
    if len(shared) < len(table):
        summary += [
            {"datasets": "all"} | _summary(table, name) for name in filters if not name.startswith("exact")
        ]
    contrasts = [
        {"filter": one, "against": other} | _paired(table, one, other)
        for one, other in PAIRS
        if one in filters and other in filters
    ]
    columns = ["filter", "against", *_paired(table, "ghbf", "ghbf")]
    write_table(table.sort_values("dataset", kind="stable"), scratch / "datasets.csv")
    write_table(pd.DataFrame(summary), scratch / "summary.csv")
    write_table(pd.DataFrame(contrasts, columns=columns), scratch / "contrasts.csv")
    write_table(beliefs, scratch / "covolatility.csv")
    write_json(job.settings["task"], scratch / "task.json")
