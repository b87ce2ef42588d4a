"""`ghbf fit`, `ghbf simulate`, `ghbf recover` and `ghbf power`.

Each works on a study: some trials, with the models and settings to apply to them. A design is a table of
trials for simulated subjects to play.

Their options are declared in `ghbf.study.settings`, and `with_flags` adds them to each command. Whatever
needs JAX or pandas is imported inside the functions, so that --help is quick.
"""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Exit, Option

from ghbf.base.spelling import option, together
from ghbf.base.whole_files import draft_of
from ghbf.cli.flags import keywords_from_flags, with_flags
from ghbf.cli.printing import print_table, tell, warn
from ghbf.errors import InputError
from ghbf.jobs.progress import Progress
from ghbf.results.folder import Folder
from ghbf.study.output.layout import REPORT
from ghbf.study.settings import StudySettings

if TYPE_CHECKING:
    import pandas as pd

    from ghbf.jobs.workers import Workers
    from ghbf.study.fitting.plan import Plan
    from ghbf.study.output.results import FitResult, PowerResult, RecoveryResult
    from ghbf.study.prepare.study import Study

Result = TypeVar("Result", "FitResult", "RecoveryResult", "PowerResult")

TrialFiles = Annotated[
    list[Path], Argument(metavar="FILE", help="Text files, workbooks or JSON, with one trial in each row.")
]
DesignFiles = Annotated[
    list[Path] | None,
    Argument(metavar="FILE", help="Trials whose outcomes and rewards to use, if not the paper's task."),
]
OutFolder = Annotated[Path, Option(metavar="DIR", help="The results folder.")]
OutFile = Annotated[Path, Option(metavar="FILE", help="A new CSV file.")]


@with_flags("fit")
def fit(files: TrialFiles, out: OutFolder, **flags: Any) -> None:
    """Fit learners to your own trials, and compare them. Options after -- run the fits through Snakemake."""
    settings = StudySettings.for_command("fit", keywords_from_flags("fit", flags))

    # Typer takes whatever follows -- for more files.
    snakemake_options = _options_after_dashes(sys.argv)
    trial_files = files[: len(files) - len(snakemake_options)]

    from ghbf.study.output.drawing_workers import DrawingWorkers
    from ghbf.study.prepare.early_reading import read_early

    with Progress.on_stream().reading():
        already_read = read_early(trial_files, settings)

    with DrawingWorkers(settings, is_command=True) as workers:
        if already_read is not None:  # They then start on the other cores while this one imports JAX.
            workers.start(already_read.table["subject"].nunique())

        from ghbf.study.fitting.analysis import run_study
        from ghbf.study.prepare.request import prepare_fit

        with Progress.on_stream().reading():
            study = prepare_fit(trial_files, settings, already_read)
        del already_read  # It may be large.
        workers.start(len(study.observed.subjects))

        def compute(folder: Folder) -> "FitResult":
            on_cluster = partial(_run_through_snakemake, folder, snakemake_options)
            return run_study(
                study, Progress.on_stream(), folder.root, on_cluster if snakemake_options else None
            )

        result = _compute_and_save("fit", out, study, compute, workers.processes)

    _print_summary(
        study, result, [result.group, result.population, result.correlations, result.reliability], out
    )


@with_flags("simulate")
def simulate(out: OutFile, files: DesignFiles = None, **flags: Any) -> None:
    """Write the trials of simulated subjects, for `ghbf fit` to read."""
    keywords = keywords_from_flags("simulate", flags)
    settings = StudySettings.for_command("simulate", keywords)
    if os.path.lexists(out):
        raise InputError(f"{out} exists. Remove it, or choose another --out.")

    from ghbf.study import api

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        trials = api.simulate(files or None, **keywords)
    warn(str(warning.message) for warning in caught)
    _write_whole(trials, out)

    fit_command = together("ghbf fit FILE --out DIR", *_flags_to_fit(trials, settings))
    print(
        f"Wrote {len(trials):,} trials of {settings.subjects:,} subjects to {out}. "
        f"Fit them with: {fit_command}"
    )


@with_flags("recover")
def recover(out: OutFolder, files: DesignFiles = None, **flags: Any) -> None:
    """Find which parameters and models your design can tell apart."""
    settings = StudySettings.for_command("recover", keywords_from_flags("recover", flags))

    from ghbf.study.prepare.request import prepare_recovery
    from ghbf.study.simulation.recovery import run_recovery

    study = prepare_recovery(files or None, settings)

    def compute(folder: Folder) -> "RecoveryResult":
        return run_recovery(study, Progress.on_stream())

    result = _compute_and_save("recover", out, study, compute)
    _print_summary(study, result, [result.recovery], out)


