"""Gather an analysis's chunks into its tables."""

from functools import reduce
from pathlib import Path

import pandas as pd

from ghbf.base.status import OK
from ghbf.replication.comparison.bayes_factors import with_bic
from ghbf.replication.comparison.spread import mean_and_sd, mean_deviations
from ghbf.replication.comparison.summary import REFERENCE_SCORES
from ghbf.replication.job import Job
from ghbf.results.folder import write_json
from ghbf.results.tables import FIT_COLUMNS, PARAMETER_COLUMNS, write_table
from ghbf.task.schedule import Task

_COLUMNS = {
    "fits.csv": ["dataset", *FIT_COLUMNS, "regret", "score", *REFERENCE_SCORES],
    "diagnostics.csv": ["dataset", "model", "status", "breakdown_trial", "evaluations", "largest_gradient"],
    "measures.csv": [
        *("dataset", "model", "status", "coin_log_likelihood", "informed_log_likelihood"),
        *("held_out_log_likelihood", "correlation_change_opposed", "correlation_change_aligned"),
    ],
}


def _comparison(job: Job, fits: dict[str, pd.DataFrame], rival: str) -> pd.DataFrame:
    """M1 against a rival. The status is M1's failure, else the rival's."""
    settings, first = job.settings, job.settings["compare"][0]
    one, two = fits[first], fits[rival]
    ln_bf = one["log_evidence"] - two["log_evidence"]
    sizes = settings["models"][first]["bic_parameters"], settings["models"][rival]["bic_parameters"]
    fitted = Task(**settings["task"]).trials - settings["held_out"]
    return pd.DataFrame(
        {"dataset": one["dataset"], "model_1": first, "model_2": rival}
        | {"status": one["status"].where(one["status"] != OK, two["status"])}
        | {"ln_bf": ln_bf, "ln_bf_bic": with_bic(ln_bf, *sizes, fitted)}
    )


def run(job: Job, scratch: Path) -> None:
    models, files = job.settings["models"], job.chunk_files

    fits = {
        model: pd.concat(map(pd.read_parquet, files(model, "fits")), ignore_index=True) for model in models
    }
    for model, table in fits.items():
        table[["log_joint", "log_evidence"]] -= models[model]["omitted_constant"]
    together = pd.concat(fits.values()).sort_values("dataset", kind="stable")
    later_phases = list(together.filter(regex=r"^correlation_change_.*\d$"))
    for name, columns in _COLUMNS.items():
        write_table(together[columns + later_phases * (name == "measures.csv")], scratch / name)

    first, second = job.settings["compare"]
    rivals = [second, *(model for model in models if model not in (first, second))]
    write_table(pd.concat(_comparison(job, fits, rival) for rival in rivals), scratch / "comparison.csv")

    for index, chunk in enumerate(zip(*(files(model, "parameters") for model in models), strict=True)):
        table = pd.concat(map(pd.read_parquet, chunk)).sort_values("dataset", kind="stable")
        write_table(table[["dataset", *PARAMETER_COLUMNS]], scratch / "parameters.csv", append=index > 0)

    sums = {
        model: reduce(pd.DataFrame.add, map(pd.read_parquet, files(model, "moments"))) for model in models
    }
    beliefs = pd.concat({model: mean_and_sd(table) for model, table in sums.items()}, names=["model"])
    write_table(beliefs.reset_index(), scratch / "beliefs.csv")
    spread = pd.concat({model: mean_deviations(table) for model, table in sums.items()}, names=["model"])
    write_table(spread.reset_index("model"), scratch / "spread.csv")
    write_json(job.settings, scratch / "analysis.json")
