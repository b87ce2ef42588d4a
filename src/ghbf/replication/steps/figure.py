"""Execute one figure's notebook."""

import os
from pathlib import Path

from ghbf.base.locations import WORKFLOW
from ghbf.replication.job import Job
from ghbf.replication.notebooks import execute_notebook


def run(job: Job, scratch: Path) -> None:
    """The notebook runs from the folder that it will be stored in, so it runs there again in Jupyter."""
    stored = Path(job.outputs[-1])
    stored.parent.mkdir(parents=True, exist_ok=True)
    parameters = job.settings["parameters"] | {"results": os.path.relpath(Path.cwd(), stored.parent)}
    source = WORKFLOW / "notebooks" / f"{job.settings['notebook']}.ipynb"
    execute_notebook(source, scratch / stored.name, parameters, stored.parent, scratch / stored.stem)
