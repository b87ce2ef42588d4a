"""Rendering a template. Everything put into a page is escaped."""

import base64
import io
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from ghbf.results.environment import code_version


def number(value: float, digits: int = 2) -> str:
    """With a real minus sign, and a dash where there is no value."""
    if pd.isna(value):
        return "–"
    return f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:.3g}".replace("-", "−")


def embedded(image: Path | Figure) -> str:
    """A PNG file or a figure, as the `src` of an image."""
    if isinstance(image, Path):
        content = image.read_bytes()
    else:
        image.savefig(buffer := io.BytesIO(), format="png", dpi=150)
        content = buffer.getvalue()
    return "data:image/png;base64," + base64.b64encode(content).decode()


def render(package: str, template: str, **values: Any) -> str:
    """A template of the package, which may extend the shared ones."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("ghbf.results")]),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters.update(number=number, significant=significant, embedded=embedded)
    return environment.get_template(template).render(code=code_version(), **values)
