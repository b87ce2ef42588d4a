"""`ghbf audit`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Exit, Option

from ghbf.errors import InputError
from ghbf.results.audit import find_problems, lineage, locate, unrecorded
from ghbf.results.folder import Folder


def audit(
    directory: Annotated[Path, Argument(metavar="DIR", help="A results folder.")],
    file: Annotated[Path | None, Argument(help="Show where this file came from.")] = None,
    recompute: Annotated[
        bool, Option("--recompute", help="Run it again in a scratch folder, and compare.")
    ] = False,
    archive: Annotated[
        Path | None, Option(help="For --recompute: where the authors' archive is now.")
    ] = None,
) -> None:
    """Check a results folder against its records. The exit status is 1 on any mismatch."""
    folder = Folder(directory)
    problems, paths = find_problems(folder), set(folder.recorded())
    if file:
        tree, paths = lineage(folder, locate(folder, file), problems)
        Console().print(tree)
        records = {f"provenance/{path}.json" for path in paths}
        problems = {path: problem for path, problem in problems.items() if path in paths | records}
    else:
        for path in unrecorded(folder):
            print(f"{path}: not written by ghbf, so not checked")
    if recompute:
        for path, difference in _recompute(folder, paths, archive).items():
            problems[path] = "; ".join(filter(None, [problems.get(path), f"differs: {difference}"]))
    for path, problem in problems.items():
        print(f"{path}: {problem}")
    print(
        f"Files checked: {len(paths)}. "
        + (f"Mismatches: {len(problems)}." if problems else "All match their records.")
    )
    if problems:
        raise Exit(1)


def _command(folder: Folder, tables: list[str], archive: Path | None) -> list[str]:
    """The arguments that make these tables again, from what the folder holds."""
    if folder.kind() != "run":
        from ghbf.study import storage

        return storage.arguments(folder)
    arguments = ["run", *tables, "--config", "config.yaml"]
    records = filter(None, map(folder.record, folder.recorded()))
    outside = next((path for record in records for path in record.origin.external_inputs), None)
    if outside:
        archive = archive or Path(outside).parents[1]
        if not archive.is_dir():
            raise InputError(
                f"These results used the archive at {archive}. Say where it is now with --archive."
            )
        arguments += ["--archive", str(archive.absolute())]
    return arguments


def _recompute(folder: Folder, paths: set[str], archive: Path | None) -> dict[str, str]:
    from ghbf.results.recompute import TOLERANCE, difference, tables_in

    tables = [path for path in tables_in(folder) if path in paths and (folder.root / path).is_file()]
    if not tables:
        raise InputError("There are no tables to recompute here.")
    print(
        f"Recomputing {len(tables)} tables. Numbers must agree to {TOLERANCE:g}, absolute plus relative.",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-P", "-m", "ghbf", *_command(folder, tables, archive), "--out", scratch]
        if subprocess.run(command, cwd=folder.root, stdout=sys.stderr, check=False).returncode:
            raise InputError("The fresh run failed, for the reason above, so nothing was compared.")
        return {
            path: found for path in tables if (found := difference(folder.root / path, Path(scratch, path)))
        }
