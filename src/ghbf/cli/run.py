"""`ghbf run`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ghbf.base.locations import WORKFLOW
from ghbf.errors import InputError, suggest

TARGETS = ("all", "tables", "figures", "robustness")


def run(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[TARGET] [-- SNAKEMAKE ARGUMENTS]",
            help="all (the default), tables, figures or robustness.",
        ),
    ] = None,
    config: Annotated[
        Path | None, Option(help="A YAML file of what differs from the default config.")
    ] = None,
    out: Annotated[Path, Option(help="The results folder.")] = Path("results"),
    cores: Annotated[str, Option(metavar="N", help="How many jobs to run at once.")] = "all",
    archive: Annotated[Path | None, Option(help="Use the authors' datasets, from this folder.")] = None,
) -> None:
    """Run the replication: datasets, fits, tables, figures and the report. Only what is stale is redone."""
    import snakemake.cli

    from ghbf.base.settings import read_settings
    from ghbf.replication.session import Session

    passed_on = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    targets = (words or [])[: len(words or []) - len(passed_on)] or ["all"]
    if cores != "all" and not (cores.isdecimal() and int(cores) > 0):
        raise InputError(f"--cores must be a whole number above 0, or 'all', not '{cores}'.")
    plan = Session.make_plan(read_settings(config) if config else {}, archive)
    for target in targets:
        if target not in TARGETS and target not in plan.maker:
            raise InputError(
                f"There is no target '{target}'. {suggest(target, TARGETS)} A result's path works too."
            )
    if "robustness" in targets and not plan.config.variations:
        raise InputError("robustness: this config has no variations. Add some, or choose another target.")

    session = Session.opened_by_command = Session(out, plan)
    places = ["--snakefile", WORKFLOW / "Snakefile", "--directory", session.folder.root]
    places += ["--workflow-profile", WORKFLOW / "profiles" / "default"]
    try:
        snakemake.cli.main([*targets, *map(str, places), "--cores", cores, *passed_on])
    except SystemExit as end:
        if end.code:
            raise
    report = out / "report.html"
    print(
        f"Results are in {out}."
        + (f" Start with {report}." if (session.folder.root / report.name).exists() else "")
    )
