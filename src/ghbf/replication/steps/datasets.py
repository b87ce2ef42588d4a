"""Generate one chunk of datasets, or take it from the authors' archive."""

from pathlib import Path

from ghbf.data.archive import Archive
from ghbf.replication.job import Job
from ghbf.task.sampling import Datasets, generate
from ghbf.task.schedule import Task
from ghbf.task.tables import as_table


def run(job: Job, scratch: Path) -> None:
    task, numbers = Task(**job.settings["task"]), range(job.settings["first"], job.settings["last"] + 1)
    if job.archive and job.settings["outcomes"] == "archive":
        datasets = Datasets(*Archive(Path(job.archive)).datasets(numbers))
    else:
        datasets = generate(task, job.settings["outcomes"], job.settings["seed"], numbers)
    as_table(datasets, task.options).to_parquet(scratch / Path(job.outputs[0]).name, index=False)
