"""The cells of a study: the groups and conditions in which a parameter's value is reported.

A cell is a group, such as group=patient, a condition, such as block=stable, or one of each. Groups come from
covariates, which describe subjects. Conditions come from a parameter's formula, such as
'learning_rate ~ block', in which each effect is called a term.

There are N subjects, and the covariates are coded as c columns of numbers. The vector ξ holds the k free
parameters and terms on their unbounded scales. A `Layout` says which entry of ξ is which.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghbf.data.covariates import Covariate
from ghbf.inference.priors.layout import Layout
from ghbf.study.cell_labels import EVERYONE
from ghbf.study.prepare.observed import Condition
from ghbf.study.prepare.study import Study


class Cell(NamedTuple):
    group: Mapping[str, str]
    """Such as {"group": "patient"}. It is empty in a cell of all the groups."""
    condition: Mapping[str, str]
    """Such as {"block": "stable"}. It is empty in a cell of all the conditions."""
    subjects: NDArray
    """(N,): True for those who are in the group and have trials in the condition."""
    predictors: NDArray
    """(1 + c,): what the population's means and slopes are multiplied by in the group."""
    terms: Mapping[str, float]
    """What each term's weight is multiplied by in the condition."""

    @property
    def label(self) -> str:
        """Such as 'group=patient, block=stable'."""
        return label_of({**self.group, **self.condition})


def label_of(levels: Mapping[str, str]) -> str:
    return ", ".join(f"{column}={level}" for column, level in levels.items()) or EVERYONE


def cells_of(study: Study, parameter: str) -> list[Cell]:
    """A parameter's cells that have subjects. With neither groups nor conditions, there is one for all."""
    everyone = np.ones(len(study.observed.subjects), bool)
    conditions = [Condition({}, {}, everyone), *study.observed.parameter_conditions.get(parameter, ())]
    groups: list[tuple[dict[str, str], NDArray, NDArray]] = [({}, everyone, predictors_of(study))]
    for grouping in groupings_of(study):
        for level in grouping.levels:
            members = (grouping.values == level).to_numpy()
            groups.append(({grouping.name: level}, members, predictors_of(study, grouping.coding_of(level))))

    cells = []
    for group, members, predictors in groups:
        for condition in conditions:
            subjects = members & condition.subjects
            if subjects.any():
                cells.append(Cell(group, condition.levels, subjects, predictors, condition.terms))
    overall, *others = cells
    return others or [overall]


def groupings_of(study: Study) -> list[Covariate]:
    """The covariates that divide a study's subjects into groups."""
    return study.covariates.groupings if study.covariates else []


def predictors_of(study: Study, coding: Mapping[str, float] | None = None) -> NDArray:
    """(1 + c,): a 1 for the mean, and then these values of the coded covariates.

    Any other covariate is 0, which is a quantity's mean, and the middle of a grouping's levels.
    """
    coding = coding or {}
    return np.array([1.0, *(coding.get(column, 0.0) for column in study.coded_covariates)])


class LinearInXi(NamedTuple):
    """The number weights · ξ + constant."""

    weights: NDArray
    """(k,)."""
    constant: float
    """What fixed parameters add."""


def shift_by_terms(layout: Layout, terms: Mapping[str, float]) -> LinearInXi:
    """How far terms with these values move their parameter's ξ. A prior may have fixed a term's weight."""
    weights = np.zeros(len(layout.labels))
    constant = 0.0
    for block in layout.blocks:
        if block.name not in terms:
            continue
        (place,) = block.places
        if place is None:
            constant += terms[block.name] * block.fixed[0]
        else:
            weights[place] = terms[block.name]
    return LinearInXi(weights, constant)
