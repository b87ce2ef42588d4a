"""Write the task and its probabilities for Figures 1 to 4."""

from pathlib import Path

import pandas as pd

from ghbf.pipeline.job import Job
from ghbf.provenance.folder import write_json
from ghbf.tables.datasets import spread_out
from ghbf.tables.results import write_table
from ghbf.task.sampling import generate
from ghbf.task.schedule import Task


def run(job: Job, scratch: Path) -> None:
    """A drift differs between datasets, so it is the example's that is written."""
    task = Task(**job.settings["task"])
    truth = generate(task, "bernoulli", job.seed, [job.settings["example_dataset"] or 1]).probabilities[0]
    write_table(
        pd.DataFrame({"trial": range(1, task.trials + 1)} | spread_out("probability", truth)),
        scratch / "schedule.csv",
    )
    write_json(job.settings["task"], scratch / "task.json")
