"""Bayes factors and their bands. Everything is in logs: ln BF can be near 60."""

import numpy as np
from numpy.typing import NDArray

EDGES = np.log([1 / 100, 1 / 10, 1 / 3, 1, 3, 10, 100])
"""Table A1."""
BANDS = ("< 1/100", "1/100–1/10", "1/10–1/3", "1/3–1", "1–3", "3–10", "10–100", "> 100")
DECISIVE = EDGES[-1]


def with_bic(ln_bf: NDArray, n_free_1: int, n_free_2: int, trials: int) -> NDArray:
    """ln BF_BIC (43), from ln BF = F₁ − F₂ (42)."""
    return ln_bf - (n_free_1 - n_free_2) / 2 * np.log(trials)


def band_counts(ln_bf: NDArray) -> NDArray:
    """How many of the values fall in each of the eight bands."""
    return np.bincount(np.searchsorted(EDGES, ln_bf), minlength=len(BANDS))
