"""Store the whole config beside its results."""

from pathlib import Path

from ghbf.pipeline.job import Job
from ghbf.settings import write_settings


def run(job: Job, scratch: Path) -> None:
    write_settings(job.settings, scratch / "config.yaml")
