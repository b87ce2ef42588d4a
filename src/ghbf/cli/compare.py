"""`ghbf compare`."""

import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument

from ghbf.results.folder import Folder


def compare(
    one: Annotated[Path, Argument(metavar="A", help="A results folder.")],
    other: Annotated[Path, Argument(metavar="B", help="Another, from the same command.")],
) -> None:
    """Show which settings, code and versions differ between two folders, and what that did to the results."""
    from ghbf.results.differences import differences

    topics = list(differences(Folder(one), Folder(other)))
    print(f"A is {one} and B is {other}. Changes read A → B.")
    for topic, lines in topics:
        print(f"\n{topic}:" + ("" if lines else " the same"))
        for line in lines:
            print(textwrap.fill(line, 110, initial_indent="  ", subsequent_indent="      "))
