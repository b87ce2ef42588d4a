"""`ghbf audit`."""

import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ghbf.cli.options import tell
from ghbf.errors import InputError
from ghbf.results import lineage
from ghbf.results.audit import archive_of, find_problems, locate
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
    depth: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Also show each job up to N steps behind the file, in full."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Give everything, as JSON.")] = False,
) -> None:
    """Check a results folder against its records. The exit status is 1 on any mismatch."""
    folder = Folder(directory)
    problems, paths, said = find_problems(folder), set(folder.records()), dict[str, Any]()
    if depth is not None and not file:
        raise InputError("--depth opens up one file's origin. Name the file after the folder.")
    if file:
        found = lineage.ancestry(folder, path := locate(folder, file))
        paths, remake = set(found), _remake(folder, directory, path)
        records = {f"provenance/{path}.json" for path in paths}
        problems = {path: problem for path, problem in problems.items() if path in paths | records}
        said = {"file": path, "remake": remake, "records": {p: r and asdict(r) for p, r in found.items()}}
        lines = lineage.summary(found, remake) + (
            ["", *lineage.tree(found, depth)] if depth is not None else []
        )
    else:
        said = {"unrecorded": folder.unrecorded()}
        lines = [f"{path}: not written by ghbf, so not checked" for path in said["unrecorded"]]
    if recompute:
        for path, difference in _recompute(folder, paths, archive).items():
            problems[path] = "; ".join(filter(None, [problems.get(path), f"differs: {difference}"]))
    if as_json:
        print(json.dumps(said | {"checked": len(paths), "problems": problems}, indent=1, ensure_ascii=False))
    else:
        # Of one file's many stale ancestors, the causes come first, and a few are enough.
        shown = (
            sorted(problems, key=lambda path: problems[path].startswith("stale"))[:5]
            if file and depth is None
            else problems
        )
        verdict = f"Mismatches: {len(problems)}." if problems else "All match their records."
        print(
            "\n".join(
                [
                    *lines,
                    *(f"{path}: {problems[path]}" for path in shown),
                    f"Files checked: {len(paths)}. {verdict}",
                ]
            )
        )
    if problems:
        raise Exit(1)


def _remake(folder: Folder, directory: Path, path: str) -> str:
    """The command that makes this file afresh, in a new folder."""
    if folder.kind() == "run":
        outside = [file for record in folder.records().values() for file in record.origin.external_inputs]
        archive = ["--archive", str(Path(outside[0]).parents[1])] if outside else []
        return shlex.join(
            ["ghbf", "run", path, "--config", str(directory / "config.yaml"), *archive, "--out", "NEW"]
        )
    try:
        command = ["ghbf", folder.kind(), *_study_arguments(folder), "--out", "../NEW"]
    except InputError as error:
        return str(error)
    return f"cd {shlex.quote(str(directory))} && {shlex.join(command)}"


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
        "--column=category=category": "category" in columns,
    }
    names += [("vary", formula) for formula in config.pop("vary", ())]
    wanted["--covariates=inputs/covariates.csv"] = folder.record("inputs/covariates.csv") is not None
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
    tell(f"Recomputing {len(tables)} tables. Numbers must agree to {TOLERANCE:g}, absolute plus relative.")
    if not (sampled := folder.version() > 1 or folder.kind() != "fit"):
        tell("This study is of format 1, whose draws cannot be repeated. Sampled columns are not compared.")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-P", "-m", "ghbf", *_command(folder, tables, archive), "--out", scratch]
        if subprocess.run(command, cwd=folder.root, stdout=sys.stderr, check=False).returncode:
            raise InputError("The fresh run failed, for the reason above, so nothing was compared.")
        return {
            path: found
            for path in tables
            if (found := difference(folder.root / path, Path(scratch, path), sampled))
        }
