"""Store a user's learner or response beside its results."""

from pathlib import Path

from ghbf.replication.job import Job


def run(job: Job, scratch: Path) -> None:
    (scratch / Path(job.outputs[0]).name).write_bytes(job.settings["text"].encode())
