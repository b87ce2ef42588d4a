"""What the Snakefile needs: the folder, each rule's inputs, and what to do before and after a run.

The provenance records decide what is stale. Unlike Snakemake's own metadata and file times, they travel with
a copied folder and survive a kill. A stale job gets a freshly written input, and a fresh job ancient ones.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

from snakemake.io import ancient

from ghbf.data.archive import Archive
from ghbf.errors import InputError
from ghbf.numerics.devices import use_device
from ghbf.replication.config import load_config
from ghbf.replication.job import job_file, read_job
from ghbf.replication.plan import Plan
from ghbf.results.crate import write_crate
from ghbf.results.folder import CRATE, Folder, write_json

_FOLDER_VARIABLE = "GHBF_RESULTS_FOLDER"
"""Tells the Snakemake of a job on a cluster's node where the results are."""


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(1) from None


class Session:
    opened_by_command: ClassVar["Session | None"] = None
    """`ghbf run` opens the session itself, and the Snakefile finds it here."""

    def __init__(self, root: Path, plan: Plan | None) -> None:
        """Claim the folder and find the stale jobs. A cluster's node has no plan, and does neither."""
        self.folder, self.plan = Folder(root), plan
        self.stale: set[str] = set()
        if plan:
            self.folder.claim("run")
            os.environ[_FOLDER_VARIABLE] = str(self.folder.root)
            self._find_stale(plan)

    @staticmethod
    def make_plan(changes: dict[str, Any], archive: Path | str | None) -> Plan:
        """Check the config and the archive. Nothing is written."""
        return Plan(load_config(changes), Archive(Path(str(archive))) if archive else None)

    @classmethod
    def for_snakefile(cls, workflow: Any, config: dict[str, Any]) -> "Session":
        changes = dict(config)
        out, archive = str(changes.pop("out", "results")), changes.pop("archive", None)
        root = Path("." if workflow.overwrite_workdir else out)
        with _without_traceback():
            if not workflow.is_main_process:
                return cls(Path(os.environ[_FOLDER_VARIABLE]), None)
            if cls.opened_by_command and config:
                raise InputError("Give settings to 'ghbf run' in its own --config FILE, not after '--'.")
            return cls.opened_by_command or cls(root, cls.make_plan(changes, archive))

    def _find_stale(self, plan: Plan) -> None:
        for name, job in plan.jobs.items():
            actual = self.folder.checksums(job.outputs)
            records = {path: self.folder.record(path) for path in job.outputs}
            fresh = all(
                r and r.origin.fingerprint == job.fingerprint and r.sha256 == actual.get(p)
                for p, r in records.items()
            )
            if not fresh or any(plan.maker[path].name in self.stale for path in job.input_paths):
                self.stale.add(name)
        # Snakemake calls `start` and `finish` only if it has a job to run.
        if not (self.folder.root / CRATE).exists() or set(self.folder.recorded()) - set(plan.maker):
            self.stale.add("config")
        for name, job in plan.jobs.items():
            write_json(asdict(job), self.folder.root / job_file(name))

    def inputs(self, pattern: str) -> Callable[[Any], list[str]]:
        """The input function of the rule whose jobs are named by this pattern of wildcards."""

        def paths(wildcards: Any) -> list[str]:
            name = pattern.format(**wildcards)
            needed = read_job(self.folder.root, name).input_paths
            if name not in self.stale:
                return [ancient(path) for path in needed]
            return [*needed, job_file(name), *([] if name == "config" else ["config.yaml"])]

        return paths

    def target(self, name: str) -> list[str]:
        return self.plan.targets[name] if self.plan else []

    def gpus(self, wildcards: Any) -> int:
        """How many GPUs a fit needs."""
        return int(
            read_job(self.folder.root, f"fit/{wildcards.key}/{wildcards.chunk}").settings["device"] == "gpu"
        )

    def start(self, local: bool) -> None:
        """Remove every result that is stale or no longer planned, whatever the target."""
        assert self.plan
        if local and self.plan.top.compute.device == "gpu":
            with _without_traceback():
                use_device("gpu")
        (self.folder.root / CRATE).unlink(missing_ok=True)
        fresh = {path for path, job in self.plan.maker.items() if job.name not in self.stale}
        self.folder.discard(set(self.folder.recorded()) - fresh)
        for folder, suffix in (("logs", ".log"), (".jobs", ".json")):
            files = (
                file.relative_to(self.folder.root) for file in (self.folder.root / folder).rglob(f"*{suffix}")
            )
            self.folder.discard(
                [f"{f}" for f in files if "/".join(f.parts[1:]).removesuffix(suffix) not in self.plan.jobs]
            )

    def finish(self) -> None:
        write_crate(self.folder)
        shutil.rmtree(self.folder.scratch, ignore_errors=True)
