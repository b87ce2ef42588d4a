"""Judge the paper's claims under each main analysis."""

from pathlib import Path

import pandas as pd

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.claims import judge
from ghbf.replication.job import Job
from ghbf.results.tables import write_table


def run(job: Job, scratch: Path) -> None:
    rows, variations = [], list(map(AnalysisTables, job.settings["variations"]))
    for analysis in map(AnalysisTables, job.settings["analyses"]):
        own = [other for other in variations if other.settings["extends"] == analysis.name]
        rows += judge(analysis, own, job.settings["frozen"].get(analysis.name))
    write_table(pd.DataFrame(rows), scratch / "claims.csv")
