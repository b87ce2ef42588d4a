"""How far an agent's choice probabilities lie from the informed agent's."""

import numpy as np
from numpy.typing import NDArray


def regret(probabilities: NDArray, informed: NDArray) -> NDArray:
    """Half the L1 distance between probabilities (..., T, m), summed over trials. For a bet this is (39)."""
    return np.abs(probabilities - informed).sum(axis=(-2, -1)) / 2
