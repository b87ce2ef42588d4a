"""Timing a whole `ghbf` command on two cores, with the memory of all its processes. It needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SECONDS_BETWEEN_SAMPLES = 0.5
_NOT_INHERITED = ("PYTHONPATH", "XLA_FLAGS", "PYTHONDONTWRITEBYTECODE")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """That of the command and its workers together, at its highest sample. Shared pages count once."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s and {self.gigabytes:.2f} GB"


def time_command(
    folder: Path, *arguments: str, python: str | Path = sys.executable, is_refused: bool = False
) -> Cost:
    """Run `ghbf` in this folder, where it also keeps its compiled code. So the first run there is cold."""
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment["JAX_COMPILATION_CACHE_DIR"] = str(folder / "cache")
    command = [python, "-m", "ghbf", *arguments, "--cores", "2"]

    most_bytes = 0
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=printed, stderr=printed)
        while process.poll() is None:
            most_bytes = max(most_bytes, _bytes_in_use(process))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=SECONDS_BETWEEN_SAMPLES)
        seconds = time.perf_counter() - start

        if process.returncode != int(is_refused):
            printed.seek(0)
            raise SystemExit(f"{command} ended with the status {process.returncode}:\n{printed.read()}")
    return Cost(seconds, most_bytes / 1e9)


def _bytes_in_use(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):  # A process may end at any moment.
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_full_info().pss
    return total
