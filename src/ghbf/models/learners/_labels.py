"""How the entries of parameters and beliefs are named in tables."""

from collections.abc import Sequence

import jax


def arm_labels(arms: int) -> tuple[str, ...]:
    return tuple(str(arm + 1) for arm in range(arms))


def diagonal_labels(arms: int) -> tuple[str, ...]:
    """The labels of each arm's own volatility: its cell on the diagonal of L."""
    return tuple(f"{arm}_{arm}" for arm in arm_labels(arms))


def labelled(labels: Sequence[str], **vectors: jax.Array) -> dict[str, jax.Array]:
    """Each entry of each vector, as `<name>_<label>`."""
    return {
        f"{name}_{label}": vector[index]
        for name, vector in vectors.items()
        for index, label in enumerate(labels)
    }
