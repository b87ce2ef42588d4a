"""The settings of a study, as the commands and the Python functions take them."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from ghbf.base import limits
from ghbf.base.settings import Number, Section, Whole

DEFAULT_MODELS = {"binary": ("ghbf", "rw"), "category": ("ghbf", "rw"), "payoff": ("kalman", "rw")}
Progress = Callable[[str], object]


class StudySettings(Section):
    seed: Annotated[Whole, Field(ge=0)] = 1
    starts: Annotated[Whole, Field(ge=1, le=limits.STARTS)] = 8
    draws: Annotated[Whole, Field(ge=100, le=limits.DRAWS)] = 1000
    held_out: Annotated[Number, Field(ge=0, lt=1)] = 0.25
    hierarchical: bool = False
    subjects: Annotated[Whole, Field(ge=1, le=limits.SUBJECTS)] = 100
    feedback: Literal["design", "chosen", "all"] = "design"


DEFAULTS = StudySettings()
