"""One job: what its step is given, and how its files get into the folder, whole and with records."""

import importlib
import os
import time
import traceback
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ghbf.errors import InputError
from ghbf.results.folder import Folder, Origin


@dataclass(frozen=True)
class Job:
    """Paths are within the results folder."""

    step: str
    """The file of `steps` that does the work."""
    wildcards: dict[str, str]
    settings: dict[str, Any]
    fingerprint: str
    outputs: list[str]
    log: str
    inputs: list[str] = field(default_factory=list)
    archive: str | None = None
    """Where the authors' archive is."""

    def chunk_files(self, model: str, part: str) -> list[str]:
        """One model's 'fits', 'parameters' or 'moments'."""
        return [
            f"fits/{self.settings['fits'][model]}/{chunk}.{part}.parquet" for chunk in self.settings["chunks"]
        ]


def perform(root: Path, job: Job) -> None:
    """A step writes each output under its bare name in a scratch folder, and may return its device's name."""
    folder, settings = Folder(root), dict(job.settings)
    outside = {f"{job.archive}/{path}": sha256 for path, sha256 in settings.pop("archive_files", {}).items()}
    with folder.writing(), chdir(root), folder.workspace() as scratch:
        for path in job.inputs:
            if Path(path).stat().st_mtime > time.time():
                os.utime(path)  # Snakemake refuses an output that is older than its input.
        Path(job.log).parent.mkdir(parents=True, exist_ok=True)
        inputs = folder.checksums(job.inputs)
        with (
            Path(job.log).open("w", buffering=1, encoding="utf-8") as log,
            redirect_stdout(log),
            redirect_stderr(log),
        ):
            try:
                device = importlib.import_module(f"ghbf.replication.steps.{job.step}").run(job, scratch)
            except Exception as error:
                print(error if isinstance(error, InputError) else traceback.format_exc())
                raise
        how = device or "cpu", job.fingerprint, job.wildcards, job.log
        origin = Origin(job.step, settings, settings.get("seed"), inputs, outside, *how)
        folder.publish({path: scratch / Path(path).name for path in job.outputs}, origin)
