"""Execute one figure's notebook."""

import os
from pathlib import Path

from ghbf.base.locations import WORKFLOW
from ghbf.replication.job import Job
from ghbf.replication.notebooks import execute_notebook


def run(job: Job, scratch: Path) -> None:
    """The notebook runs from the folder that it will be stored in, so it runs there again in Jupyter."""
    name, home = job.settings["notebook"], Path(job.outputs[-1]).parent
    home.mkdir(parents=True, exist_ok=True)
    paths = {"results": os.path.relpath(Path.cwd(), home), "save_as": os.path.relpath(scratch / name, home)}
    source = WORKFLOW / "notebooks" / f"{name}.ipynb"
    execute_notebook(source, scratch / source.name, job.settings["parameters"] | paths, home)
