"""What every rule runs: `python -m ghbf.replication.step logs/JOB.log`, inside the results folder."""

import gc
import importlib
import sys
from pathlib import Path

from ghbf.errors import InputError
from ghbf.replication.job import read_job
from ghbf.results.folder import Folder, Origin


def run_job(name: str) -> None:
    """A step writes each output under its bare name in a scratch folder, and may return its device's name."""
    folder = Folder(Path.cwd())
    with folder.workspace(name) as scratch:
        job = read_job(folder.root, name)
        inputs = folder.checksums(job.input_paths)
        # Libraries' objects live to the end, so the collector need never look at them.
        gc.disable()
        step = importlib.import_module(f"ghbf.replication.steps.{job.rule}")
        gc.freeze()
        gc.enable()
        device = step.run(job, scratch) or "cpu"
        external = {f"{job.archive}/{path}": sha256 for path, sha256 in job.external_inputs.items()}
        origin = Origin(job.rule, job.settings, job.seed, inputs, external, device, job.fingerprint)
        folder.publish({path: scratch / Path(path).name for path in job.outputs}, origin)


if __name__ == "__main__":
    try:
        run_job(sys.argv[1].removeprefix("logs/").removesuffix(".log"))
    except InputError as error:
        sys.exit(f"Error: {error}")
