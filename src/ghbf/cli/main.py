"""The `ghbf` command. Each subcommand imports what it needs when it runs, so that --help is quick."""

import atexit
import os
import shutil
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from typing import Annotated

import typer
from platformdirs import user_cache_path

from ghbf.base import running_code
from ghbf.base.call_stack import call_with_room
from ghbf.base.locations import HOW_TO_GET_ARCHIVE
from ghbf.base.memory import collect_rarely
from ghbf.base.spelling import command_line
from ghbf.cli.audit import audit
from ghbf.cli.compare import compare
from ghbf.cli.models import models
from ghbf.cli.run import run
from ghbf.cli.study import fit, power, recover, simulate
from ghbf.errors import InputError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for command in (run, audit, compare, fit, simulate, recover, power, models):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ghbf {version('ghbf')}")
        raise typer.Exit


@app.callback()
def _options_before_the_subcommand(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Replicate Zhu et al. (2022), audit the results, and fit your own trials."""


def start() -> None:
    """What the shell calls. Nothing has run in this process yet that could have changed the package."""
    with running_code.trusting_the_files():
        main()


def main() -> None:
    """Run the command. A mistake of the user's ends it with a message and status 1, not a traceback."""
    collect_rarely()
    # Our matrices are too small for BLAS's threads, which would each spin for a while when NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _ensure_writable_cache()
    try:
        _refuse_archive_without_path(sys.argv)
        with command_line():
            call_with_room(partial(app, prog_name="ghbf"))
    except InputError as error:
        sys.exit(f"Error: {error}")


def _ensure_writable_cache() -> None:
    """Snakemake and Matplotlib need a cache folder. If the user's is read-only, give them a temporary one."""
    try:
        user_cache_path().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=user_cache_path()).close()
    except OSError:
        temporary_cache = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, temporary_cache, ignore_errors=True)
        os.environ.update(XDG_CACHE_HOME=temporary_cache, MPLCONFIGDIR=temporary_cache)


def _refuse_archive_without_path(arguments: list[str]) -> None:
    """Say how to get the authors' archive, where Typer would say only that --archive needs a value."""
    for argument, following in pairwise([*arguments, ""]):
        has_no_value = following == "" or following.startswith("--")
        if argument == "--archive" and has_no_value:
            raise InputError(HOW_TO_GET_ARCHIVE)
