"""What the replication and studies share: code hashes, the cache, workers and progress."""

import io
import json
import os
import threading
import time
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd
import pytest

from ghbf.base.locations import PACKAGE
from ghbf.base.stopping import raise_if_stopped
from ghbf.jobs import code_hash, progress
from ghbf.jobs.cache import Cache, entry_path
from ghbf.jobs.keys import cache_key
from ghbf.jobs.progress import Progress, Stage
from ghbf.jobs.workers import Processes, map_on_threads

# Code hashes and keys


def files_of(*roots):
    files = code_hash.source_files(roots)
    return {file.relative_to(PACKAGE).as_posix() for file in files if file.is_relative_to(PACKAGE)}


@pytest.mark.parametrize(
    "statement",
    [
        "import ghbf.jobs.keys",
        "import os, ghbf.jobs.keys as keys",
        "from ghbf.jobs import keys",
        "from ghbf.jobs.keys import cache_key  # A comment (with a bracket.",
        "from ghbf.jobs import (\n    progress,\n    keys,\n)",
        "def later():\n    from ghbf.jobs.keys import cache_key",
    ],
)
def test_imports_are_followed_to_any_depth(statement, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(statement + "\n")
    files = files_of(script)
    assert {"jobs/keys.py", "jobs/code_hash.py", "jobs/__init__.py"} <= files
    assert "jobs/cache.py" not in files


def test_a_notebook_depends_on_what_its_code_cells_import(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": ["import ghbf.jobs.cache"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "import ghbf.jobs.keys"]},
    ]
    notebook = tmp_path / "figure.ipynb"
    notebook.write_text(json.dumps({"cells": cells}))
    assert code_hash.imported_names(notebook) == ["ghbf.jobs.keys"]


def test_a_misspelt_root_is_an_error_and_not_an_empty_hash():
    with pytest.raises(ModuleNotFoundError, match=r"ghbf\.jobs\.kyes"):
        code_hash.code_hash(["ghbf.jobs.kyes"])


def test_a_key_depends_on_the_settings_and_the_code_but_not_on_where_the_code_is(tmp_path):
    for name, code in {"first": "x = 1", "moved": "x = 1", "edited": "x = 2"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "step.py").write_text(code)
    key = cache_key({"seed": 1}, [tmp_path / "first"])
    assert cache_key({"seed": 1}, [tmp_path / "moved"]) == key
    assert cache_key({"seed": 1}, [tmp_path / "edited"]) != key
    assert cache_key({"seed": 2}, [tmp_path / "first"]) != key


@pytest.mark.parametrize("upgraded", ["jax", "jaxlib", "numpy", "scipy", "numpyro"])
def test_upgrading_a_numerical_package_changes_the_key(upgraded, monkeypatch):
    installed_version = code_hash._cached_version
    key = cache_key({}, ["ghbf.errors"])
    monkeypatch.setattr(code_hash, "_code_hash", code_hash._code_hash.__wrapped__)  # As in a new process.
    assert cache_key({}, ["ghbf.errors"]) == key
    monkeypatch.setattr(
        code_hash, "_cached_version", lambda name: "99.0" if name == upgraded else installed_version(name)
    )
    assert cache_key({}, ["ghbf.errors"]) != key


# The cache


class Chains(NamedTuple):
    draws: np.ndarray
    seed: int


@dataclass(frozen=True)
class Result:
    table: pd.DataFrame
    prior: dict[str, float]
    chains: Chains | None


RESULT = Result(
    table=pd.DataFrame({"subject": ["007", "NA"], "estimate": [0.1, np.nan]}),
    prior={"mean": 1 / 3},
    chains=Chains(np.arange(6.0).reshape(2, 3), seed=7),
)


def test_a_cached_result_comes_back_with_its_types(tmp_path):
    Cache(tmp_path).put("key", "sampled", RESULT)
    Cache(tmp_path).put("key", "unsampled", Result(RESULT.table, {}, chains=None))

    cache = Cache(tmp_path)
    assert cache.names("key") == ["sampled", "unsampled"]
    assert cache.get("key", "unsampled", Result).chains is None
    assert cache.get("other key", "sampled", Result) is None
    loaded = cache.get("key", "sampled", Result)
    pd.testing.assert_frame_equal(loaded.table, RESULT.table)
    np.testing.assert_array_equal(loaded.chains.draws, RESULT.chains.draws, strict=True)
    assert loaded.prior == RESULT.prior
    assert loaded.chains.seed == 7


def test_a_file_with_any_byte_changed_or_cut_short_is_removed(tmp_path):
    Cache(tmp_path).put("key", "name", RESULT)
    file = tmp_path / entry_path("key", "name")
    intact = file.read_bytes()

    damaged_versions = [b"", intact[:10], intact[:-1], intact + b"0"]
    for position in range(len(intact)):
        damaged = bytearray(intact)
        damaged[position] ^= 1
        damaged_versions.append(damaged)

    for damaged in damaged_versions:
        file.write_bytes(damaged)
        assert Cache(tmp_path).get("key", "name", Result) is None
        assert not file.exists()


def test_saving_a_cache_leaves_only_the_given_keys_in_the_folder(tmp_path):
    Cache(tmp_path).put("old", "name", RESULT)
    in_memory = Cache()
    in_memory.put("wanted", "name", RESULT)
    in_memory.put("unwanted", "name", RESULT)
    in_memory.save_only(["wanted"], tmp_path)
    assert list(tmp_path.rglob("*.zip")) == [tmp_path / entry_path("wanted", "name")]


# Workers

LONGER_THAN_ANY_TEST = 600


def test_threads_keep_the_order_and_the_device():
    device = jax.devices("cpu")[0]
    with jax.default_device(device):
        results = map_on_threads(lambda item: (item, jax.config.jax_default_device), range(5), threads=3)
    assert results == [(item, device) for item in range(5)]


@pytest.mark.parametrize("interruption", [ValueError, KeyboardInterrupt])
def test_an_error_or_ctrl_c_stops_the_threads_that_are_running(interruption):
    long_job_has_started = threading.Event()
    finished = []

    def job(name):
        if name == "failing":
            long_job_has_started.wait()
            raise interruption
        map_on_threads(long_job, [name], threads=2)  # As a job that samples runs its chains.

    def long_job(name):
        long_job_has_started.set()
        deadline = time.monotonic() + LONGER_THAN_ANY_TEST
        while time.monotonic() < deadline:
            raise_if_stopped()
            time.sleep(0.001)
        finished.append(name)

    with pytest.raises(interruption):
        map_on_threads(job, ["long", "failing", "waiting", "waiting"], threads=2)
    assert not finished


def test_a_process_is_reused_and_an_error_ends_its_running_job():
    with pytest.raises(KeyboardInterrupt), Processes(1) as workers:
        worker = workers.run(os.getpid)
        assert workers.run(os.getpid) == worker != os.getpid()
        long_job = workers.submit(time.sleep, LONGER_THAN_ANY_TEST)
        raise KeyboardInterrupt
    assert long_job.cancelled() or isinstance(long_job.exception(), BrokenProcessPool)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)  # Signal 0 only asks whether the process exists.


