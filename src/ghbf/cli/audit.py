"""`ghbf audit`: check a results folder against its records, trace a file or a number, or compute again."""

import json
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ghbf.errors import InputError
from ghbf.results.audit import Fault, Problem, archive_of, find_problems, locate, recorded_archive
from ghbf.results.edits import EDITED
from ghbf.results.folder import Folder
from ghbf.results.lineage import Lineage, remake_line, summary, trace, tree
from ghbf.results.records import record_path
from ghbf.results.wording import counted
from ghbf.study.output.command import recompute_arguments
from ghbf.study.output.layout import TABLES, table_path

MOST_STALE_NAMED = 3
MOST_MISMATCHES_ABOVE_A_TRACE = 5


@dataclass(frozen=True)
class Findings:
    """What an audit found. Each mapping is by the file's path within the folder."""

    checked: Collection[str]
    problems: Mapping[str, Problem]
    differences: Mapping[str, str]
    """How each table differs from that of a fresh run. It is empty without --recompute."""

    def mismatches(self) -> dict[str, str]:
        """Everything that is wrong with each file, in words."""
        texts = {path: str(problem) for path, problem in self.problems.items()}
        for path, difference in self.differences.items():
            differs = f"differs: {difference}"
            texts[path] = f"{texts[path]}; {differs}" if path in texts else differs
        return texts


def audit(
    directory: Annotated[Path, Argument(metavar="DIR", help="A results folder.")],
    file: Annotated[Path | None, Argument(help="Show where this file came from.")] = None,
    value: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Show where this number came from. Point at one in the report for its name."
        ),
    ] = None,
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
    folder = Folder.open(directory)
    if depth is not None and file is None:
        raise InputError("--depth shows the jobs behind one file. Name the file after the folder.")
    if value is not None:
        if file is not None:
            raise InputError("Name either a file or a --value. A number's name already says where it is.")
        _audit_value(folder, directory, value, recompute, archive, as_json)
        return
    lineage = None if file is None else trace(folder, locate(folder, file))

    checked = set(folder.records() if lineage is None else lineage.records)
    problems = find_problems(folder)
    if lineage is not None:
        problems = _problems_of(checked, problems)
    differences = _recompute(folder, checked, archive) if recompute else {}
    findings = Findings(checked, problems, differences)

    if as_json:
        print(json.dumps(_as_json(folder, directory, lineage, findings), indent=1, ensure_ascii=False))
    elif lineage is None:
        print(*_folder_lines(folder, directory, findings), sep="\n")
    else:
        print(*_file_lines(folder, directory, lineage, depth, findings), sep="\n")
    if findings.mismatches():
        raise Exit(1)


def _audit_value(
    folder: Folder, directory: Path, name: str, recompute: bool, archive: Path | None, as_json: bool
) -> None:
    """Trace one number, and check the files that it rests on."""
    from ghbf.replication.tracing import account  # It imports pandas, which would slow `ghbf --help`.
    from ghbf.replication.tracing.trace import trace_value

    if folder.kind() != "run":
        table = table_path(TABLES[folder.kind()][0])
        raise InputError(
            f"--value traces the numbers of a replication, but 'ghbf {folder.kind()}' made this folder. "
            f"Trace the table that holds the number: {shlex.join(['ghbf', 'audit', str(directory), table])}"
        )
    all_problems = find_problems(folder)
    try:
        traced = trace_value(folder, name)
    except InputError as error:  # A changed or missing file may be why the number cannot be found.
        mismatches = _mismatches_above_a_trace(folder, directory, Findings([], all_problems, {}))
        raise InputError("\n".join([*mismatches, str(error)])) from None

    differences = _recompute(folder, traced.files, archive) if recompute else {}
    findings = Findings(traced.files, _problems_of(traced.files, all_problems), differences)
    remake = _remake_command(folder, directory, traced.file)
    if as_json:
        content = {"remake": remake, "checked": len(findings.checked), "problems": findings.mismatches()}
        print(json.dumps(account.as_json(traced) | content, indent=1, ensure_ascii=False))
    else:
        verdict = _verdict(findings) + (" The number itself fails its check." if traced.differs else "")
        mismatches = _mismatches_above_a_trace(folder, directory, findings)
        print(*mismatches, *account.as_lines(traced), remake_line(remake), verdict, sep="\n")
    if findings.mismatches() or traced.differs:
        raise Exit(1)