@with_flags("power")
def power(out: OutFolder, files: DesignFiles = None, **flags: Any) -> None:
    """Find how many subjects and trials detect a difference between groups or conditions."""
    settings = StudySettings.for_command("power", keywords_from_flags("power", flags))

    from ghbf.numerics.devices import on_device
    from ghbf.study.power.analysis import run_power
    from ghbf.study.power.request import prepare_power

    with on_device("cpu"):  # Preparing times the model.
        study = prepare_power(files or None, settings)

    def compute(folder: Folder) -> "PowerResult":
        return run_power(study, Progress.on_stream())

    result = _compute_and_save("power", out, study, compute)
    _print_summary(study, result, [result.power], out)


def _compute_and_save(
    kind: str,
    out: Path,
    study: "Study",
    compute: Callable[[Folder], Result],
    drawing_workers: "Workers | None" = None,
) -> Result:
    """Lock the folder, say what was read, and only then compute, so that a mistake costs no time."""
    from ghbf.numerics.devices import on_device
    from ghbf.study.output import storage

    with Folder(out).claimed(kind) as folder, on_device("cpu"), folder.writing():
        storage.check_destination(folder, study)
        notice = storage.replacement_notice(folder)
        if notice is not None:
            tell(notice)
        print("\n".join(study.observed.notes), flush=True)
        warn(study.observed.warnings)

        result = compute(folder)
        tell("Writing the tables and the report")
        edits_set_aside = result._store(folder, Progress.on_stream(), drawing_workers)
    warn(edits_set_aside)
    return result


def _print_summary(study: "Study", result: Result, tables: Sequence["pd.DataFrame"], out: Path) -> None:
    """Print these tables, and the notes and warnings that were not printed before the fits."""
    from ghbf.study.fitting.warning_types import UrgentWarning

    observed = study.observed
    new_warnings = [warning for warning in result.warnings if warning not in observed.warnings]

    # A warning that the tables cannot be trusted stands above them, and the others below.
    warn(warning for warning in new_warnings if isinstance(warning, UrgentWarning))
    for note in result.notes:
        if note not in observed.notes:
            print(note)
    for table in tables:
        print_table(table)
    warn(warning for warning in new_warnings if not isinstance(warning, UrgentWarning))
    if observed.warnings:
        warn(["see also what was said of the trials before the fits."])
    print(f"Results are in {out}. Start with {out / REPORT}.")


def _options_after_dashes(arguments: list[str]) -> list[str]:
    """The arguments after --, if they are options. They may instead be files whose names start with -."""
    if "--" not in arguments:
        return []
    after_dashes = arguments[arguments.index("--") + 1 :]
    if not after_dashes:
        return []
    first = after_dashes[0]
    is_option = first.startswith("-") and not Path(first).exists()
    return after_dashes if is_option else []


def _run_through_snakemake(folder: Folder, snakemake_options: list[str], plan: "Plan") -> None:
    """Have Snakemake run the plan's pending jobs. Their results arrive in the folder's cache."""
    from ghbf.cli.snakemake import LOG, call_snakemake
    from ghbf.study.fitting.cluster import prepare

    plan_file = prepare(plan, folder)
    if plan_file is None:
        return
    tell(f"Snakemake has {len(plan.pending_jobs()):,} jobs to run. Its log will be {folder.root / LOG}.")
    arguments = ["all", "--cores", str(plan.study.settings.cores or "all")]
    call_snakemake(folder, arguments, {"plan": str(plan_file)}, snakemake_options, "workflow/study.smk")
    if plan.pending_jobs():  # Snakemake succeeded without running them, as under --dry-run.
        raise Exit


def _write_whole(table: "pd.DataFrame", file: Path) -> None:
    """Write a CSV file under another name first, so that an interruption leaves no half of one."""
    from ghbf.results.tables import write_table

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(file) as draft:
            write_table(table, draft)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Choose another --out.") from None


def _flags_to_fit(trials: "pd.DataFrame", settings: StudySettings) -> list[str]:
    """The flags with which `ghbf fit` reads simulated trials as they were meant."""
    from ghbf.models.catalogue import find_learner

    flags = []
    brings_response = find_learner(settings.model).response is not None
    if brings_response or settings.model.endswith(".py"):  # It may declare columns, which only it would read.
        flags.append(option("model", settings.model))
    if settings.response:
        flags.append(option("response", settings.response))
    elif "outcome_2" in trials and not brings_response:
        flags.append(option("response", "choose_arm"))
    if "sequence" in trials:
        flags.append(option("reset-on", "sequence"))
    flags += [option("column", f"{role}={role}") for role in trials.filter(regex=r"^option_\d+$")]
    if "interval" in trials:
        flags.append(option("column", "interval=interval"))
    for formula in settings.vary:
        flags.append(option("vary", formula))
    return flags
