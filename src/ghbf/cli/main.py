"""The `ghbf` command. Each subcommand imports what it needs when it runs, so that --help is quick."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ghbf.cli.audit import audit
from ghbf.cli.run import run
from ghbf.cli.study import fit, recover, simulate
from ghbf.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (run, audit, fit, simulate, recover):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ghbf {version('ghbf')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Replicate Zhu et al. (2022), audit the results, and fit your own trials."""


def main() -> None:
    try:
        app(prog_name="ghbf")
    except InputError as error:
        sys.exit(f"Error: {error}")
