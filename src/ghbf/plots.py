"""The names by which notebooks draw. Results folders hold executed notebooks, so these names stay."""

import importlib
from types import ModuleType

_FIGURES = ("behaviour", "beliefs", "comparison", "diagrams", "robustness", "schedule", "sweep", "tracking")
_HOMES = {name: f"ghbf.replication.figures.{name}" for name in _FIGURES} | {"style": "ghbf.results.style"}


def __getattr__(name: str) -> ModuleType:
    if name not in _HOMES:
        raise AttributeError(f"module 'ghbf.plots' has no attribute '{name}'")
    return importlib.import_module(_HOMES[name])
