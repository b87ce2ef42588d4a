"""Running notebooks with papermill.

Each process starts one Jupyter kernel and runs all its notebooks on it, because starting a kernel and
importing the plotting libraries takes longer than drawing a figure. The kernel is this very Python, and
ignores the user's Jupyter, IPython and Matplotlib settings, so that those cannot change a figure.
"""

import ast
import os
import re
import tempfile
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

LONGEST_SOCKET_FOLDER = 60
"""In bytes. The kernel's sockets are files, and the whole path of a socket is limited to about 100 bytes."""
KERNEL_TIMEOUT = 300
"""In seconds. It is generous because a busy machine can be slow to start a kernel."""
_USER_SETTINGS = ("PYTHONSTARTUP", "MPLBACKEND")
"""Environment variables that the kernel must not inherit."""


class _ReusableKernelManager(KernelManager):
    """Closes the previous notebook's connection, which papermill leaves open on a kernel it did not start."""

    last_client: Any = None

    def client(self, **options: Any) -> Any:
        if self.last_client:
            self.last_client.stop_channels()
        self.last_client = super().client(**options)
        return self.last_client


class _Kernel:
    """A running kernel, with a connection of our own through which it is reset between notebooks."""

    def __init__(self) -> None:
        self._home = _short_temporary_folder()
        self.manager = _start_kernel(self._home.name)
        self._client = BlockingKernelClient(connection_file=self.manager.connection_file)
        self._client.load_connection_file()
        self._client.start_channels(stdin=False, hb=False)
        self._client.wait_for_ready(timeout=KERNEL_TIMEOUT)
        self._run("from ghbf.base.memory import collect_rarely; collect_rarely()")
        # Each reset collects garbage, and need not look through these libraries every time.
        self._run("import gc, pandas, seaborn; gc.freeze()")

    def reset(self, folder: Path) -> None:
        """Change the kernel's working folder, and clear the variables that the last notebook left."""
        self._run(f"import os; os.chdir({str(folder.absolute())!r}); get_ipython().reset()")

    def stop(self) -> None:
        self.manager.shutdown_kernel(now=True)
        self._home.cleanup()

    def _run(self, code: str) -> None:
        self._client.execute(code, silent=True, reply=True, timeout=KERNEL_TIMEOUT)


def _short_temporary_folder() -> tempfile.TemporaryDirectory:
    if len(os.fsencode(tempfile.gettempdir())) <= LONGEST_SOCKET_FOLDER:
        return tempfile.TemporaryDirectory()
    return tempfile.TemporaryDirectory(dir="/tmp")


def _start_kernel(home: str) -> KernelManager:
    manager = _ReusableKernelManager(
        # With no folders of kernel specifications, Jupyter falls back on the running Python.
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        # Unlike TCP ports, sockets in a private folder cannot clash between parallel jobs.
        transport="ipc",
        ip=f"{home}/kernel",
        connection_file=f"{home}/kernel.json",
    )
    environment = {name: value for name, value in os.environ.items() if name not in _USER_SETTINGS}
    environment["IPYTHONDIR"] = home
    environment["MATPLOTLIBRC"] = os.devnull
    manager.start_kernel(env=environment, cwd=home, extra_arguments=["--HistoryManager.enabled=False"])
    return manager


@cache
def _kernel_of_this_process() -> _Kernel:
    kernel = _Kernel()
    Finalize(None, kernel.stop, exitpriority=0)  # Unlike atexit, this also runs in a worker process.
    return kernel


def execute_notebook(
    source: Path, executed: Path, parameters: dict[str, Any], folder: Path, save_as: Path | None = None
) -> None:
    """Run a notebook, and write a copy with its outputs.

    Args:
        source: The notebook to run.
        executed: Where to write the executed copy.
        parameters: Values for the variables of the notebook's `parameters` cell. The executed copy has
            them in that very cell, so that a reader can change them there.
        folder: The working folder in which the notebook runs.
        save_as: Where the notebook saves its figure, as a path without a suffix. The executed copy does
            not keep this parameter, so that a reader who runs it again overwrites no result.
    """
    kernel = _kernel_of_this_process()
    kernel.reset(folder)
    all_parameters = dict(parameters)
    if save_as:
        all_parameters["save_as"] = str(save_as)

    # Papermill treats braces in a path as a template, so it is given the notebook itself, and no paths.
    notebook = papermill.execute_notebook(
        nbformat.read(source, as_version=4),
        output_path=None,
        parameters=all_parameters,
        kernel_name="python3",
        progress_bar=False,
        km=kernel.manager,
    )
    if all_parameters:
        _merge_parameter_cells(notebook, (parameters | {"save_as": None}) if save_as else parameters)
    notebook.metadata.papermill["parameters"] = parameters
    notebook.metadata.papermill["input_path"] = source.name
    nbformat.write(notebook, executed)


def _merge_parameter_cells(notebook: nbformat.NotebookNode, parameters: dict[str, Any]) -> None:
    """Write the values into the `parameters` cell, and drop the cell that papermill injected after it.

    That cell would override whatever a reader sets in the first.
    """
    injected = _cell_with_tag(notebook, "injected-parameters")
    own = _cell_with_tag(notebook, "parameters")
    assert injected is not None
    if own is None:
        injected.source = with_values("", parameters)
    else:
        own.source = with_values(own.source, parameters)
        notebook.cells.remove(injected)


def _cell_with_tag(notebook: nbformat.NotebookNode, tag: str) -> nbformat.NotebookNode | None:
    return next((cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())), None)


def with_values(source: str, values: dict[str, Any]) -> str:
    """Change what some Python code assigns to these names, and keep its comments.

    A name that has no line of the form `name = literal` gets one at the end.

    >>> print(with_values('dataset = 1  # From 1.', {"dataset": 65, "title": "M1"}))
    dataset = 65  # From 1.
    title = 'M1'
    """
    lines = source.splitlines()
    for name, value in values.items():
        assignment = f"{name} = {value!r}"
        places = [place for place, line in enumerate(lines) if re.match(rf"{re.escape(name)}\s*=(?!=)", line)]
        comment = _comment_after_literal(lines[places[-1]]) if places else None
        if comment is None:
            lines.append(assignment)
        else:
            lines[places[-1]] = assignment + comment
    return "\n".join(lines)


def _comment_after_literal(line: str) -> str | None:
    """What follows the value in `name = literal  # comment`, or None if the line has another form."""
    try:
        statements = ast.parse(line).body
    except SyntaxError:  # The statement goes on in the next line.
        return None
    match statements:
        case [ast.Assign(targets=[ast.Name()], value=ast.Constant() as value)]:
            return line.encode()[value.end_col_offset :].decode()  # The offset counts bytes.
    return None
