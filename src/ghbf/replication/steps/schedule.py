"""Write the task and its probabilities for Figures 1 to 4."""

from pathlib import Path

import pandas as pd

from ghbf.replication.job import Job
from ghbf.results.folder import write_json
from ghbf.results.tables import write_table
from ghbf.task.sampling import generate
from ghbf.task.schedule import Task
from ghbf.task.tables import spread_out


def run(job: Job, scratch: Path) -> None:
    """A drift differs between datasets, so it is the example's that is written."""
    task = Task(**job.settings["task"])
    truth = generate(
        task, "bernoulli", job.settings.get("seed", 0), [job.settings.get("example_dataset", 1)]
    ).probabilities[0]
    write_table(
        pd.DataFrame({"trial": range(1, task.trials + 1)} | spread_out("probability", truth)),
        scratch / "schedule.csv",
    )
    write_json(job.settings["task"], scratch / "task.json")
