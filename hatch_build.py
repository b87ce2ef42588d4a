"""Stamp a built package with the commit it came from, for the provenance records."""

import json
import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StampCommit(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        package = Path(self.root, "src", "ghbf")
        if version == "editable" or (package / "commit.json").exists():
            return
        describe = runpy.run_path(str(package / "results" / "commit.py"))["describe_checkout"]
        stamp = Path(self.scratch.name, "commit.json")
        stamp.write_text(json.dumps(describe(Path(self.root))))
        prefix = "src/" if self.target_name == "sdist" else ""
        build_data["force_include"][str(stamp)] = f"{prefix}ghbf/commit.json"

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self.scratch.cleanup()
