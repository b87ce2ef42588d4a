"""Store the whole config beside its results."""

from pathlib import Path

from ghbf.base.settings import write_settings
from ghbf.replication.job import Job


def run(job: Job, scratch: Path) -> None:
    write_settings(job.settings, scratch / "config.yaml")
