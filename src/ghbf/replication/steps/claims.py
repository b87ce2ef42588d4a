"""Judge the paper's claims under each main analysis."""

from pathlib import Path

import pandas as pd

from ghbf.replication.comparison.claims import judge
from ghbf.replication.job import Job
from ghbf.replication.steps.summary import analyses_of
from ghbf.results.tables import write_table


def run(job: Job, scratch: Path) -> None:
    analyses = {analysis.name: analysis for analysis in analyses_of(job)}
    main = [analyses.pop(name) for name in job.settings["judged"]]
    rows = []
    for analysis in main:
        rows += judge(
            analysis, [other for other in analyses.values() if other.settings["extends"] == analysis.name]
        )
    write_table(pd.DataFrame(rows), scratch / "claims.csv")