def _problems_of(paths: Collection[str], problems: Mapping[str, Problem]) -> dict[str, Problem]:
    """The problems of these files, of their records, and of any file that made one of them stale."""
    causes = [problems[path].cause for path in paths if path in problems]
    relevant = {*paths, *map(record_path, paths), *causes}
    return {path: problem for path, problem in problems.items() if path in relevant}


# What is printed


def _as_json(folder: Folder, directory: Path, lineage: Lineage | None, findings: Findings) -> dict[str, Any]:
    content: dict[str, Any] = {}
    if lineage is None:
        content["unrecorded"] = folder.unrecorded()
        content["set_aside"] = folder.files_set_aside()
    else:
        content["file"] = lineage.path
        content["remake"] = _remake_command(folder, directory, lineage.path)
        content["records"] = {
            path: None if record is None else asdict(record) for path, record in lineage.records.items()
        }
    content["checked"] = len(findings.checked)
    content["problems"] = findings.mismatches()
    return content


def _folder_lines(folder: Folder, directory: Path, findings: Findings) -> list[str]:
    lines = [
        *_direct_mismatches(findings),
        *_advice(folder, directory, findings.problems),
        *_stale_summaries(findings.problems),
    ]
    lines += [f"{path}: not written by ghbf, so not checked" for path in folder.unrecorded()]
    set_aside = folder.files_set_aside()
    if set_aside:
        lines.append(
            f"{EDITED}/: holds {counted(len(set_aside), 'edited file')}, which earlier runs set aside"
        )
    return [*lines, _verdict(findings)]


def _file_lines(
    folder: Folder, directory: Path, lineage: Lineage, depth: int | None, findings: Findings
) -> list[str]:
    lines = _mismatches_above_a_trace(folder, directory, findings)
    lines += summary(lineage, _remake_command(folder, directory, lineage.path))
    if depth is not None:
        lines += ["", *tree(lineage, depth)]
    return [*lines, _verdict(findings)]


def _mismatches_above_a_trace(folder: Folder, directory: Path, findings: Findings) -> list[str]:
    """The first few files that are wrong, what to do about them, and a blank line."""
    mismatches = _direct_mismatches(findings) or _stale_summaries(findings.problems)
    if not mismatches:
        return []
    lines = mismatches[:MOST_MISMATCHES_ABOVE_A_TRACE]
    if len(mismatches) > len(lines):
        lines.append(f"There are {len(mismatches) - len(lines):,} more, which --json lists.")
    return [*lines, *_advice(folder, directory, findings.problems), ""]


def _direct_mismatches(findings: Findings) -> list[str]:
    """A line for each file that is wrong in itself, and not merely stale."""
    stale = {path for path, problem in findings.problems.items() if problem.fault is Fault.STALE}
    merely_stale = stale - set(findings.differences)
    return [f"{path}: {text}" for path, text in findings.mismatches().items() if path not in merely_stale]


def _stale_summaries(problems: Mapping[str, Problem]) -> list[str]:
    """A line for each file that made others stale, since one edit can do that to hundreds."""
    stale_by_cause = defaultdict(list)
    for path, problem in problems.items():
        if problem.fault is Fault.STALE:
            stale_by_cause[problem.cause].append(path)

    lines = []
    for cause, paths in stale_by_cause.items():
        names = ", ".join(paths[:MOST_STALE_NAMED])
        if len(paths) > MOST_STALE_NAMED:
            names += f" and {len(paths) - MOST_STALE_NAMED:,} more (--json lists them all)"
        lines.append(f"Stale because of {cause} ({counted(len(paths), 'file')}): {names}")
    return lines


