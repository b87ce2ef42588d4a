"""Write report.html."""

from pathlib import Path

from ghbf.pipeline.job import Job
from ghbf.reports.replication import replication_report


def run(job: Job, scratch: Path) -> None:
    page = replication_report(Path.cwd(), seed=job.seed, **job.settings)
    (scratch / "report.html").write_text(page, encoding="utf-8")
