"""Learners and responses are found by file name, so that adding one means adding one file."""

import importlib
import pkgutil
from typing import Any

from ghbf.errors import InputError, suggest


def available(package: str) -> list[str]:
    """The plug-ins of a package: every module but `base` and those that start with an underscore."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted(m.name for m in modules if m.name != "base" and not m.name.startswith("_"))


def load(package: str, name: str, kind: str) -> Any:
    """The constant that `package/name.py` defines: LEARNER for the kind 'learner', and so on."""
    if name not in available(package):
        raise InputError(f"There is no {kind} '{name}'. {suggest(name, available(package))}")
    return getattr(importlib.import_module(f"{package}.{name}"), kind.upper())