# Progress


def test_a_callback_gets_occasional_lines_with_the_time_left(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: clock[0])
    lines = []
    stages = [Stage("Fits", 10, cost=2), Stage("Tables", 0), Stage("Figures", 20)]
    with Progress(lines.append).track(*stages) as tracker:
        for _ in range(10):
            clock[0] += 1
            tracker.advance("Fits")
    # By second 5, a cost of 10 in 40 is done, which leaves 15 s. By second 10, half is done.
    assert lines == [
        "Fits: 5 of 10 (5 of 30 in all), about 20 s left",
        "Figures: 0 of 20 (10 of 30 in all), about 15 s left",
    ]


def test_a_terminal_gets_bars_and_a_log_gets_none(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0)

    def shown():
        stream = io.StringIO()
        display = Progress.on_stream(stream)
        with display.track(Stage("Sampling [mine]", 4)) as tracker:
            display.say("Fitting learning_rate[block]")
            tracker.advance("Sampling [mine]", 3)
        return stream.getvalue()

    monkeypatch.delenv("FORCE_COLOR", raising=False)
    assert shown() == "Fitting learning_rate[block]\n"

    monkeypatch.setenv("FORCE_COLOR", "1")  # Rich then takes any stream for a terminal.
    monkeypatch.setenv("TERM", "xterm")
    on_terminal = shown()
    for text in ("Fitting learning_rate[block]\n", "Sampling [mine]", "3/4"):
        assert text in on_terminal
