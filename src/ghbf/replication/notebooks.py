"""Running a notebook with papermill, in this very Python."""

import tempfile
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager


def execute_notebook(source: Path, executed: Path, parameters: dict[str, Any], folder: Path) -> None:
    """Ignoring installed kernelspecs keeps a stale one from taking over. IPC avoids clashes over ports."""
    # A socket's path is limited to about 100 bytes, so it cannot lie in the results folder.
    with tempfile.TemporaryDirectory() as sockets:

        class Kernel(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                specs = KernelSpecManager(kernel_dirs=[])
                super().__init__(
                    **options, kernel_spec_manager=specs, transport="ipc", ip=f"{sockets}/kernel"
                )

        papermill.execute_notebook(
            source,
            executed.absolute(),
            parameters,
            kernel_name="python3",
            cwd=folder,
            progress_bar=False,
            kernel_manager_class=Kernel,
        )
