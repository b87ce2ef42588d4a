"""The report of `ghbf power`. `study` holds the design, the model and the settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ghbf.results.pages import render
from ghbf.study.output.drawing import Plot
from ghbf.study.output.gallery import Gallery
from ghbf.study.output.layout import REPORT
from ghbf.study.output.power_summary import conclusions
from ghbf.study.power.effects import group_difference

if TYPE_CHECKING:
    from ghbf.study.output.results import PowerResult
    from ghbf.study.prepare.study import Study


class _SimulatedParameter(NamedTuple):
    """How one free parameter is distributed over the simulated subjects."""

    label: str
    mean: float
    sd: float
    difference: float
    medians: list[float]
    """In natural units, for each group. Without groups there is one."""


def power_report(study: Study, result: PowerResult, gallery: Gallery) -> dict[str, str | bytes]:
    """The page and its figure, by path within the results folder."""
    picture = gallery.add("power", Plot.POWER, result.power)
    gallery.draw()
    page = render(
        "ghbf.study.output",
        "power.html",
        settings=study.settings,
        model=study.specs[0].name,
        conclusions=conclusions(result.power),
        warnings=result.warnings,
        notes=result.notes,
        picture=picture,
        rows=list(result.power.sort_values(["parameter", "term", "trials", "subjects"]).itertuples()),
        population=_simulated_parameters(study),
    )
    return {**gallery.files, REPORT: page}


def _simulated_parameters(study: Study) -> list[_SimulatedParameter]:
    prior = study.population[0].prior
    difference = group_difference(study)
    codes = [-0.5, 0.5] if study.settings.difference else [0.0]
    medians = prior.layout.natural(prior.quantiles([0.5]) + np.outer(codes, difference))  # (groups, k)
    return [
        _SimulatedParameter(
            label, prior.mean[place], prior.sd[place], difference[place], list(medians[:, place])
        )
        for place, label in enumerate(prior.layout.labels)
    ]
