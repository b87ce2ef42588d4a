"""The code, packages and machine that made a result."""

import json
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

from ghbf.base.locations import PACKAGE, WORKFLOW
from ghbf.results.commit import describe_checkout

_PACKAGES = "jax jaxlib optimistix numpy scipy pandas pyarrow matplotlib papermill snakemake jinja2 rocrate"


@cache
def code_version() -> dict[str, Any]:
    stamp = PACKAGE / "commit.json"
    commit = json.loads(stamp.read_text()) if stamp.exists() else describe_checkout(WORKFLOW)
    return {"version": version("ghbf"), **commit}


@cache
def environment() -> dict[str, Any]:
    return {
        "code": code_version(),
        "packages": {"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES.split()},
        "platform": platform.platform(),
    }