def _advice(folder: Folder, directory: Path, problems: Mapping[str, Problem]) -> list[str]:
    if not problems:
        return []
    if folder.kind() == "run":
        command = shlex.join(["ghbf", "run", "--out", str(directory)])
        lines = [f"To make the folder whole again, run: {command}"]
    else:
        lines = [f"To make the folder whole again, repeat the 'ghbf {folder.kind()}' command that made it."]

    changed = [path for path, problem in problems.items() if problem.fault is Fault.CHANGED]
    if folder.kind() == "run" and "config.yaml" in changed:
        changed.remove("config.yaml")
        lines.append(
            "That run will follow the edited config.yaml. To keep the old results, undo the edit instead."
        )
    if any(folder.record_file(path).exists() for path in changed):
        lines.append(
            f"Your edits will not be lost: each changed result is first moved to {directory / EDITED}."
        )
    return lines


def _verdict(findings: Findings) -> str:
    mismatches = findings.mismatches()
    outcome = f"Mismatches: {len(mismatches)}." if mismatches else "All match their records."
    return f"Files checked: {len(findings.checked)}. {outcome}"


def _remake_command(folder: Folder, directory: Path, path: str) -> str:
    """The shell command that makes a file afresh in a folder called NEW, or why there is no such command."""
    if folder.kind() == "run":
        words = ["ghbf", "run", path, "--config", str(directory / "config.yaml")]
        words += _archive_flag(recorded_archive(folder))
        return shlex.join([*words, "--out", "NEW"])
    try:
        words = ["ghbf", folder.kind(), *recompute_arguments(folder), "--out", "../NEW"]
    except InputError as error:
        return str(error)
    return f"cd {shlex.quote(str(directory))} && {shlex.join(words)}"


def _archive_flag(archive: Path | None) -> list[str]:
    return [] if archive is None else ["--archive", str(archive)]


# Recomputing


def _recompute(folder: Folder, paths: Collection[str], archive: Path | None) -> dict[str, str]:
    """Make the tables among these files again in a scratch folder, and say how each that differs does so."""
    from ghbf.results import recompute  # It imports pandas, which would slow `ghbf --help`.

    tables = [
        path for path in recompute.tables_in(folder) if path in paths and (folder.root / path).is_file()
    ]
    if not tables:
        raise InputError("There are no tables to recompute here.")
    print(
        f"Recomputing {counted(len(tables), 'table')}. "
        f"Numbers must agree to {recompute.TOLERANCE:g}, absolute plus relative.",
        file=sys.stderr,
    )
    compare_draws = recompute.draws_are_repeatable(folder)
    if not compare_draws:
        print(
            "This study is of format 1, whose draws cannot be repeated. Sampled columns are not compared.",
            file=sys.stderr,
        )

    differences = {}
    with tempfile.TemporaryDirectory() as scratch:
        _run_afresh(folder, tables, archive, Path(scratch))
        if compare_draws and recompute.agrees_on_other_draws(folder.root, Path(scratch)):
            print(recompute.OTHER_DRAWS, file=sys.stderr)
            compare_draws = False
        for path in tables:
            comparison = recompute.compare(folder.root / path, Path(scratch, path), compare_draws)
            for notice in comparison.notices:
                print(notice, file=sys.stderr)
            if comparison.difference is not None:
                differences[path] = comparison.difference
    return differences


def _run_afresh(folder: Folder, tables: list[str], archive: Path | None, out: Path) -> None:
    """Run the folder's command on the settings and inputs that the folder stores."""
    if folder.kind() == "run":
        arguments = [*tables, "--config", "config.yaml", *_archive_flag(archive_of(folder, archive))]
    else:
        arguments = [*recompute_arguments(folder), "--figures=none"]
    # With -P, Python imports nothing from the working directory, which is the folder under audit.
    command = [sys.executable, "-P", "-m", "ghbf", folder.kind(), *arguments, "--out", str(out)]
    finished = subprocess.run(command, cwd=folder.root, stdout=sys.__stderr__, check=False)
    if finished.returncode != 0:
        raise InputError("The fresh run failed, for the reason above, so nothing was compared.")
