"""The settings of a study, as the commands and the Python functions take them."""

import os
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from ghbf.base import limits
from ghbf.base.settings import Number, Section, Whole

DEFAULT_MODELS = {"binary": ("ghbf", "rw"), "category": ("ghbf", "rw"), "payoff": ("kalman", "rw")}
MOST_THREADS = 8
"""Unless more are asked for: past this they mostly wait for Python."""
Progress = Callable[[str], object]


class StudySettings(Section):
    seed: Annotated[Whole, Field(ge=0)] = 1
    starts: Annotated[Whole, Field(ge=1, le=limits.STARTS)] = 8
    draws: Annotated[Whole, Field(ge=100, le=limits.DRAWS)] = 1000
    held_out: Annotated[Number, Field(ge=0, lt=1)] = 0.25
    hierarchical: bool = False
    vary: list[str] = []
    method: Literal["laplace", "mcmc"] = "laplace"
    chains: Annotated[Whole, Field(ge=2, le=limits.CHAINS)] = 4
    samples: Annotated[Whole, Field(ge=50, le=limits.DRAWS)] = 1000
    cores: Annotated[Whole, Field(ge=1)] | None = None
    """None is all of them. No result depends on it."""
    subjects: Annotated[Whole, Field(ge=1, le=limits.SUBJECTS)] = 100
    feedback: Literal["design", "chosen", "all"] = "design"

    @property
    def threads(self) -> int:
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.cores or min(available or 1, MOST_THREADS)


DEFAULTS = StudySettings()
