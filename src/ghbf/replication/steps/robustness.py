"""Summarise the main analyses and their variations together."""

from pathlib import Path

import pandas as pd

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.summary import summarise
from ghbf.replication.job import Job
from ghbf.results.tables import write_table

COLUMNS = [
    *("analysis", "mean_regret_1", "mean_regret_2", "mean_ln_bf"),
    *("n_bf_over_100", "n_bf_bic_over_100", "n_bf_bic_under_001", "n_failed"),
]


def run(job: Job, scratch: Path) -> None:
    analyses = [AnalysisTables(folder) for folder in job.settings["analyses"] + job.settings["variations"]]
    table = pd.DataFrame(map(summarise, analyses))
    table["variation"] = [analysis.folder.parts[0] == "robustness" for analysis in analyses]
    table["title"] = [analysis.title for analysis in analyses]
    write_table(table[COLUMNS], scratch / "robustness.csv")
    write_table(table, scratch / "robustness_details.csv")
