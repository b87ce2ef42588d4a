"""One unit of work in the DAG, as the plan describes it and a step receives it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    rule: str
    name: str
    """The rule and its wildcards, joined by '/'."""
    outputs: list[str]
    inputs: dict[str, list[str]]
    """Paths within the results folder, by the part that they play."""
    settings: dict[str, Any]
    """The slice of the config that this job needs, and no more."""
    seed: int
    fingerprint: str
    archive: str | None = None
    """Where the authors' archive is. Only the checksums below count towards the fingerprint."""
    external_inputs: dict[str, str] = field(default_factory=dict)

    @property
    def input_paths(self) -> list[str]:
        return list(dict.fromkeys(path for paths in self.inputs.values() for path in paths))


def job_file(name: str) -> str:
    """Where, in the results folder, a job's description waits for its step."""
    return f".jobs/{name}.json"


def read_job(root: Path, name: str) -> Job:
    return Job(**json.loads((root / job_file(name)).read_text()))
