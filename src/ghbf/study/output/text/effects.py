"""One model's estimates of the population, as sentences for the results of a paper.

A term is a parameter's 'Intercept', or an effect in its formula, such as block in 'learning_rate ~ block'.
A contrast is the difference between two levels of a column, and a family is all the contrasts of one column
for one term. Nothing is left out without being counted, and no sentence claims that an effect is absent.

Each function takes one model's rows of the tables that it names.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ghbf.results.pages import number, significant
from ghbf.results.wording import counted
from ghbf.study.cell_labels import levels_in
from ghbf.study.output.text.phrases import in_words, listed

SIGNIFICANCE = 0.05
MOST_UNCLEAR_EFFECTS = 3
"""If more than so many effects of one kind are unclear, the text only counts them."""


def typical_values(parameter: str, means: pd.DataFrame, groupings: Collection[str]) -> list[str]:
    """A sentence for each column that divides the subjects or the trials. Crossed cells are left out."""
    values_by_column = defaultdict(list)
    for row in means[means["parameter"] == parameter].itertuples():
        value = significant(row.estimate)
        if pd.notna(row.lower):
            value += f" [{significant(row.lower)}, {significant(row.upper)}]"
        levels = levels_in(row.cell)
        if not levels:
            return [f"The typical {in_words(parameter)} was {value}."]
        if len(levels) == 1:
            ((column, level),) = levels.items()
            size = f" (n = {row.n_subjects:,})" if column in groupings else ""
            values_by_column[column].append(f"{value} for {_level(column, level)}{size}")
    return [
        f"By {column}, the typical {in_words(parameter)} was {listed(values)}."
        for column, values in values_by_column.items()
    ]


def is_clear(contrast: Any) -> bool:
    """Whether a row of contrasts.csv differs from 0, after correcting for the others of its family."""
    if pd.notna(contrast.p_holm):
        return bool(contrast.p_holm < SIGNIFICANCE)
    return bool(contrast.family_lower > 0 or contrast.family_upper < 0)


def differences(parameter: str, contrasts: pd.DataFrame) -> list[str]:
    """A sentence for each of a parameter's families of contrasts, and then for those of its terms."""
    own = contrasts[contrasts["parameter"] == parameter]
    families = [list(rows.itertuples()) for _, rows in own.groupby(["term", "column"], sort=False)]
    of_parameter = [family for family in families if family[0].term == "Intercept"]
    of_terms = [family for family in families if family[0].term != "Intercept"]
    name = in_words(parameter)

    unclear = [family for family in of_terms if all(map(_is_unclear, family))]
    n_unclear = sum(map(len, unclear))
    counts_unclear = n_unclear > MOST_UNCLEAR_EFFECTS
    if counts_unclear:
        of_terms = [family for family in of_terms if not all(map(_is_unclear, family))]

    sentences = [f"The {name} {_compare_levels(family)}." for family in of_parameter]
    sentences += [
        f"The effect of {family[0].term} on the {name} {_compare_levels(family)}." for family in of_terms
    ]
    if counts_unclear:
        interactions = listed((f"{family[0].column} × {family[0].term}" for family in unclear), "or")
        sentences.append(
            f"The {name} showed no clear interaction {interactions} ({n_unclear:,} comparisons)."
        )
    return sentences


def other_effects(
    parameter: str, population: pd.DataFrame, contrasts: pd.DataFrame, quantities: Collection[str]
) -> list[str]:
    """What no contrast gives: interactions, quantities in formulas, and slopes on `quantities`."""
    own = population[population["parameter"] == parameter]
    compared = contrasts.loc[contrasts["parameter"] == parameter, "column"].unique()
    is_compared = ~own["term"].str.contains(":") & own["term"].str.partition("=")[0].isin(compared)
    is_term = (own["predictor"] == "mean") & (own["term"] != "Intercept") & ~is_compared
    rows = list(own[is_term | own["predictor"].isin(quantities)].itertuples())

    unclear = [row for row in rows if row.lower <= 0 <= row.upper]
    counts_unclear = len(unclear) > MOST_UNCLEAR_EFFECTS
    shown = [row for row in rows if not (counts_unclear and row.lower <= 0 <= row.upper)]
    sentences = []
    if shown:
        sentences.append(f"For the {in_words(parameter)}, {listed(_effect(row) for row in shown)}.")
    if counts_unclear:
        effects = "further effects" if shown else "effects"
        sentences.append(
            f"The intervals of {len(unclear):,} {effects} on the {in_words(parameter)} included 0."
        )
    return sentences


