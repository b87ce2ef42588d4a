"""Summarise the main analyses."""

from pathlib import Path

import pandas as pd

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.summary import summarise
from ghbf.replication.job import Job
from ghbf.results.tables import write_table


def analyses_of(job: Job) -> list[AnalysisTables]:
    """The analyses whose tables are the job's inputs."""
    return [AnalysisTables(Path(paths[0]).parent) for paths in job.inputs.values()]


def run(job: Job, scratch: Path) -> None:
    write_table(pd.DataFrame(map(summarise, analyses_of(job))), scratch / "summary.csv")
