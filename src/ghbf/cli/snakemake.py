"""Calling Snakemake for a command, with its own output kept in a file unless it is what was asked for."""

import io
import json
import re
import shutil
import sys
from contextlib import redirect_stderr, suppress
from typing import Any

from ghbf.base.locations import WORKFLOW
from ghbf.cli.options import tell
from ghbf.results.folder import Folder

LOG = "logs/snakemake.log"
MOST_ERROR_LINES = 30
_CHATTER = re.compile(r"\s+(input|output|jobid|reason|wildcards|resources): |\[\w{3} \w{3} ")


def _report(folder: Folder, said: str, failed: bool, passed_on: bool) -> None:
    ran = "Select jobs to execute" in said
    if ran:
        with suppress(OSError):
            (folder.root / LOG).parent.mkdir(exist_ok=True)
            (folder.root / LOG).write_text(said, encoding="utf-8")
    if passed_on and not ran:
        sys.stderr.write(said)
    elif failed and (trouble := re.search(r"^.*(Error|Exception)", said, re.MULTILINE)):
        lines = [line for line in said[trouble.start() :].splitlines() if line and not _CHATTER.match(line)]
        if len(lines) > MOST_ERROR_LINES:  # A traceback ends with its cause.
            lines[MOST_ERROR_LINES // 4 : -3 * MOST_ERROR_LINES // 4] = ["…"]
        tell("\n".join(lines) + f"\nSnakemake's whole log is {folder.root / LOG}." * ran)
    elif not (failed or ran):
        tell("Nothing to be done: it is all up to date.")


def call_snakemake(
    folder: Folder,
    arguments: list[str],
    config: dict[str, Any],
    passed_on: list[str],
    snakefile: str = "Snakefile",
) -> None:
    """A call that runs nothing, as with --dry-run, leaves no folder that was not there."""
    root, said, failed = folder.root, io.StringIO(), True
    places = ["--snakefile", WORKFLOW / snakefile, "--directory", root]
    places += ["--workflow-profile", WORKFLOW / "profiles" / "default"]
    settings = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in config.items()]
    absent = [path for path in (root / ".snakemake", root, *root.parents) if not path.exists()]
    try:
        with folder.writing():
            (root / ".snakemake").mkdir(parents=True, exist_ok=True)
        with redirect_stderr(said):
            import snakemake.cli

            snakemake.cli.main([*arguments, "--config", *settings, *map(str, places), *passed_on])
    except SystemExit as end:
        if failed := bool(end.code):
            raise
    finally:
        _report(folder, said.getvalue(), failed, bool(passed_on))
        if absent and not any((root / ".snakemake" / "metadata").glob("*")):
            shutil.rmtree(absent[0], ignore_errors=True)
            for path in absent[1:]:
                with suppress(OSError):
                    path.rmdir()
