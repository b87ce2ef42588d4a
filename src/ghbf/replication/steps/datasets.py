"""Generate one chunk of datasets, or take it from the authors' archive."""

from pathlib import Path

from ghbf.data.archive import Archive
from ghbf.replication.job import Job
from ghbf.task.sampling import Datasets, generate, hidden_states
from ghbf.task.schedule import Task
from ghbf.task.tables import as_table, state_columns


def run(job: Job, scratch: Path) -> None:
    task, numbers = Task(**job.settings["task"]), range(job.settings["first"], job.settings["last"] + 1)
    if job.archive and job.settings["outcomes"] == "archive":
        datasets = Datasets(*Archive(Path(job.archive)).datasets(numbers))
    else:
        datasets = generate(task, job.settings["outcomes"], job.settings["seed"], numbers)
    table = as_table(datasets, task.options)
    if task.generative:
        table = table.assign(**state_columns(*hidden_states(task.generative, job.settings["seed"], numbers)))
    table.to_parquet(scratch / Path(job.outputs[0]).name, index=False)
