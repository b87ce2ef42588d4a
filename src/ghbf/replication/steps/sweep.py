"""Gather a sweep's points into one table, and judge the claims at each."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.claims import judge
from ghbf.replication.comparison.summary import summarise
from ghbf.replication.job import Job
from ghbf.results.tables import write_table


def _cell(value: Any) -> Any:
    return json.dumps(value) if value is None or isinstance(value, list | dict) else value


def run(job: Job, scratch: Path) -> None:
    rows, verdicts = [], []
    for point, folder in zip(job.settings["points"], job.settings["analyses"], strict=True):
        analysis, cells = AnalysisTables(folder), {key: _cell(value) for key, value in point.items()}
        rows.append(cells | summarise(analysis) | {"analysis": folder})
        verdicts += [cells | row | {"analysis": folder} for row in judge(analysis, [])]
    judged = pd.DataFrame(verdicts).drop(columns=["measured_on", "otherwise"])
    for table, output in zip((pd.DataFrame(rows), judged), job.outputs, strict=True):
        write_table(table, scratch / Path(output).name)