def _is_unclear(contrast: Any) -> bool:
    return pd.notna(contrast.lower) and not is_clear(contrast)


def _compare_levels(family: list[Any]) -> str:
    """What follows the name of the thing that is compared."""
    is_corrected = len(family) > 1
    without_interval = [row for row in family if pd.isna(row.lower)]
    unclear = list(filter(_is_unclear, family))

    clauses = []
    for row in filter(is_clear, family):
        direction = "higher" if row.estimate > 0 else "lower"
        level, versus = _pair(row)
        clauses.append(f"was {direction} for {level} than for {versus} ({_statistics(row, is_corrected)})")
    if len(unclear) > MOST_UNCLEAR_EFFECTS:
        clauses.append(
            f"did not clearly differ in {len(unclear):,} of the {len(family):,} pairs of {family[0].column}"
        )
    elif unclear:
        pairs = [f"between {' and '.join(_pair(row))} ({_statistics(row, is_corrected)})" for row in unclear]
        clauses.append(f"did not clearly differ {listed(pairs, 'or')}")
    if without_interval:
        some_pairs = counted(len(without_interval), "pair")
        clauses.append(f"could not be given an interval for {some_pairs} of {family[0].column}")
    return "; it ".join(clauses)


def _pair(contrast: Any) -> tuple[str, str]:
    return _level(contrast.column, contrast.level), _level(contrast.column, contrast.versus)


def _level(column: str, level: str) -> str:
    """A level that says little by itself, such as 1, f or yes, gets its column's name.

    >>> _level("diagnosis", "control"), _level("won", "yes")
    ('control', 'won = yes')
    """
    is_a_word = len(level) > 1 and level[0].isalpha() and level.lower() not in ("yes", "no", "true", "false")
    return level if is_a_word else f"{column} = {level}"


def _statistics(contrast: Any, is_corrected: bool) -> str:
    parts = [f"difference {_with_interval(contrast)}"]
    # If people may not vary at all, d has no finite limit, and its estimate would mislead.
    if np.isfinite([contrast.effect_size, contrast.effect_lower, contrast.effect_upper]).all():
        limits = f"[{number(contrast.effect_lower)}, {number(contrast.effect_upper)}]"
        parts.append(f"d = {number(contrast.effect_size)} {limits}")
    if pd.notna(contrast.p_holm):
        parts.append(f"{'corrected ' if is_corrected else ''}{p_value(contrast.p_holm)}")
    elif is_corrected:
        parts.append(f"corrected interval [{number(contrast.family_lower)}, {number(contrast.family_upper)}]")
    return ", ".join(parts)


def p_value(p: float) -> str:
    """A p-value with two significant digits, or more if those would hide which side of 0.05 it is on.

    >>> p_value(0.0004), p_value(0.0497), p_value(0.31)
    ('p < 0.001', 'p = 0.0497', 'p = 0.31')
    """
    if p < 0.001:
        return "p < 0.001"
    if p > 0.99:
        return "p > 0.99"
    rounded = f"{p:.2g}"
    looks_like_the_threshold = float(rounded) == SIGNIFICANCE
    return f"p = {p:.4f}" if looks_like_the_threshold else f"p = {rounded}"


def _effect(row: Any) -> str:
    if row.predictor == "mean":
        name = f"the effect of {row.term}"
    elif row.term == "Intercept":
        name = f"the slope per SD of {row.predictor}"
    else:
        name = f"the change in the effect of {row.term} per SD of {row.predictor}"
    return f"{name} was {_with_interval(row)}"


def _with_interval(row: Any) -> str:
    if pd.isna(row.lower):
        return f"{number(row.estimate)} (with no interval)"
    return f"{number(row.estimate)} [{number(row.lower)}, {number(row.upper)}]"
