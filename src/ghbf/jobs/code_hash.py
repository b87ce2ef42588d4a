"""A hash of the code that computes a result, so that a change to that code, and no other, recomputes it.

The code is found by following imports from some starting points, called roots. A root is the name of a
module, such as "ghbf.inference.fitting", or the path of a file or folder, such as a notebook or templates.
"""

import ast
import json
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ghbf.base.locations import PACKAGE
from ghbf.results.files import checksum, digest

Root = str | Path

NUMERICAL_PACKAGES = ("jax", "jaxlib", "numpy", "scipy", "pandas", "numpyro", "arviz-stats")
"""The packages whose upgrade can change a computed number."""

_IMPORT_STATEMENT = re.compile(
    r"""^[ ]*(
        from[ ]ghbf[\w.]*[ ]import[ ]\([^)]*\)  # Names in brackets may take several lines.
        | from[ ]ghbf[\w.]*[ ]import[ ].*
        | import[ ](?:[\w. ]+,[ ])*ghbf\b.*
    )""",
    re.MULTILINE | re.VERBOSE,
)


def code_hash(roots: Iterable[Root], packages: Iterable[str] = NUMERICAL_PACKAGES) -> str:
    """A SHA-256 of the source files that `roots` depend on, and of the installed versions of `packages`."""
    return _code_hash(frozenset(roots), frozenset(packages))


@cache
def _code_hash(roots: frozenset[Root], packages: frozenset[str]) -> str:
    # Paths are left out, so that the hash is the same wherever the package is installed.
    checksums = sorted(_cached_checksum(file) for file in source_files(roots))
    versions = {package: _cached_version(package) for package in sorted(packages)}
    return digest([checksums, versions])


_cached_checksum = cache(checksum)
_cached_version = cache(version)


def source_files(roots: Iterable[Root]) -> set[Path]:
    """The files of `roots`, and every file of this package that they import, at any depth."""
    pending = []
    for root in roots:
        pending += _files_of_root(root)

    found: set[Path] = set()
    while pending:
        file = pending.pop()
        if file not in found:
            found.add(file)
            pending += _imported_files(file)
    return found


def built_in_modules(*names: str) -> list[str]:
    """The modules of built-in learners and responses. They are loaded by name, so no import leads to them.

    A name that is not built in, such as the path of a user's file, has no module.

    >>> built_in_modules("rw", "bet+lapse", "mine.py")
    ['ghbf.models.learners.rw', 'ghbf.models.responses.bet']
    """
    modules = []
    for name in names:
        without_add_ons = name.partition("+")[0]
        if ".py" in name or not without_add_ons.isidentifier():
            continue
        for folder in ("learners", "responses"):
            module = f"ghbf.models.{folder}.{without_add_ons}"
            if _module_file(module):
                modules.append(module)
    return modules


def imported_names(file: Path) -> list[str]:
    """What a Python file or a notebook imports from this package, also inside functions, as dotted names.

    `from ghbf.errors import InputError` gives "ghbf.errors.InputError".
    """
    # Parsing only the import statements takes a tenth of the time of parsing whole files.
    statements = _IMPORT_STATEMENT.findall(_python_code(file))
    names = []
    for node in ast.parse("\n".join(statements)).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name for name in names if name.partition(".")[0] == "ghbf"]


def _python_code(file: Path) -> str:
    if file.suffix == ".py":
        return file.read_text(encoding="utf-8")
    if file.suffix == ".ipynb":
        cells = json.loads(file.read_text(encoding="utf-8"))["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return ""


def _files_of_root(root: Root) -> list[Path]:
    if isinstance(root, str):
        if not _module_file(root):
            raise ModuleNotFoundError(f"There is no module {root} to hash.")
        return _files_run_by_importing(root)
    if root.is_dir():
        return [path for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    return [root]


@cache
def _imported_files(file: Path) -> list[Path]:
    files = []
    for name in imported_names(file):
        files += _files_run_by_importing(name)
    return files


@cache
def _files_run_by_importing(name: str) -> list[Path]:
    """The module that holds a dotted name, and the `__init__.py` of each folder on the way to it.

    The package's own `__init__.py` names the whole public interface. It counts only if the name is its own.
    """
    parts = name.split(".")
    files = []
    for length in range(2, len(parts) + 1):
        file = _module_file(".".join(parts[:length]))
        if file:
            files.append(file)
    return files or [PACKAGE / "__init__.py"]


@cache
def _module_file(module: str) -> Path | None:
    path = PACKAGE.parent.joinpath(*module.split("."))
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        if file.is_file():
            return file
    return None
