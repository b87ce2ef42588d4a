"""Summarise the main analyses."""

from pathlib import Path

import pandas as pd

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.summary import summarise
from ghbf.replication.job import Job
from ghbf.results.tables import write_table


def run(job: Job, scratch: Path) -> None:
    analyses = map(AnalysisTables, job.settings["analyses"])
    write_table(pd.DataFrame(map(summarise, analyses)), scratch / "summary.csv")
