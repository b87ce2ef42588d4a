"""The reference agents of section 5, and scores. Arrays end in an axis of arms (d) or options (m)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ghbf.task.options import Options


def ideal_choices(options: Options, outcomes: NDArray, rewards: NDArray, inverted: bool = False) -> NDArray:
    """The index of the best-paying option that pays (38), for outcomes (..., T, d) and rewards (..., T, m).

    Equally good arms take turns by trial number. Where no arm pays any choice is ideal, and it is NaN.
    `inverted` takes the options that do not pay for those that do, as the authors' archive has it.
    """
    pays = options.chances(outcomes) == (0 if inverted else 1)
    offers = np.where(pays, rewards, -np.inf)
    best = offers == offers.max(axis=-1, keepdims=True)
    turn = np.arange(outcomes.shape[-2]) % best.sum(axis=-1)
    return np.where(pays.any(axis=-1), (best.cumsum(axis=-1) > turn[..., None]).argmax(axis=-1), np.nan)


def informed_probabilities(
    options: Options, truth: NDArray, rewards: NDArray, inverse_temperature: float
) -> NDArray:
    """The choice probabilities (..., m) of an agent that knows the true probabilities (34)–(37)."""
    return softmax(inverse_temperature * rewards * options.chances(truth), axis=-1)


def draw_choices(probabilities: Any, uniform: Any) -> Any:
    """Indices (...) drawn from probabilities (..., m), given uniform numbers (...). NumPy or JAX."""
    return (uniform[..., None] >= probabilities.cumsum(axis=-1)[..., :-1]).sum(axis=-1)


def expected_score(options: Options, outcomes: NDArray, rewards: NDArray, probabilities: NDArray) -> NDArray:
    """The mean of the last `running_score` (...), over choices drawn with these probabilities (..., T, m)."""
    return (probabilities * options.chances(outcomes) * rewards).sum(axis=(-2, -1))


def running_score(options: Options, outcomes: NDArray, rewards: NDArray, choices: NDArray) -> NDArray:
    """The rewards won up to each trial (33), (..., T)."""
    chosen = choices[..., None] == np.arange(options.count)
    return (chosen * options.chances(outcomes) * rewards).sum(axis=-1).cumsum(axis=-1)
