import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from ghbf.base.memory import collect_rarely

QUICK_COMPILATION = [
    # The tests' own programs use the same code generator as the product's.
    "--xla_cpu_use_fusion_emitters=false",
    # Most programs here run for less time than they take to compile, and both cores are already busy.
    "--xla_backend_optimization_level=1",
    "--xla_llvm_disable_expensive_passes=true",
    "--xla_cpu_parallel_codegen_split_count=1",
]
LONGEST_FILES = """
    study release rerun gradients whole_run report replication own_models mcmc bandit_models workflow effects
    stages packaging other_machines open_trial inference saving filter formulas
""".split()  # noqa: SIM905

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers and the commands that they start share one cache of compiled code.

    It is a new one, unless JAX_COMPILATION_CACHE_DIR names a folder to keep between runs.
    """
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = os.environ["JAX_COMPILATION_CACHE_DIR"] = tempfile.mkdtemp()
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"
    flags = os.environ.get("XLA_FLAGS", "")
    os.environ["XLA_FLAGS"] = " ".join([flags, *(flag for flag in QUICK_COMPILATION if flag not in flags)])
    collect_rarely()


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the workers finish together."""
    places = {f"test_{name}": place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(LONGEST_FILES)))


@pytest.fixture(scope="session", autouse=True)
def few_subjects_drawn():
    """A third subject's figure would test nothing that two do not. No core is idle for a drawing worker."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("ghbf.study.output.drawing_workers.MOST_SUBJECTS_DRAWN", 2)
        monkeypatch.setattr("ghbf.study.output.drawing_workers.FEWEST_FIGURES_FOR_WORKERS", 1000)
        monkeypatch.setattr("ghbf.study.output.drawing_workers.FEWEST_FIGURES_IN_A_COMMAND", 1000)
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the reference data, which may not be redistributed, is not in ../shared")
    return folder
