"""The General Hierarchical Brownian Filter. The names in `__all__` are the whole public Python interface."""

from typing import TYPE_CHECKING, Any

from ghbf.errors import InputError

if TYPE_CHECKING:
    from ghbf.study.api import FitResult, RecoveryResult, fit, recover, simulate

__all__ = ["FitResult", "InputError", "RecoveryResult", "fit", "recover", "simulate"]


def __getattr__(name: str) -> Any:
    """JAX takes seconds to import, so it waits until one of these names is used."""
    if name not in __all__:
        raise AttributeError(f"module 'ghbf' has no attribute '{name}'")
    from ghbf.study import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
