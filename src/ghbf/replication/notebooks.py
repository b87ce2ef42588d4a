"""Running notebooks with papermill, in this very Python, on a kernel that no user's settings reach."""

import os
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
"""A socket's path is limited to about 100 bytes."""


class _Kernel(KernelManager):
    """Papermill connects anew for each notebook, and leaves the connection to a lent kernel open."""

    last_client: Any = None

    def client(self, **options: Any) -> Any:
        if self.last_client:
            self.last_client.stop_channels()
        self.last_client = super().client(**options)
        return self.last_client


@cache
def _kernel() -> tuple[KernelManager, BlockingKernelClient]:
    """One a process. Ignoring kernelspecs keeps a stale one out, and IPC avoids clashes over ports."""
    short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_SOCKET_FOLDER
    home = tempfile.TemporaryDirectory(dir=None if short else "/tmp")
    kernel = _Kernel(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        transport="ipc",
        ip=f"{home.name}/kernel",
        connection_file=f"{home.name}/kernel.json",
    )
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONSTARTUP", "MPLBACKEND")}
    own = {"IPYTHONDIR": home.name, "MATPLOTLIBRC": os.devnull}
    kernel.start_kernel(
        env=inherited | own, cwd=home.name, extra_arguments=["--HistoryManager.enabled=False"]
    )
    controller = BlockingKernelClient(connection_file=kernel.connection_file)
    controller.load_connection_file()
    controller.start_channels(stdin=False, hb=False)
    controller.wait_for_ready(timeout=300)

    controller.execute("__import__('ghbf.base.memory').base.memory.collect_rarely()", silent=True, reply=True)

    def stop() -> None:
        kernel.shutdown_kernel(now=True)
        home.cleanup()

    Finalize(None, stop, exitpriority=0)  # Unlike atexit, this also runs in a worker process.
    return kernel, controller


def execute_notebook(
    source: Path, executed: Path, parameters: dict[str, Any], folder: Path, save_as: Path | None = None
) -> None:
    """`save_as` is a parameter for this run alone, so that running the stored notebook again writes nothing.

    Papermill takes braces in a path for a template, so it is given the notebook, and no path.
    """
    once = {"save_as": str(save_as)} if save_as else {}
    kernel, controller = _kernel()
    afresh = f"__import__('os').chdir({str(folder.absolute())!r}); get_ipython().reset()"
    controller.execute(afresh, silent=True, reply=True, timeout=300)
    notebook = nbformat.read(source, as_version=4)
    done = papermill.execute_notebook(
        notebook, None, parameters | once, kernel_name="python3", progress_bar=False, km=kernel
    )
    for cell in done.cells if once else ():
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.source = cell.source.rpartition("save_as = ")[0].rstrip()
    done.metadata.papermill["parameters"] = parameters
    done.metadata.papermill["input_path"] = source.name
    nbformat.write(done, executed)
