"""Rendering a template. Everything put into a page is escaped."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from ghbf.results.environment import code_version


def number(value: float, digits: int = 2) -> str:
    """With a real minus sign, and a dash where there is no value."""
    if pd.isna(value):
        return "–"
    return f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:.3g}".replace("-", "−")


def embedded(image: Path | bytes) -> str:
    """A PNG, as the `src` of an image."""
    return (
        "data:image/png;base64,"
        + base64.b64encode(image.read_bytes() if isinstance(image, Path) else image).decode()
    )


def render(package: str, template: str, **values: Any) -> str:
    """A template of the package, which may extend the shared ones."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("ghbf.results")]),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters.update(number=number, significant=significant, embedded=embedded)
    return environment.get_template(template).render(code=code_version(), **values)
