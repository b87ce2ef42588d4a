"""`ghbf audit`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Exit, Option

from ghbf.errors import InputError
from ghbf.results.audit import archive_of, find_problems, lineage, locate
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
    problems, paths = find_problems(folder), set(folder.records())
    if file:
        tree, paths = lineage(folder, locate(folder, file), problems)
        Console().print(tree)
        records = {f"provenance/{path}.json" for path in paths}
        problems = {path: problem for path, problem in problems.items() if path in paths | records}
    else:
        for path in folder.unrecorded():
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


def _study_arguments(folder: Folder) -> list[str]:
    trials, report = folder.record("inputs/trials.csv"), folder.record("report.html")
    if not (trials and report):
        raise InputError("The records of inputs/trials.csv and report.html are needed, and one is missing.")
    config, columns = dict(report.origin.config), trials.origin.config["columns"]
    names = [(option, name) for option in ("model", "response") for name in config.pop(f"{option}s")]
    if lost := [name for _, name in names if name.endswith(".txt")]:
        raise InputError(
            f"{Path(lost[0]).stem} was given as a Python object, so it cannot be run from here. "
            "Give a model as a .py file to make its study recomputable."
        )
    wanted = {
        "--hierarchical": config.pop("hierarchical", False),
        "--population=inputs/population.yaml": folder.kind() == "recover",
        "--reset-on=sequence": "sequence" in columns,
        "--column=interval=interval": "interval" in columns,
    }
    words = [f"--{option.replace('_', '-')}={value}" for option, value in [*names, *config.items()]]
    return [
        "inputs/trials.csv",
        "--priors=inputs/priors.yaml",
        *words,
        *(w for w, needed in wanted.items() if needed),
    ]


def _command(folder: Folder, tables: list[str], archive: Path | None) -> list[str]:
    """The arguments that make these tables again, from within the folder."""
    if folder.kind() != "run":
        return [folder.kind(), *_study_arguments(folder)]
    archive = archive_of(folder, archive)
    return ["run", *tables, "--config", "config.yaml", *(["--archive", str(archive)] if archive else [])]


def _recompute(folder: Folder, paths: set[str], archive: Path | None) -> dict[str, str]:
    from ghbf.results.recompute import TOLERANCE, difference, tables_in

    tables = [path for path in tables_in(folder) if path in paths and (folder.root / path).is_file()]
    if not tables:
        raise InputError("There are no tables to recompute here.")
    print(
        f"Recomputing {len(tables)} tables. Numbers must agree to {TOLERANCE:g}, absolute plus relative.",
        flush=True,
    )
    if not (sampled := folder.version() > 1 or folder.kind() != "fit"):
        print("This study is of format 1, whose draws cannot be repeated. Sampled columns are not compared.")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-P", "-m", "ghbf", *_command(folder, tables, archive), "--out", scratch]
        if subprocess.run(command, cwd=folder.root, stdout=sys.stderr, check=False).returncode:
            raise InputError("The fresh run failed, for the reason above, so nothing was compared.")
        return {
            path: found
            for path in tables
            if (found := difference(folder.root / path, Path(scratch, path), sampled))
        }
