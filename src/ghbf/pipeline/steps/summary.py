"""Summarise the main analyses."""

from pathlib import Path

import pandas as pd

from ghbf.comparison.summary import summarise
from ghbf.pipeline.job import Job
from ghbf.tables.analysis import AnalysisTables
from ghbf.tables.results import write_table


def analyses_of(job: Job) -> list[AnalysisTables]:
    """The analyses whose tables are the job's inputs."""
    return [AnalysisTables(Path(paths[0]).parent) for paths in job.inputs.values()]


def run(job: Job, scratch: Path) -> None:
    write_table(pd.DataFrame(map(summarise, analyses_of(job))), scratch / "summary.csv")
